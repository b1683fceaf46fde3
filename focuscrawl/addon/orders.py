"""Pause, resume and stop for a cluster, from any machine, with or without its control node."""

from scrapy.settings import Settings

from focuscrawl.addon.redis_client import connect
from focuscrawl.errors import CrawlError
from focuscrawl.frontier.redis.keys import put_state
from focuscrawl.frontier.redis.messages import RunState
from focuscrawl.node.cluster import connection
from focuscrawl.node.cluster.joining import unfinished_crawl

_STATES = {"pause": RunState.PAUSED, "resume": RunState.RUNNING, "stop": RunState.STOPPED}


def order(url: str, name: str | None, command: str) -> None:
    client = connect(Settings(), url)
    with connection.explained():
        found = unfinished_crawl(client, name)
        if found is None:
            raise CrawlError(
                "Redis holds no unfinished crawl" + (f" named {name!r}" if name else "")
            )
        put_state(client, found, _STATES[command])
