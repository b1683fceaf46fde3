"""`focuscrawl search`: prints the pages and records that match a query."""

import argparse
import json
import os
import sys
import time
from collections.abc import Callable
from contextlib import closing

from focuscrawl.cli.arguments import add_count, add_folder, add_repeatable, printable, say
from focuscrawl.query.search.index import SearchIndex
from focuscrawl.query.search.model import Hit, Marked, Results

_FILTERS = {
    "topic": ("NAME", "only pages that this topic kept"),
    "site": ("DOMAIN", "only this host, or the hosts under this domain"),
    "language": ("CODE", "only this language, such as zh or en"),
    "after": ("DATE", "only what was published on or after this day"),
    "before": ("DATE", "only what was published before this day"),
    "kind": ("page|record", "only pages, or only records"),
}
_QUIET_SECONDS = 2.0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_folder(parser)
    parser.add_argument(
        "query",
        metavar="QUERY",
        nargs="+",
        help="words, \"a phrase\", OR, NOT, (groups), fuzzy~1, title:word; '' for everything",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON line for each hit")
    add_count(parser, "--limit", "hits", 10, 0)
    add_count(parser, "--offset", "hits to skip", 0, 0)
    for name, (metavar, summary) in _FILTERS.items():
        add_repeatable(parser, f"--{name}", metavar, summary)
    parser.add_argument("--group", action="store_true", help="sort the hits into subtopics")
    parser.add_argument(
        "--facets", action="store_true", help="count matches by topic, site, language, year, kind"
    )


def run(args: argparse.Namespace) -> int:

    with closing(SearchIndex(args.folder, on_indexing=_progress())) as index:
        results = index.search(
            " ".join(args.query),
            {name: getattr(args, name) for name in _FILTERS},
            limit=args.limit,
            offset=args.offset,
            facets=args.facets,
            groups=args.group,
        )
    if args.json:
        _print_json(results)
    else:
        _print_hits(results)
    for name, counts in results.facets.items():
        if listed := ", ".join(f"{value} ({count:,})" for value, count in counts):
            print(printable(f"{name}: {listed}"), file=sys.stderr if args.json else sys.stdout)
    sys.stdout.flush()
    if not args.json or results.behind or len(results.hits) < results.total:
        say(printable(_summary(results, args.offset)))
    return 0


def _progress() -> Callable[[int], None]:
    told_at = time.monotonic()

    def tell(left: int) -> None:
        nonlocal told_at
        if time.monotonic() > told_at + _QUIET_SECONDS:
            say(f"Indexing: {left:,} to go")
            told_at = time.monotonic()

    return tell


def _print_json(results: Results) -> None:
    labels = {place: group.label for group in results.groups for place in group.hits}
    for place, hit in enumerate(results.hits):
        row = hit.as_row()
        if labels:
            row["group"] = labels[place]
        line = json.dumps(row, ensure_ascii=False)
        if not line.isprintable():  # JSON leaves some control characters unescaped
            line = "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in line)
        sys.stdout.buffer.write(f"{line}\n".encode())


def _print_hits(results: Results) -> None:
    for group in results.groups:
        print(f"== {group.label or 'Others'} ({len(group.hits)}) ==\n")
        for place in group.hits:
            _print_hit(results.hits[place])
    if not results.groups:
        for hit in results.hits:
            _print_hit(hit)


def _print_hit(hit: Hit) -> None:
    facts = [hit.url, (hit.published or "")[:10], "record" if hit.record else "", *hit.topics]
    if hit.duplicates:
        facts.append(f"+{len(hit.duplicates)} like it")
    print(_highlighted(hit.title) or "(no title)")
    print(f"  {printable('  '.join(filter(None, facts)))}")
    print(f"  {_highlighted(hit.snippet)}\n" if hit.snippet.text else "")


def _highlighted(text: Marked) -> str:
    if not sys.stdout.isatty() or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return text.text
    return "".join(
        f"\x1b[1;31m{piece}\x1b[0m" if is_match else piece for piece, is_match in text.pieces()
    )


def _summary(results: Results, offset: int) -> str:
    total, shown = results.total, len(results.hits)
    line = f"{total:,} match{'es' * (total != 1)}" if total else "No match"
    if 0 < shown < total:
        line += f"; these are {offset + 1:,} to {offset + shown:,} (see --limit and --offset)"
    if results.widened:
        line += f". Also looked for: {', '.join(results.widened)}"
    return line + (". The index lacks the latest changes." if results.behind else ".")
