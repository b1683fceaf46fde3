"""Holds the console's state, and hands it to routes as FastAPI dependencies."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

from fastapi import Depends, Request

from focuscrawl.console.demo_sites import DemoSites
from focuscrawl.console.drafts import DraftStore
from focuscrawl.console.guard import TicketStore
from focuscrawl.console.handle import CrawlHandle
from focuscrawl.console.registry import CrawlRegistry
from focuscrawl.console.snapshots import SnapshotCache
from focuscrawl.errors import CrawlError


class ConsoleState:
    """What all requests share: the crawl registry, tickets, open pages and the demo servers."""

    def __init__(self, path: Path, networks: tuple[str, ...]) -> None:
        self.registry = CrawlRegistry(path)
        self.networks = networks
        self.tickets = TicketStore()
        self.snapshots = SnapshotCache(self.registry.root)
        self.drafts = DraftStore(self.registry, self.snapshots)
        self.demo = DemoSites()
        for name in self.registry.names():  # a crawl outlives the console that served its site
            with suppress(CrawlError):
                if (folder := self.registry.crawl(name).folder).is_running():
                    self.demo.serve_for(folder)

    def close(self) -> None:
        self.demo.close()
        self.registry.close()


async def _console(request: Request) -> ConsoleState:
    console: ConsoleState = request.app.state.console
    return console


ConsoleDep = Annotated[ConsoleState, Depends(_console)]


def _crawl(console: ConsoleDep, crawl: str) -> CrawlHandle:
    return console.registry.crawl(crawl)


CrawlDep = Annotated[CrawlHandle, Depends(_crawl)]
