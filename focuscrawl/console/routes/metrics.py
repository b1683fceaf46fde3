"""Exposes every crawl's status as Prometheus metrics."""

from collections.abc import Iterator
from types import SimpleNamespace

from fastapi import APIRouter
from fastapi.responses import PlainTextResponse, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, Metric, generate_latest

from focuscrawl.console.routes.crawls import list_crawls
from focuscrawl.console.state import ConsoleDep
from focuscrawl.query.status import Status

router = APIRouter()

_FAMILIES = {
    "readable": "1 if the crawl's folder can be read",
    "running": "1 while the crawl runs, also if it is paused",
    "paused": "1 while the crawl is paused",
    "unfinished": "1 if its last run has left work undone",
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


@router.get("/metrics", response_class=PlainTextResponse)
def get_metrics(console: ConsoleDep) -> Response:
    """Give every crawl's figures to Prometheus."""
    families = {}
    for name, meaning in _FAMILIES.items():
        kind = "counter" if name.endswith("_total") else "gauge"
        families[name] = Metric(f"focuscrawl_{name.removesuffix('_total')}", meaning, kind)
    for crawl in list_crawls(console).crawls:
        for name, labels, value in _samples(crawl.status):
            families[name].add_sample(f"focuscrawl_{name}", {"crawl": crawl.name, **labels}, value)
    collector = SimpleNamespace(collect=families.values)
    return Response(generate_latest(collector), media_type=CONTENT_TYPE_PLAIN_0_0_4)


def _samples(status: Status | None) -> Iterator[tuple[str, dict[str, str], float]]:
    yield "readable", {}, status is not None
    if status is None:
        return
    yield "running", {}, status.state in ("running", "paused")
    yield "paused", {}, status.state == "paused"
    yield "unfinished", {}, bool(status.undone)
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
