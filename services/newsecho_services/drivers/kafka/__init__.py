"""The stages as Kafka consumers, with the window in Redis."""
