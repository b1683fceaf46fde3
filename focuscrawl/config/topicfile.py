"""Reads a topic file, and the files that it names. Paths are relative to its folder."""

import logging
import re
from datetime import date
from itertools import chain
from pathlib import Path
from typing import Any

from focuscrawl.config import values
from focuscrawl.config.examples import read_examples
from focuscrawl.config.keytable import KeyTable
from focuscrawl.config.keywords import read_keywords, split_words
from focuscrawl.config.seeds import read_seeds
from focuscrawl.config.textfile import expanded, file_names, is_file, read_text
from focuscrawl.config.thesaurus import groups_with, read_thesaurus
from focuscrawl.config.tomlfile import read_toml
from focuscrawl.core.topic import Topic, Words
from focuscrawl.errors import CrawlError

logger = logging.getLogger(__name__)

KEYS = (
    "name", "keywords", "seeds", "threshold", "max_pages", "weights", "synonyms", "require",
    "exclude", "languages", "published_after", "published_before", "examples", "counter_examples",
)  # fmt: skip
_CONTROL = re.compile(r"[\0-\x1f\x7f-\x9f]")
_LANGUAGE = re.compile(r"([a-z]{2})(?:[-_][a-z]+)*")
_LANGUAGE_NAMES = {"chinese": "zh", "中文": "zh", "english": "en", "英文": "en"}
# The codes of countries, which no page gives as its language.
_LANGUAGE_NAMES |= {"cn": "zh", "jp": "ja", "us": "en", "gb": "en"}


def read_topics(value: str) -> tuple[Topic, ...]:
    """Read the file that `value` names, or several with commas between them."""
    return tuple(_topic(Path(name.strip())) for name in file_names(value))


def _topic(path: Path) -> Topic:
    file, folder = read_toml(path, read_text(path)), expanded(path).parent
    file.only(KEYS)
    name, listed = _name(file), _words(file, "keywords", folder)
    weights = _weights(file, listed)
    # Of two forms of one word the first counts, and that has to be the one with the weight.
    keywords = tuple(dict.fromkeys((*weights, *listed)))
    require, exclude = tuple(_groups(file, "require").values()), _words(file, "exclude", folder)
    examples, example_texts = _examples(file, "examples", folder)
    counter_examples, counter_example_texts = _examples(file, "counter_examples", folder)
    if not (keywords or require or examples or example_texts):
        example = 'keywords = ["绿茶", "green tea"]'
        raise file.error_at(f"a topic needs keywords, such as {example}, or examples", "keywords")
    if both := {word.casefold() for word in keywords} & {word.casefold() for word in exclude}:
        raise file.error_at(f"{min(both)!r} is both a keyword and excluded", "exclude")
    if both := set(examples) & set(counter_examples):
        raise file.error_at(f"{min(both)} is an example too", "counter_examples")
    after, before = file.value("published_after", _day), file.value("published_before", _day)
    if after and before and after > before:
        raise file.error_at("published_before lies before published_after", "published_before")
    place = file.place("seeds")
    seeds = (url for text in _texts(file, "seeds") for url in read_seeds(text, place, folder))
    words = {*keywords, *exclude, *chain(*require)}
    topic = Topic(
        name=name,
        keywords=keywords,
        seeds=tuple(seeds),
        threshold=file.value("threshold", values.fraction),
        max_pages=file.value("max_pages", values.whole(0)),
        weights=tuple(weights.items()),
        synonyms=_synonyms(file, words, folder),
        require=require,
        exclude=exclude,
        languages=_languages(file),
        published_after=after,
        published_before=before,
        examples=examples,
        counter_examples=counter_examples,
        example_texts=example_texts,
        counter_example_texts=counter_example_texts,
    )
    if exclude:
        _check_exclusions(file, topic)
    return topic


def _check_exclusions(file: KeyTable, topic: Topic) -> None:
    """An excluded word also rules out its other forms, its synonyms, and phrases that hold it."""
    # The tokenizer is slow to load, and few topics exclude words.
    from focuscrawl.relevance.keywords import Query
    from focuscrawl.relevance.text.terms import Tokenizer

    tokenizer = Tokenizer(topic.words)
    query = Query(topic, tokenizer.term_for)
    for word in dict.fromkeys(chain(topic.keywords, *topic.require)):
        if excluded := query.excluded_in(tokenizer.terms(word)):
            problem = f"every page with {word!r} is dropped, since {excluded!r} counts as excluded"
            logger.warning("%s: %s", file.place("exclude"), problem)


