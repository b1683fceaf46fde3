"""`focuscrawl review`: answer for the pages that would teach a topic most."""

import argparse
import json
import sys
from typing import TYPE_CHECKING

from focuscrawl.cli.arguments import Commands, add_command, checked
from focuscrawl.cli.labelling import apply_labels, chosen_topic, finish_judging, printable
from focuscrawl.config.values import whole
from focuscrawl.errors import CrawlError
from focuscrawl.store.folder import Folder, format_of

if TYPE_CHECKING:
    from focuscrawl.ledger.questions import Question

_ROUND = 4  # questions between two lessons


def register(commands: Commands) -> None:
    summary = "answer yes or no for the pages that would teach a topic most"
    parser = add_command(commands, "review", summary, run)
    parser.add_argument("folder", metavar="DIR", type=Folder)
    parser.add_argument("--topic", metavar="NAME", help="needed if the crawl has several")
    parser.add_argument(
        "--limit", metavar="N", type=checked(whole(1)), default=20, help="questions (default: 20)"
    )
    parser.add_argument(
        "--json", action="store_true", help="only list the pages; answer with `label --file`"
    )


def run(args: argparse.Namespace) -> int:
    folder: Folder = args.folder
    with folder.reading() as db:
        topic = chosen_topic(db, args.topic)
    finish_judging(folder)
    if not args.json:
        return _interview(folder, topic, args.limit)
    asked = _questions(folder, topic, args.limit, frozenset())
    for question in asked:
        print(json.dumps(question._asdict(), ensure_ascii=False))
    return 0


def _questions(folder: Folder, topic: str, count: int, skipped: frozenset[str]) -> list["Question"]:
    from focuscrawl.ledger.questions import questions

    with folder.reading() as db:
        if format_of(db) == 1:
            raise CrawlError(f"{folder}: an earlier release is crawling there; stop it first")
        asked = questions(db, topic, count, skipped)
    if not asked:
        _say(f"No page is left whose answer would teach {topic!r} anything.")
    return asked


def _interview(folder: Folder, topic: str, limit: int) -> int:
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
            _say("")
        if answers:
            _say("\n".join(["", *apply_labels(folder, topic, answers)]))
        if not asked:
            break
        seen |= {question.url for question in asked}
    return 0


def _ask(question: "Question", place: str) -> bool | None:
    """Return None for a page that the user skips."""
    from focuscrawl.config.answers import ANSWERS
    from focuscrawl.store.why import shown

    state = (
        f"{'Kept' if question.kept else 'Dropped'} at {shown(question.score)}: {question.reason}"
    )
    lines = (f"[{place}] {question.title}", question.url, question.excerpt, state)
    _say("\n" + "\n  ".join(map(printable, lines)))
    while True:
        _say(f"Is it on {question.topic!r}? y, n, Enter to skip, or q to quit: ", end="")
        line = sys.stdin.readline()
        word = line.strip().casefold()
        if not line or word in ("q", "quit"):
            raise EOFError
        if word in ("", "s", "skip") or ANSWERS.get(word) is not None:
            return ANSWERS.get(word)


def _say(text: str, end: str = "\n") -> None:
    print(text, end=end, file=sys.stderr, flush=True)
