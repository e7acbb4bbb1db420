"""The matching stages as Kafka consumers, with the window in Redis."""
