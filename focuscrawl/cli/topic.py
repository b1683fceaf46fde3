"""`focuscrawl topic suggest`: a first topic file, drafted from example pages."""

import argparse
import json
import sys
from collections.abc import Iterable
from pathlib import Path

from focuscrawl.cli.arguments import Commands, add_command, add_options, checked, given_in
from focuscrawl.cli.extract import FETCH_OPTIONS, downloaded
from focuscrawl.config.examples import example_text, is_url
from focuscrawl.config.values import whole
from focuscrawl.errors import CrawlError
from focuscrawl.store.folder import Folder


def register(commands: Commands) -> None:
    group = commands.add_parser("topic", help="draft a topic file from example pages")
    actions = group.add_subparsers(metavar="ACTION", required=True)
    parser = add_command(actions, "suggest", "print a topic file drafted from example pages", run)
    parser.add_argument("pages", metavar="PAGE", nargs="+", help="a file or URL that is on topic")
    parser.add_argument(
        "--counter",
        metavar="PAGE",
        action="append",
        default=[],
        help="a file or URL that is not (repeatable)",
    )
    parser.add_argument("--name", help="default: the first keyword")
    parser.add_argument(
        "--count",
        metavar="N",
        type=checked(whole(1)),
        default=10,
        help="keywords for each language (default: 10)",
    )
    add_options(parser, ("seeds", *FETCH_OPTIONS))


def run(args: argparse.Namespace) -> int:
    from focuscrawl.topics.suggest import suggest_keywords

    given = given_in(args)
    seeds = given.pop("seeds", ())
    with downloaded([*args.pages, *args.counter], given) as folder:
        examples = [_text(page, folder) for page in args.pages]
        against = [_text(page, folder) for page in args.counter]
    keywords = suggest_keywords(examples, against, args.count)
    if not keywords:
        raise CrawlError("no word sets these examples apart; give longer or more typical pages")
    lines = [
        "# A draft. Strike the keywords that are too general, and add what is missing.",
        f"name = {json.dumps(args.name or keywords[0], ensure_ascii=False)}",
        f"keywords = {_list(keywords)}",
        f"examples = {_list(map(_portable, args.pages))}",
        *([f"counter_examples = {_list(map(_portable, args.counter))}"] if args.counter else []),
        f"seeds = {_list(seeds)}  # the examples that are URLs are seeds too",
    ]
    sys.stdout.buffer.write("".join(f"{line}\n" for line in lines).encode())
    if not seeds and not any(map(is_url, args.pages)):
        advice = "fill in `seeds`, or give the crawl --seeds URL"
        print(f"focuscrawl: the draft has nowhere to start: {advice}", file=sys.stderr)
    return 0


def _text(name: str, folder: Folder) -> str:
    from focuscrawl.pages.analyze import analyze
    from focuscrawl.store.replay import archived_response

    if not is_url(name):
        return example_text(Path(name))
    try:
        page = analyze(*archived_response(folder, name))
    except CrawlError as error:
        raise CrawlError(f"{name}: {error}") from None
    return f"{page.title}\n{page.text}"


def _portable(page: str) -> str:
    """A relative path would count from wherever the draft is saved."""
    return page if is_url(page) else str(Path(page).expanduser().resolve())


def _list(texts: Iterable[str]) -> str:
    return json.dumps(list(texts), ensure_ascii=False)  # JSON's strings are TOML's too
