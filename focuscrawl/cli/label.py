"""`focuscrawl label`: corrects verdicts, during a crawl or after it."""

import argparse
import shlex
import sqlite3
from collections.abc import Mapping
from pathlib import Path

from focuscrawl.cli.arguments import add_folder, checked, printable, say
from focuscrawl.cli.control import deliver
from focuscrawl.config.addresses import checked_url
from focuscrawl.config.answers import read_answers
from focuscrawl.config.options import flag
from focuscrawl.config.values import one_of, suggestion
from focuscrawl.core.urls.canonical import url_key
from focuscrawl.core.waiting import wait_until
from focuscrawl.errors import CrawlError
from focuscrawl.query.judging import has_judged, kept_by_topic, labels_of
from focuscrawl.query.status import Status, status_of
from focuscrawl.query.why.explanation import Explanation, explain
from focuscrawl.storage.database import saved_options
from focuscrawl.storage.folder import Folder
from focuscrawl.storage.pages import page_by_id
from focuscrawl.storage.trail import final_url
from focuscrawl.storage.view import CrawlView, viewing

_WORDS = {"yes": True, "no": False, "clear": None}
_JUDGING_TIMEOUT = 10.0  # seconds, for a running crawl to judge its pages again
_TITLES_SHOWN = 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_folder(parser)
    # With `nargs="?"`, argparse would give up on these at an option that stands before them.
    url = parser.add_argument("url", metavar="URL")
    parser.add_argument("--topic", metavar="NAME", help="needed if the crawl has several")
    answer = parser.add_argument("answer", metavar="yes|no|clear", type=checked(one_of(*_WORDS)))
    url.required = answer.required = False
    parser.add_argument("--file", type=Path, help="instead of one URL: lines of URL,yes|no|clear")


def run(args: argparse.Namespace) -> int:

    if (args.url or args.answer) if args.file else not args.answer:
        raise CrawlError("give either a URL and yes, no or clear, or --file FILE")
    folder: Folder = args.folder
    given = read_answers(args.file) if args.file else {checked_url(args.url): _WORDS[args.answer]}
    with viewing(folder) as crawl:
        topic, before = chosen_topic(crawl.top, args.topic), status_of(crawl, running=False)
        answers = {final_url(crawl, url): yes for url, yes in given.items()}
        labels = labels_of(crawl, topic)
        was = {url: explain(crawl, url) for url in answers}
    changed = {url: yes for url, yes in answers.items() if labels.get(url_key(url)) is not yes}
    effect = apply_labels(folder, topic, changed)
    with viewing(folder) as crawl:
        after = status_of(crawl, running=False)
        now = {url: explain(crawl, url) for url, yes in answers.items() if yes}
    lines = [_tally(answers, changed, args.file)] if args.file else []
    for url, yes in answers.items():
        notes = _notes(was[url], now.get(url), yes)
        if args.file:
            lines += [f"{url}: {note}" for note in notes]
        else:
            lines += [f"{_outcome(yes, url in changed)}: {url}", *notes]
    if any(was[url].topics for url in changed):
        lines += effect
    queued = sum(explanation.state == "queued" for explanation in now.values())
    if not folder.is_running() and (wanted := max(after.queued - before.queued, queued)):
        lines.append(how_to_fetch(wanted, after, folder))
    say("\n".join(lines))
    return 0


def chosen_topic(db: sqlite3.Connection, name: str | None) -> str:
    names = [topic.name for topic in saved_options(db).topics]
    if not names:
        raise CrawlError("the crawl has no topic")
    if name is None and len(names) == 1:
        return names[0]
    if name is None or name not in names:
        wrong = f"no topic is named {name!r}" if name else "name the topic with --topic"
        hint = suggestion(name or "", names) or f"; the crawl has {', '.join(names)}"
        raise CrawlError(wrong + hint)
    return name


def apply_labels(folder: Folder, topic: str, answers: Mapping[str, bool | None]) -> list[str]:
    """Give the labels, wait until they have had their effect, and return that in words."""
    with viewing(folder) as crawl:
        before = kept_by_topic(crawl, topic)
    if not folder.is_running():
        from focuscrawl.node.offline import offline_crawl  # NumPy is slow to load

        with offline_crawl(folder) as stopped:
            if answers:
                stopped.apply("labels", {"topic": topic, "answers": dict(answers)})
            else:
                stopped.work()
    elif answers:
        deliver(folder, "labels", {"topic": topic, "answers": dict(answers)})
        if not wait_until(lambda: has_judged(folder), _JUDGING_TIMEOUT):
            return ["The crawl is judging its pages again."]
    with viewing(folder) as crawl:
        after = kept_by_topic(crawl, topic)
        lines = [f"Pages kept by {topic!r}: {len(after):,}, from {len(before):,}."]
        for what, ids in ("Now kept", after - before), ("Now dropped", before - after):
            if ids:
                lines.append(f"  {what}: {_titles(crawl, sorted(ids))}")
    return lines


def _titles(crawl: CrawlView, ids: list[tuple[int, int]]) -> str:
    pages = (page_by_id(crawl.dbs[shard], page) for page, shard in ids[:_TITLES_SHOWN])
    titles = [(page.title or page.url)[:60] for page in pages]
    more = len(ids) - len(titles)
    return printable("; ".join(titles)) + f"; and {more:,} more" * (more > 0)


def _outcome(yes: bool | None, is_new: bool) -> str:
    if yes is None:
        return "Took the label back" if is_new else "It has no label to take back"
    return f"Labelled {'yes' if yes else 'no'}{'' if is_new else ' already'}"


def _tally(answers: dict[str, bool | None], changed: dict[str, bool | None], file: Path) -> str:
    if not answers:
        return f"{file} holds no answer, so nothing has changed."
    given = list(changed.values())
    counts = [f"{given.count(yes):,} {word}" for word, yes in _WORDS.items() if yes in given]
    counts += [f"{len(answers) - len(changed):,} as before"] * (len(changed) < len(answers))
    return f"Labels: {', '.join(counts)}."


def _notes(was: Explanation, now: Explanation | None, yes: bool | None) -> list[str]:
    """Return what a user would not expect of a label. `now` is None unless it is a yes."""
    if not was.topics:
        return [] if yes is None else [_effect_without_page(was, yes)]
    if now is None or now.state in ("kept", "in progress"):
        return []
    if now.state == "queued":
        return ["An earlier release did not keep its text, so it is queued again."]
    return [f"It is not exported itself: {now.rule}."]


def _effect_without_page(was: Explanation, yes: bool) -> str:
    if was.state in ("failed", "refused"):
        return f"It gave no page ({was.rule}), so there is nothing to learn from it."
    # A mistyped URL is unknown too, so the user has to hear of it.
    known = "The crawl had not met this URL" if was.state == "unknown" else "It is not fetched yet"
    effect = "it goes first" if yes else "it will not be kept by this topic"
    return f"{known}; {effect}." + (f" Did you mean {was.similar}?" if was.similar else "")


def how_to_fetch(count: int, status: Status, folder: Folder) -> str:
    command = f"focuscrawl crawl --out {shlex.quote(str(folder))}"
    for name, spent in ("max_pages", status.fetched), ("max_kept", status.kept):
        if (most := status.options.get(name)) is not None and most < spent + count:
            command += f" {flag(name)} {spent + count}"
    return f"{count:,} to fetch: {command}"
