"""The matching stages, the ledger, and the pipeline that joins them."""
