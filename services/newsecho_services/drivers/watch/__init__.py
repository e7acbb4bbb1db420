"""Sources, matcher, monitor, alerts and page in one process."""
