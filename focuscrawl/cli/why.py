"""`focuscrawl why`"""

import argparse
import json
from dataclasses import asdict
from typing import TYPE_CHECKING

from focuscrawl.cli.arguments import Commands, add_command, page_url
from focuscrawl.cli.labelling import printable
from focuscrawl.links.order import LABELLED_NO, LABELLED_YES
from focuscrawl.store.folder import Folder

if TYPE_CHECKING:
    from focuscrawl.store.why import Story

_COPIES_SHOWN = 10


def register(commands: Commands) -> None:
    parser = add_command(commands, "why", "explain what the crawl did with a URL", run)
    parser.add_argument("folder", metavar="DIR", type=Folder)
    parser.add_argument("url", metavar="URL")
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(args: argparse.Namespace) -> int:
    from focuscrawl.store.why import story_of

    with args.folder.reading() as db:
        story = story_of(db, page_url(args.url))
    print(json.dumps(asdict(story)) if args.json else "\n".join(_lines(story)))
    return 0


def _lines(story: "Story", with_path: bool = True) -> list[str]:
    from focuscrawl.store.why import shown

    lines = [story.url, f"{story.state.capitalize()}: {story.rule}"]
    lines += [f"Did you mean {story.similar}?"] if story.similar else []
    for topic in story.topics:
        facts = f"score {shown(topic.score)}, threshold {topic.threshold:g}"
        lines.append(f"  {topic.name}: {facts}; {topic.reason}")
        lines += [f"    but: {topic.veto}"] if topic.veto and topic.veto != topic.reason else []
    lines += [f"  {name}: labelled {'yes' if yes else 'no'}" for name, yes in story.labels.items()]
    if story.priority is not None:
        place = {LABELLED_YES: "first", LABELLED_NO: "last"}.get(story.priority)
        lane = f" for {story.lane!r}" if story.lane else ""
        lines.append(f"Priority: {place or format(story.priority, '.3g')}{lane}")
        lines += [f"  {reason}" for reason in story.priority_reasons]
    if story.duplicates:
        lines += ["Its copies:", *(f"  {url}" for url in story.duplicates[:_COPIES_SHOWN])]
        more = len(story.duplicates) - _COPIES_SHOWN
        lines += [f"  and {more:,} more"] * (more > 0)
    lines += ["Visits:", *(f"  {line}" for line in story.visits)] * bool(story.visits)
    if with_path and len(story.path) > 1:
        first, *rest = story.path
        lines += ["Found by way of:", f"  {first}  ({story.given_as})", *(f"  {u}" for u in rest)]
    elif with_path and story.path:
        lines.append(f"Given as {story.given_as}.")
    if story.leads_to is not None:
        lines += ["", *_lines(story.leads_to, with_path=False)]
    # A verdict's reason can quote a page.
    return list(map(printable, lines))
