"""Prometheus's text format."""

from collections.abc import Iterator

from starlette.responses import Response

from focuscrawl.console.operations import Operations
from focuscrawl.console.routes.crawls import list_crawls
from focuscrawl.console.state import Console
from focuscrawl.store.status import Status

api = Operations()

Reading = tuple[str, dict[str, str], float]

_TEXT = "text/plain; version=0.0.4"
_FAMILIES = {
    "readable": "1 if the crawl's folder can be read",
    "running": "1 while the crawl runs, also if it is paused",
    "paused": "1 while the crawl is paused",
    "fetched_pages_total": "Downloaded pages",
    "kept_pages": "Kept pages, without duplicates",
    "topic_kept_pages": "Kept pages of each topic",
    "harvest_ratio": "Kept pages as a share of downloaded ones",
    "urls": "URLs that have given no page, by state",
    "hosts_set_aside": "Origins that are left for a later run",
    "backlog": "Results that wait in Redis",
    "node_pages_per_second": "The pace of each node of a cluster",
    "node_in_flight": "URLs that each node is working on",
}
_URL_STATES = ("queued", "in_progress", "to_retry", "failed", "refused", "out_of_scope")


@api.on("GET /metrics", media_type=_TEXT)
def get_metrics(console: Console) -> Response:
    """Give every crawl's figures to Prometheus."""
    lines: dict[str, list[str]] = {name: [] for name in _FAMILIES}
    for crawl in list_crawls(console).crawls:
        for name, labels, value in _readings(crawl.status):
            pairs = (f'{k}="{_escaped(v)}"' for k, v in {"crawl": crawl.name, **labels}.items())
            lines[name].append(f"focuscrawl_{name}{{{','.join(pairs)}}} {float(value)}\n")
    text = "".join(
        f"# HELP focuscrawl_{name} {meaning}\n"
        f"# TYPE focuscrawl_{name} {'counter' if name.endswith('_total') else 'gauge'}\n"
        + "".join(lines[name])
        for name, meaning in _FAMILIES.items()
    )
    return Response(text, media_type=_TEXT)


def _readings(status: Status | None) -> Iterator[Reading]:
    yield "readable", {}, status is not None
    if status is None:
        return
    yield "running", {}, status.state in ("running", "paused")
    yield "paused", {}, status.state == "paused"
    yield "fetched_pages_total", {}, status.fetched
    yield "kept_pages", {}, status.kept
    yield "harvest_ratio", {}, status.harvest
    yield "hosts_set_aside", {}, status.hosts_set_aside
    yield "backlog", {}, status.backlog
    yield from (("topic_kept_pages", {"topic": name}, n) for name, n in status.topics.items())
    yield from (("urls", {"state": state}, getattr(status, state)) for state in _URL_STATES)
    for node in status.nodes:
        for figure in ("pages_per_second", "in_flight"):
            yield f"node_{figure}", {"node": node["name"]}, node.get(figure, 0)


def _escaped(text: str) -> str:
    return text.replace("\\", r"\\").replace('"', r"\"").replace("\n", r"\n")
