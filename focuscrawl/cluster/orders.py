"""Pause, resume and stop for a cluster, from any machine, with or without its control node."""

from scrapy.settings import Settings

from focuscrawl.cluster import connection
from focuscrawl.cluster.joining import unfinished_crawl
from focuscrawl.errors import CrawlError
from focuscrawl.frontier.redis.control import RedisControl
from focuscrawl.frontier.redis.keys import drop_crawl
from focuscrawl.frontier.redis.messages import CrawlGoneError, RunState

_STATES = {"pause": RunState.PAUSED, "resume": RunState.RUNNING, "stop": RunState.STOPPED}


def order(url: str, name: str | None, command: str) -> None:
    client = connection.connect(Settings(), url)
    with connection.explained():
        found = unfinished_crawl(client, name)
        if found is None:
            raise CrawlError(
                "Redis holds no unfinished crawl" + (f" named {name!r}" if name else "")
            )
        try:
            RedisControl(client, found).set_state(_STATES[command])
        except CrawlGoneError:
            if command != "stop":
                raise CrawlError(f"the crawl {found!r} is being rebuilt; try again") from None
            drop_crawl(client, found)  # half built, by a control node that may never come back
