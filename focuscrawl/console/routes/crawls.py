"""Make crawls, steer them, and see how they stand."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta

from focuscrawl import __version__
from focuscrawl.config.given import Given, from_json, seeds_of, to_json
from focuscrawl.config.options import SPECS, Options
from focuscrawl.console.crawl import Crawl
from focuscrawl.console.log_tail import Notice
from focuscrawl.console.operations import Input, Operations
from focuscrawl.console.refusals import ConflictError
from focuscrawl.console.settings import Count, Settings, given_by, narrowed
from focuscrawl.console.state import Console
from focuscrawl.errors import CrawlError
from focuscrawl.frontier.contract import Limits
from focuscrawl.pages.urls import host_of
from focuscrawl.sites.lookup import Sites
from focuscrawl.store.activity import Host, Sample, count_hosts, history_of, hosts_of
from focuscrawl.store.folder import read_meta
from focuscrawl.store.status import Status, saved_options

api = Operations()


class NewCrawl(Settings):
    name: Annotated[str, Meta(description="of its folder; by default, its first keyword")] = ""


class HostQuery(Input):
    host: Annotated[str, Meta(description="only the origins that hold this text")] = ""
    limit: Annotated[int, Meta(ge=0, le=500)] = 10
    offset: Count = 0


@dataclass(frozen=True, slots=True)
class Listed:
    name: str
    status: Status | None
    error: str | None = None  # why there is no status


@dataclass(frozen=True, slots=True)
class Overview:
    version: str
    folder: str
    can_create: bool
    crawls: list[Listed]


@dataclass(frozen=True, slots=True)
class Live:
    status: Status
    history: list[Sample]
    host_count: int
    hosts: list[Host]
    warnings: list[Notice]


@api.on("GET /api/crawls")
def list_crawls(console: Console) -> Overview:
    """List the crawls, each with its status."""
    shelf, listed = console.shelf, []
    for name in shelf.names():
        try:
            listed.append(Listed(name, shelf.crawl(name).status()))
        except CrawlError as error:
            listed.append(Listed(name, None, str(error)))
    return Overview(__version__, str(shelf.root), not shelf.is_one_crawl, listed)


@api.on("POST /api/crawls", status=201)
def create_crawl(console: Console, body: NewCrawl) -> Listed:
    """Make a crawl and start it."""
    given: Given = given_by(body, console.shelf, {}) | {"networks": console.networks}
    seeds = seeds_of(given)
    if not seeds:
        raise CrawlError("give at least one seed: the address of a page to start from")
    options = Options(**given)
    themes = [*options.keywords, *(t.name for t in options.topic), *(s.name for s in options.site)]
    crawl = console.shelf.new_crawl(body.name.strip(), [*themes, host_of(seeds[0])][0])
    try:
        crawl.start(given)
    except CrawlError:
        with suppress(OSError):  # only if nothing was stored
            crawl.folder.path.rmdir()
        raise
    return Listed(crawl.name, crawl.status())


@api.on("GET /api/crawls/{crawl}")
def get_status(crawl: Crawl) -> Status:
    """Give a crawl's status, as `focuscrawl status --json` does."""
    return crawl.status()


@api.on("PATCH /api/crawls/{crawl}")
def edit_crawl(console: Console, crawl: Crawl, body: Settings) -> Status:
    """Change a crawl's topics and options, or add seeds, whether or not it is running."""
    saved = _saved(crawl)
    given = given_by(body, console.shelf, saved)
    for name, value in given.items():
        if not SPECS[name].live and value != saved.get(name) and crawl.folder.is_running():
            raise ConflictError(f"{name} cannot change while the crawl runs; stop it first")
    if given:
        crawl.tell("edit", to_json(given))
    return crawl.status()


@api.on("POST /api/crawls/{crawl}/start")
def start_crawl(console: Console, crawl: Crawl, body: Settings) -> Status:
    """Run a stopped crawl again, with any new options."""
    saved = _saved(crawl)
    networks = narrowed(saved.get("networks", ()), console.networks)
    crawl.start(given_by(body, console.shelf, saved) | {"networks": networks})
    return crawl.status()


@api.on("POST /api/crawls/{crawl}/pause")
def pause_crawl(crawl: Crawl) -> Status:
    """Let a running crawl start no more downloads."""
    crawl.order("pause")
    return crawl.status()


@api.on("POST /api/crawls/{crawl}/resume")
def resume_crawl(crawl: Crawl) -> Status:
    """Let a paused crawl go on."""
    crawl.order("resume")
    return crawl.status()


@api.on("POST /api/crawls/{crawl}/stop")
def stop_crawl(crawl: Crawl) -> Status:
    """Stop a crawl cleanly, and wait for its end."""
    crawl.order("stop")
    return crawl.status()


@api.on("GET /api/crawls/{crawl}/live")
def get_live(crawl: Crawl, query: HostQuery) -> Live:
    """Give the status, totals over time, hosts and recent warnings.

    Hosts in trouble come first, then the busiest, and last those that have given no page. The
    parameters page through them.
    """
    match = query.host.strip().lower()
    with crawl.view() as (db, status):
        options = saved_options(db)
        delays = Sites(options.site).delays()
        limits = Limits(options.delay, robots=options.robots == "obey", delays=delays)
        hosts = hosts_of(db, limits, match, query.limit, query.offset)
        history, host_count = history_of(db), count_hosts(db, match)
    return Live(status, history, host_count, hosts, crawl.log.warnings())


def _saved(crawl: Crawl) -> Given:
    with crawl.folder.reading() as db:
        return from_json(read_meta(db, "options", {}))
