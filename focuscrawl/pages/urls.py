"""URLs as a browser reads them (WHATWG), and the key that says when two are the same page."""

import re
import string
from hashlib import blake2b

from ada_url import join_url, normalize_url

_ESCAPE = re.compile(r"%[0-9A-Fa-f]{2}")
_UNRESERVED = frozenset(string.ascii_letters + string.digits + "-._~")


def normalize(href: str, base: str | None = None) -> str | None:
    """Return the absolute http(s) URL with no fragment or credentials, or None if there is none."""
    try:
        url = normalize_url(href) if base is None else join_url(base, href)
    except ValueError:
        return None
    if not url.startswith(("http://", "https://")):
        return None
    url = url.partition("#")[0]
    if "@" in url:
        scheme, _, authority, rest = url.split("/", 3)
        url = f"{scheme}//{authority.rpartition('@')[2]}/{rest}"
    return url


def origin_of(url: str) -> str:
    """Return `scheme://host[:port]` of a normalised URL."""
    return url[: url.index("/", 8)]


def host_of(url: str) -> str:
    """Return the host of a normalised URL or origin, with no port, brackets or final dot."""
    authority = url.split("/", 3)[2]
    if authority.startswith("["):
        return authority[1 : authority.index("]")]
    return authority.partition(":")[0].removesuffix(".")


def url_key(url: str) -> bytes:
    """Return 16 bytes that are equal for spellings of one normalised URL."""
    if "%" in url:
        url = _ESCAPE.sub(_plain_escape, url)
    return blake2b(url.encode(), digest_size=16).digest()


def _plain_escape(escape: re.Match[str]) -> str:
    character = chr(int(escape[0][1:], 16))
    return character if character in _UNRESERVED else escape[0].upper()
