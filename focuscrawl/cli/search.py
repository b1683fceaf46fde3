"""`focuscrawl search`"""

import argparse
import json
import os
import sys
import time
from collections.abc import Callable
from dataclasses import asdict

from focuscrawl.cli.arguments import Commands, add_command, checked
from focuscrawl.config.values import whole
from focuscrawl.search.model import Hit, Marked, Results
from focuscrawl.store.folder import Folder

_FILTERS = {
    "topic": ("NAME", "only pages that this topic kept"),
    "site": ("DOMAIN", "only this host, or the hosts under this domain"),
    "language": ("CODE", "only this language, such as zh or en"),
    "after": ("DATE", "only what was published on or after this day"),
    "before": ("DATE", "only what was published before this day"),
    "kind": ("page|record", "only pages, or only records"),
}
_QUIET_SECONDS = 2.0


def register(commands: Commands) -> None:
    parser = add_command(commands, "search", "search the kept pages and the records", run)
    parser.add_argument("folder", metavar="DIR", type=Folder)
    parser.add_argument(
        "query",
        metavar="QUERY",
        nargs="+",
        help="words, \"a phrase\", OR, NOT, (groups), fuzzy~1, title:word; '' for everything",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON line for each hit")
    count = checked(whole(0))
    parser.add_argument("--limit", metavar="N", type=count, default=10, help="hits (default: 10)")
    parser.add_argument("--offset", metavar="N", type=count, default=0, help="hits to skip")
    for name, (metavar, summary) in _FILTERS.items():
        parser.add_argument(f"--{name}", metavar=metavar, action="append", help=summary)
    parser.add_argument("--group", action="store_true", help="sort the hits into subtopics")
    parser.add_argument(
        "--facets", action="store_true", help="count matches by topic, site, language, year, kind"
    )


def run(args: argparse.Namespace) -> int:
    from focuscrawl.search.index import SearchIndex

    with SearchIndex(args.folder, on_indexing=_progress()) as index:
        results = index.search(
            " ".join(args.query),
            {name: getattr(args, name) or () for name in _FILTERS},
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
            print(_safe(f"{name}: {listed}"), file=sys.stderr if args.json else sys.stdout)
    sys.stdout.flush()
    if not args.json or results.behind or len(results.hits) < results.total:
        print(_safe(_summary(results, args.offset)), file=sys.stderr)
    return 0


def _progress() -> Callable[[int], None]:
    told_at = time.monotonic()

    def tell(left: int) -> None:
        nonlocal told_at
        if time.monotonic() > told_at + _QUIET_SECONDS:
            print(f"Indexing: {left:,} to go", file=sys.stderr)
            told_at = time.monotonic()

    return tell


def _print_json(results: Results) -> None:
    labels = {place: group.label for group in results.groups for place in group.hits}
    for place, hit in enumerate(results.hits):
        row = asdict(hit) | {"title": hit.title.text, "snippet": hit.snippet.text}
        row["highlights"] = {"title": hit.title.ranges, "snippet": hit.snippet.ranges}
        if labels:
            row["group"] = labels[place]
        line = json.dumps(row, ensure_ascii=False)
        if not line.isprintable():  # a record may hold controls that JSON lets through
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
    print(_lit(hit.title) or "(no title)")
    print(f"  {_safe('  '.join(filter(None, facts)))}")
    print(f"  {_lit(hit.snippet)}\n" if hit.snippet.text else "")


def _lit(text: Marked) -> str:
    if not sys.stdout.isatty() or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return text.text
    return "".join(f"\x1b[1;31m{piece}\x1b[0m" if lit else piece for piece, lit in text.pieces())


def _safe(text: str) -> str:
    return "".join(c if c.isprintable() else " " for c in text)


def _summary(results: Results, offset: int) -> str:
    total, shown = results.total, len(results.hits)
    line = f"{total:,} match{'es' * (total != 1)}" if total else "No match"
    if 0 < shown < total:
        line += f"; these are {offset + 1:,} to {offset + shown:,} (see --limit and --offset)"
    if results.widened:
        line += f". Also looked for: {', '.join(results.widened)}"
    return line + (". The index lacks the latest changes." if results.behind else ".")
