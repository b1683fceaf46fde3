"""Reads site files. Whatever is wrong in one is reported with its line, before any fetch."""

import re
from collections.abc import Callable
from importlib.resources import as_file, files
from importlib.resources.abc import Traversable
from pathlib import Path

from focuscrawl.config import values
from focuscrawl.config.addresses import seed_url
from focuscrawl.config.keytable import KeyTable
from focuscrawl.config.sitefile import forms, rules
from focuscrawl.config.sitefile.xml import read_xml
from focuscrawl.config.textfile import expanded, file_names, is_file, read_text
from focuscrawl.config.tomlfile import read_toml
from focuscrawl.core.site import Site
from focuscrawl.core.urls.canonical import normalize
from focuscrawl.core.urls.searches import first_page
from focuscrawl.errors import CrawlError
from focuscrawl.extract.decoding import encoding_named
from focuscrawl.extract.records.lookup import covers, host_entry
from focuscrawl.extract.records.variables import check_spelling

_HOST = re.compile(r"(?:https?://)?(\*?\.)?([\w.-]+|\[[0-9a-f:]+\])(:\d{1,5})?/?", re.IGNORECASE)
_TOKEN = re.compile(r"[\w!#$%&'*+.^`|~\[\]-]+", re.ASCII)
# The downloader sets these, and a wrong one would garble the exchange.
_OWN_HEADERS = ("host", "content-length", "transfer-encoding", "connection", "accept-encoding")


def load_sites(value: str) -> tuple[Site, ...]:
    """Read the site that `value` names, or several with commas between them."""
    return tuple(map(load_site, file_names(value)))


def load_site(wanted: str) -> Site:
    """Read the file of that name, or else the bundled site."""
    if is_file(wanted):
        return read_site(Path(wanted))
    bundled = bundled_sites()
    if wanted.lower() not in bundled:
        hint = values.suggestion(wanted, bundled) or f" ({', '.join(bundled)})"
        raise CrawlError(f"{wanted}: neither a file nor a bundled site{hint}")
    with as_file(bundled[wanted.lower()]) as path:
        return read_site(path)


def bundled_sites() -> dict[str, Traversable]:
    found = sorted((files("focuscrawl.spiders") / "sites").iterdir(), key=lambda file: file.name)
    return {file.name.removesuffix(".toml"): file for file in found if file.name.endswith(".toml")}


def read_site(path: Path) -> Site:
    return parse_site(read_text(path), path)


def parse_site(text: str, path: Path) -> Site:
    table = read_xml(path, text) if text.lstrip().startswith("<") else read_toml(path, text)
    table.only(rules.SITE_KEYS)
    site_name = table.value("name", rules.name) or path.stem
    searches = tuple(map(forms.read_search, table.tables("search")))
    seeds = (*table.values("seeds", _seed), *map(first_page, searches))
    login = forms.read_login(table.table("login")) if "login" in table else None
    named = seeds or ((login.url,) if login else ())
    hosts = tuple(dict.fromkeys(table.values("hosts", _host) or map(host_entry, named)))
    cookie_file = _cookie_file(table, path)
    records = tuple(rules.read_rule(rule, site_name) for rule in table.tables("records"))
    in_json = bool(records) and all(rule.each and rule.each.json for rule in records)
    actions = tuple(map(rules.read_action, table.tables("actions")))
    render = table.value("render", rules.switch)
    site = Site(
        name=site_name,
        hosts=hosts,
        seeds=seeds,
        allow=table.values("allow", rules.pattern),
        deny=table.values("deny", rules.pattern),
        next_page=rules.read_paging(table, in_json) if "next_page" in table else None,
        delay=table.value("delay", values.delay),
        encoding=table.value("encoding", _encoding),
        headers=_pairs(table.table("headers"), _header_value, _OWN_HEADERS),
        cookies=() if cookie_file else _pairs(table.table("cookies"), _cookie_value),
        cookie_file=cookie_file,
        login=login,
        search=searches,
        recrawl=table.value("recrawl", values.duration),
        render=True if actions else render,
        actions=actions,
        records=records,
    )
    if not (hosts or records or set(table.data) - {"name"}):
        raise table.error("it says nothing; a site file needs `seeds`, `hosts` or `records`")
    if actions and render is False:
        raise table.error("`actions` need a browser, so it cannot be false", "render")
    for key in ("headers", "cookies"):
        if table.data.get(key) and not hosts:
            raise table.error("needs `hosts` or `seeds`, to know where they may be sent", key)
    for seed in seeds:
        if not covers(site, seed):
            raise table.error(f"the seed {seed} is on none of them", "hosts")
    paging = site.next_page
    if paging and not (paging.value or paging.total or any(rule.each for rule in records)):
        raise table.error("needs a `total`, or a record with `each`, to find the end", "next_page")
    return site


def _cookie_file(table: KeyTable, site_file: Path) -> str | None:
    if not table.data.get("cookies") or table.is_table("cookies"):
        return None
    name = table.value("cookies", rules.name) or ""
    if "=" in name:
        raise table.error("expected a table, or the name of a cookies.txt file", "cookies")
    return str((expanded(site_file).parent / expanded(name)).absolute())


def _seed(text: str) -> str:
    url = seed_url(text)
    if url is None:
        raise ValueError(f"{text[:200]!r} is not an http or https URL")
    return url


def _host(text: str) -> str:
    found = _HOST.fullmatch(text)
    url = found and normalize(f"http://{found[2]}/")
    if not found or not url:
        raise ValueError("expected a host, such as example.org, *.example.org or localhost:8000")
    return f"{'*.' if found[1] else ''}{host_entry(url)}{found[3] or ''}"


def _encoding(text: str) -> str:
    encoding = encoding_named(text)
    if not encoding:
        raise ValueError("expected the name of an encoding, such as utf-8, gbk or big5")
    return encoding


def _pairs(
    table: KeyTable, read: Callable[[str], str], reserved: tuple[str, ...] = ()
) -> tuple[tuple[str, str], ...]:
    for key in table.data:
        if not _TOKEN.fullmatch(key):
            raise table.error("a name has ASCII letters, digits and dashes, and no spaces", key)
        if key.lower() in reserved:
            raise table.error("the downloader sets this header itself", key)
    return tuple((key, table.value(key, read) or "") for key in table.data)


def _header_value(text: str) -> str:
    return values.header_text(check_spelling(text))


def _cookie_value(text: str) -> str:
    if ";" in text:
        raise ValueError("expected one cookie; a whole Cookie header belongs under `headers`")
    return _header_value(text)
