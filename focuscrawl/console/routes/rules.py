"""Routes for the rule studio, and for the site files that it saves."""

import io
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal

from fastapi import APIRouter
from fastapi.responses import HTMLResponse, Response
from pydantic import Field

from focuscrawl.config.addresses import checked_url
from focuscrawl.config.options import Options
from focuscrawl.config.overrides import Overrides
from focuscrawl.console import sandbox, site_files
from focuscrawl.console.downloads import BinaryResponse, attachment_headers
from focuscrawl.console.drafts import Draft
from focuscrawl.console.previews import RulePreview, preview
from focuscrawl.console.registry import checked_name
from focuscrawl.console.settings import common_networks
from focuscrawl.console.site_files import AppliedFile, SiteText
from focuscrawl.console.snapshots import Snapshot
from focuscrawl.console.state import ConsoleDep, ConsoleState
from focuscrawl.console.studio import NumberedPage, RuleRequest, compose
from focuscrawl.console.validation import RequestBody
from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.core.site import Site
from focuscrawl.errors import CrawlError
from focuscrawl.extract.records.learning_pagers import following
from focuscrawl.extract.records.lookup import Sites
from focuscrawl.query.export.formats import WRITERS
from focuscrawl.storage.database import saved_options
from focuscrawl.storage.folder import Folder
from focuscrawl.storage.replay import archived_response

router = APIRouter()

_INHERITED = (
    "delay", "robots", "contact", "insecure", "old_tls", "proxy", "max_size", "timeout", "render",
    "browser",
)  # fmt: skip
_NOT_MARKUP = (b"%PDF", b"PK\x03\x04")


class OpenPageRequest(RequestBody):
    """The page to open in the rule studio."""

    url: str = Field("", description="by default, the first seed of `site`")
    crawl: str = Field("", description="use its archive, or else its fetch options")
    site: str = Field("", description="a saved site file, whose headers and encoding hold")


class PreviewRequest(RuleRequest):
    """A rule to learn, and the page to try it on."""

    on: str = Field("", description="the id of another open page")
    as_detail: bool = Field(False, description="read it as a detail page")


class NextPageRequest(RuleRequest):
    """A rule to learn, and where to take the list's next page from."""

    crawl: str = Field("", description="use its archive, or else its fetch options")


class NewSiteFile(RuleRequest):
    """A rule to learn, and the name to save it under."""

    name: str = Field()
    page: str = Field(description="the id of an open page")
    replace: bool = False


class DraftRequest(RequestBody):
    """Unsaved work, in any form."""

    work: dict[str, Any]
    pages: list[str] = Field(default_factory=list, max_length=8, description="more to keep open")


class SiteFileText(RequestBody):
    """A site file's new text."""

    text: str = Field(max_length=200_000)
    previous: str | None = Field(None, description="refuse if the file is no longer this text")


class SiteFileName(RequestBody):
    """A site file's new name."""

    name: str


class CrawlChoice(RequestBody):
    """The crawl to apply a site file to."""

    crawl: str


@dataclass(frozen=True, slots=True)
class OpenPage:
    """A page that is open in the rule studio."""

    id: str
    url: str  # after redirects
    archived: bool
    is_json: bool


@router.post("/api/studio", status_code=201)
def open_page(console: ConsoleDep, body: OpenPageRequest) -> OpenPage:
    """Open a page in the rule studio. The last 16 stay open."""
    site = _clicking(site_files.load(console.registry, body.site).site, 0) if body.site else None
    if not (url := body.url or (site and next(iter(site.seeds), ""))):
        raise CrawlError(Reason(Code.NO_SEED))
    return _opened(console, checked_url(url), body.crawl, site)


@router.get("/api/studio/{page}", response_class=HTMLResponse)
def show_page(console: ConsoleDep, page: str) -> Response:
    """Give an open page without its scripts, links and resources, each element numbered."""
    html = sandbox.sanitize(console.snapshots.find(page).document()).encode(errors="replace")
    return HTMLResponse(html, headers={"Content-Security-Policy": sandbox.POLICY})


@router.post("/api/studio/{page}/rule")
def learn_rule(console: ConsoleDep, page: str, body: PreviewRequest) -> RulePreview:
    """Learn a rule from samples, and give its records and its site file."""
    shown = console.snapshots.find(body.on or page)
    return preview(shown, *_composed(console, page, body), body.as_detail)


@router.post("/api/studio/{page}/next", status_code=201)
def open_next_page(console: ConsoleDep, page: str, body: NextPageRequest) -> OpenPage:
    """Open the list's next page as such a rule finds it, or this one after one "load more"."""
    snapshot, site = console.snapshots.find(page), _composed(console, page, body)[0].site
    kind, later = following(site, NumberedPage(snapshot, site).document)
    if not (later or kind == "more"):
        raise CrawlError(Reason(Code.BAD_PAGE_PATTERN))
    return _opened(console, next(iter(later), snapshot.url), body.crawl, _clicking(site, 1))


