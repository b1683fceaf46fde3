"""Looks up what the site files say about a URL, before it is fetched."""

import json
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache

from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.core.site import Form, Site
from focuscrawl.core.urls.canonical import host_of, origin_of
from focuscrawl.core.urls.patterns import Patterns
from focuscrawl.core.urls.searches import search_of
from focuscrawl.errors import CrawlError
from focuscrawl.extract.records.variables import VARIABLE, filled_values

_compiled = lru_cache(maxsize=1024)(Patterns)


class Sites:
    """The site files of a crawl. Of several that cover a URL, the gentlest setting wins."""

    def __init__(self, sites: Iterable[Site] = ()) -> None:
        self.all = tuple(sites)

    def __bool__(self) -> bool:
        return bool(self.all)

    def covering(self, url: str) -> list[Site]:
        return [site for site in self.all if covers(site, url)]

    def governing(self, url: str) -> list[Site]:
        """Like `covering`, but on one file's list, files that name only other lists have no say."""
        sites = self.covering(url)
        if not any(matches(rule.urls, url) for site in sites for rule in site.records if rule.urls):
            return sites
        return [site for site in sites if not is_off_the_lists(site, url)]

    def refusal(self, url: str, *, directed: bool = False) -> Reason | None:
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

    def allows_by_name(self, url: str, sign: str) -> bool:
        """Whether an `allow` matches the URL and spells out `sign`: `/forum/*` allows no logout."""
        return any(
            sign.lower() in pattern.lower() and matches((pattern,), url)
            for site in self.covering(url)
            for pattern in site.allow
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

    def content_type(self, url: str, body: bytes, declared: str) -> str:
        """Return a Content-Type value, with the encoding that a site file sets."""
        if (encoding := self.encoding(url)) and not body.startswith(BOM_UTF8):
            return f"{declared.partition(';')[0] or 'text/html'}; charset={encoding}"
        return declared

    def rendering(self, url: str) -> Site | None:
        """Return the site whose `render` and `actions` hold for `url`, if one states them."""
        return next((site for site in self.governing(url) if site.render is not None), None)

    def headers(self, url: str, environment: Mapping[str, str]) -> dict[str, str]:
        """Return the headers to add, `Cookie` among them. Ask again at every redirect."""
        headers: dict[str, str] = {}
        for site in self.all:
            if may_have_secrets(site, url):
                headers |= _headers(site, environment)
        return headers

    def logging_in(self, url: str) -> Site | None:
        """Return the site whose login or cookie file goes with a request for `url`."""
        sites = (site for site in self.all if site.login or site.cookie_file)
        return next((site for site in sites if may_have_secrets(site, url)), None)

    def search(self, url: str) -> tuple[Site, Form] | None:
        """Return the search that `url` is a page of."""
        return next(((site, it) for site in self.all if (it := search_of(site, url))), None)

    def cookies(self, url: str, environment: Mapping[str, str]) -> str:
        headers = self.headers(url, environment)
        return ";".join(value for name, value in headers.items() if name.lower() == "cookie")

    def check_secrets(self, environment: Mapping[str, str]) -> None:
        """Raise CrawlError now, rather than at the first request."""
        for site in self.all:
            _headers(site, environment)
            for form in filter(None, (site.login, *site.search)):
                filled_values(json.loads(form.values), environment, site.name)


def covers(site: Site, url: str) -> bool:
    """Whether a normalised URL is on one of the site's hosts."""
    return not site.hosts or _is_among(site.hosts, origin_of(url))


def is_off_the_lists(site: Site, url: str) -> bool:
    """Whether the file names its lists, and this is none of them."""
    if site.allow or url in site.seeds or not site.records:
        return False
    return all(rule.each and rule.urls and not matches(rule.urls, url) for rule in site.records)


def may_have_secrets(site: Site, url: str) -> bool:
    is_safe = url.startswith("https:") or not site.is_secure
    return bool(site.hosts) and is_safe and covers(site, url)


def matches(patterns: tuple[str, ...], url: str) -> str | None:
    return _compiled(patterns).match(url, host_of(url))


def host_entry(url: str) -> str:
    """Return the entry of `hosts` that stands for a normalised URL's host and port."""
    return url.split("/", 3)[2]


def _refusal(site: Site, url: str, directed: bool) -> Reason | None:
    if pattern := matches(site.deny, url):
        return Reason(Code.SITE_DENIES, pattern, site.name)
    if site.allow and not directed and not matches(site.allow, url):
        return Reason(Code.SITE_OMITS, site.name)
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


def _headers(site: Site, environment: Mapping[str, str]) -> dict[str, str]:
    """Fill in the `${VARIABLE}`s of headers and cookies. Errors never show their values."""
    headers = dict(_filled(site, site.headers, environment))
    cookies = [f"{name}={value}" for name, value in _filled(site, site.cookies, environment)]
    if cookies:
        stated = [headers.pop(name) for name in list(headers) if name.lower() == "cookie"]
        headers["Cookie"] = "; ".join(stated + cookies)
    return headers


def _filled(
    site: Site, pairs: Iterable[tuple[str, str]], environment: Mapping[str, str]
) -> Iterator[tuple[str, str]]:
    for name, template in pairs:
        for variable, is_optional in VARIABLE.findall(template):
            value = environment.get(variable, "").strip()
            if not value and is_optional:
                break
            if not value:
                raise CrawlError(f"site {site.name}: {name} needs ${variable}, which is not set")
            if not (value.isascii() and value.isprintable()):
                raise CrawlError(f"site {site.name}: ${variable} is not one line of ASCII")
        else:
            yield name, VARIABLE.sub(lambda found: environment[found[1]].strip(), template)
