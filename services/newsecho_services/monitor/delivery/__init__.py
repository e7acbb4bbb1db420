"""Getting alerts to their destinations."""
