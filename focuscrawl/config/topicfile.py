"""Reads a topic file, and the files that it names. Paths count from the topic file's folder."""

import re
from datetime import date
from pathlib import Path

from focuscrawl.config import values
from focuscrawl.config.addresses import checked_seed, split_addresses
from focuscrawl.config.examples import example_text, is_url
from focuscrawl.config.textfile import expanded, is_file
from focuscrawl.config.thesaurus import read_thesaurus
from focuscrawl.config.tomlfile import TomlFile
from focuscrawl.errors import CrawlError
from focuscrawl.pages.urls import normalize
from focuscrawl.topics.model import Topic, Words

KEYS = (
    "name", "keywords", "seeds", "threshold", "max_pages", "weights", "synonyms", "require",
    "exclude", "languages", "published_after", "published_before", "examples", "counter_examples",
)  # fmt: skip
_CONTROL = re.compile(r"[\0-\x1f\x7f-\x9f]")
_LANGUAGE = re.compile(r"([a-z]{2})(?:[-_][a-z]+)*")
_LANGUAGE_NAMES = {"chinese": "zh", "中文": "zh", "cn": "zh", "english": "en", "英文": "en"}


def read_topics(value: str) -> tuple[Topic, ...]:
    """Read the file that `value` names, or several with commas between them."""
    names = [value] if is_file(value) else values.words(value) or [value]
    return tuple(_topic(TomlFile(Path(name.strip()), KEYS)) for name in names)


def _topic(file: TomlFile) -> Topic:
    name, weights = _name(file), _weights(file)
    # Of two forms of one word the first counts, and that has to be the one with the weight.
    keywords = tuple(dict.fromkeys((*weights, *_words(file, "keywords"))))
    require, exclude = _groups(file, "require"), _words(file, "exclude")
    examples, example_texts = _examples(file, "examples")
    counter_examples, counter_example_texts = _examples(file, "counter_examples")
    if not (keywords or require or examples or example_texts):
        example = 'keywords = ["线程", "mutex"]'
        raise file.error("keywords", f"a topic needs keywords, such as {example}, or examples")
    if both := {word.casefold() for word in keywords} & {word.casefold() for word in exclude}:
        raise file.error("exclude", f"{min(both)!r} is both a keyword and excluded")
    if both := set(examples) & set(counter_examples):
        raise file.error("counter_examples", f"{min(both)} is an example too")
    after, before = file.value("published_after", _day), file.value("published_before", _day)
    if after and before and after > before:
        raise file.error("published_before", "published_before lies before published_after")
    return Topic(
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


def _name(file: TomlFile) -> str:
    name = file.data.get("name")
    if not isinstance(name, str) or not name.strip() or _CONTROL.search(name):
        raise file.error("name", 'a topic needs a name, such as name = "threads"')
    return name.strip()


def _split(texts: list[str]) -> Words:
    words = values.words(",".join(texts))
    return tuple(word for word in words if any(character.isalnum() for character in word))


def _words(file: TomlFile, key: str) -> Words:
    return _split(file.texts(key))


def _weights(file: TomlFile) -> dict[str, float]:
    table = file.data.get("weights", {})
    if not isinstance(table, dict):
        raise file.error("weights", 'weights: expected a table, such as { "mutex" = 2 }')
    for word, weight in table.items():
        is_keyword = word in _words(file, "keywords") and type(weight) in (int, float)
        if word in KEYS and not is_keyword:
            raise file.error(word, f"{word} stands under [weights]; move it above that line")
        if type(weight) not in (int, float) or not 0 < weight <= 1000:
            problem = f"the weight of {word!r} must be a number above 0 and up to 1000, unquoted"
            problem += "; `exclude` rules words out" * (
                type(weight) in (int, float) and weight <= 0
            )
            raise file.error("weights", problem, entry=word)
    return {" ".join(word.split()): float(weight) for word, weight in table.items()}


def _groups(file: TomlFile, key: str) -> tuple[Words, ...]:
    """Each entry is a group: a list, or one text with commas."""
    value = file.data.get(key, [])
    if isinstance(value, dict):  # a word, and the others of its group
        if misplaced := sorted(value.keys() & KEYS):
            raise file.error(misplaced[0], f"{misplaced[0]} stands under [{key}]; move it above")
        value = [
            [word, *(more if isinstance(more, list) else [more])] for word, more in value.items()
        ]
    entries = value if isinstance(value, list) else [value]
    lists = [entry if isinstance(entry, list) else [entry] for entry in entries]
    groups = [_split(texts) if all(isinstance(t, str) for t in texts) else () for texts in lists]
    if not all(groups):
        raise file.error(key, f'{key}: expected groups of words, such as [["car", "汽车"]]')
    return tuple(groups)


def _synonyms(file: TomlFile, words: set[str]) -> tuple[Words, ...]:
    groups: list[Words] = []
    for group in _groups(file, "synonyms"):
        if len(group) > 1:
            groups.append(group)
            continue
        path = _beside(file, group[0])
        if not is_file(str(path)):
            problem = f'{group[0]!r} is no thesaurus file, nor a group such as [["car", "汽车"]]'
            raise file.error("synonyms", f"synonyms: {problem}")
        groups += read_thesaurus(path, words)
    return tuple(groups)


def _languages(file: TomlFile) -> Words:
    codes = []
    for word in _words(file, "languages"):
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
    parts = (part for text in file.texts("seeds") for part in split_addresses(text))
    return tuple(filter(None, (checked_seed(part, file.place("seeds")) for part in parts)))


def _examples(file: TomlFile, key: str) -> tuple[Words, Words]:
    """Return the URLs, which the crawl fetches, and the texts of the files."""
    urls, texts = [], []
    for entry in map(str.strip, file.texts(key)):
        try:
            if not is_url(entry):
                texts.append(example_text(_beside(file, entry)))
            elif url := normalize(entry):
                urls.append(url)
            else:
                raise CrawlError(f"{entry!r} is not a valid URL")
        except CrawlError as error:
            raise file.error(key, f"{key}: {error}", entry) from None
    return tuple(urls), tuple(texts)


def _beside(file: TomlFile, name: str) -> Path:
    return expanded(file.path).parent / expanded(name)
