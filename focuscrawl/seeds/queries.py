"""Makes search queries from a topic."""

from itertools import chain, zip_longest

from focuscrawl.core.topic import Topic
from focuscrawl.relevance.text.folding import HAN_RUN

MOST_QUERIES = 8  # for one topic
_TOGETHER = 3  # an engine wants all the words of a query, so more would find little


def queries_for(topic: Topic) -> list[str]:
    """The heaviest keywords together, then each alone; Chinese and other scripts alternate."""
    weights = dict(topic.weights)
    keywords = sorted(topic.keywords, key=lambda word: -weights.get(word, 1.0))
    scripts = dict.fromkeys(map(_is_chinese, chain(keywords, *topic.require)))
    by_script = [_queries(topic, keywords, chinese) for chinese in scripts]
    return list(dict.fromkeys(filter(None, chain(*zip_longest(*by_script)))))[:MOST_QUERIES]


def _queries(topic: Topic, keywords: list[str], chinese: bool) -> list[str]:
    own = [word for word in keywords if _is_chinese(word) == chinese]
    required = [
        next((word for word in group if _is_chinese(word) == chinese), group[0])
        for group in topic.require
    ]
    choices = [own[:_TOGETHER], *([word] for word in own)]
    return [" ".join(map(_phrase, dict.fromkeys([*words, *required]))) for words in choices]


def _is_chinese(word: str) -> bool:
    return bool(HAN_RUN.search(word))


def _phrase(word: str) -> str:
    return f'"{word}"' if " " in word and '"' not in word else word
