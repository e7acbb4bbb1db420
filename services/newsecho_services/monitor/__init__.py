"""The monitor as a service: its stored state, marks and deliveries. `watch` and `serve` both run it."""
