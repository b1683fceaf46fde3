"""Apply site files to one page. Nothing is remembered from page to page."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from focuscrawl.pages.routes import routed
from focuscrawl.sites.document import Document
from focuscrawl.sites.fields import defaults_of, is_complete, read_fields
from focuscrawl.sites.harvest import (
    BROKE_OFF,
    Check,
    Detail,
    Fields,
    Follow,
    Harvest,
    Record,
    is_fruitful,
)
from focuscrawl.sites.lookup import covers, matches
from focuscrawl.sites.merging import is_absent
from focuscrawl.sites.model import Field, Rule, Site
from focuscrawl.sites.paging import lacks_total, next_pages
from focuscrawl.sites.selectors import select


def extract(sites: Iterable[Site], url: str, body: bytes, content_type: str = "") -> Harvest:
    """Return what the sites that cover `url` find in it. Any bytes will do: this does not raise."""
    harvest = _empty()
    for site in sites:
        if covers(site, url) and (site.records or site.next_page):
            _apply(site, Document(body, url, content_type, site.encoding), url, harvest)
    return harvest


def try_out(sites: Iterable[Site], url: str | None, body: bytes, content_type: str = "") -> Harvest:
    """Like `extract`, but a saved page or a mirror, whose address says nothing, gets every rule."""
    harvest = _empty()
    for site in sites:
        page = Document(body, url or next(iter(site.seeds), None), content_type, site.encoding)
        _apply(site, page, url if url and covers(site, url) else None, harvest)
    return harvest


def _empty() -> Harvest:
    return Harvest(records=[], details=[], links=[], checks=[])


def _apply(site: Site, page: Document, url: str | None, harvest: Harvest) -> None:
    if _names_tbody(site):
        page.add_tbodies()
    has_rows = False
    for rule in site.records:
        if _is_for(rule.urls, url):
            has_rows |= _read_rows(site, rule, page, harvest) and rule.each is not None
        if rule.detail and _is_for(rule.detail_urls, url):
            _read_detail(site, rule, page, harvest)
    if site.next_page:
        following = next_pages(site.next_page, page, has_rows)
        harvest["links"] += _links(site, following, "next")
        if site.next_page.is_link:
            harvest["checks"].append(_check(site, "next_page", "", bool(following), False))
        elif not is_fruitful(harvest) and lacks_total(site.next_page, page):
            harvest["checks"].append(_check(site, "next_page", BROKE_OFF, False, False))


@lru_cache(maxsize=256)
def _names_tbody(site: Site) -> bool:
    return "tbody" in repr((site.records, site.next_page))


def _is_for(patterns: tuple[str, ...], url: str | None) -> bool:
    return not patterns or url is None or bool(matches(patterns, url))


def _read_rows(site: Site, rule: Rule, page: Document, harvest: Harvest) -> bool:
    rows = [page] if rule.each is None else select(rule.each, page)
    read = [read_fields(rule.fields, row, page) for row in rows]
    complete = [values for values in read if is_complete(rule.fields, values)]
    harvest["checks"].append(_check(site, rule.name, "", bool(complete), bool(rule.urls)))
    if complete or (read and rule.urls):
        for field in _sought(rule.fields):
            matched = any(not is_absent(values[field.name]) for values in read)
            harvest["checks"].append(_check(site, rule.name, field.name, matched, True))

    awaited: Fields = {field.name: [] if field.many else None for field in rule.detail}
    defaults = defaults_of((*rule.fields, *rule.detail))
    for values in (one for row in complete for one in _one_per_key(rule, row)):
        fields = values | {name: blank for name, blank in awaited.items() if name not in values}
        record = Record(site=site.name, name=rule.name, key=list(rule.key), fields=fields)
        if defaults:
            record["defaults"] = defaults
        if rule.follow and (link := values[rule.follow]) and routed(link):
            record["detail"] = link
            harvest["links"] += _links(site, [link], "detail")
        harvest["records"].append(record)
    return bool(complete)


def _one_per_key(rule: Rule, values: Fields) -> Iterator[Fields]:
    """A row whose key has `many` values, as an advisory for two CVEs, is a record for each."""
    many = next((f.name for f in rule.fields if f.many and f.name in rule.key), None)
    if many is None:
        yield values
    else:
        keys: list[Any] = values[many] or [None]
        yield from (values | {many: key} for key in keys)


def _read_detail(site: Site, rule: Rule, page: Document, harvest: Harvest) -> None:
    values = read_fields(rule.detail, page, page)
    if is_complete(rule.detail, values):
        harvest["details"].append(Detail(site=site.name, name=rule.name, fields=values))
    for field in _sought(rule.detail):
        matched = not is_absent(values[field.name])
        check = _check(site, rule.name, f"detail.{field.name}", matched, bool(rule.detail_urls))
        check["detail"] = True
        harvest["checks"].append(check)


def _sought(fields: Iterable[Field]) -> Iterator[Field]:
    """A field that has a default is allowed to be absent."""
    return (field for field in fields if field.default is None)


def _check(site: Site, name: str, field: str, matched: bool, expected: bool) -> Check:
    return Check(site=site.name, name=name, field=field, matched=matched, expected=expected)


def _links(site: Site, urls: Iterable[str], kind: str) -> list[Follow]:
    """No rule would read a page on another host."""
    return [
        Follow(url=url, kind=kind)
        for url in map(routed, urls)
        if url and covers(site, url) and not matches(site.deny, url)
    ]
