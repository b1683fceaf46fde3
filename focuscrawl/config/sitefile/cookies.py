"""Reads a cookies.txt file, in the Netscape format of curl, wget and browsers' extensions.

The standard library's reader needs a header that many such files lack, and quotes a bad line, with
its secret, in the error.
"""

import re
import time
from http.cookiejar import Cookie
from pathlib import Path

from focuscrawl.config.textfile import read_text
from focuscrawl.core.site import Site
from focuscrawl.core.urls.canonical import host_of
from focuscrawl.errors import CrawlError

HTTP_ONLY = "HttpOnly"
_HIDDEN = "#HttpOnly_"
# wget adds a port to the domain, and some tools keep a fraction of a second.
_LINE = re.compile(
    rf"(?P<hidden>{_HIDDEN})?(?P<domain>[^\s#]*?)(?::\d+)?\t(?P<below>TRUE|FALSE)\t"
    r"(?P<path>[^\t]*)\t(?P<secure>TRUE|FALSE)\t(?P<expires>-?\d{1,20})?(?:\.\d*)?\t"
    r"(?P<name>[^\0-\x1f]*)(?:\t(?P<value>[^\0-\x1f]*))?\t*",
    re.IGNORECASE,
)
_COLUMNS = "domain, TRUE or FALSE, path, TRUE or FALSE, expiry in seconds, name and value"


def read_cookies(site: Site) -> list[Cookie]:
    """Return the live cookies for the site's hosts. A browser's export has all other sites' too."""
    path, cookies = Path(site.cookie_file or ""), []
    text = read_text(path)
    if text.lstrip().startswith(("[", "{")):
        raise CrawlError(f"{path}: this is JSON; save the cookies in the Netscape format")
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip() or line.lstrip().removeprefix(_HIDDEN).startswith("#"):
            continue
        cells = line.split("\t") if "\t" in line else line.split(None, 6)  # pasting loses tabs
        found = _LINE.fullmatch("\t".join(map(str.strip, cells)))
        if found is None:
            raise CrawlError(f"{path}:{number}: not a cookie in the Netscape format: {_COLUMNS}")
        if found["name"]:
            cookies.append(_cookie(found))
    own = [it for it in cookies if any(_is_for(it, entry) for entry in site.hosts)]
    if live := [it for it in own if not it.is_expired(int(time.time()))]:
        return live
    hosts = ", ".join(site.hosts)
    problem = f"its cookies for {hosts} have expired" if own else f"it has no cookie for {hosts}"
    raise CrawlError(f"{path}: {problem}; log in with a browser, and save its cookies again")


def _cookie(line: re.Match[str]) -> Cookie:
    domain = _jar_name(line["domain"].lower())
    is_wide = line["below"].upper() == "TRUE" or domain.startswith(".")
    expires = int(line["expires"] or 0)
    return Cookie(
        version=0,
        name=line["name"],
        value=line["value"] or "",
        port=None,
        port_specified=False,
        domain="." * is_wide + domain.lstrip("."),
        domain_specified=is_wide,
        domain_initial_dot=is_wide,
        path=line["path"] or "/",
        path_specified=True,
        secure=line["secure"].upper() == "TRUE",
        expires=expires if expires > 0 else None,  # else it lasts as long as the browser is open
        discard=False,
        comment=None,
        comment_url=None,
        rest={HTTP_ONLY: ""} if line["hidden"] else {},
    )


def _jar_name(host: str) -> str:
    """A cookie jar knows a host with no dot, such as `intranet`, as `intranet.local`."""
    return host if "." in host.lstrip(".") else f"{host}.local"


def _is_for(cookie: Cookie, entry: str) -> bool:
    """Whether a host that `entry` of `hosts` stands for would get the cookie."""
    host = _jar_name(host_of(f"http://{entry}").removeprefix("www."))
    domain = cookie.domain.lstrip(".")
    if host.startswith("*.") and f".{domain}".endswith(host[1:]):
        return True
    is_below = cookie.domain_specified and host.endswith(f".{domain}")
    return is_below or domain.removeprefix("www.") == host
