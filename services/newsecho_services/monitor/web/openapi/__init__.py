"""The OpenAPI document of the page's server."""
