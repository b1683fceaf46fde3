"""The HTTP client, on aiohttp."""
