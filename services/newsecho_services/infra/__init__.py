"""What the drivers stand on: Kafka, Redis, the terminal, logs and health checks."""
