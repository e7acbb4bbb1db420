"""Getting alerts and reports to their destinations."""
