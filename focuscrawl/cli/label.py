"""`focuscrawl label`: correct verdicts, during a crawl or after it."""

import argparse
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from focuscrawl.cli.arguments import Commands, add_command, checked, page_url
from focuscrawl.cli.labelling import apply_labels, chosen_topic
from focuscrawl.config.options import flag
from focuscrawl.config.values import one_of
from focuscrawl.errors import CrawlError
from focuscrawl.store.folder import Folder
from focuscrawl.store.status import Status, status_of

if TYPE_CHECKING:
    from focuscrawl.store.why import Story

_WORDS = {"yes": True, "no": False, "clear": None}


def register(commands: Commands) -> None:
    parser = add_command(commands, "label", "say whether a page is on topic, and retrain", run)
    parser.add_argument("folder", metavar="DIR", type=Folder)
    # With `nargs="?"`, argparse would give up on these at an option that stands before them.
    url = parser.add_argument("url", metavar="URL")
    parser.add_argument("--topic", metavar="NAME", help="needed if the crawl has several")
    answer = parser.add_argument("answer", metavar="yes|no|clear", type=checked(one_of(*_WORDS)))
    url.required = answer.required = False
    parser.add_argument("--file", type=Path, help="instead of one URL: lines of URL,yes|no|clear")


def run(args: argparse.Namespace) -> int:
    from focuscrawl.config.answers import read_answers
    from focuscrawl.pages.urls import url_key
    from focuscrawl.store.outlines import load_labels
    from focuscrawl.store.trail import final_url
    from focuscrawl.store.why import story_of

    if (args.url or args.answer) if args.file else not args.answer:
        raise CrawlError("give either a URL and yes, no or clear, or --file FILE")
    folder: Folder = args.folder
    given = read_answers(args.file) if args.file else {page_url(args.url): _WORDS[args.answer]}
    with folder.reading() as db:
        topic, before = chosen_topic(db, args.topic), status_of(db, running=False)
        answers = {final_url(db, url): yes for url, yes in given.items()}
        labels, was = load_labels(db, topic), {url: story_of(db, url) for url in answers}
    news = {url: yes for url, yes in answers.items() if labels.get(url_key(url)) is not yes}
    effect = apply_labels(folder, topic, news)
    with folder.reading() as db:
        after = status_of(db, running=False)
        now = {url: story_of(db, url) for url, yes in answers.items() if yes}
    lines = [_tally(answers, news, args.file)] if args.file else []
    for url, yes in answers.items():
        notes = _notes(was[url], now.get(url), yes)
        if not args.file:
            lines += [f"{_outcome(yes, url in news)}: {url}", *notes]
        else:
            lines += [f"{url}: {note}" for note in notes]
    if any(was[url].topics for url in news):
        lines += effect
    queued = sum(story.state == "queued" for story in now.values())
    if not folder.is_running() and (wanted := max(after.queued - before.queued, queued)):
        lines.append(_how_to_fetch(wanted, after, folder))
    print("\n".join(lines), file=sys.stderr)
    return 0


def _outcome(yes: bool | None, is_new: bool) -> str:
    if yes is None:
        return "Took the label back" if is_new else "It has no label to take back"
    return f"Labelled {'yes' if yes else 'no'}{'' if is_new else ' already'}"


def _tally(answers: dict[str, bool | None], news: dict[str, bool | None], file: Path) -> str:
    if not answers:
        return f"{file} holds no answer, so nothing has changed."
    given = list(news.values())
    counts = [f"{given.count(yes):,} {word}" for word, yes in _WORDS.items() if yes in given]
    counts += [f"{len(answers) - len(news):,} as before"] * (len(news) < len(answers))
    return f"Labels: {', '.join(counts)}."


def _notes(was: "Story", now: "Story | None", yes: bool | None) -> list[str]:
    """What a user would not expect of a label. `now` is given for a yes."""
    if not was.topics:
        return [] if yes is None else [_effect_without_page(was, yes)]
    if now is None or now.state in ("kept", "in progress"):
        return []
    if now.state == "queued":
        return ["An earlier release did not keep its text, so it is queued again."]
    return [f"It is not exported itself: {now.rule}."]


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
