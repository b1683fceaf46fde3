"""Hash routes, such as `/#/news/7`, by which a single-page app tells its pages apart.

A route stays in a URL, where any other fragment is dropped.
"""

import re

from ada_url import join_url

from focuscrawl.core.urls.canonical import normalize

_ROUTE = re.compile(r"#(?:!/?|/)[^/]")


def fragment_of(href: str) -> str:
    """Return the fragment with its `#`, as a browser spells it, or nothing if it is empty."""
    fragment = href.partition("#")[2].strip().encode(errors="replace").decode()
    return "#" + join_url("http://x/", f"#{fragment}").partition("#")[2] if fragment else ""


def route_of(href: str) -> str:
    fragment = fragment_of(href)
    return fragment if _ROUTE.match(fragment) else ""


def routed(href: str, base: str | None = None) -> str | None:
    """Like `normalize`, but a route stays."""
    url = normalize(href, base)
    return url + route_of(href) if url and "#" in href else url
