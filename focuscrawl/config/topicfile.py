"""Reads a topic file, and the files that it names. Paths count from the topic file's folder."""

import logging
import re
from datetime import date
from itertools import chain
from pathlib import Path

from focuscrawl.config import values
from focuscrawl.config.examples import read_examples
from focuscrawl.config.keywords import read_keywords, split_words
from focuscrawl.config.seeds import read_seeds
from focuscrawl.config.textfile import expanded, is_file
from focuscrawl.config.thesaurus import groups_with, read_thesaurus
from focuscrawl.config.tomlfile import TomlFile
from focuscrawl.errors import CrawlError
from focuscrawl.topics.model import Topic, Words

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
    names = [value] if is_file(value) else values.words(value) or [value]
    return tuple(_topic(TomlFile(Path(name.strip()), KEYS)) for name in names)


def _topic(file: TomlFile) -> Topic:
    name, listed = _name(file), _words(file, "keywords")
    weights = _weights(file, listed)
    # Of two forms of one word the first counts, and that has to be the one with the weight.
    keywords = tuple(dict.fromkeys((*weights, *listed)))
    require, exclude = _groups(file, "require"), _words(file, "exclude")
    examples, example_texts = _examples(file, "examples")
    counter_examples, counter_example_texts = _examples(file, "counter_examples")
    if not (keywords or require or examples or example_texts):
        example = 'keywords = ["绿茶", "green tea"]'
        raise file.error("keywords", f"a topic needs keywords, such as {example}, or examples")
    if both := {word.casefold() for word in keywords} & {word.casefold() for word in exclude}:
        raise file.error("exclude", f"{min(both)!r} is both a keyword and excluded")
    if both := set(examples) & set(counter_examples):
        raise file.error("counter_examples", f"{min(both)} is an example too")
    after, before = file.value("published_after", _day), file.value("published_before", _day)
    if after and before and after > before:
        raise file.error("published_before", "published_before lies before published_after")
    topic = Topic(
        name=name,
        keywords=keywords,
        seeds=_seeds(file),
        threshold=file.value("threshold", values.fraction),
        max_pages=file.value("max_pages", values.whole(0)),
        weights=tuple(weights.items()),
        synonyms=_synonyms(file, {*keywords, *exclude, *(w for group in require for w in group)}),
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


def _check_exclusions(file: TomlFile, topic: Topic) -> None:
    """An excluded word also rules out its other forms, its synonyms, and phrases that hold it."""
    from focuscrawl.topics.query import Query
    from focuscrawl.topics.terms import Tokenizer

    tokenizer = Tokenizer(topic.words)
    query = Query(topic, tokenizer.term_for)
    for word in dict.fromkeys(chain(topic.keywords, *topic.require)):
        if excluded := query.excluded_in(tokenizer.terms(word)):
            problem = f"every page with {word!r} is dropped, since {excluded!r} counts as excluded"
            logger.warning("%s: %s", file.place("exclude"), problem)


def _name(file: TomlFile) -> str:
    name = file.data.get("name")
    if not isinstance(name, str) or not name.strip() or _CONTROL.search(name):
        raise file.error("name", 'a topic needs a name, such as name = "tea"')
    return name.strip()


def _words(file: TomlFile, key: str) -> Words:
    return read_keywords(file.texts(key), file.place(key), _folder(file))


def _weights(file: TomlFile, keywords: Words) -> dict[str, float]:
    table = file.data.get("weights", {})
    if not isinstance(table, dict):
        raise file.error("weights", 'weights: expected a table, such as { "tea" = 2 }')
    weights: dict[str, float] = {}
    for word, value in table.items():
        is_number = re.fullmatch(r"-?\d+(\.\d+)?", str(value))
        if word in KEYS and not (is_number and word in keywords):
            raise file.error(word, f"{word} stands under [weights]; move it above that line")
        if isinstance(value, dict):
            raise file.error("weights", f"put quotes around the word that begins {word!r}", word)
        if not is_number or not 0 < float(value) <= 1000:
            problem = f"the weight of {word!r} must be a number above 0 and up to 1000"
            hint = "; `exclude` rules words out" if is_number and float(value) <= 0 else ""
            raise file.error("weights", problem + hint, entry=word)
        weights |= dict.fromkeys(split_words([word]), float(value))
    return weights


def _groups(file: TomlFile, key: str) -> tuple[Words, ...]:
    """Each entry is a group: a list, or one text with commas."""
    value = file.data.get(key, [])
    if isinstance(value, dict):  # a word, and the others of its group
        if misplaced := sorted(value.keys() & KEYS):
            raise file.error(misplaced[0], f"{misplaced[0]} stands under [{key}]; move it above")
        value = [
            [word, *(more if isinstance(more, list) else [more])] for word, more in value.items()
        ]
    if key == "require" and isinstance(value, str) and len(split_words([value])) > 1:
        forms = 'write ["a", "b"] to need both words, or [["a", "b"]] to need either'
        raise file.error(key, f"require: one text with commas is ambiguous; {forms}")
    entries = value if isinstance(value, list) else [value]
    lists = [entry if isinstance(entry, list) else [entry] for entry in entries]
    groups = [split_words(ts) if all(isinstance(t, str) for t in ts) else () for ts in lists]
    if not all(groups):
        raise file.error(key, f'{key}: expected groups of words, such as [["car", "汽车"]]')
    return tuple(groups)


def _synonyms(file: TomlFile, words: set[str]) -> tuple[Words, ...]:
    groups: list[Words] = []
    for group in _groups(file, "synonyms"):
        if len(group) > 1:
            groups.append(group)
            if words and words.isdisjoint(group) and not groups_with(words, [group]):
                problem = f"the synonyms {', '.join(group)} do nothing until one is a keyword"
                logger.warning("%s: %s", file.place("synonyms", group[0]), problem)
        elif is_file(str(path := _folder(file) / expanded(group[0]))):
            groups += read_thesaurus(path, words)
        else:
            problem = f'{group[0]!r} is no thesaurus file, nor a group such as [["car", "汽车"]]'
            raise file.error("synonyms", f"synonyms: {problem}")
    return tuple(groups)


def _languages(file: TomlFile) -> Words:
    codes = []
    for word in split_words(file.texts("languages")):
        code = _LANGUAGE.fullmatch(_LANGUAGE_NAMES.get(word.lower(), word.lower()))
        if code is None:
            raise file.error("languages", f"{word!r} is not a language code, such as zh or en")
        codes.append(code[1])
    return tuple(dict.fromkeys(codes))


def _day(text: str) -> str:
    """Only with the year first is a date the same to everyone."""
    found = re.fullmatch(r"(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)日?(?:[T ].*)?", text.strip())
    if found is None:
        raise ValueError("expected a date, such as 2024-03-05")
    return date(*map(int, found.groups())).isoformat()


def _seeds(file: TomlFile) -> Words:
    place, folder = file.place("seeds"), _folder(file)
    return tuple(url for text in file.texts("seeds") for url in read_seeds(text, place, folder))


def _examples(file: TomlFile, key: str) -> tuple[Words, Words]:
    """Return the URLs, which the crawl fetches, and the texts of the files."""
    urls: list[str] = []
    texts: list[str] = []
    for entry in filter(None, map(str.strip, file.texts(key))):
        try:
            found = read_examples(entry, _folder(file))
        except CrawlError as error:
            raise file.error(key, f"{key}: {error}", entry) from None
        urls += found.urls
        texts += found.texts
    return tuple(urls), tuple(texts)


def _folder(file: TomlFile) -> Path:
    return expanded(file.path).parent
