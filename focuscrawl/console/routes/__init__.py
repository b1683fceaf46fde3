"""The operations of the API. A docstring is its entry in the OpenAPI document."""
