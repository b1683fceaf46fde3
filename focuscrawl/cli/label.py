"""`focuscrawl label`: correct a verdict, during a crawl or after it."""

import argparse
import shlex
import sys
from typing import TYPE_CHECKING

from focuscrawl.cli.arguments import Commands, add_command, checked, page_url
from focuscrawl.cli.control import deliver
from focuscrawl.config.options import flag
from focuscrawl.config.values import one_of, suggestion
from focuscrawl.errors import CrawlError
from focuscrawl.store.folder import Folder
from focuscrawl.store.status import Status, saved_options, status_of

if TYPE_CHECKING:
    from focuscrawl.store.why import Story


def register(commands: Commands) -> None:
    parser = add_command(commands, "label", "say whether a page is on topic, and retrain", run)
    parser.add_argument("folder", metavar="DIR", type=Folder)
    parser.add_argument("url", metavar="URL")
    parser.add_argument("--topic", metavar="NAME", help="needed if the crawl has several")
    parser.add_argument("answer", metavar="yes|no", type=checked(one_of("yes", "no")))


def run(args: argparse.Namespace) -> int:
    from focuscrawl.pages.urls import url_key
    from focuscrawl.store.lessons import load_labels
    from focuscrawl.store.trail import final_url
    from focuscrawl.store.why import story_of

    folder: Folder = args.folder
    yes, running = args.answer == "yes", folder.is_running()
    with folder.reading() as db:
        topic = _chosen(args.topic, [topic.name for topic in saved_options(db).topics])
        url = final_url(db, page_url(args.url))
        before, was = status_of(db, running=False), story_of(db, url)
        is_new = load_labels(db, topic).get(url_key(url)) is not yes
    if not running:
        _label_and_review(folder, (url, topic, yes) if is_new else None)
    elif is_new:
        deliver(folder, "label", {"url": url, "topic": topic, "yes": yes})
    with folder.reading() as db:
        after, now = status_of(db, running=False), story_of(db, url)
    lines = [f"Labelled {args.answer}{'' if is_new else ' already'}: {url}"]
    if not was.topics:
        lines.append(_effect_without_page(was, yes))
    elif is_new and running:
        lines.append("The crawl is judging its pages again.")
    elif is_new:
        counts = (after.topics[topic], before.topics[topic])
        lines.append("Pages kept by {!r}: {:,}, from {:,}.".format(topic, *counts))
    if yes and was.topics and now.state == "queued":
        lines.append("Its text was not archived, so it is queued again.")
    elif yes and was.topics and now.state not in ("kept", "in progress"):
        lines.append(f"It is not exported itself: {now.rule}.")
    if not running:
        wanted = max(after.queued - before.queued, int(yes and now.state == "queued"))
        lines += [_how_to_fetch(wanted, after, folder)] if wanted else []
    print("\n".join(lines), file=sys.stderr)
    return 0


def _effect_without_page(was: "Story", yes: bool) -> str:
    if was.state in ("failed", "refused"):
        return f"It gave no page ({was.rule}), so there is nothing to learn from it."
    # A mistyped URL is unknown too, so the user has to hear of it.
    known = "The crawl had not met this URL" if was.state == "unknown" else "It is not fetched yet"
    effect = "it goes first" if yes else "it will not be kept by this topic"
    return f"{known}; {effect}." + (f" Did you mean {was.similar}?" if was.similar else "")


def _how_to_fetch(count: int, status: Status, folder: Folder) -> str:
    command = f"focuscrawl crawl --out {shlex.quote(str(folder))}"
    for name, spent in ("max_pages", status.fetched), ("max_kept", status.kept):
        if (most := status.options.get(name)) is not None and most < spent + count:
            command += f" {flag(name)} {spent + count}"
    return f"{count:,} to fetch: {command}"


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


def _label_and_review(folder: Folder, label: tuple[str, str, bool] | None) -> None:
    """With no label, only finish a review that was cut short."""
    from focuscrawl.ledger.ledger import Ledger

    ledger = Ledger(folder, {}, {}, needs_seed=False)
    try:
        with folder.explained():
            if label is not None:
                with ledger.transaction():
                    ledger.label(*label)
            while ledger.collection.reviewing:
                with ledger.transaction(durable=False):
                    ledger.collection.review_some()
    finally:
        ledger.close()
