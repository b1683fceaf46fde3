"""`focuscrawl review`: asks for the labels that would teach a topic most (active learning)."""

import argparse
import json
import sys
from dataclasses import asdict

from focuscrawl.cli.arguments import add_count, add_folder, printable, say
from focuscrawl.cli.label import apply_labels, chosen_topic
from focuscrawl.config.answers import ANSWERS
from focuscrawl.errors import CrawlError
from focuscrawl.query.status import shown, status_of
from focuscrawl.storage.database import format_of
from focuscrawl.storage.folder import Folder
from focuscrawl.storage.view import viewing
from focuscrawl.writer.learning.questions import Question, questions

_ROUND = 4  # questions between two retrainings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_folder(parser)
    parser.add_argument("--topic", metavar="NAME", help="needed if the crawl has several")
    add_count(parser, "--limit", "questions", 20, 1)
    parser.add_argument(
        "--json", action="store_true", help="only list the pages; answer with `label --file`"
    )


def run(args: argparse.Namespace) -> int:
    folder: Folder = args.folder
    with viewing(folder) as crawl:
        topic = chosen_topic(crawl.top, args.topic)
        judging_left = status_of(crawl, running=False).judging_left
    if judging_left and not folder.is_running():  # by an earlier release, or a run that was killed
        apply_labels(folder, topic, {})
    if not args.json:
        return _ask_in_rounds(folder, topic, args.limit)
    asked = _questions(folder, topic, args.limit, frozenset())
    for question in asked:
        why = {"reason": str(question.reason), "reason_code": asdict(question.reason)}
        print(json.dumps(question._asdict() | why, ensure_ascii=False))
    return 0


def _questions(folder: Folder, topic: str, count: int, skipped: frozenset[str]) -> list[Question]:

    with viewing(folder) as crawl:
        if format_of(crawl.top) == 1:
            raise CrawlError(f"{folder}: an earlier release is crawling there; stop it first")
        asked = questions(crawl, topic, count, skipped)
    if not asked:
        say(f"No page is left whose answer would teach {topic!r} anything.")
    return asked


def _ask_in_rounds(folder: Folder, topic: str, limit: int) -> int:
    seen: frozenset[str] = frozenset()
    while len(seen) < limit:
        asked = _questions(folder, topic, min(_ROUND, limit - len(seen)), seen)
        answers: dict[str, bool | None] = {}
        try:
            for number, question in enumerate(asked, len(seen) + 1):
                if (answer := _ask(question, f"{number}/{limit}")) is not None:
                    answers[question.url] = answer
        except (EOFError, KeyboardInterrupt):
            asked = []
            say("")
        if answers:
            say("\n".join(["", *apply_labels(folder, topic, answers)]))
        if not asked:
            break
        seen |= {question.url for question in asked}
    return 0


def _ask(question: Question, place: str) -> bool | None:
    """Return None for a page that the user skips."""

    state = (
        f"{'Kept' if question.kept else 'Dropped'} at {shown(question.score)}: {question.reason}"
    )
    lines = (f"[{place}] {question.title}", question.url, question.excerpt, state)
    say("\n" + "\n  ".join(map(printable, lines)))
    while True:
        say(f"Is it on {question.topic!r}? y, n, Enter to skip, or q to quit: ", end="")
        line = sys.stdin.readline()
        word = line.strip().casefold()
        if not line or word in ("q", "quit"):
            raise EOFError
        if word in ("", "s", "skip") or ANSWERS.get(word) is not None:
            return ANSWERS.get(word)
