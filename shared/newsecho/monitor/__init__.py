"""Which stories are spreading: counts over the ledger's changes, and the rules that raise alerts from them."""
