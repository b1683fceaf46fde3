"""The Cookie header of a request."""


def cookies_in(header: str) -> dict[str, str]:
    """Return the last value of each name. A bare value has the name "", as in a browser."""
    pairs = (pair.strip().partition("=") for pair in header.split(";") if pair.strip())
    return dict((name, value) if equals else ("", name) for name, equals, value in pairs)


def merged_cookies(stated: str, received: str) -> str:
    """A cookie that the site has set since takes the place of the stated one, as in a browser."""
    cookies = cookies_in(f"{stated};{received}")
    return "; ".join(f"{name}={value}" if name else value for name, value in cookies.items())
