"""Routes that create, control and monitor crawls."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Body, Query
from pydantic import Field

from focuscrawl import __version__
from focuscrawl.config.options import KEYWORDS_TOPIC, SPECS, Options
from focuscrawl.config.overrides import Overrides, from_json, seeds_of, to_json
from focuscrawl.console.diagnosis import Diagnosis, diagnose
from focuscrawl.console.errors import ConflictError
from focuscrawl.console.handle import CrawlHandle
from focuscrawl.console.log_tail import LogEntry
from focuscrawl.console.login import login_site, with_login
from focuscrawl.console.settings import CrawlSettings, RunSettings, common_networks, overrides_from
from focuscrawl.console.state import ConsoleDep, ConsoleState, CrawlDep
from focuscrawl.console.validation import Count
from focuscrawl.core.frontier import Limits
from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.core.urls.canonical import host_of
from focuscrawl.errors import CrawlError
from focuscrawl.extract.records.document import Document
from focuscrawl.extract.records.lookup import Sites
from focuscrawl.frontier.sqlite.host_reports import Host, count_hosts, hosts_of
from focuscrawl.query.status import Status
from focuscrawl.storage.database import read_meta, saved_options
from focuscrawl.storage.history import Totals, history_of
from focuscrawl.storage.labels import list_seeds

router = APIRouter()

_SEEDS_OF_A_LOGIN = 1000
_FOR_THE_FORM = ("contact", "insecure", "old_tls", "proxy", "networks")
OptionalSettings = Annotated[CrawlSettings, Body(default_factory=CrawlSettings)]


class NewCrawl(RunSettings):
    """The name and settings of a crawl to create."""

    name: str = Field("", description="of its folder; by default, its first keyword")


@dataclass(frozen=True, slots=True)
class CrawlSummary:
    """A crawl's name and status."""

    name: str
    status: Status | None
    error: str | None = None  # why there is no status
    error_code: Reason | None = None


@dataclass(frozen=True, slots=True)
class CrawlList:
    """The served folder and its crawls."""

    version: str
    folder: str
    can_create: bool
    crawls: list[CrawlSummary]


@dataclass(frozen=True, slots=True)
class LiveView:
    """All that the console's live view shows of a crawl."""

    status: Status
    history: list[Totals]
    host_count: int
    hosts: list[Host]
    warnings: list[LogEntry]
    diagnosis: Diagnosis


@router.get("/api/crawls")
def list_crawls(console: ConsoleDep) -> CrawlList:
    """List the crawls, each with its status."""
    registry, listed = console.registry, []
    for name in registry.names():
        try:
            listed.append(CrawlSummary(name, registry.crawl(name).status()))
        except CrawlError as error:
            listed.append(CrawlSummary(name, None, str(error), Reason.of(error)))
    return CrawlList(__version__, str(registry.root), not registry.is_one_crawl, listed)


@router.post("/api/crawls", status_code=201)
def create_crawl(
    console: ConsoleDep, body: Annotated[NewCrawl, Body(default_factory=NewCrawl)]
) -> CrawlSummary:
    """Make a crawl and start it."""
    overrides = overrides_from(body, console.registry, {})
    overrides["networks"] = console.networks
    seeds = seeds_of(overrides)
    if not seeds:
        raise CrawlError(Reason(Code.NO_SEED))
    options = Options(**overrides)
    topics = (it.keywords if it.name == KEYWORDS_TOPIC else [it.name] for it in options.topics)
    hints = [*(word for words in topics for word in words), *(s.name for s in options.site)]
    overrides |= _login(console, body, overrides, seeds)
    crawl = console.registry.new_crawl(body.name.strip(), [*hints, host_of(seeds[0])][0])
    crawl.password = body.password
    try:
        crawl.start(overrides, overrides.get("site", ()))
    except CrawlError:
        with suppress(OSError):  # only if nothing was stored
            crawl.folder.path.rmdir()
        raise
    console.demo.remember(crawl.folder, seeds)
    return CrawlSummary(crawl.name, crawl.status())


@router.get("/api/crawls/{crawl}")
def get_status(crawl: CrawlDep) -> Status:
    """Give a crawl's status, as `focuscrawl status --json` does."""
    return crawl.status()


