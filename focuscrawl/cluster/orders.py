"""Pause, resume and stop for a cluster, from any machine, with or without its control node."""

from scrapy.settings import Settings

from focuscrawl.cluster import connection
from focuscrawl.cluster.joining import unfinished_crawl
from focuscrawl.errors import CrawlError
from focuscrawl.frontier.redis.keys import put_state
from focuscrawl.frontier.redis.messages import RunState

_STATES = {"pause": RunState.PAUSED, "resume": RunState.RUNNING, "stop": RunState.STOPPED}


def order(url: str, name: str | None, command: str) -> None:
    client = connection.connect(Settings(), url)
    with connection.explained():
        found = unfinished_crawl(client, name)
        if found is None:
            raise CrawlError(
                "Redis holds no unfinished crawl" + (f" named {name!r}" if name else "")
            )
        put_state(client, found, _STATES[command])
