"""A site's headers and cookies, with their `${VARIABLE}`s filled in just before they are sent."""

import re
from collections.abc import Iterable, Iterator, Mapping

from focuscrawl.errors import CrawlError
from focuscrawl.sites.model import Site

VARIABLE = re.compile(r"\$\{([A-Za-z_][A-Za-z0-9_]*)(\??)\}")


def resolved_headers(site: Site, environment: Mapping[str, str]) -> dict[str, str]:
    """Raises CrawlError for a variable that is missing or unfit. It never shows a value."""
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
