"""The `align refresh` job: where its posts come from, and its schedule."""
