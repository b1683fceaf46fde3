"""`focuscrawl label`: correct a verdict, during a crawl or after it."""

import argparse
import sys
from typing import TYPE_CHECKING

from focuscrawl.cli.arguments import Commands, add_command, page_url
from focuscrawl.cli.control import deliver
from focuscrawl.config.values import suggestion
from focuscrawl.errors import CrawlError
from focuscrawl.store.folder import Folder
from focuscrawl.store.status import saved_options, status_of

if TYPE_CHECKING:
    from focuscrawl.store.why import Story


def register(commands: Commands) -> None:
    parser = add_command(commands, "label", "say whether a page is on topic, and retrain", run)
    parser.add_argument("folder", metavar="DIR", type=Folder)
    parser.add_argument("url", metavar="URL")
    parser.add_argument("--topic", metavar="NAME", help="needed if the crawl has several")
    parser.add_argument("answer", choices=["yes", "no"], type=str.lower)


def run(args: argparse.Namespace) -> int:
    from focuscrawl.pages.urls import url_key
    from focuscrawl.store.pages import find_page
    from focuscrawl.store.trail import final_url
    from focuscrawl.store.why import story_of

    folder: Folder = args.folder
    with folder.reading() as db:
        topic = _chosen(args.topic, [topic.name for topic in saved_options(db).topics])
        url = final_url(db, page_url(args.url))
        before, was = status_of(db, running=False), story_of(db, url)
        has_page = find_page(db, url_key(url)) is not None
    yes, running = args.answer == "yes", folder.is_running()
    if running:
        deliver(folder, "label", {"url": url, "topic": topic, "yes": yes})
    else:
        _label_and_review(folder, url, topic, yes)
    with folder.reading() as db:
        after = status_of(db, running=False)
    if not has_page:
        effect = _effect_without_page(was, yes)
    elif running:
        effect = "The crawl is judging its pages again."
    else:
        counts = (after.topics[topic], before.topics[topic])
        effect = "Pages kept by {!r}: {:,}, from {:,}.".format(topic, *counts)
    print(f"Labelled {args.answer}: {url}\n{effect}", file=sys.stderr)
    queued = after.queued + after.to_retry - before.queued - before.to_retry
    if queued > 0 and not running:
        more = " with a higher --max-pages" if after.state == "max_pages" else ""
        print(f"{queued:,} more to fetch: run the crawl again{more}.", file=sys.stderr)
    return 0


def _effect_without_page(was: "Story", yes: bool) -> str:
    if was.state in ("failed", "refused"):
        return f"It gave no page ({was.rule}), so there is nothing to learn from it."
    # A mistyped URL is unknown too, so the user has to hear of it.
    known = "The crawl had not met this URL" if was.state == "unknown" else "It is not fetched yet"
    return f"{known}; " + ("it goes first." if yes else "it will not be kept by this topic.")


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
