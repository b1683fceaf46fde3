"""`focuscrawl seeds`: makes a seed list from the search engines that the user names."""

import argparse
import asyncio
from collections import Counter
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from urllib.parse import urlsplit

from focuscrawl.cli.arguments import (
    add_count,
    add_options,
    add_repeatable,
    checked,
    overrides_in,
    say,
)
from focuscrawl.cli.fetching import FETCH_OPTIONS, scratch_crawl
from focuscrawl.config.options import Options
from focuscrawl.config.overrides import Overrides, check
from focuscrawl.core.topic import Topic
from focuscrawl.core.urls.canonical import host_of, normalize, url_key
from focuscrawl.errors import CrawlError
from focuscrawl.query.export.destinations import STANDARD_OUTPUT, destination
from focuscrawl.relevance.suggest import suggest_keywords
from focuscrawl.scheduler.run import TRUSTED_HOSTS
from focuscrawl.seeds.queries import queries_for
from focuscrawl.seeds.results import Result, seed_line
from focuscrawl.seeds.search import search
from focuscrawl.storage.folder import Folder
from focuscrawl.storage.pages import find_page
from focuscrawl.storage.replay import archived_response
from focuscrawl.storage.trail import final_url

CANDIDATES = 3  # results that are checked for each seed that is wanted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    summary = "a SearXNG server, or an OpenSearch description or URL template"
    add_repeatable(parser, "--engine", "URL", summary, type=checked(_engine), required=True)
    add_options(parser, ("topic", "keywords", "threshold"))
    add_repeatable(parser, "--query", "TEXT", "ask this, instead of queries made from the keywords")
    add_count(parser, "--count", "the most seeds to list", 20, 1, 1000)
    parser.add_argument(
        "--output", metavar="FILE", default=STANDARD_OUTPUT, help="default: standard output"
    )
    add_options(parser, FETCH_OPTIONS)


def _engine(text: str) -> str:

    if normalize(text) is None or not urlsplit(text).netloc:
        raise ValueError("expected an http:// or https:// URL")
    return text.strip()


def run(args: argparse.Namespace) -> int:

    overrides = overrides_in(args)
    options = Options(**overrides)
    if not options.topics:
        raise CrawlError("say what the seeds are for: --topic FILE or --keywords A,B")
    check(options)
    queries = args.query or [query for topic in options.topics for query in _queries(topic)]
    engines, queries = list(dict.fromkeys(args.engine)), list(dict.fromkeys(queries))
    with destination(args.output) as output:
        say(f"Asking for: {' | '.join(queries)}")
        # A loop of its own leaves this thread without one, as the crawl expects to find it.
        with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
            results = runner.run(search(engines, queries, CANDIDATES * args.count, options))
        if not results:
            raise CrawlError("the engines found nothing; try other keywords, or --query")
        say(f"Checking {len(results)} result(s)")
        with _classified(results, overrides) as folder:
            lines, dropped = _seed_lines(results, folder)
        for reason, count in dropped.most_common():
            say(f"Left out {count}: {reason}")
        if not lines:
            raise CrawlError("no result passed the check")
        output.write("".join(f"{line}\n" for line in lines[: args.count]).encode())
    say(f"Listed {min(len(lines), args.count)} seed(s)")
    return 0


def _queries(topic: Topic) -> list[str]:

    if not topic.keywords and not topic.require and topic.example_texts:
        keywords = suggest_keywords(topic.example_texts, topic.counter_example_texts)
        topic = replace(topic, keywords=keywords)
    if queries := queries_for(topic):
        return queries
    advice = "add some (`focuscrawl topic suggest` drafts them), or give --query"
    raise CrawlError(f"the topic {topic.name!r} has no keywords to ask for; {advice}")


def _classified(results: Sequence[Result], overrides: Overrides) -> AbstractContextManager[Folder]:
    """Fetch the results, and have the topics classify them."""
    topics = tuple(replace(topic, seeds=(), max_pages=None) for topic in overrides.get("topic", ()))
    seeds = tuple(result.url for result in results)
    # Seeds may have private addresses because users choose them, but an engine chose these.
    trusted = [host_of(url) for topic in topics for url in topic.all_seeds]
    return scratch_crawl(overrides | {"topic": topics, "seeds": seeds}, {TRUSTED_HOSTS: trusted})


def _seed_lines(results: Sequence[Result], folder: Folder) -> tuple[list[str], Counter[str]]:
    """Return a line for each page that was kept, and count why the other results were not."""

    lines: dict[str, str] = {}
    dropped: Counter[str] = Counter()
    with folder.reading() as db:
        for result in results:
            page = find_page(db, url_key(final_url(db, result.url)))
            if page is None:
                dropped[_failure(folder, result.url)] += 1
            elif not page.kept:
                dropped[str(page.dropped or "off topic")] += 1
            else:
                score = max(verdict.score for verdict in page.verdicts.values())
                lines.setdefault(page.url, seed_line(result._replace(url=page.url), score))
    return list(lines.values()), dropped


def _failure(folder: Folder, url: str) -> str:

    try:
        archived_response(folder, url)
    except CrawlError as error:
        return str(error)
    return "not a page"
