"""`focuscrawl label`: correct a verdict, during a crawl or after it."""

import argparse
import sys

from focuscrawl.cli.arguments import Commands, add_command, page_url
from focuscrawl.cli.control import deliver
from focuscrawl.config.values import suggestion
from focuscrawl.errors import CrawlError
from focuscrawl.store.folder import Folder
from focuscrawl.store.status import saved_options, status_of


def register(commands: Commands) -> None:
    parser = add_command(commands, "label", "say whether a page is on topic, and retrain", run)
    parser.add_argument("folder", metavar="DIR", type=Folder)
    parser.add_argument("url", metavar="URL")
    parser.add_argument("--topic", metavar="NAME", help="needed if the crawl has several")
    parser.add_argument("answer", choices=["yes", "no"], type=str.lower)


def run(args: argparse.Namespace) -> int:
    from focuscrawl.store.why import final_url

    folder: Folder = args.folder
    with folder.reading() as db:
        topic = _chosen(args.topic, [topic.name for topic in saved_options(db).topics])
        url = final_url(db, page_url(args.url))
        before = status_of(db, running=False)
    yes = args.answer == "yes"
    if folder.is_running():
        deliver(folder, "label", {"url": url, "topic": topic, "yes": yes})
        print(f"Labelled {args.answer}. The crawl is judging its pages again.", file=sys.stderr)
        return 0
    _label_and_review(folder, url, topic, yes)
    with folder.reading() as db:
        after = status_of(db, running=False)
    kept = f"{topic} keeps {after.topics[topic]:,} pages; it kept {before.topics[topic]:,}"
    print(f"Labelled {args.answer}. {kept}.", file=sys.stderr)
    if (queued := after.queued + after.to_retry - before.queued - before.to_retry) > 0:
        more = " with a higher --max-pages" if after.state == "max_pages" else ""
        print(f"{queued:,} more to fetch: run the crawl again{more}.", file=sys.stderr)
    return 0


def _chosen(name: str | None, names: list[str]) -> str:
    if not names:
        raise CrawlError("the crawl has no topic")
    if name is None and len(names) == 1:
        return names[0]
    if name is None or name not in names:
        wrong = f"no topic is named {name!r}" if name else "name the topic with --topic"
        hint = suggestion(name or "", names) or f"; the crawl has {', '.join(names)}"
        raise CrawlError(wrong + hint)
    return name


def _label_and_review(folder: Folder, url: str, topic: str, yes: bool) -> None:
    from focuscrawl.ledger.ledger import Ledger

    ledger = Ledger(folder, {}, {})
    try:
        with folder.explained():
            with ledger.transaction():
                ledger.label(url, topic, yes)
            while ledger.collection.reviewing:
                with ledger.transaction():
                    ledger.collection.review_some()
    finally:
        ledger.close()
