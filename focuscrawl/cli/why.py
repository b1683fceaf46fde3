"""`focuscrawl why`: explains what a crawl did with a URL."""

import argparse
import json
from dataclasses import asdict

from focuscrawl.cli.arguments import add_folder, printable
from focuscrawl.config.addresses import checked_url
from focuscrawl.core.priorities import LABELLED_NO, LABELLED_YES, OTHER_VIEW
from focuscrawl.core.urls.identity import DIRECTIVE
from focuscrawl.query.status import shown
from focuscrawl.query.why.explanation import Explanation, explain
from focuscrawl.storage.view import viewing

_COPIES_SHOWN = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_folder(parser)
    parser.add_argument("url", metavar="URL")
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(args: argparse.Namespace) -> int:
    address, mark, directive = args.url.partition(DIRECTIVE)  # as in the URL of a search's page
    with viewing(args.folder) as crawl:
        explanation = explain(crawl, checked_url(address) + mark + directive)
    print(json.dumps(asdict(explanation)) if args.json else "\n".join(_lines(explanation)))
    return 0


def _lines(explanation: Explanation, with_path: bool = True) -> list[str]:

    lines = [explanation.url, f"{explanation.state.capitalize()}: {explanation.rule}"]
    lines += [f"Did you mean {explanation.similar}?"] if explanation.similar else []
    lines += [f"Read only in part: {explanation.unread}"] if explanation.unread else []
    for topic in explanation.topics:
        facts = f"score {shown(topic.score)}, threshold {topic.threshold:g}"
        lines.append(f"  {topic.name}: {facts}; {topic.reason}")
        lines += [f"    but: {topic.veto}"] if topic.veto and topic.veto != topic.reason else []
    lines += [
        f"  {name}: labelled {'yes' if yes else 'no'}" for name, yes in explanation.labels.items()
    ]
    if explanation.priority is not None:
        place = {LABELLED_YES: "first", LABELLED_NO: "last", OTHER_VIEW: "last"}.get(
            explanation.priority
        )
        lane = f" for {explanation.lane!r}" if explanation.lane else ""
        lines.append(f"Priority: {place or format(explanation.priority, '.3g')}{lane}")
        lines += [f"  {reason}" for reason in explanation.priority_reasons]
    if explanation.duplicates:
        lines += ["Its copies:", *(f"  {url}" for url in explanation.duplicates[:_COPIES_SHOWN])]
        more = len(explanation.duplicates) - _COPIES_SHOWN
        lines += [f"  and {more:,} more"] * (more > 0)
    lines += ["Visits:", *(f"  {line}" for line in explanation.visits)] * bool(explanation.visits)
    if with_path and len(explanation.path) > 1:
        first, *rest = explanation.path
        lines += [
            "Found by way of:",
            f"  {first}  ({explanation.given_as})",
            *(f"  {u}" for u in rest),
        ]
    elif with_path and explanation.path:
        lines.append(f"Given as {explanation.given_as}.")
    if explanation.leads_to is not None:
        lines += ["", *_lines(explanation.leads_to, with_path=False)]
    # A verdict's reason can quote a page.
    return list(map(printable, lines))
