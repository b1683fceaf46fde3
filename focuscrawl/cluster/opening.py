"""From options and settings to the desk of a control node or of a worker."""

import json
import time
from collections.abc import Callable

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings
from scrapy_redis import defaults as scrapy_redis_defaults

from focuscrawl.cluster import connection
from focuscrawl.cluster.control import ControlDesk
from focuscrawl.cluster.joining import wait_for_crawl
from focuscrawl.cluster.mirror import Mirror
from focuscrawl.cluster.worker import WorkerDesk
from focuscrawl.config.given import Given
from focuscrawl.config.options import CREW_VARIABLE, REDIS_VARIABLE, WORKERS_OWN, flag
from focuscrawl.errors import CrawlError
from focuscrawl.ledger.ledger import Ledger
from focuscrawl.store.folder import Folder

_SERVER_PATIENCE = 10.0
_NOT_FOR_THE_CREW = ("FEED", "LOG_FILE", "CLOSESPIDER")


def open_control(
    settings: BaseSettings,
    spider: str,
    given: Given,
    defaults: Given,
    interrupted: Callable[[], bool],
) -> ControlDesk:
    client = connection.connect(settings, given.get("redis"))
    with connection.explained():
        connection.wait_for_server(client, _SERVER_PATIENCE, interrupted)
    key = settings.get("REDIS_START_URLS_KEY", scrapy_redis_defaults.START_URLS_KEY)
    typed = {
        str(name): value
        for name, value in settings.copy_to_dict().items()
        if (settings.getpriority(name) or 0) >= SETTINGS_PRIORITIES["cmdline"]
        and not str(name).startswith(_NOT_FOR_THE_CREW)
    }
    environment = {
        REDIS_VARIABLE: given.get("redis") or settings["REDIS_URL"] or "",
        CREW_VARIABLE: json.dumps({"spider": spider, "settings": typed}, default=str),
    }
    ledger = Ledger(Folder(given["out"]), given, defaults, Mirror, needs_seed=False)
    try:
        with ledger.folder.explained(), connection.explained():
            return ControlDesk(ledger, client, key % {"name": spider}, environment)
    except BaseException:
        ledger.close()
        raise


def open_worker(
    settings: BaseSettings, given: Given, interrupted: Callable[[], bool]
) -> WorkerDesk | None:
    """Wait for a crawl to join. Return None if there is to be none."""
    if others := sorted(given.keys() - {"redis", "name", *WORKERS_OWN}):
        raise CrawlError(
            f"a worker takes {flag(others[0])} from the control node; to be that node, give --out"
        )
    client = connection.connect(settings, given.get("redis"))
    own = {name: given[name] for name in WORKERS_OWN if name in given}
    with connection.explained():
        while name := wait_for_crawl(client, given.get("name"), interrupted):
            desk = WorkerDesk(client, name, own)
            if desk.join():
                return desk
            time.sleep(connection.RETRY_EVERY)
    return None
