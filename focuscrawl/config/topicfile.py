"""Reads a topic file, and says where it is wrong."""

import re
import tomllib
from pathlib import Path
from typing import Any

from focuscrawl.config import values
from focuscrawl.config.addresses import checked_seed, split_addresses
from focuscrawl.config.textfile import is_file, read_text
from focuscrawl.errors import CrawlError
from focuscrawl.topics.model import Topic

KEYS = ("name", "keywords", "seeds", "threshold")
_CONTROL = re.compile(r"[\0-\x1f\x7f-\x9f]")
_TOML_PLACE = re.compile(r" \(at (?:line (\d+), column \d+|end of document)\)")


def read_topics(value: str) -> tuple[Topic, ...]:
    """Read the file that `value` names, or several with commas between them."""
    names = [value] if is_file(value) else values.words(value) or [value]
    return tuple(_TopicFile(Path(name.strip())).topic() for name in names)


class _TopicFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.text = read_text(path)
        self.data = self._parse()

    def topic(self) -> Topic:
        for key in self.data:
            if key not in KEYS:
                hint = values.suggestion(key, KEYS) or f"; the keys are {', '.join(KEYS)}"
                raise self._error(key, f"unknown key {key!r}{hint}")
        return Topic(self._name(), self._keywords(), self._seeds(), self._threshold())

    def _parse(self) -> dict[str, Any]:
        try:
            return tomllib.loads(self.text)
        except tomllib.TOMLDecodeError as error:
            lines = self.text.rstrip("\n").split("\n")
            place = _TOML_PLACE.search(str(error))
            number = min(int(place[1]), len(lines)) if place and place[1] else len(lines)
            problem = _TOML_PLACE.sub("", str(error))
            if re.search("[“”‘’，＝【】]", lines[number - 1]):
                problem += "; TOML needs plain quotes, commas and brackets, not full-width ones"
            elif re.search("[\u00a0\u3000]", lines[number - 1]):
                problem += "; TOML needs plain spaces, not no-break or full-width ones"
            elif lines[number - 1].startswith("```"):
                problem += "; remove the Markdown fence"
            raise CrawlError(f"{self.path}:{number}: broken TOML: {problem}") from None

    def _name(self) -> str:
        name = self.data.get("name")
        if not isinstance(name, str) or not name.strip() or _CONTROL.search(name):
            raise self._error("name", 'a topic needs a name, such as name = "threads"')
        return name.strip()

    def _keywords(self) -> tuple[str, ...]:
        try:
            return values.keywords(",".join(self._texts("keywords")))
        except ValueError:
            example = 'keywords = ["线程", "mutex"]'
            raise self._error("keywords", f"a topic needs keywords, such as {example}") from None

    def _seeds(self) -> tuple[str, ...]:
        place = self._place("seeds")
        parts = (part for text in self._texts("seeds") for part in split_addresses(text))
        urls = (checked_seed(part, place) for part in parts)
        return tuple(filter(None, urls))

    def _threshold(self) -> float | None:
        if "threshold" not in self.data:
            return None
        try:
            return values.fraction(str(self.data["threshold"]))
        except ValueError as error:
            raise self._error("threshold", f"threshold: {error}") from None

    def _texts(self, key: str) -> list[str]:
        value = self.data.get(key, [])
        texts = [value] if isinstance(value, str) else value
        if not isinstance(texts, list) or not all(isinstance(text, str) for text in texts):
            raise self._error(key, f"{key}: expected a list of texts in quotes")
        return texts

    def _place(self, key: str) -> str:
        pattern = rf"^[ \t]*\[*[\"']?{re.escape(key)}[\"']?[ \t]*[=.\]]"
        found = re.search(pattern, self.text, re.MULTILINE)
        if found is None:
            return str(self.path)
        number = self.text.count("\n", 0, found.start()) + 1
        return f"{self.path}:{number}"

    def _error(self, key: str, problem: str) -> CrawlError:
        return CrawlError(f"{self._place(key)}: {problem}")
