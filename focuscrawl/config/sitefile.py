"""Reads site files. Whatever is wrong in one is reported with its line, before any fetch."""

import re
from collections.abc import Callable
from importlib.resources import as_file, files
from importlib.resources.abc import Traversable
from pathlib import Path

from focuscrawl.config import values
from focuscrawl.config.addresses import seed_url
from focuscrawl.config.durations import duration
from focuscrawl.config.sitefile_rules import read_action, read_paging, read_rule
from focuscrawl.config.sitefile_table import Table, toml_line
from focuscrawl.config.sitefile_values import SITE_KEYS, name, pattern, switch
from focuscrawl.config.sitefile_xml import read_xml
from focuscrawl.config.textfile import is_file, read_text
from focuscrawl.config.tomlfile import TomlFile
from focuscrawl.errors import CrawlError
from focuscrawl.pages.charsets import encoding_named
from focuscrawl.pages.urls import normalize
from focuscrawl.sites.lookup import covers, host_entry
from focuscrawl.sites.model import Site
from focuscrawl.sites.secrets import VARIABLE

_HOST = re.compile(r"(?:https?://)?(\*?\.)?([\w.-]+|\[[0-9a-f:]+\])(:\d{1,5})?/?", re.IGNORECASE)
_TOKEN = re.compile(r"[\w!#$%&'*+.^`|~\[\]-]+", re.ASCII)
# The downloader sets these, and a wrong one would garble the exchange.
_OWN_HEADERS = ("host", "content-length", "transfer-encoding", "connection", "accept-encoding")


def load_sites(value: str) -> tuple[Site, ...]:
    """Read the site that `value` names, or several with commas between them."""
    return tuple(map(load_site, [value] if is_file(value) else values.words(value) or [value]))


def load_site(given: str) -> Site:
    """Read the file of that name, or else the bundled site."""
    if is_file(given):
        return read_site(Path(given))
    bundled = bundled_sites()
    if given.lower() not in bundled:
        hint = values.suggestion(given, bundled) or f" ({', '.join(bundled)})"
        raise CrawlError(f"{given}: neither a file nor a bundled site{hint}")
    with as_file(bundled[given.lower()]) as path:
        return read_site(path)


def bundled_sites() -> dict[str, Traversable]:
    found = sorted((files("focuscrawl.spiders") / "sites").iterdir(), key=lambda file: file.name)
    return {file.name.removesuffix(".toml"): file for file in found if file.name.endswith(".toml")}


def read_site(path: Path) -> Site:
    text = read_text(path)
    if text.lstrip().startswith("<"):
        table = read_xml(path, text)
    else:
        data = TomlFile(path, SITE_KEYS).data
        table = Table(data, lambda route: f"{path}:{toml_line(text, route)}")
    table.only(SITE_KEYS)
    return _site(table, path.stem)


def _site(table: Table, file_name: str) -> Site:
    site_name = table.value("name", name) or file_name
    seeds = table.values("seeds", _seed)
    hosts = tuple(dict.fromkeys(table.values("hosts", _host) or map(host_entry, seeds)))
    records = tuple(read_rule(rule, site_name) for rule in table.tables("records"))
    in_json = bool(records) and all(rule.each and rule.each.json for rule in records)
    actions = tuple(map(read_action, table.tables("actions")))
    render = table.value("render", switch)
    site = Site(
        name=site_name,
        hosts=hosts,
        seeds=seeds,
        allow=table.values("allow", pattern),
        deny=table.values("deny", pattern),
        next_page=read_paging(table, in_json) if "next_page" in table else None,
        delay=table.value("delay", values.delay),
        encoding=table.value("encoding", _encoding),
        headers=_pairs(table.table("headers"), _header_value, _OWN_HEADERS),
        cookies=_pairs(table.table("cookies"), _cookie_value),
        recrawl=table.value("recrawl", duration),
        render=True if actions else render,
        actions=actions,
        records=records,
    )
    if not (hosts or records or set(table.data) - {"name"}):
        raise table.error("it says nothing; a site file needs `seeds`, `hosts` or `records`")
    if actions and render is False:
        raise table.error("`actions` need a browser, so it cannot be false", "render")
    for key in ("headers", "cookies"):
        if getattr(site, key) and not hosts:
            raise table.error("needs `hosts` or `seeds`, to know where they may be sent", key)
    for seed in seeds:
        if not covers(site, seed):
            raise table.error(f"the seed {seed} is on none of them", "hosts")
    paging = site.next_page
    if paging and not (paging.value or paging.total or any(rule.each for rule in records)):
        raise table.error("needs a `total`, or a record with `each`, to find the end", "next_page")
    return site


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
    if encoding is None:
        raise ValueError("expected the name of an encoding, such as utf-8, gbk or big5")
    return encoding


def _pairs(
    table: Table, read: Callable[[str], str], reserved: tuple[str, ...] = ()
) -> tuple[tuple[str, str], ...]:
    for key in table.data:
        if not _TOKEN.fullmatch(key):
            raise table.error("a name has ASCII letters, digits and dashes, and no spaces", key)
        if key.lower() in reserved:
            raise table.error("the downloader sets this header itself", key)
    return tuple((key, table.value(key, read) or "") for key in table.data)


def _header_value(text: str) -> str:
    if re.search(r"\$\{|(?:^|\s)\$[A-Z_]{2}\w*$", VARIABLE.sub("", text)):
        raise ValueError("write a variable as ${NAME}, or as ${NAME?} if it may be unset")
    return values.header_text(text)


def _cookie_value(text: str) -> str:
    if ";" in text:
        raise ValueError("expected one cookie; a whole Cookie header belongs under `headers`")
    return _header_value(text)
