"""Opens the backend of a cluster's control node or of a worker."""

import json
import sys
import time
from collections.abc import Callable

from redis import Redis
from scrapy import Spider
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings
from scrapy_redis import defaults as scrapy_redis_defaults

from focuscrawl.addon.options import OPTIONS, Wanted, options_in_settings
from focuscrawl.addon.redis_client import address_in, connect
from focuscrawl.config.options import (
    LOCAL_WORKER_VARIABLE,
    REDIS_VARIABLE,
    SPECS,
    WORKERS_OWN,
    Options,
    flag,
)
from focuscrawl.config.overrides import Overrides
from focuscrawl.errors import CrawlError
from focuscrawl.node.cluster import connection
from focuscrawl.node.cluster.control import ControlBackend
from focuscrawl.node.cluster.forwarding import ForwardingFrontier
from focuscrawl.node.cluster.joining import wait_for_crawl
from focuscrawl.node.cluster.worker import WorkerBackend
from focuscrawl.node.shards.supervisor import Supervisor
from focuscrawl.node.shards.worker import ShardedWorker
from focuscrawl.writer.writer import Writer

_SERVER_PATIENCE = 10.0
_NOT_FOR_WORKERS = ("FEED", "LOG_FILE", "CLOSESPIDER")


def reach_redis(settings: BaseSettings, wanted: Wanted, interrupted: Callable[[], bool]) -> Redis:
    client = connect(settings, wanted.overrides.get("redis"))
    with connection.explained():
        connection.wait_for_server(client, _SERVER_PATIENCE, interrupted)
    return client


def open_control(
    settings: BaseSettings, spider: Spider | type[Spider], wanted: Wanted, client: Redis
) -> ControlBackend:
    """A plain spider's control node starts no worker, since it is one."""
    folder = wanted.folder
    assert folder is not None
    key = settings.get("REDIS_START_URLS_KEY", scrapy_redis_defaults.START_URLS_KEY)
    key = getattr(spider, "redis_key", None) or key % {"name": spider.name}
    writer = Writer(folder, wanted.overrides, wanted.defaults, ForwardingFrontier, needs_seed=False)
    try:
        for_workers = {
            "spider": spider.name,
            "settings": _for_local_workers(settings, writer.config.options),
        }
        environment = {
            REDIS_VARIABLE: wanted.overrides.get("redis") or settings["REDIS_URL"] or "",
            LOCAL_WORKER_VARIABLE: json.dumps(for_workers, default=str),
        }
        with folder.explained(), connection.explained():
            common = (writer, client, key, None if wanted.plain_spider else environment)
            if writer.place.shards == 1:
                control = ControlBackend(*common)
            elif sys.platform == "win32":
                raise CrawlError(f"{folder}: has shards, which Windows runs only without Redis")
            else:
                address = address_in(settings, wanted.overrides.get("redis"))
                control = Supervisor(*common, address, wanted.overrides, wanted.defaults)
            control.claim(wanted.plain_spider)
            return control
    except BaseException:
        writer.close()
        raise


def _for_local_workers(settings: BaseSettings, options: Options) -> dict[str, object]:
    """What `-s` has set, but for the options, which come through Redis."""
    typed = {
        str(name): value
        for name, value in settings.copy_to_dict().items()
        if (settings.getpriority(name) or 0) >= SETTINGS_PRIORITIES["cmdline"]
        and not str(name).startswith(_NOT_FOR_WORKERS)
        and name not in OPTIONS
    }
    # Redis is told neither which program to run nor a proxy's login.
    own = {"FOCUSCRAWL_BROWSER": options.browser, "FOCUSCRAWL_PROXY": options.proxy}
    return typed | {name: value for name, value in own.items() if value}


def refuse_shared_options(settings: BaseSettings, arguments: Overrides) -> None:
    """A worker may be given only the options in which it can differ from its cluster."""
    typed = options_in_settings(settings).typed | arguments
    if others := sorted(typed.keys() - {"out", "redis", "name", *WORKERS_OWN}):
        name = others[0]
        what = flag(name) if name in arguments else SPECS[name].setting or flag(name)
        raise CrawlError(
            f"a worker takes {what} from the control node; to be that node, give --out"
        )


def open_worker(
    settings: BaseSettings, wanted: Wanted, interrupted: Callable[[], bool]
) -> WorkerBackend:
    """Wait for a crawl to join. Exit if there is to be none."""
    known = {"browser": wanted.defaults.get("browser")} | wanted.overrides
    own = {name: known[name] for name in WORKERS_OWN if name in known}
    client = connect(settings, wanted.overrides.get("redis"))
    with connection.explained():
        while name := wait_for_crawl(client, wanted.overrides.get("name"), interrupted):
            backend = WorkerBackend(client, name, own)
            if backend.join():
                if backend.config.options.shards == 1:
                    return backend
                return ShardedWorker(client, name, own, backend.config)
            time.sleep(connection.RETRY_EVERY)
    raise SystemExit(0)
