"""The state of a run that its components read, and that changes while it goes on."""

from collections.abc import Callable
from dataclasses import dataclass, field

from focuscrawl.config.crawl import CrawlConfig
from focuscrawl.config.options import Options
from focuscrawl.errors import CrawlError


@dataclass(slots=True)
class CrawlState:
    """Tells components the current config, and whether the run is to stop. `CrawlRun` sets it."""

    config: CrawlConfig
    paused: bool = False
    stop_reason: str | None = None
    error: CrawlError | None = None
    on_abort: list[Callable[[], None]] = field(default_factory=list)  # each cuts off work in hand

    @property
    def options(self) -> Options:
        return self.config.options

    @property
    def stopping(self) -> bool:
        return self.stop_reason is not None
