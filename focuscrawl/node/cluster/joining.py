"""How a node that was given only a Redis finds its crawl there."""

import logging
import time
from collections.abc import Callable

from redis import Redis

from focuscrawl.errors import CrawlError
from focuscrawl.frontier.redis.keys import list_crawls
from focuscrawl.frontier.redis.messages import OVER
from focuscrawl.node.cluster.connection import RETRY_EVERY, Outage

logger = logging.getLogger(__name__)

# A crawl that is over may be about to be resumed by a control node that started with us.
_RESTART_PATIENCE = 10.0


def unfinished_crawl(client: Redis, name: str | None) -> str | None:
    """Return the name of the unfinished crawl that is meant, or None if there is none."""
    crawls = list_crawls(client)
    names = [it for it, state in crawls.items() if state not in OVER and name in (None, it)]
    if len(names) > 1:
        raise CrawlError(f"Redis holds several crawls; choose one with --name: {', '.join(names)}")
    return names[0] if names else None


def wait_for_crawl(client: Redis, name: str | None, interrupted: Callable[[], bool]) -> str | None:
    """Return the crawl to join; or None if the wait is interrupted, or the named crawl is over."""
    outage, started, said = Outage(client), time.monotonic(), False
    while not interrupted():
        with outage.tolerated():
            if found := unfinished_crawl(client, name):
                return found
            waited = time.monotonic() - started
            if waited > _RESTART_PATIENCE and name and list_crawls(client).get(name) in OVER:
                logger.warning("The crawl %s is over", name)
                return None
            if waited > 2 and not said:
                said = True
                logger.warning("Waiting for a control node to start %s", name or "a crawl")
        time.sleep(RETRY_EVERY)
    return None
