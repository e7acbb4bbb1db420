"""The ways to run the pipeline: on files, in `watch`, and on Kafka."""
