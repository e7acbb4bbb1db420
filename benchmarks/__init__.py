"""Measurements of speed, memory and accuracy."""

import os

# The rivals import POT themselves. With the torch extra installed, it would add 500 MB to every figure of memory.
os.environ["POT_BACKEND_DISABLE_PYTORCH"] = "1"
