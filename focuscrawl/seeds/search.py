"""Asks every engine every query. An engine that fails is reported, and the others go on."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import aclosing

from focuscrawl.config.options import Options
from focuscrawl.core.urls.canonical import host_of, normalize
from focuscrawl.errors import CrawlError
from focuscrawl.seeds import engines
from focuscrawl.seeds.client import Client, EngineResponse
from focuscrawl.seeds.engines import SEARCH_TERMS, Engine
from focuscrawl.seeds.results import Result, fused, read_results, unresponsive_engines

logger = logging.getLogger(__name__)

MOST_PAGES = 3  # of results, for one query

Rankings = dict[str, list[Result]]  # by query


async def search(
    urls: Sequence[str], queries: Sequence[str], wanted: int, options: Options
) -> list[Result]:
    """Return up to `wanted` results, best first."""
    async with aclosing(Client(urls, options)) as client:
        answers = await asyncio.gather(*(_search_one(client, url, queries, wanted) for url in urls))
    if not any(answers):
        raise CrawlError("no engine answered")
    return fused(ranking for rankings in answers for ranking in rankings.values())[:wanted]


async def _search_one(client: Client, url: str, queries: Sequence[str], wanted: int) -> Rankings:
    rankings: Rankings = {}
    try:
        engine = await _discover(client, url)
        asked: set[str] = set()
        for page in range(MOST_PAGES):
            queries = [q for q in queries if await _ask(client, engine, q, page, rankings, asked)]
            if len(fused(rankings.values())) >= wanted:
                break
    except CrawlError as error:
        # Its URL may hold a password, and its query a key.
        logger.warning("%s: %s", (normalize(url) or "").partition("?")[0], error)
    return rankings


async def _ask(
    client: Client, engine: Engine, query: str, page: int, rankings: Rankings, asked: set[str]
) -> bool:
    """Add a page of results to the query's ranking, and return whether it had new ones."""
    earlier = rankings.get(query, [])
    url = engine.url(query, page, len(earlier))
    if url in asked:  # the template has no paging
        return False
    asked.add(url)
    answer = await client.get(url)
    if engine.is_searxng and answer.status == 403:
        raise CrawlError("HTTP 403; SearXNG needs `json` among `search.formats` in settings.yml")
    if engine.is_searxng and answer.status == 404:
        raise CrawlError("found neither SearXNG nor an OpenSearch description there")
    results = read_results(_body(answer), answer.url)
    if engine.is_searxng and not page and (silent := unresponsive_engines(answer.body)):
        logger.warning("%s: no answer to %r from %r", host_of(answer.url), query, ", ".join(silent))
    rankings[query] = earlier + results
    return not set(results) <= set(earlier)


async def _discover(client: Client, url: str) -> Engine:
    if SEARCH_TERMS in url:
        return Engine(url)
    home = await client.get(url)
    if home.pause:  # still 429 or 503, so it must not be sent a query
        raise CrawlError(f"HTTP {home.status}")
    if home.status == 200:
        if engine := engines.described(home.body, home.url):
            return engine
        if link := engines.description_link(home.body, home.url):
            description = await client.get(link)
            if engine := engines.described(_body(description), description.url):
                return engine
    return engines.searxng(normalize(url) or url)


def _body(answer: EngineResponse) -> bytes:
    if answer.status != 200:
        raise CrawlError(f"HTTP {answer.status}")
    return answer.body
