"""The figures that the page, the API, the exports and the report show, each computed in one place."""
