"""Fetches single pages for the commands that need them, by a crawl that follows no links.

A real crawl is used so that robots.txt, delays and --networks apply.
"""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from focuscrawl.cli.crawl import crawl
from focuscrawl.config.examples import is_url
from focuscrawl.config.overrides import Overrides
from focuscrawl.core.site import Site
from focuscrawl.core.urls.routes import routed
from focuscrawl.errors import CrawlError
from focuscrawl.storage.database import read_meta
from focuscrawl.storage.folder import Folder
from focuscrawl.storage.replay import archived_response

FETCH_OPTIONS = (
    "delay", "robots", "contact", "networks", "insecure", "max_size", "timeout", "render",
    "browser", "old_tls", "proxy",
)  # fmt: skip
_SEEDS_ONLY = {"max_depth": 0, "retries": 0, "processes": 0, "archive": "all", "index": False}


@contextmanager
def scratch_crawl(overrides: Overrides, settings: Mapping[str, object]) -> Iterator[Folder]:
    """Yield a temporary crawl folder into which the seeds, if any, have been fetched."""
    with TemporaryDirectory(prefix="focuscrawl-") as scratch:
        folder = Folder(scratch)
        if overrides["seeds"]:
            options = overrides | _SEEDS_ONLY | {"out": scratch}
            if failure := crawl(options, {"FOCUSCRAWL_QUIET": True, **settings}, in_project=False):
                raise SystemExit(failure)
            with folder.reading() as db:
                if read_meta(db, "run")["state"] == "shutdown":
                    raise KeyboardInterrupt
        yield folder


def downloaded(pages: list[str], overrides: Overrides) -> AbstractContextManager[Folder]:
    """Fetch those of `pages` that are URLs, with the sites' headers and delays but no rules."""
    urls = tuple(filter(None, map(routed, filter(is_url, pages))))
    sites = []
    for site in overrides.get("site", ()):
        seeds = tuple(url for url in urls if url.startswith("https:")) if site.is_secure else ()
        if seeds or not site.is_secure:  # or its secrets could go out over plain http
            sites.append(replace(site, seeds=seeds, deny=(), records=(), next_page=None))
    sites.append(Site(" any"))  # with no site at all, a crawl refuses JSON and feeds
    return scratch_crawl(overrides | {"seeds": urls, "site": tuple(sites)}, {})


def page_content(name: str, folder: Folder) -> tuple[bytes, str | None, str]:
    """Return the body, URL and Content-Type of a saved file, or of a URL that `folder` holds."""
    if is_url(name):
        return archived_response(folder, name)
    try:
        return Path(name).read_bytes(), None, ""
    except OSError as error:
        raise CrawlError(f"cannot read it: {error.strerror}") from None
