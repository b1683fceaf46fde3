"""Reads, saves, renames and applies the site files of the served folder."""

import threading
from collections import Counter, deque
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from focuscrawl.config.sitefile.editing import revised
from focuscrawl.config.sitefile.reader import parse_site
from focuscrawl.config.textfile import read_text
from focuscrawl.console.errors import ConflictError
from focuscrawl.console.handle import CrawlHandle
from focuscrawl.console.registry import CrawlRegistry
from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.core.site import Site
from focuscrawl.errors import CrawlError
from focuscrawl.node.offline import offline_crawl
from focuscrawl.node.reprocess import reprocess
from focuscrawl.storage.database import saved_options
from focuscrawl.storage.folder import Folder

_WRITING = threading.Lock()


class SiteText(NamedTuple):
    """A site file as it is written, and as it is understood."""

    text: str
    site: Site


@dataclass(frozen=True, slots=True)
class AppliedFile:
    """What came of applying a site file to a crawl."""

    read: int  # archived pages
    unread: int  # pages that are not archived, or cannot be read
    records: int  # of the file's rules
    queued: int  # URLs that wait for the next run


def text_of_file(registry: CrawlRegistry, name: str) -> str:
    return read_text(registry.saved_site_file(name))


def load(registry: CrawlRegistry, name: str) -> SiteText:
    text = text_of_file(registry, name)
    return SiteText(text, parse_site(text, registry.site_file(name)))


def save(registry: CrawlRegistry, name: str, text: str, may_replace: bool) -> None:
    path = registry.site_file(name)
    with _WRITING, Folder(path.parent).explained():
        if path.exists() and not may_replace:
            raise ConflictError(Reason(Code.NAME_TAKEN, repr(name)))
        path.parent.mkdir(exist_ok=True)
        registry.write(path, text.encode(errors="replace"))


def rewrite(registry: CrawlRegistry, name: str, text: str, previous: str | None) -> None:
    """Save a text that was typed, unless it is wrong or the file is no longer `previous`."""
    before = text_of_file(registry, name)
    if previous not in (None, before):
        raise ConflictError(Reason(Code.FILE_CHANGED, f"{name}.toml"))
    path = Path(f"{name}.toml")
    try:
        site = parse_site(text, path)
    except CrawlError as error:
        raise CrawlError(Reason(Code.FILE_MISTAKE, Reason.of(error))) from None
    # Whoever has the token must not be able to send this machine's variables or files to a host.
    if access := _secret_access(site):
        try:
            was = _secret_access(parse_site(before, path))
        except CrawlError:
            was = None
        if access != was:
            raise CrawlError(Reason(Code.SECRETS_ON_DISK))
    save(registry, name, text, may_replace=True)


def _secret_access(site: Site) -> Site | None:
    """Return the part of a site that says which secrets go where, if it has any."""
    access = replace(site, name="", allow=(), deny=(), next_page=None, actions=(), records=())
    access = replace(access, delay=None, encoding=None, recrawl=None, render=None)
    return access if "${" in repr(access) else None


def rename(registry: CrawlRegistry, name: str, new_name: str) -> None:
    """The `name` in the file follows, if it was the file's. That of its records stays."""
    text, site = load(registry, name)
    if new_name == name:
        return
    if site.name == name:
        text = revised(text, site, replace(site, name=new_name), {}, 0)
    save(registry, new_name, text, may_replace=False)
    delete(registry, name)


def delete(registry: CrawlRegistry, name: str) -> None:
    path = registry.saved_site_file(name)
    with _WRITING, Folder(path.parent).explained():
        path.unlink()


def apply(site: Site, crawl: CrawlHandle) -> AppliedFile:
    """Give a stopped crawl the file, in place of its earlier version, and read its pages again."""
    with crawl.closed():
        with crawl.folder.reading() as db:
            others = [own for own in saved_options(db).site if not _is_version_of(site, own)]
        with offline_crawl(crawl.folder, {"site": (*others, site)}) as stopped:
            tally = next(iter(deque(reprocess(stopped.top), maxlen=1)), Counter())
    status = crawl.status()
    records = sum(status.records.get(name, 0) for name in {rule.name for rule in site.records})
    unread = tally["not archived"] + tally["unreadable"]
    return AppliedFile(tally["read"], unread, records, status.queued)


def _is_version_of(site: Site, other: Site) -> bool:
    """A file that was renamed or saved under another name still has its seeds and its records."""
    marks = [(it.seeds, [rule.name for rule in it.records]) for it in (site, other)]
    return site.name == other.name or (marks[0] == marks[1] and all(marks[0]))