@router.post("/api/studio/{page}/export", response_class=BinaryResponse)
def export_trial(
    console: ConsoleDep, page: str, body: PreviewRequest, format: Literal["jsonl", "csv"] = "jsonl"
) -> Response:
    """Download the records that such a rule finds in the page."""
    trial, output = learn_rule(console, page, body), io.BytesIO()
    WRITERS[format](trial.records, trial.columns, output)
    return BinaryResponse(output.getvalue(), headers=attachment_headers(f"{body.name}.{format}"))


@router.get("/api/drafts")
def list_drafts(console: ConsoleDep) -> list[Draft]:
    """List the rule studio's unsaved work, the newest first."""
    return console.drafts.all()


@router.put("/api/drafts/{page}")
def save_draft(console: ConsoleDep, page: str, body: DraftRequest) -> Draft:
    """Keep unsaved work on the disk, and its pages open, until it is discarded."""
    return console.drafts.save(page, body.pages, body.work)


@router.delete("/api/drafts/{page}", status_code=204)
def discard_draft(console: ConsoleDep, page: str) -> None:
    """Discard unsaved work, if there is any."""
    console.drafts.discard(page)


@router.get("/api/sites")
def list_site_files(console: ConsoleDep) -> list[str]:
    """List the saved site files."""
    return console.registry.site_names()


@router.post("/api/sites", status_code=201)
def save_site_file(console: ConsoleDep, body: NewSiteFile) -> RulePreview:
    """Learn a rule from samples, and save it as a site file."""
    file, place = _composed(console, body.page, body)
    site_files.save(console.registry, body.name, file.text, body.replace)
    return preview(console.snapshots.find(body.page), file, place)


@router.get("/api/sites/{site}", response_class=BinaryResponse)
def get_site_file(console: ConsoleDep, site: str, utf8: bool = False) -> Response:
    """Download a saved site file: as it is, or with `utf8` as the text that is read from it."""
    path = console.registry.saved_site_file(site)
    with Folder(path.parent).explained():
        data = (
            site_files.text_of_file(console.registry, site).encode() if utf8 else path.read_bytes()
        )
    return BinaryResponse(data, headers=attachment_headers(path.name))


@router.put("/api/sites/{site}", status_code=204)
def rewrite_site_file(console: ConsoleDep, site: str, body: SiteFileText) -> None:
    """Replace a saved file's text. One with a mistake is refused, with its line."""
    site_files.rewrite(console.registry, site, body.text, body.previous)


@router.patch("/api/sites/{site}", status_code=204)
def rename_site_file(console: ConsoleDep, site: str, body: SiteFileName) -> None:
    """Rename a saved file."""
    site_files.rename(console.registry, site, body.name)


@router.delete("/api/sites/{site}", status_code=204)
def delete_site_file(console: ConsoleDep, site: str) -> None:
    """Delete a saved file. The crawls that use it have their own copy."""
    site_files.delete(console.registry, site)


@router.post("/api/sites/{site}/apply")
def apply_site_file(console: ConsoleDep, site: str, body: CrawlChoice) -> AppliedFile:
    """Give a stopped crawl the file, and read its archived pages by it, with no fetch."""
    file = site_files.load(console.registry, site)
    return site_files.apply(file.site, console.registry.crawl(body.crawl))


def _composed(console: ConsoleState, page: str, body: RuleRequest) -> tuple[SiteText, int]:
    checked_name(body.name)
    base = site_files.load(console.registry, body.base) if body.base else None
    return compose(console.snapshots.find(page), body, console.snapshots.find, base)


def _opened(console: ConsoleState, url: str, crawl: str, site: Site | None) -> OpenPage:
    options, snapshot = Options(), None
    if crawl:
        folder = console.registry.crawl(crawl).folder
        with folder.reading() as db:
            options = saved_options(db)
        with suppress(CrawlError):
            snapshot = None if site and site.actions else Snapshot(*archived_response(folder, url))
    archived, site = (
        snapshot is not None,
        site or next(iter(Sites(options.site).covering(url)), None),
    )
    if snapshot is None:
        fetch_options: Overrides = {name: getattr(options, name) for name in _INHERITED}
        fetch_options["networks"] = common_networks(options.networks, console.networks)
        try:
            snapshot = console.snapshots.fetch(url, fetch_options, site)
        except CrawlError as error:
            raise CrawlError(Reason(Code.CANNOT_OPEN, Reason.of(error))) from None
    if snapshot.body.startswith(_NOT_MARKUP):
        raise CrawlError(Reason(Code.IS_DOCUMENT))
    snapshot = snapshot.as_read_by(site) if site else snapshot
    is_json = snapshot.document().data is not None
    return OpenPage(console.snapshots.keep(snapshot), snapshot.url, archived, is_json)


def _clicking(site: Site, times: int) -> Site:
    """Press "load more" only so often, since the user waits."""
    actions = [it if it.kind == "wait" else replace(it, times=times) for it in site.actions]
    return replace(site, actions=tuple(it for it in actions if it.times))
