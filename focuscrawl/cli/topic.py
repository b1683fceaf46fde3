"""`focuscrawl topic suggest`: a first topic file, drafted from example pages."""

import argparse
import json
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from focuscrawl.cli.arguments import Commands, add_command, add_options, checked, given_in
from focuscrawl.cli.extract import FETCH_OPTIONS, downloaded
from focuscrawl.config.examples import Found, read_examples
from focuscrawl.config.textfile import expanded
from focuscrawl.config.values import whole
from focuscrawl.errors import CrawlError
from focuscrawl.store.folder import Folder


def register(commands: Commands) -> None:
    group = commands.add_parser("topic", help="draft a topic file from example pages")
    actions = group.add_subparsers(metavar="ACTION", required=True)
    parser = add_command(actions, "suggest", "print a topic file drafted from example pages", run)
    parser.add_argument("pages", metavar="PAGE", nargs="+", help="a URL, file or folder on topic")
    parser.add_argument(
        "--counter",
        metavar="PAGE",
        action="append",
        default=[],
        help="one that is not (repeatable)",
    )
    parser.add_argument(
        "--name", dest="topic_name", metavar="NAME", help="default: the first keyword"
    )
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
    found = {name: read_examples(name, Path()) for name in (*args.pages, *args.counter)}
    with downloaded([url for each in found.values() for url in each.urls], given) as folder:
        examples = [text for name in args.pages for text in _texts(found[name], folder)]
        against = [text for name in args.counter for text in _texts(found[name], folder)]
    keywords = suggest_keywords(examples, against, args.count)
    if not keywords:
        raise CrawlError("no word sets these examples apart; give longer or more typical pages")
    # A relative path would count from wherever the draft is saved.
    places = {n: f.urls[0] if f.urls else str(expanded(n).resolve()) for n, f in found.items()}
    name = " ".join((args.topic_name or "").split()) or keywords[0]
    lines = [
        "# A draft. Strike the keywords that are too general, and add what is missing.",
        f"name = {json.dumps(name, ensure_ascii=False)}",
        f"keywords = {_list(keywords)}",
        f"examples = {_list(places[page] for page in args.pages)}",
        *[f"counter_examples = {_list(places[page] for page in args.counter)}"] * bool(against),
        f"seeds = {_list(seeds)}  # the examples that are URLs are seeds too",
    ]
    sys.stdout.buffer.write("".join(f"{line}\n" for line in lines).encode())
    if not seeds and not any(found[page].urls for page in args.pages):
        advice = "fill in `seeds`, or give the crawl --seeds URL"
        print(f"focuscrawl: the draft has nowhere to start: {advice}", file=sys.stderr)
    return 0


def _texts(found: Found, folder: Folder) -> Iterator[str]:
    from focuscrawl.pages.analyze import analyze
    from focuscrawl.store.replay import archived_response

    yield from found.texts
    for url in found.urls:
        try:
            page = analyze(*archived_response(folder, url))
        except CrawlError as error:
            raise CrawlError(f"{url}: {error}") from None
        yield f"{page.title}\n{page.text}"


def _list(texts: Iterable[str]) -> str:
    return json.dumps(list(texts), ensure_ascii=False)  # JSON's strings are TOML's too
