"""URLs as a browser reads them (WHATWG), and the key that says when two are the same page."""

import re
import string
from functools import lru_cache
from hashlib import blake2b
from urllib.parse import quote_from_bytes

from ada_url import join_url
from w3lib.encoding import resolve_encoding

from focuscrawl.core.limits import MAX_URL_LENGTH
from focuscrawl.core.urls.identity import DIRECTIVE
from focuscrawl.core.urls.tracking import without_tracking

_ESCAPE = re.compile(r"%[0-9A-Fa-f]{2}")
_UNRESERVED = frozenset(string.ascii_letters + string.digits + "-._~")
_SURROGATE = re.compile("[\ud800-\udfff]")
_NON_ASCII = re.compile(r"[^\0-\x7f]")
# An address in which the standard finds nothing to escape, and no `.` or `..` to resolve.
_SEGMENTS = r"(?:[\w~-][\w.~%,()+-]*+(?:/|(?=\?)|\Z))"
_QUERY = r"(?:\?[\w.~%,()+=&/:;-]*+)?"
_PLAIN_PATH = re.compile(rf"/?{_SEGMENTS}++{_QUERY}", re.ASCII)
_PLAIN_URL = re.compile(
    rf"https?://(?:(?!xn--)[a-z0-9-]++\.)++[a-z]++/{_SEGMENTS}*+{_QUERY}", re.ASCII
)
_ORIGIN = re.compile(r"https?://[a-z0-9.:-]{1,100}+(?=/)")
_REMEMBERED, _LONGEST_REMEMBERED = 5_000, 400
is_normal_at_sight = _PLAIN_URL.fullmatch


def normalize(href: str, base: str | None = None) -> str | None:
    """Return the absolute http(s) URL with no fragment or credentials, or None if there is none."""
    origin = _ORIGIN.match(href)
    if origin and _PLAIN_PATH.fullmatch(href, origin.end()) and _is_normal_origin(origin[0]):
        return href
    return _parsed(href, base)


@lru_cache(maxsize=1024)
def _is_normal_origin(origin: str) -> bool:
    return _parsed(f"{origin}/", None) == f"{origin}/"


def _parsed(href: str, base: str | None) -> str | None:
    if not href.isascii():
        href = _SURROGATE.sub("\ufffd", href)
    try:
        # No relative address resolves against `about:blank`.
        url = join_url(base or "about:blank", href)
    except ValueError:
        return None
    if not url.startswith(("http://", "https://")):
        return None
    url = url.partition("#")[0]
    if "@" in url:
        scheme, _, authority, rest = url.split("/", 3)
        url = f"{scheme}//{authority.rpartition('@')[2]}/{rest}"
    return url


class Resolver:
    """Resolves the links of one page. `base` is normalised, or None for a page that has no URL."""

    def __init__(self, base: str | None, encoding: str = "utf-8") -> None:
        # Every relative link would repeat an overlong base, only to be refused.
        self._base = base if base and len(base) <= MAX_URL_LENGTH else None
        self._origin = origin_of(self._base) if self._base else ""
        self._folder = (self._base or "").partition("?")[0].rpartition("/")[0] + "/"
        self._codec = None if encoding.startswith("utf-") else resolve_encoding(encoding)
        self._resolved: dict[str, str | None] = {}
        self._plain = _plain_addresses_in(self._folder)

    def resolve(self, href: str) -> str | None:
        """Like `normalize`, but with the query in the page's encoding, and None if too long."""
        return self._plain.get(href) or self._resolve(href)

    def _resolve(self, href: str) -> str | None:
        path, mark, _ = href.partition("#")
        if url := self._resolve_plain(path):
            if len(url) + len(href) <= _LONGEST_REMEMBERED:
                if len(self._plain) >= _REMEMBERED:
                    self._plain.clear()
                self._plain[href] = url
            return url if len(url) <= MAX_URL_LENGTH else None
        # The mark stays, because spaces before it are part of the address.
        href = path + mark
        if href not in self._resolved:
            self._resolved[href] = self._resolve_in_full(href)
        return self._resolved[href]

    def _resolve_plain(self, href: str) -> str | None:
        """Resolve an address that needs no more of the base than its folder, and no parser."""
        if ":" in href and _PLAIN_URL.fullmatch(href):
            return href
        if self._base and _PLAIN_PATH.fullmatch(href):
            return (self._origin if href[0] == "/" else self._folder) + href
        if self._base and href.startswith("../"):
            rest, folder = href, self._folder
            while rest.startswith("../") and len(folder) > len(self._origin) + 1:
                rest, folder = rest[3:], folder[: folder.rindex("/", 0, -1) + 1]
            if rest[:1] != "/" and _PLAIN_PATH.fullmatch(rest):
                return folder + rest
        return None

    def _resolve_in_full(self, href: str) -> str | None:
        if len(href) > 2 * MAX_URL_LENGTH or href.startswith(("javascript:", "mailto:")):
            return None
        if self._codec and not href.isascii():
            path, mark, query = href.partition("?")
            href = path + mark + _NON_ASCII.sub(self._encoded, query)
        # Every page asks where `#` leads, and its base seldom needs the parser.
        url = normalize(self._base if self._base and href == "#" else href, self._base)
        return url if url and len(url) <= MAX_URL_LENGTH else None

    def _encoded(self, character: re.Match[str]) -> str:
        return quote_from_bytes(character[0].encode(self._codec or "utf-8", "xmlcharrefreplace"))


@lru_cache(maxsize=8)
def _plain_addresses_in(folder: str) -> dict[str, str]:
    """Return a cache of resolved links, since a folder's pages repeat most of each other's."""
    return {}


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
    """Return 16 bytes that are equal for spellings of one normalised URL, whoever asks for it."""
    if "%" in url:
        url = _ESCAPE.sub(_plain_escape, url)
    if "?" in url or "=" in url or "/(" in url:
        address, mark, directive = url.partition(DIRECTIVE)
        url = without_tracking(address) + mark + directive
    return blake2b(url.encode(), digest_size=16).digest()


def _plain_escape(escape: re.Match[str]) -> str:
    character = chr(int(escape[0][1:], 16))
    return character if character in _UNRESERVED else escape[0].upper()
