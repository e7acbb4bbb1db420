"""The monitor as a service: its store, queries, marks, deliveries and page. `watch` and `serve` both run it."""
