"""A running command's terminal and input files."""
