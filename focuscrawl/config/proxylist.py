"""Reads `--proxy`: a proxy's URL, several with commas between them, or a file with one a line."""

import re

from focuscrawl.config.textfile import expanded, is_file, read_text
from focuscrawl.errors import CrawlError

HIDDEN = "***"  # what is saved in the place of a proxy's login

_LOGIN = re.compile(r"(?<=://).*(?=@)")
_DRIVE = re.compile(r"^[A-Za-z]:(?=[\\/])")
_COMMENT = re.compile(r"(?:^|\s)#.*")
# A password may hold a comma, so one ends a proxy only after a port, or before a scheme or a space.
_GAP = re.compile(r"[,，;]*(?:\s+|$)|[,，;](?=\w+://)|(?<=[\d/])[,，;](?=[^@\s,，;]+:)")


def read_proxies(value: str) -> tuple[str, ...]:
    """Errors name the place and never the text, which may hold a password."""
    from focuscrawl.fetch.proxies import EXPECTED, Proxy  # urllib.request is slow to load

    path = expanded(value)
    if is_file(path) or not re.search("[:：@]", _DRIVE.sub("", value)):
        lines = read_text(path).splitlines()
        places = {f"{path}:{number}": _COMMENT.sub("", it) for number, it in enumerate(lines, 1)}
    else:
        places = {"--proxy": value}
    urls = []
    for place, line in places.items():
        for text in filter(None, _GAP.split(line)):
            if (proxy := Proxy.parse(text.strip("\"'"))) is None:
                raise CrawlError(f"{place}: {EXPECTED}")
            urls.append(proxy.url)
    if not urls:
        raise CrawlError(f"{path}: holds no proxy")
    return tuple(urls)


def without_login(url: str) -> str:
    return _LOGIN.sub(HIDDEN, url)


def check_logins(urls: tuple[str, ...]) -> None:
    if url := next((url for url in urls if f"//{HIDDEN}@" in url), None):
        advice = "give --proxy again, or --proxy none"
        raise CrawlError(f"the login of the proxy {url} is never saved or shared: {advice}")
