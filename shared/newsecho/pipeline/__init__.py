"""The stages, put together with a model and its bridges."""
