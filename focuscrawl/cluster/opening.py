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
from focuscrawl.config.options import CREW_VARIABLE, REDIS_VARIABLE, SPECS, WORKERS_OWN, flag
from focuscrawl.errors import CrawlError
from focuscrawl.ledger.ledger import Ledger
from focuscrawl.runtime.scrapy_options import options_in_settings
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
    ledger = Ledger(Folder(given["out"]), given, defaults, Mirror, needs_seed=False)
    try:
        crew = {"spider": spider, "settings": _for_the_crew(settings, ledger.plan.options.browser)}
        environment = {
            REDIS_VARIABLE: given.get("redis") or settings["REDIS_URL"] or "",
            CREW_VARIABLE: json.dumps(crew, default=str),
        }
        with ledger.folder.explained(), connection.explained():
            return ControlDesk(ledger, client, key % {"name": spider}, environment)
    except BaseException:
        ledger.close()
        raise


def _for_the_crew(settings: BaseSettings, browser: str | None) -> dict[str, object]:
    """What `-s` has set, but for the options, which come through Redis."""
    options = {spec.setting for spec in SPECS.values()}
    typed = {
        str(name): value
        for name, value in settings.copy_to_dict().items()
        if (settings.getpriority(name) or 0) >= SETTINGS_PRIORITIES["cmdline"]
        and not str(name).startswith(_NOT_FOR_THE_CREW)
        and name not in options
    }
    return typed | ({str(SPECS["browser"].setting): browser} if browser else {})


def _own_options(settings: BaseSettings, given: Given) -> Given:
    """The options in which a worker differs from its cluster."""
    defaults, overrides = options_in_settings(settings)
    typed = overrides | given
    if others := sorted(typed.keys() - {"redis", "name", *WORKERS_OWN}):
        what = flag(others[0]) if others[0] in given else SPECS[others[0]].setting
        raise CrawlError(
            f"a worker takes {what} from the control node; to be that node, give --out"
        )
    known = {"browser": defaults.get("browser")} | typed
    return {name: known[name] for name in WORKERS_OWN if name in known}


def open_worker(
    settings: BaseSettings, given: Given, interrupted: Callable[[], bool]
) -> WorkerDesk | None:
    """Wait for a crawl to join. Return None if there is to be none."""
    own = _own_options(settings, given)
    client = connection.connect(settings, given.get("redis"))
    with connection.explained():
        while name := wait_for_crawl(client, given.get("name"), interrupted):
            desk = WorkerDesk(client, name, own)
            if desk.join():
                return desk
            time.sleep(connection.RETRY_EVERY)
    return None