def _name(file: KeyTable) -> str:
    name = file.data.get("name")
    if not isinstance(name, str) or not name.strip() or _CONTROL.search(name):
        raise file.error_at('a topic needs a name, such as name = "tea"', "name")
    return name.strip()


def _words(file: KeyTable, key: str, folder: Path) -> Words:
    return read_keywords(_texts(file, key), file.place(key), folder)


def _weights(file: KeyTable, keywords: Words) -> dict[str, float]:
    table = file.data.get("weights", {})
    if not isinstance(table, dict):
        raise file.error_at('weights: expected a table, such as { "tea" = 2 }', "weights")
    weights: dict[str, float] = {}
    place = file.place("weights")
    for word, value in table.items():
        is_number = re.fullmatch(r"-?\d+(\.\d+)?", str(value))
        if word in KEYS and not (is_number and word in keywords):
            raise file.error_at(
                f"{word} stands under [weights]; move it above that line", "weights", word
            )
        if isinstance(value, dict):
            raise file.error_at(f"put quotes around the word that begins {word!r}", "weights")
        if not is_number or not 0 < float(value) <= 1000:
            problem = f"the weight of {word!r} must be a number above 0 and up to 1000"
            hint = "; `exclude` rules words out" if is_number and float(value) <= 0 else ""
            raise file.error_at(problem + hint, "weights", word)
        weights |= dict.fromkeys(split_words([word], place), float(value))
    return weights


def _groups(file: KeyTable, key: str) -> dict[str | int, Words]:
    """Return each group of words by its place under `key`: a list, or one text with commas."""
    value = file.data.get(key, [])
    if key == "require" and isinstance(value, str) and len(split_words([value])) > 1:
        forms = 'write ["a", "b"] to need both words, or [["a", "b"]] to need either'
        raise file.error(f"one text with commas is ambiguous; {forms}", key)
    if isinstance(value, dict):  # a word, and the others of its group
        if misplaced := min(value.keys() & KEYS, default=None):
            raise file.error_at(f"{misplaced} stands under [{key}]; move it above", key, misplaced)
        entries = {word: [word, *_listed(more)] for word, more in value.items()}
    else:
        entries = dict(enumerate(map(_listed, _listed(value))))
    place = file.place(key)
    for texts in entries.values():
        if not (all(isinstance(text, str) for text in texts) and split_words(texts, place)):
            raise file.error('expected groups of words, such as [["car", "汽车"]]', key)
    return {at: split_words(texts) for at, texts in entries.items()}


def _synonyms(file: KeyTable, words: set[str], folder: Path) -> tuple[Words, ...]:
    groups: list[Words] = []
    for at, group in _groups(file, "synonyms").items():
        if len(group) > 1:
            groups.append(group)
            if words and words.isdisjoint(group) and not groups_with(words, [group]):
                problem = f"the synonyms {', '.join(group)} do nothing until one is a keyword"
                logger.warning("%s: %s", file.place("synonyms", at), problem)
        elif is_file(path := folder / expanded(group[0])):
            groups += read_thesaurus(path, words)
        else:
            problem = f'{group[0]!r} is no thesaurus file, nor a group such as [["car", "汽车"]]'
            raise file.error(problem, "synonyms")
    return tuple(groups)


def _languages(file: KeyTable) -> Words:
    codes = []
    for word in split_words(_texts(file, "languages")):
        code = _LANGUAGE.fullmatch(_LANGUAGE_NAMES.get(word.lower(), word.lower()))
        if code is None:
            raise file.error_at(f"{word!r} is not a language code, such as zh or en", "languages")
        codes.append(code[1])
    return tuple(dict.fromkeys(codes))


def _day(text: str) -> str:
    """Only with the year first is a date the same to everyone."""
    found = re.fullmatch(r"(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)日?(?:[T ].*)?", text.strip())
    if found is None:
        raise ValueError("expected a date, such as 2024-03-05")
    return date(*map(int, found.groups())).isoformat()


def _examples(file: KeyTable, key: str, folder: Path) -> tuple[Words, Words]:
    """Return the URLs, which the crawl fetches, and the texts of the files."""
    urls: list[str] = []
    texts: list[str] = []
    for at, entry in enumerate(map(str.strip, _texts(file, key))):
        if not entry:
            continue
        try:
            found = read_examples(entry, folder)
        except CrawlError as error:
            raise file.error(str(error), key, at) from None
        urls += found.urls
        texts += found.texts
    return tuple(urls), tuple(texts)


def _texts(file: KeyTable, key: str) -> list[str]:
    texts = _listed(file.data.get(key, []))
    if not all(isinstance(text, str) for text in texts):
        raise file.error("expected a list of texts in quotes", key)
    return texts


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
