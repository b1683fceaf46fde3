"""Defines every crawl option once, for the command line and for spider arguments."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from typing import Any

from focuscrawl.config import values
from focuscrawl.config.keywords import read_keywords
from focuscrawl.config.proxylist import read_proxies
from focuscrawl.config.receivers import read_command, read_webhook
from focuscrawl.config.seeds import read_seeds
from focuscrawl.config.topicfile import read_topics
from focuscrawl.core.shards import MOST_SHARDS
from focuscrawl.core.site import Site
from focuscrawl.core.topic import Topic
from focuscrawl.core.urls.patterns import checked_domains, checked_patterns
from focuscrawl.extract.geo.boxes import read_box
from focuscrawl.relevance.semantic.models import model_name

KEYWORDS_TOPIC = "topic"  # the name of the topic that `--keywords` makes
# A worker may set these itself.
WORKERS_OWN = (
    "concurrency", "processes", "bandwidth", "networks", "proxy", "browser", "browser_memory",
)  # fmt: skip
RECRAWL_ONLY = ("recrawl", "watch", "per_day")  # `focuscrawl crawl` has no flags for these
# Never saved or shared: a URL may hold a secret, and a folder must not name a program to run.
RECEIVERS = ("webhook", "notify_command")
SWITCH = "no|yes"  # the metavar of a boolean option
REDIS_VARIABLE = "FOCUSCRAWL_REDIS"
LOCAL_WORKER_VARIABLE = "FOCUSCRAWL_LOCAL_WORKER"  # a control node sets it for those it starts


@dataclass(frozen=True, slots=True)
class Spec:
    """How one option is shown in `--help` and read from text."""

    metavar: str
    help: str
    read: Callable[[str], Any]
    repeatable: bool = False
    live: bool = False  # may change while the crawl runs
    may_be_bare: bool = False  # on the command line, the flag alone means yes
    setting: str | None = None  # the Scrapy setting that means the same


def _option(default: Any, metavar: str, help: str, read: Callable[[str], Any], **more: Any) -> Any:
    shown = not more.pop("secret", False)
    return field(default=default, repr=shown, metadata={"spec": Spec(metavar, help, read, **more)})


def _choice(default: str | None, choices: str, help: str, **more: Any) -> Any:
    return _option(default, choices, help, values.one_of(*choices.split("|")), **more)


def _switch(default: bool, help: str) -> Any:
    return _option(default, SWITCH, help, values.switch, may_be_bare=True)


def _keywords(value: str) -> tuple[str, ...]:
    found = read_keywords([value], "--keywords")
    if not found:
        raise ValueError("expected keywords with commas between them, or a file of them")
    return found


def _sites(value: str) -> tuple[Site, ...]:
    from focuscrawl.config.sitefile.reader import load_sites  # lxml is slow to load

    return load_sites(value)


@dataclass(frozen=True)
class Options:
    """The options of a crawl, with their defaults."""

    # fmt: off
    out: str = _option(
        "", "DIR", "the crawl folder; an existing one is resumed", str)
    topic: tuple[Topic, ...] = _option(
        (), "FILE", "a topic file", read_topics, repeatable=True, live=True)
    keywords: tuple[str, ...] = _option(
        (), "A,B", "keywords of a topic; with no topic at all, every page is kept",
        _keywords, live=True)
    threshold: float | None = _option(
        None, "SCORE", "the least score of a kept page, for topics that set none (0.5)",
        values.fraction, live=True)
    seeds: tuple[str, ...] = _option(
        (), "URL|FILE", "where to start, besides the topics' own seeds", read_seeds,
        repeatable=True, live=True)
    site: tuple[Site, ...] = _option(
        (), "NAME|FILE", "a site file, or the name of a bundled one", _sites,
        repeatable=True, live=True)
    geo: bool = _switch(
        False, "store the layers of the map services (WMS, WFS) that pages link to")
    bbox: tuple[float, ...] = _option(
        (), "W,S,E,N", "with --geo, only the layers that touch this box", read_box)
    render: str = _choice(
        "auto", "auto|always|never", "which pages go through a browser; auto is those that "
        "scripts fill and those that a site file names", live=True)
    browser: str | None = _option(
        None, "PATH", "the Chromium program (the one on PATH)", str, setting="FOCUSCRAWL_BROWSER")
    browser_memory: int = _option(
        2**30, "BYTES", "end a process of the browser that grows past this", values.size)
    scope: str = _choice(
        "web", "web|seeds", "follow links anywhere, or only on the seeds' hosts", live=True)
    allow: tuple[str, ...] = _option(
        (), "PATTERN", "follow only links that match a domain suffix or URL pattern",
        checked_patterns, repeatable=True, live=True)
    deny: tuple[str, ...] = _option(
        (), "PATTERN", "never follow links that match a domain suffix or URL pattern",
        checked_patterns, repeatable=True, live=True)
    sitemaps: str = _choice(
        "follow", "follow|ignore", "what to do with the sitemaps and feeds that sites announce",
        live=True)
    traps: str = _choice(
        "avoid", "avoid|off", "skip likely traps, mirrors and other views of pages, or fetch all",
        live=True)
    strategy: str | None = _choice(
        None, "learned|best-first|bfs|dfs", "the order of the links (learned; bfs with no topic)")
    model: str | None = _option(
        None, "DIR", "start new topics from what the crawl in DIR has learnt", str)
    semantic: str | None = _option(
        None, "MODEL", "also use what words mean, by a model on the hub or in a folder; "
        "with no name, a multilingual one", model_name, may_be_bare=True)
    max_pages: int | None = _option(
        None, "N", "stop when the folder holds N downloaded pages", values.whole(0), live=True)
    max_kept: int | None = _option(
        None, "N", "stop when the folder holds N kept pages", values.whole(0), live=True)
    max_depth: int | None = _option(
        None, "N", "follow at most N links from a seed", values.whole(0),
        live=True, setting="DEPTH_LIMIT")
    max_time: float | None = _option(
        None, "S", "stop each run after S seconds", values.positive_seconds, live=True)
    min_harvest: float | None = _option(
        None, "RATE", "end a topic when it keeps less than this share of its recent pages",
        values.fraction, live=True)
    harvest_window: int = _option(
        200, "N", "the recent pages that --min-harvest looks at", values.whole(1), live=True)
    archive: str = _choice(
        "all", "kept|borderline|all", "which pages go to the WARC files", live=True)
    index: bool = _switch(
        True, "index the pages as they come; otherwise the first search does it")
    webhook: str | None = _option(
        None, "URL|FILE", "POST new, changed and removed pages there as JSON; not saved",
        read_webhook, secret=True)
    notify_command: str | None = _option(
        None, "COMMAND", "run this with the same JSON on its standard input; not saved",
        read_command, secret=True)
    attachments: str | None = _choice(
        None, "images|files|all", "also archive these of each kept page", live=True)
    prefer: tuple[str, ...] = _option(
        (), "DOMAIN,...", "among duplicates, take the page on these domains as the original",
        checked_domains, live=True)
    interval: float = _option(
        86_400.0, "TIME", "when a new page is due again; each page's then adapts to its changes",
        values.duration, live=True)
    recrawl: str | None = _choice(
        None, "due|all", "run as `focuscrawl recrawl`; max_pages is then this run's budget")
    watch: bool = _switch(
        False, "let a recrawl go on for ever")
    per_day: int | None = _option(
        None, "N", "recrawl at most N URLs in a day (UTC)", values.whole(0), live=True)
    delay: float = _option(
        1.0, "S", "the least gap between two requests to a host", values.delay,
        live=True, setting="DOWNLOAD_DELAY")
    per_host: int = _option(
        1, "N", "downloads at once per host", values.whole(1),
        live=True, setting="CONCURRENT_REQUESTS_PER_DOMAIN")
    per_address: int = _option(
        8, "N", "downloads at once per public IP address, if above --per-host", values.whole(1),
        live=True)
    concurrency: int = _option(
        32, "N", "URLs in progress at once", values.whole(1),
        live=True, setting="CONCURRENT_REQUESTS")
    processes: int | None = _option(
        None, "N", "processes that analyse pages; 0 for none apart, nor one for the writer (one, "
        "and more while they are busy and a core is idle)", values.whole(0, 256))
    robots: str = _choice(
        "obey", "obey|ignore", "what to do about robots.txt, noindex and nofollow",
        setting="ROBOTSTXT_OBEY")
    contact: str | None = _option(
        None, "URL|EMAIL", "how site owners reach you; sent in the User-Agent", values.header_text)
    networks: tuple[str, ...] = _option(
        (), "CIDR,...", "the only addresses to connect to (public ones, and the seeds' own)",
        values.networks)
    insecure: tuple[str, ...] = _option(
        (), "HOST", "accept any TLS certificate from this host", values.words, repeatable=True)
    old_tls: tuple[str, ...] = _option(
        (), "HOST", "accept TLS 1.0 and 1.1, and weak ciphers and keys, from this host",
        values.words, repeatable=True)
    proxy: tuple[str, ...] = _option(
        (), "URL|FILE", "an HTTP or SOCKS proxy; several take turns (http_proxy and the like)",
        read_proxies, repeatable=True, secret=True)
    max_size: int = _option(
        10 * 2**20, "BYTES", "refuse larger pages, also after decompression", values.size,
        live=True, setting="DOWNLOAD_MAXSIZE")
    bandwidth: int | None = _option(
        None, "BYTES", "download at most this much per second", values.size, live=True)
    timeout: float = _option(
        60.0, "S", "give up on a download after S seconds", values.positive_seconds,
        live=True, setting="DOWNLOAD_TIMEOUT")
    retries: int = _option(
        3, "N", "further tries of a URL after an error", values.whole(0, 100),
        live=True, setting="RETRY_TIMES")
    patience: float = _option(
        3600.0, "TIME", "with nothing else to do, wait so long for hosts that have stopped "
        "answering; 0 for not at all", values.duration_or_zero, live=True)
    strict: bool = _switch(
        False, "exit with 1 if the run ends with work undone; not saved")
    dedup: str = _choice(
        "exact", "exact|bloom", "how finished URLs are remembered")
    bloom_capacity: int = _option(
        10_000_000, "N", "finished URLs that the Bloom filter holds", values.whole(1, 10**10))
    bloom_error: float = _option(
        0.0001, "RATE", "the share of new URLs that a full filter takes for finished",
        values.error_rate)
    segmenter: str = _choice(
        "rjieba", "rjieba|jieba", "which build of jieba cuts Chinese into words")
    redis: str | None = _option(
        None, "URL", "the cluster's Redis; with --out, be its control node", str, secret=True)
    workers: int = _option(
        1, "N", "workers that the control node starts on its own machine", values.whole(0, 256))
    shards: int = _option(
        1, "N", "the folder's parts, each with a writer of its own; fixed when the crawl is made",
        values.whole(1, MOST_SHARDS))
    name: str | None = _option(
        None, "NAME", "the crawl's name in Redis (one of the folder's own)", values.crawl_name)
    lease: float = _option(
        60.0, "S", "how long a silent worker keeps its URLs", values.positive_seconds, live=True)
    backlog: int = _option(
        2000, "N", "results that may wait in Redis for the control node", values.whole(1),
        live=True)
    # fmt: on

    @property
    def topics(self) -> tuple[Topic, ...]:
        """Every topic of the crawl, with `--threshold` filled in."""
        inline = (Topic(KEYWORDS_TOPIC, self.keywords),) if self.keywords else ()
        return tuple(
            replace(topic, threshold=self.threshold) if topic.threshold is None else topic
            for topic in (*self.topic, *inline)
        )

    @property
    def order(self) -> str:
        """The strategy in force."""
        return self.strategy or ("learned" if self.topic or self.keywords else "bfs")


SPECS: dict[str, Spec] = {option.name: option.metadata["spec"] for option in fields(Options)}


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"
