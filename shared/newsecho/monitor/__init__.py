"""Which stories are spreading: counts over settled decisions, and the rules that raise alerts from them."""
