"""Applies site files to one page. Nothing is remembered from page to page."""

from collections.abc import Iterable
from functools import lru_cache

from focuscrawl.core.records import (
    BROKE_OFF,
    Check,
    Detail,
    Extracted,
    Fields,
    Follow,
    Record,
    is_fruitful,
)
from focuscrawl.core.site import ONE_PAGE, Field, Rule, Site
from focuscrawl.core.urls.routes import routed
from focuscrawl.core.urls.searches import search_of
from focuscrawl.extract.records.document import Document
from focuscrawl.extract.records.fields import defaults_of, is_complete, read_fields
from focuscrawl.extract.records.lookup import covers, is_off_the_lists, matches
from focuscrawl.extract.records.merging import is_absent
from focuscrawl.extract.records.paging import lacks_total, next_by_script, next_pages
from focuscrawl.extract.records.selectors import select


def extract(sites: Iterable[Site], url: str, body: bytes, content_type: str = "") -> Extracted:
    """Return what the sites that cover `url` find in it. Any bytes will do: this does not raise."""
    extracted = Extracted(records=[], details=[], links=[], checks=[])
    for site in sites:
        if covers(site, url) and (site.records or site.next_page):
            _apply(site, Document(body, url, content_type, site.encoding), url, extracted)
    return extracted


def try_out(
    sites: Iterable[Site], url: str | None, body: bytes, content_type: str = ""
) -> Extracted:
    """Like `extract`, but a saved page or a mirror, whose address says nothing, gets every rule."""
    extracted = Extracted(records=[], details=[], links=[], checks=[])
    for site in sites:
        page = Document(body, url or next(iter(site.seeds), None), content_type, site.encoding)
        _apply(site, page, url if url and covers(site, url) else None, extracted)
    return extracted


def _apply(site: Site, page: Document, url: str | None, extracted: Extracted) -> None:
    if names_tbody(site):
        page.add_tbodies()
    has_rows = False
    for rule in site.records:
        if _is_for(rule.urls, url):
            has_rows |= _read_rows(site, rule, page, extracted) and rule.each is not None
        if rule.detail and _is_for(rule.detail_urls, url):
            _read_detail(site, rule, page, extracted)
    if site.next_page == ONE_PAGE or (url and is_off_the_lists(site, url)):
        return  # an article's "next" is no page of the list
    if site.next_page:
        following = next_pages(site.next_page, page, has_rows, search_of(site, page.url or ""))
        is_list = has_rows or all(rule.each is None for rule in site.records)
        if site.next_page.is_link and is_list and not following:
            following = next_by_script(page)
        extracted["links"] += _links(site, following, "next")
        if site.next_page.is_link:
            extracted["checks"].append(_check(site, "next_page", "", bool(following), False))
        elif not is_fruitful(extracted) and lacks_total(site.next_page, page):
            extracted["checks"].append(_check(site, "next_page", BROKE_OFF, False, False))
    elif has_rows and any(rule.follow for rule in site.records):  # it follows no ordinary link
        extracted["links"] += _links(site, next_by_script(page), "next")


@lru_cache(maxsize=256)
def names_tbody(site: Site) -> bool:
    return "tbody" in repr((site.records, site.next_page))


def _is_for(patterns: tuple[str, ...], url: str | None) -> bool:
    return not patterns or url is None or bool(matches(patterns, url))


def _read_rows(site: Site, rule: Rule, page: Document, extracted: Extracted) -> bool:
    rows = [page] if rule.each is None else select(rule.each, page)
    read = [read_fields(rule.fields, row, page) for row in rows]
    complete = [values for values in read if is_complete(rule.fields, values)]
    extracted["checks"].append(_check(site, rule.name, "", bool(complete), bool(rule.urls)))
    if complete or (read and rule.urls):
        for name, matched in _matched(rule.fields, read).items():
            extracted["checks"].append(_check(site, rule.name, name, matched, True))

    awaited: Fields = {field.name: [] if field.many else None for field in rule.detail}
    defaults = defaults_of((*rule.fields, *rule.detail))
    for values in (one for row in complete for one in _one_per_key(rule, row)):
        fields = values | {name: blank for name, blank in awaited.items() if name not in values}
        record = Record(site=site.name, name=rule.name, key=list(rule.key), fields=fields)
        if defaults:
            record["defaults"] = defaults
        if rule.follow and (link := values[rule.follow]) and routed(link):
            record["detail"] = link
            extracted["links"] += _links(site, [link], "detail")
        extracted["records"].append(record)
    return bool(complete)


def _one_per_key(rule: Rule, values: Fields) -> list[Fields]:
    """A row whose key has `many` values, as an advisory for two CVEs, is a record for each."""
    many = next((f.name for f in rule.fields if f.many and f.name in rule.key), None)
    if many is None:
        return [values]
    return [values | {many: key} for key in values[many] or [None]]


def _read_detail(site: Site, rule: Rule, page: Document, extracted: Extracted) -> None:
    values = read_fields(rule.detail, page, page)
    if is_complete(rule.detail, values):
        extracted["details"].append(Detail(site=site.name, name=rule.name, fields=values))
    for name, matched in _matched(rule.detail, [values]).items():
        check = _check(site, rule.name, f"detail.{name}", matched, bool(rule.detail_urls))
        check["detail"] = True
        extracted["checks"].append(check)


def _matched(fields: Iterable[Field], rows: list[Fields]) -> dict[str, bool]:
    """Say of each field whether any row has it. One with a default is allowed to be absent."""
    names = (field.name for field in fields if field.default is None)
    return {name: any(not is_absent(row[name]) for row in rows) for name in names}


def _check(site: Site, name: str, field: str, matched: bool, expected: bool) -> Check:
    return Check(site=site.name, name=name, field=field, matched=matched, expected=expected)


def _links(site: Site, urls: Iterable[str], kind: str) -> list[Follow]:
    """Keep the links that the site covers and allows, since no rule would read the others."""
    return [
        Follow(url=url, kind=kind)
        for url in (it if search_of(site, it) else routed(it) for it in urls)
        if url and covers(site, url) and not matches(site.deny, url)
    ]