@router.patch("/api/crawls/{crawl}")
def edit_crawl(console: ConsoleDep, crawl: CrawlDep, body: OptionalSettings) -> Status:
    """Change a crawl's topics and options, or add seeds, whether or not it is running."""
    saved = _saved(crawl)
    overrides = overrides_from(body, console.registry, saved)
    for name, value in overrides.items():
        if not SPECS[name].live and value != saved.get(name) and crawl.folder.is_running():
            raise ConflictError(Reason(Code.NOT_LIVE, name))
    if overrides:
        crawl.apply("edit", to_json(overrides))
        console.demo.remember(crawl.folder, seeds_of(overrides))
    return crawl.status()


@router.post("/api/crawls/{crawl}/start")
def start_crawl(
    console: ConsoleDep,
    crawl: CrawlDep,
    body: Annotated[RunSettings, Body(default_factory=RunSettings)],
) -> Status:
    """Run a stopped crawl again, with any new options."""
    return run(console, crawl, body, {})


@router.post("/api/crawls/{crawl}/pause")
def pause_crawl(crawl: CrawlDep) -> Status:
    """Let a running crawl start no more downloads."""
    crawl.control("pause")
    return crawl.status()


@router.post("/api/crawls/{crawl}/resume")
def resume_crawl(crawl: CrawlDep) -> Status:
    """Let a paused crawl go on."""
    crawl.control("resume")
    return crawl.status()


@router.post("/api/crawls/{crawl}/stop")
def stop_crawl(crawl: CrawlDep) -> Status:
    """Stop a crawl cleanly, and wait for its end."""
    crawl.control("stop")
    return crawl.status()


@router.get("/api/crawls/{crawl}/live")
def get_live(
    crawl: CrawlDep,
    host: Annotated[str, Query(description="only the origins that contain this text")] = "",
    limit: Annotated[int, Query(ge=0, le=500)] = 10,
    offset: Count = 0,
) -> LiveView:
    """Give the status, totals over time, hosts and recent warnings.

    Hosts with errors come first, then the busiest, and last those that have given no page. The
    parameters page through them.
    """
    match = host.strip().lower()
    with crawl.view() as (view, status):
        options = saved_options(view.top)
        delays = Sites(options.site).delays()
        limits = Limits(options.delay, robots=options.robots == "obey", delays=delays)
        hosts = hosts_of(view.dbs, limits, match, limit, offset)
        history, host_count = history_of(view.top), view.total(count_hosts, match)
        diagnosis = diagnose(view, status)
    return LiveView(status, history, host_count, hosts, crawl.log.warnings(), diagnosis)


def run(console: ConsoleState, crawl: CrawlHandle, body: RunSettings, own: Overrides) -> Status:
    """Start a stopped crawl. `own` are the options that make this run a recrawl."""
    saved = _saved(crawl)
    overrides = overrides_from(body, console.registry, saved) | own
    overrides["networks"] = common_networks(saved.get("networks", ()), console.networks)
    with crawl.folder.reading() as db:
        seeds = [*seeds_of(overrides), *list_seeds(db, _SEEDS_OF_A_LOGIN)]
    overrides |= _login(console, body, saved | overrides, seeds)
    crawl.password = body.password or crawl.password
    console.demo.serve_for(crawl.folder)
    crawl.start(overrides, (saved | overrides).get("site", ()))
    console.demo.remember(crawl.folder, seeds_of(overrides))
    return crawl.status()


def _login(
    console: ConsoleState, body: RunSettings, options: Overrides, seeds: list[str]
) -> Overrides:
    """Return the options that put a new login into force."""

    def fetch(url: str) -> Document:
        # As for the login itself, robots.txt does not bar the form.
        settings = {name: options[name] for name in _FOR_THE_FORM if name in options}
        try:
            return console.snapshots.fetch(url, settings | {"robots": "ignore"}).document()
        except CrawlError as error:
            raise CrawlError(Reason(Code.LOGIN_FAILED, Reason.of(error))) from None

    if body.login is None:
        return {}
    if not body.password:
        raise CrawlError(Reason(Code.PASSWORD_NEEDED))
    return {"site": with_login(options.get("site", ()), login_site(body.login, seeds, fetch))}


def _saved(crawl: CrawlHandle) -> Overrides:
    with crawl.folder.reading() as db:
        return from_json(read_meta(db, "options", {}))
