"""What runs: the command line and the long-lived services."""
