"""The rule studio, and the site files that it saves."""

import io
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta
from starlette.responses import HTMLResponse, Response

from focuscrawl.config.addresses import checked_url
from focuscrawl.config.given import Given
from focuscrawl.config.options import Options
from focuscrawl.console import sandbox
from focuscrawl.console.downloads import BYTES, attachment
from focuscrawl.console.operations import Input, Operations
from focuscrawl.console.refusals import ConflictError
from focuscrawl.console.settings import narrowed
from focuscrawl.console.shelf import checked_name
from focuscrawl.console.snapshots import Snapshot
from focuscrawl.console.state import Console
from focuscrawl.console.studio import Samples, Trial, try_rule
from focuscrawl.errors import CrawlError
from focuscrawl.store.folder import Folder
from focuscrawl.store.formats import WRITERS
from focuscrawl.store.replay import archived_response
from focuscrawl.store.status import saved_options

api = Operations()

_MANNERS = ("delay", "robots", "contact", "insecure", "max_size", "timeout", "render", "browser")
_NOT_MARKUP = (b"%PDF", b"PK\x03\x04")


class Opening(Input):
    url: str
    crawl: Annotated[str, Meta(description="use its archive, or else its manners")] = ""


class Clicks(Input):
    samples: Samples
    name: Annotated[str, Meta(description="of the site and its records")] = "records"


class FormatQuery(Input):
    format: Literal["jsonl", "csv"] = "jsonl"


class NewSiteFile(Input):
    name: str
    page: Annotated[str, Meta(description="the id of an open page")]
    samples: Samples
    replace: bool = False


@dataclass(frozen=True, slots=True)
class OpenPage:
    id: str
    url: str  # after redirects
    archived: bool
    is_json: bool


@api.on("POST /api/studio", status=201)
def open_page(console: Console, body: Opening) -> OpenPage:
    """Open a page in the rule studio. The last 16 stay open."""
    url, options, snapshot = checked_url(body.url), Options(), None
    if body.crawl:
        folder = console.shelf.crawl(body.crawl).folder
        with folder.reading() as db:
            options = saved_options(db)
        with suppress(CrawlError):
            snapshot = Snapshot(*archived_response(folder, url))
    archived = snapshot is not None
    if snapshot is None:
        manners: Given = {name: getattr(options, name) for name in _MANNERS}
        manners["networks"] = narrowed(options.networks, console.networks)
        try:
            snapshot = console.snapshots.fetch(url, manners)
        except CrawlError as error:
            raise CrawlError(f"cannot open the page: {error}") from None
    if snapshot.body.startswith(_NOT_MARKUP):
        raise CrawlError("this is a document; rules read HTML, XML and JSON")
    is_json = snapshot.document().data is not None
    return OpenPage(console.snapshots.keep(snapshot), snapshot.url, archived, is_json)


@api.on("GET /api/studio/{page}", media_type="text/html")
def show_page(console: Console, page: str) -> Response:
    """Give an open page without its scripts, links and resources, each element numbered."""
    html = sandbox.harmless(console.snapshots.find(page).document()).encode(errors="replace")
    return HTMLResponse(html, headers={"Content-Security-Policy": sandbox.POLICY})


@api.on("POST /api/studio/{page}/rule")
def learn_rule(console: Console, page: str, body: Clicks) -> Trial:
    """Learn a rule from samples, and give its records and its site file."""
    return try_rule(console.snapshots.find(page), checked_name(body.name), body.samples)


@api.on("POST /api/studio/{page}/export", media_type=BYTES)
def export_trial(console: Console, page: str, query: FormatQuery, body: Clicks) -> Response:
    """Download the records that such a rule finds in the page."""
    trial, output = learn_rule(console, page, body), io.BytesIO()
    WRITERS[query.format](trial.records, trial.columns, output)
    return attachment(output.getvalue(), f"{body.name}.{query.format}")


@api.on("GET /api/sites")
def list_site_files(console: Console) -> list[str]:
    """List the saved site files."""
    return console.shelf.site_names()


@api.on("POST /api/sites", status=201)
def save_site_file(console: Console, body: NewSiteFile) -> Trial:
    """Learn a rule from samples, and save it as a site file."""
    path = console.shelf.site_file(body.name)
    trial = try_rule(console.snapshots.find(body.page), body.name, body.samples)
    with Folder(path.parent).explained():
        if path.exists() and not body.replace:
            raise ConflictError(f"the name {body.name!r} is taken")
        path.parent.mkdir(exist_ok=True)
        draft = console.shelf.inside(path.with_suffix(".draft"))
        draft.write_text(trial.site_file, encoding="utf-8", errors="replace")
        draft.replace(path)
    return trial


@api.on("GET /api/sites/{site}", media_type=BYTES)
def get_site_file(console: Console, site: str) -> Response:
    """Download a saved site file."""
    path = console.shelf.saved_site_file(site)
    with Folder(path.parent).explained():
        return attachment(path.read_bytes(), path.name)
