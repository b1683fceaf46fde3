"""The one definition of every crawl option, for the command line and for spider arguments."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from typing import Any

from focuscrawl.config import values
from focuscrawl.config.durations import duration
from focuscrawl.links.patterns import checked_domains, checked_patterns
from focuscrawl.sites.model import Site
from focuscrawl.topics.model import Topic

KEYWORDS_TOPIC = "topic"  # the name of the topic that `--keywords` makes
# A worker may set these itself.
WORKERS_OWN = ("concurrency", "processes", "bandwidth", "networks", "browser", "browser_memory")
RECRAWL_ONLY = ("recrawl", "watch", "per_day")  # `focuscrawl crawl` has no flags for these
SWITCH = "no|yes"  # on the command line, such a flag alone means yes
REDIS_VARIABLE = "FOCUSCRAWL_REDIS"
CREW_VARIABLE = "FOCUSCRAWL_CREW"  # set by a control node for its local workers


@dataclass(frozen=True, slots=True)
class Spec:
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


# The file readers are imported on use, which keeps `--help` and `status` quick.
def _topics(value: str) -> tuple[Topic, ...]:
    from focuscrawl.config.topicfile import read_topics

    return read_topics(value)


def _seeds(value: str) -> tuple[str, ...]:
    from focuscrawl.config.seeds import read_seeds

    return read_seeds(value)


def _sites(value: str) -> tuple[Site, ...]:
    from focuscrawl.config.sitefile import load_sites

    return load_sites(value)


def _model(value: str) -> str:
    from focuscrawl.semantic.models import model_name

    return model_name(value)


def _box(value: str) -> tuple[float, ...]:
    from focuscrawl.geo.boxes import read_box

    return tuple(read_box(value))


@dataclass(frozen=True)
class Options:
    # fmt: off
    out: str = _option(
        "", "DIR", "the crawl folder; an existing one is resumed", str)
    topic: tuple[Topic, ...] = _option(
        (), "FILE", "a topic file", _topics, repeatable=True, live=True)
    keywords: tuple[str, ...] = _option(
        (), "A,B", "keywords of a topic; with no topic at all, every page is kept",
        values.keywords, live=True)
    threshold: float | None = _option(
        None, "SCORE", "the least score of a kept page, for topics that set none (0.5)",
        values.fraction, live=True)
    seeds: tuple[str, ...] = _option(
        (), "URL|FILE", "where to start, besides the topics' own seeds", _seeds,
        repeatable=True, live=True)
    site: tuple[Site, ...] = _option(
        (), "NAME|FILE", "a site file, or the name of a bundled one", _sites,
        repeatable=True, live=True)
    geo: str = _choice(
        "no", SWITCH, "store the layers of the map services (WMS, WFS) that pages link to")
    bbox: tuple[float, ...] = _option(
        (), "W,S,E,N", "with --geo, only the layers that touch this box", _box)
    render: str = _choice(
        "auto", "auto|always|never", "which pages go through a browser; auto is empty script "
        "shells and those that a site file names", live=True)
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
        "avoid", "avoid|off", "hold back the URLs of traps and mirrors, or fetch them all",
        live=True)
    strategy: str | None = _choice(
        None, "learned|best-first|bfs|dfs", "the order of the links (learned; bfs with no topic)")
    model: str | None = _option(
        None, "DIR", "start new topics from what the crawl in DIR has learnt", str)
    semantic: str | None = _option(
        None, "MODEL", "also use what words mean, by a model on the hub or in a folder; "
        "with no name, a multilingual one", _model, may_be_bare=True)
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
    index: str = _choice(
        "yes", SWITCH, "index the pages as they come; otherwise the first search does it")
    attachments: str | None = _choice(
        None, "images|files|all", "also archive these of each kept page", live=True)
    prefer: tuple[str, ...] = _option(
        (), "DOMAIN,...", "among duplicates, take the page on these domains as the original",
        checked_domains, live=True)
    interval: float = _option(
        86_400.0, "TIME", "when a new page is due again; each page's then adapts to its changes",
        duration, live=True)
    recrawl: str | None = _choice(
        None, "due|all", "run as `focuscrawl recrawl`; max_pages is then this run's budget")
    watch: str = _choice(
        "no", "no|yes", "let a recrawl go on for ever")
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
        None, "N", "processes that analyse pages; 0 for none apart (one, and more while they "
        "are busy and a core is idle)", values.whole(0, 256))
    robots: str = _choice(
        "obey", "obey|ignore", "what to do about robots.txt", setting="ROBOTSTXT_OBEY")
    contact: str | None = _option(
        None, "URL|EMAIL", "how site owners reach you; sent in the User-Agent", values.header_text)
    networks: tuple[str, ...] = _option(
        (), "CIDR,...", "the only addresses to connect to (public ones, and the seeds' own)",
        values.networks)
    insecure: tuple[str, ...] = _option(
        (), "HOST", "accept any TLS certificate from this host", values.words, repeatable=True)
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
