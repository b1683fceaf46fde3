"""Labelled sites for the offline benchmarks, analysed once and then read from a cache.

A pack is a `.tar.xz` of `p/*.html` and `labels.tsv` (file, labels, original path). A topics file is
a JSON list of `name`, `labels`, `seed` and `keywords`.
"""

import argparse
import gc
import json
import pickle
import tarfile
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from urllib.parse import quote

from focuscrawl.core.page import Page
from focuscrawl.core.topic import Topic
from focuscrawl.extract.analyze import analyze
from focuscrawl.relevance.reader import TopicReader
from focuscrawl.relevance.reading import Reading

CACHE = Path.home() / ".cache" / "focuscrawl-benchmarks"


@dataclass(frozen=True)
class Task:
    """A topic, and the URLs that are on it."""

    topic: Topic
    wanted: frozenset[str]


def url_of(name: str) -> str:
    return f"http://h.test/p/{quote(name)}"


class Pack:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.name = path.name.split(".")[0]

    @cached_property
    def pages(self) -> dict[str, Page]:
        def analysed() -> dict[str, Page]:
            files = self._files("p/")
            pages = (analyze(files[name], url_of(name), "text/html") for name in sorted(files))
            return {page.url: page for page in pages}

        return self._cached("pages", analysed)

    @cached_property
    def rows(self) -> list[list[str]]:
        text = self._cached("labels", lambda: self._files("labels.tsv")[""].decode())
        return [line.split("\t") for line in text.splitlines()]

    def tasks(self, file: Path, most_keywords: int | None = None) -> list[Task]:
        tasks = []
        for entry in json.loads(file.read_text(encoding="utf-8")):
            under = tuple(f"{label}." for label in entry["labels"])
            wanted = frozenset(
                url_of(name)
                for name, labels, *_ in self.rows
                if any(f"{label}.".startswith(under) for label in labels.split("|"))
            )
            keywords = tuple(entry["keywords"][:most_keywords])
            topic = Topic(entry["name"], keywords, (url_of(entry["seed"]),))
            tasks.append(Task(topic, wanted))
        return tasks

    def readings(self, topics: Sequence[Topic], links: bool = True) -> dict[str, Reading]:
        def read() -> dict[str, Reading]:
            reader = TopicReader(topics)
            return {url: reader.read(page, links) for url, page in self.pages.items()}

        return self._cached(f"readings-{zlib.crc32(ascii((topics, links)).encode()):x}", read)

    def _files(self, prefix: str) -> dict[str, bytes]:
        with tarfile.open(self._path) as tar:
            return {
                member.name.removeprefix(prefix): tar.extractfile(member).read()
                for member in tar
                if member.name.startswith(prefix)
            }

    def _cached(self, what: str, make: Callable[[], object]):
        """Delete the cache after a change to `pages/` or `topics/`."""
        file = CACHE / f"{self.name}.{what}.pickle"
        if not file.exists():
            CACHE.mkdir(parents=True, exist_ok=True)
            file.write_bytes(pickle.dumps(make()))
        gc.disable()  # millions of small objects that live to the end
        value = pickle.loads(file.read_bytes())
        gc.freeze()
        gc.enable()
        return value


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("pack", type=lambda path: Pack(Path(path)))
    parser.add_argument("topics", type=Path, nargs="+")
    return parser
