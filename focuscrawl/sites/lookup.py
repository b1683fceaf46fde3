"""What the site files say about one URL, before it is fetched."""

from collections.abc import Iterable, Mapping
from functools import lru_cache

from focuscrawl.links.patterns import Patterns
from focuscrawl.pages.urls import host_of, origin_of
from focuscrawl.sites.model import Site
from focuscrawl.sites.secrets import resolved_headers


class Sites:
    """Where several sites cover a URL, all their rules apply, and the gentlest setting wins."""

    def __init__(self, sites: Iterable[Site] = ()) -> None:
        self.all = tuple(sites)

    def __bool__(self) -> bool:
        return bool(self.all)

    @property
    def seeds(self) -> list[str]:
        return list(dict.fromkeys(seed for site in self.all for seed in site.seeds))

    def covering(self, url: str) -> list[Site]:
        return [site for site in self.all if covers(site, url)]

    def refusal(self, url: str, *, directed: bool = False) -> str | None:
        """Return the rule that keeps `url` out. A seed, next page or detail page is `directed`."""
        reasons = [_refusal(site, url, directed) for site in self.covering(url)]
        return reasons[0] if reasons and all(reasons) else None

    def wants(self, url: str) -> bool:
        """Whether an ordinary link is worth following for a site's sake, whatever the topics say.

        A file that says how to get on, by `next_page` or `follow`, wants only what it allows.
        """
        return any(
            (site.allow or not (site.next_page or any(rule.follow for rule in site.records)))
            and not _refusal(site, url, directed=False)
            for site in self.covering(url)
        )

    def expects_records(self, url: str) -> bool:
        rules = (rule for site in self.covering(url) for rule in site.records)
        return any(not rule.urls or matches(rule.urls, url) for rule in rules)

    def delays(self) -> dict[str, float]:
        """Return the frontier's `Limits.delays`. A host has one clock, whatever the port."""
        found: dict[str, float] = {}
        for site in self.all:
            for entry in (site.hosts or ("*",)) if site.delay is not None else ():
                name = host_of(f"http://{entry}").removeprefix("www.")
                found[name] = max(found.get(name, 0.0), site.delay or 0.0)
        return found

    def recrawl(self, url: str) -> float | None:
        return min((site.recrawl for site in self.covering(url) if site.recrawl), default=None)

    def encoding(self, url: str) -> str | None:
        return next((site.encoding for site in self.covering(url) if site.encoding), None)

    def rendering(self, url: str) -> Site | None:
        """Return the site whose `render` and `actions` hold for `url`, if one states them."""
        return next((site for site in self.covering(url) if site.render is not None), None)

    def headers(self, url: str, environment: Mapping[str, str]) -> dict[str, str]:
        """Return the headers to add, `Cookie` among them. Ask again at every redirect."""
        headers: dict[str, str] = {}
        for site in self.covering(url):
            if site.hosts and (url.startswith("https:") or not site.is_secure):
                headers |= resolved_headers(site, environment)
        return headers

    def cookies(self, url: str, environment: Mapping[str, str]) -> str:
        headers = self.headers(url, environment)
        return ";".join(value for name, value in headers.items() if name.lower() == "cookie")

    def check_secrets(self, environment: Mapping[str, str]) -> None:
        """Raise CrawlError now, rather than at the first request."""
        for site in self.all:
            resolved_headers(site, environment)


def covers(site: Site, url: str) -> bool:
    """`url` is normalised."""
    return not site.hosts or _is_among(site.hosts, origin_of(url))


def matches(patterns: tuple[str, ...], url: str) -> str | None:
    return _compiled(patterns).match(url, host_of(url))


def host_entry(url: str) -> str:
    """Return the entry of `hosts` that stands for a normalised URL's host and port."""
    return url.split("/", 3)[2]


def _refusal(site: Site, url: str, directed: bool) -> str | None:
    if pattern := matches(site.deny, url):
        return f"matches deny {pattern} of site {site.name}"
    if site.allow and not directed and not matches(site.allow, url):
        return f"matches no allow of site {site.name}"
    return None


@lru_cache(maxsize=4096)
def _is_among(hosts: tuple[str, ...], origin: str) -> bool:
    host, port = host_of(origin), _port(origin) or ("443" if origin[4] == "s" else "80")
    for entry in hosts:
        name = host_of(f"http://{entry}")
        if name.startswith("*."):
            is_same = f".{host}".endswith(name[1:])
        else:
            is_same = host.removeprefix("www.") == name.removeprefix("www.")
        if is_same and _port(entry) in ("", port):
            return True
    return False


def _port(authority: str) -> str:
    _, colon, port = authority.rpartition(":")
    return port if colon and port.isdecimal() else ""


_compiled = lru_cache(maxsize=1024)(Patterns)
