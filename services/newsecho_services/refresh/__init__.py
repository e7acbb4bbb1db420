"""The `align refresh` job: where its posts come from, its schedule and its metrics."""
