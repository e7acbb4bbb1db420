"""The shapes of the answers, for the OpenAPI document. They are built as plain dicts, which a test holds to these."""
