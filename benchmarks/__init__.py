"""Measurements of speed, memory and accuracy."""

import os

# As the `newsecho` command does. With the torch extra installed, POT would add 500 MB to every figure of memory.
os.environ["POT_BACKEND_DISABLE_PYTORCH"] = "1"
