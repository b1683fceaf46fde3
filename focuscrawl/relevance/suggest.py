"""Keywords from example pages: the words that the examples share, and other text lacks."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from focuscrawl.relevance.reader import LONGEST_TEXT, PAGE_PADDING
from focuscrawl.relevance.text.folding import HAN, HAN_RUN
from focuscrawl.relevance.text.similarity import Vector
from focuscrawl.relevance.text.terms import Tokenizer

_WORD = re.compile(rf"[^\W_{HAN}]+(?:\+\+|#)?")
_ORDINAL = re.compile(r"\d+(?:st|nd|rd|th|s)")
_ACRONYM = re.compile(r"\b[A-Z\d]{2}\b")
_LEAST_SHARE = 0.25  # of the best keyword's weight


def suggest_keywords(
    examples: Sequence[str], counter_examples: Sequence[str] = (), count: int = 10
) -> tuple[str, ...]:
    """Return up to `count` keywords for the examples in Chinese, and as many for the others."""
    tokenizer = Tokenizer()
    against = [_weights(tokenizer, text) for text in counter_examples]
    scripts: dict[bool, list[dict[str, float]]] = {}
    for text in _without_template(examples):
        # A low bar, since code and tables fill a Chinese page with Latin words.
        is_chinese = sum(map(len, HAN_RUN.findall(text))) > len(_WORD.findall(text)) / 8
        weights = _weights(tokenizer, text)
        own = {t: w for t, w in weights.items() if bool(HAN_RUN.match(t)) == is_chinese}
        scripts.setdefault(is_chinese, []).append(own)
    spellings = _spellings(tokenizer, examples)
    terms = (term for pages in scripts.values() for term in _best(pages, against, count))
    return tuple(spellings.get(term, term) for term in terms)


def _without_template(texts: Sequence[str]) -> list[str]:
    """Drop the lines that pages share, such as the headings of one site."""
    pages = [text[:LONGEST_TEXT].split("\n") for text in texts]
    seen = Counter(line for lines in pages for line in set(lines))
    own = ["\n".join(line for line in lines if seen[line] == 1) for lines in pages]
    # Where little is left, the pages are copies of each other.
    return [new if len(new) > len(old) / 4 else old for new, old in zip(own, texts, strict=True)]


def _weights(tokenizer: Tokenizer, text: str) -> dict[str, float]:
    vector = Vector(tokenizer.count(text[:LONGEST_TEXT]), PAGE_PADDING)
    acronyms = {word.lower() for word in _ACRONYM.findall(text)}
    pairs = zip(vector.counts, vector.weights, strict=True)
    return {term: weight / vector.length for term, weight in pairs if _is_candidate(term, acronyms)}


def _is_candidate(term: str, acronyms: set[str]) -> bool:
    if HAN_RUN.match(term):
        return len(term) > 1  # one character matches inside every longer word
    if len(term) <= 2:
        return term in acronyms or term.endswith("#")  # AI and 5G, but not km and lb
    return not _ORDINAL.fullmatch(term)


def _best(pages: list[dict[str, float]], against: list[dict[str, float]], count: int) -> list[str]:
    def level(term: str, among: list[dict[str, float]]) -> float:
        # Averaging square roots favours a word that all pages have over one page's subject.
        return (sum(math.sqrt(page.get(term, 0.0)) for page in among) / max(len(among), 1)) ** 2

    terms = {term for page in pages for term in page}
    scores = {term: level(term, pages) - 2 * level(term, against) for term in terms}
    ranked = sorted(terms, key=lambda term: (-scores[term], term))[:count]
    return [term for term in ranked if scores[term] > max(_LEAST_SHARE * scores[ranked[0]], 0)]


def _spellings(tokenizer: Tokenizer, texts: Sequence[str]) -> dict[str, str]:
    """Map each stem to the word that it most often came from."""
    words = Counter(word for text in texts for word in _WORD.findall(text[:LONGEST_TEXT].lower()))
    return {tokenizer.term_for(word): word for word, _ in reversed(words.most_common())}
