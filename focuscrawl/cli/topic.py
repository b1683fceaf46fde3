"""`focuscrawl topic suggest`: drafts a topic file from example pages."""

import argparse
import json
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from focuscrawl.cli.arguments import (
    add_command,
    add_count,
    add_options,
    add_repeatable,
    overrides_in,
    say,
)
from focuscrawl.cli.fetching import FETCH_OPTIONS, downloaded
from focuscrawl.config.examples import Found, read_examples
from focuscrawl.config.textfile import expanded
from focuscrawl.errors import CrawlError
from focuscrawl.extract.analyze import analyze
from focuscrawl.relevance.suggest import suggest_keywords
from focuscrawl.storage.folder import Folder
from focuscrawl.storage.replay import archived_response


def add_arguments(group: argparse.ArgumentParser) -> None:
    actions = group.add_subparsers(metavar="ACTION", required=True)
    parser = add_command(actions, "suggest", "print a topic file drafted from example pages")
    parser.add_argument("pages", metavar="PAGE", nargs="+", help="a URL, file or folder on topic")
    add_repeatable(parser, "--counter", "PAGE", "one that is not")
    parser.add_argument(
        "--name", dest="topic_name", metavar="NAME", help="default: the first keyword"
    )
    add_count(parser, "--count", "keywords for each language", 10, 1)
    add_options(parser, ("seeds", *FETCH_OPTIONS))


def run(args: argparse.Namespace) -> int:

    overrides = overrides_in(args)
    seeds = overrides.pop("seeds", ())
    found = {name: read_examples(name, Path()) for name in (*args.pages, *args.counter)}
    with downloaded([url for each in found.values() for url in each.urls], overrides) as folder:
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
        say(f"focuscrawl: the draft has nowhere to start: {advice}")
    return 0


def _texts(found: Found, folder: Folder) -> Iterator[str]:

    yield from found.texts
    for url in found.urls:
        try:
            page = analyze(*archived_response(folder, url))
        except CrawlError as error:
            raise CrawlError(f"{url}: {error}") from None
        yield f"{page.title}\n{page.text}"


def _list(texts: Iterable[str]) -> str:
    return json.dumps(list(texts), ensure_ascii=False)  # JSON's strings are TOML's too
