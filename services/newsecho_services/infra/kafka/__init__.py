"""Kafka: connections, topics, and reading and writing them without loss."""
