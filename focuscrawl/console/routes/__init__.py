"""The API's routes. A route's docstring is its description in the OpenAPI document."""
