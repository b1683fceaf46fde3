"""Reads and merges the Cookie header of a request."""

from typing import Any


def cookies_in(header: str) -> dict[str, str]:
    """Return the last value of each name. A bare value has the name "", as in a browser."""
    pairs = (pair.strip().partition("=") for pair in header.split(";") if pair.strip())
    return dict((name, value) if equals else ("", name) for name, equals, value in pairs)


def merged_cookies(stated: str, received: str) -> str:
    """A cookie that the site has set since takes the place of the stated one, as in a browser."""
    cookies = cookies_in(f"{stated};{received}")
    return "; ".join(f"{name}={value}" if name else value for name, value in cookies.items())


def browser_cookies(sent: str, stated: str, origin: str) -> list[dict[str, Any]]:
    """Return a page's cookies for Playwright, but for those that a site file has `stated`.

    Those are added to each request outside the browser, where no script sees them.
    """
    secret = cookies_in(stated)
    return [
        {"name": name, "value": value, "httpOnly": name in secret, "url": f"{origin}/"}
        for name, value in cookies_in(sent).items()
        if name and secret.get(name) != value
    ]
