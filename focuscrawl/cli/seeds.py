"""`focuscrawl seeds`: a seed list from the search engines that the user names."""

import argparse
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from focuscrawl.cli.arguments import Commands, add_command, add_options, checked, given_in
from focuscrawl.cli.crawl import crawl
from focuscrawl.cli.extract import FETCH_OPTIONS
from focuscrawl.config.given import Given, check
from focuscrawl.config.options import Options
from focuscrawl.config.values import whole
from focuscrawl.errors import CrawlError
from focuscrawl.export.destinations import STANDARD_OUTPUT, destination
from focuscrawl.store.folder import Folder, read_meta
from focuscrawl.topics.model import Topic

if TYPE_CHECKING:
    from focuscrawl.metasearch.results import Result

CANDIDATES = 3  # results that are checked for each seed that is wanted


def register(commands: Commands) -> None:
    parser = add_command(commands, "seeds", "find seeds for a topic with search engines", run)
    parser.add_argument(
        "--engine",
        metavar="URL",
        type=checked(_engine),
        action="append",
        required=True,
        help="a SearXNG server, or an OpenSearch description or URL template (repeatable)",
    )
    add_options(parser, ("topic", "keywords", "threshold"))
    parser.add_argument(
        "--query",
        metavar="TEXT",
        action="append",
        help="ask this, instead of queries made from the keywords (repeatable)",
    )
    parser.add_argument(
        "--count",
        metavar="N",
        type=checked(whole(1, 1000)),
        default=20,
        help="the most seeds to list (default: 20)",
    )
    parser.add_argument(
        "--output", metavar="FILE", default=STANDARD_OUTPUT, help="default: standard output"
    )
    add_options(parser, FETCH_OPTIONS)


def _engine(text: str) -> str:
    from urllib.parse import urlsplit

    from focuscrawl.pages.urls import normalize

    if normalize(text) is None or not urlsplit(text).netloc:
        raise ValueError("expected an http:// or https:// URL")
    return text.strip()


def run(args: argparse.Namespace) -> int:
    import asyncio

    from focuscrawl.metasearch.search import search

    given = given_in(args)
    options = Options(**given)
    if not options.topics:
        raise CrawlError("say what the seeds are for: --topic FILE or --keywords A,B")
    check(options)
    queries = args.query or [query for topic in options.topics for query in _queries(topic)]
    engines, queries = list(dict.fromkeys(args.engine)), list(dict.fromkeys(queries))
    with destination(args.output) as output:
        _say(f"Asking for: {' | '.join(queries)}")
        # A loop of its own leaves this thread without one, as the crawl expects to find it.
        with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
            results = runner.run(search(engines, queries, CANDIDATES * args.count, options))
        if not results:
            raise CrawlError("the engines found nothing; try other keywords, or --query")
        _say(f"Checking {len(results)} result(s)")
        with _judged(results, given) as folder:
            lines, dropped = _seed_lines(results, folder)
        for reason, count in dropped.most_common():
            _say(f"Left out {count}: {reason}")
        if not lines:
            raise CrawlError("no result passed the check")
        output.write("".join(f"{line}\n" for line in lines[: args.count]).encode())
    _say(f"Listed {min(len(lines), args.count)} seed(s)")
    return 0


def _queries(topic: Topic) -> list[str]:
    from focuscrawl.metasearch.queries import queries_for
    from focuscrawl.topics.suggest import suggest_keywords

    if not topic.keywords and not topic.require and topic.example_texts:
        keywords = suggest_keywords(topic.example_texts, topic.counter_example_texts)
        topic = replace(topic, keywords=keywords)
    if queries := queries_for(topic):
        return queries
    advice = "add some (`focuscrawl topic suggest` drafts them), or give --query"
    raise CrawlError(f"the topic {topic.name!r} has no keywords to ask for; {advice}")


@contextmanager
def _judged(results: Sequence["Result"], given: Given) -> Iterator[Folder]:
    """Fetch and judge the results by a crawl that follows no links."""
    from focuscrawl.pages.urls import host_of
    from focuscrawl.runtime.crawl import TRUSTED_HOSTS

    topics = tuple(replace(topic, seeds=(), max_pages=None) for topic in given.get("topic", ()))
    # A seed may have a private address because the user chose it. These, an engine chose.
    examples = [host_of(url) for topic in topics for url in topic.all_seeds]
    settings = {"FOCUSCRAWL_QUIET": True, TRUSTED_HOSTS: examples}
    with TemporaryDirectory(prefix="focuscrawl-") as scratch:
        options = {"out": scratch, "topic": topics, "max_depth": 0, "retries": 0, "processes": 0}
        options["seeds"] = tuple(result.url for result in results)
        if failure := crawl(given | options, settings, in_project=False):
            raise SystemExit(failure)
        yield Folder(scratch)


def _seed_lines(results: Sequence["Result"], folder: Folder) -> tuple[list[str], Counter[str]]:
    """Return a line for each page that was kept, and count why the other results were not."""
    from focuscrawl.metasearch.results import seed_line
    from focuscrawl.pages.urls import url_key
    from focuscrawl.store.pages import find_page
    from focuscrawl.store.trail import final_url

    lines: dict[str, str] = {}
    dropped: Counter[str] = Counter()
    with folder.reading() as db:
        if read_meta(db, "run")["state"] == "shutdown":
            raise KeyboardInterrupt
        for result in results:
            page = find_page(db, url_key(final_url(db, result.url)))
            if page is None:
                dropped[_failure(folder, result.url)] += 1
            elif not page.kept:
                dropped[page.dropped or "off topic"] += 1
            else:
                score = max(verdict.score for verdict in page.verdicts.values())
                lines.setdefault(page.url, seed_line(result._replace(url=page.url), score))
    return list(lines.values()), dropped


def _failure(folder: Folder, url: str) -> str:
    from focuscrawl.store.replay import archived_response

    try:
        archived_response(folder, url)
    except CrawlError as error:
        return str(error)
    return "not a page"


def _say(text: str) -> None:
    print(text, file=sys.stderr)
