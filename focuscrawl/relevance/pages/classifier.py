"""The page classifier of one topic, as `training.fit` leaves it. It never changes.

A page's score has four steps:

1. Its prior: its match with the keywords or the examples, relative to the best pages'.
2. The votes of its terms and of its outlinks: whether the pages that share them are on topic.
3. A fixed logistic function of those three. It is relative, and would find a best page anywhere,
   so it counts only as far as the topic is present in the crawl. Otherwise the keywords decide.
4. A correction from the user's labels.

A page that is plainly about the keywords is kept whatever has been learnt. Only a "no" for a page
that is much like it overrules that.
"""

import io
import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial, reduce
from typing import NamedTuple, Self

import numpy as np

from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.core.topic import DEFAULT_THRESHOLD, NO, YES, Topic, Verdict
from focuscrawl.relevance.pages.features import LINKS, TERMS, Entries, Floats, Ints, Matrix
from focuscrawl.relevance.reading import Match, Outline

# Log-odds: a bias, the prior, and the votes of terms and of links. Fitted by
# `benchmarks/verdicts.py --fit`.
WEIGHTS = np.array([-3.47, 2.8, 2.6, 2.6])
PLAIN = 0.66  # the keyword score of a page that is plainly about the keywords
TITLE_BONUS = 0.2  # towards that, for a keyword in the title
_SHARES = (0.7, 0.3)  # of terms and of links, in the similarity of two pages
# Cosines with a page labelled no, from where they start to count to where they fully do: for
# overruling plain keywords, and for counting as a copy of it.
_LIKE_A_LABEL, _COPY_OF_A_LABEL = (0.45, 0.75), (0.85, 0.95)
_NOTED_SHIFT = 1.0  # log-odds; a verdict's reason mentions a larger correction
_KEYWORDS_NAMED, _WORDS_NAMED = 5, 4
_empty = partial(np.zeros, 0)


class Case(NamedTuple):
    """A page as one topic sees it."""

    outline: Outline
    match: Match
    label: bool | None = None


class Pages(NamedTuple):
    """Pages in two views: by their terms, and by their outlinks.

    A direction is a weighted sum of pages' unit vectors: the terms' columns, then the links'.
    """

    terms: Matrix
    links: Matrix

    def direction(self, amounts: Floats) -> Floats:
        return np.hstack(
            [it * view.direction(amounts) for it, view in zip(_SHARES, self, strict=True)]
        )

    def similarity(self, direction: Floats) -> Floats:
        """Return each page's dot product with a direction. An empty direction gives zeros."""
        if not len(direction):
            return np.zeros(self.terms.pages)
        width = self.terms.width
        return self.terms.along(direction[:width]) + self.links.along(direction[width:])

    def similarities(self, pages: Ints) -> Floats:
        return _SHARES[0] * self.terms.cosines(pages) + _SHARES[1] * self.links.cosines(pages)


class Scores(NamedTuple):
    """Pages' scores, with the steps that led to them. Each array has an entry for each page."""

    signals: Floats  # a column for each of `WEIGHTS`
    log_odds: Floats  # before the correction
    shift: Floats  # the labels' correction, by similarity to them
    scores: Floats


@dataclass(frozen=True, eq=False)
class Classifier:
    """Scores pages for one topic. It is plain arrays, so it can be sent to a cluster's workers."""

    digests: Ints  # of the sample's texts, in rising order
    term_slots: Ints
    term_counts: Floats
    link_slots: Ints
    link_counts: Floats
    own_values: Floats  # what each of the sample's pages put into the two totals below
    # The prior
    keywords_are_drafted: bool  # from the examples, so the user did not choose them
    keyword_scale: float = 0.0
    meaning: Floats = field(default_factory=_empty)  # a direction, of near-synonyms; needs a model
    examples: Floats = field(default_factory=_empty)  # a direction, if there are examples
    # The votes, scaled so that a typical page on topic gets 1
    term_totals: Floats = field(default_factory=_empty)
    link_totals: Floats = field(default_factory=_empty)
    term_chance: float = 0.0  # the baseline that every page gets, as from a site's template
    link_chance: float = 0.0
    link_trust: float = 0.0  # 0..1
    support: float = 0.0  # 0..1: the votes' weight against the prior; it grows with the positives
    presence: float = 0.0  # 0..1: how sure it is that the crawl has met the topic at all
    # The labels
    bias: float = 0.0
    slope: float = 1.0
    correction: Floats = field(default_factory=_empty)  # a direction, if there are labels
    refusals: Floats = field(default_factory=_empty)  # `Matrix.entries` of the pages labelled no
    stamp: str = field(default_factory=partial(secrets.token_hex, 8))  # tells one fit from another

    def place(self, outlines: Sequence[Outline]) -> tuple[Pages, Floats]:
        """Return the pages' features, and what each page put into the totals."""
        digests = np.array([outline.digest for outline in outlines], "i8")
        size = len(self.digests)
        at = self.digests.searchsorted(digests)
        in_sample = self.digests.searchsorted(digests, "right") > at
        terms = self.term_slots, self.term_counts
        links = self.link_slots, self.link_counts
        pages = Pages(
            Matrix(Entries.of_terms(outlines), *terms, size, in_sample, TERMS),
            Matrix(Entries.of_links(outlines), *links, size, in_sample, LINKS),
        )
        own = np.zeros((len(outlines), 2))
        own[in_sample] = self.own_values[at[in_sample]]
        return pages, own

    def prior(self, cases: Sequence[Case], pages: Pages) -> Floats:
        by_keywords: Floats = self.keyword_scale * np.array([case.match.strength for case in cases])
        by_keywords += pages.similarity(self.meaning)
        by_examples = pages.similarity(self.examples)
        if self.keywords_are_drafted:
            return np.minimum(by_keywords + by_examples, 1)
        return np.minimum(np.maximum(by_keywords, by_examples), 1)

    def score(self, cases: Sequence[Case], pages: Pages, own: Floats) -> Scores:
        prior = self.prior(cases, pages)
        terms = pages.terms.vote(self.term_totals, own[:, 0], self.term_chance)
        links = pages.links.vote(self.link_totals, own[:, 1], self.link_chance)
        # Where links tell little, on this site or on this page, the terms' vote fills in.
        links += (1 - self.link_trust * pages.links.coverage) * terms
        blended = (self.support * vote + (1 - self.support) * prior for vote in (terms, links))
        signals = np.column_stack([np.ones(len(cases)), prior, *blended])
        keywords = np.array([case.match.score for case in cases])
        scores = self.presence * sigmoid(signals @ WEIGHTS) + (1 - self.presence) * keywords
        log_odds = logit(scores)
        shift = pages.similarity(self.correction)
        if len(self.correction):
            scores = sigmoid(self.bias + self.slope * log_odds + shift)
        plainness = keywords + TITLE_BONUS * np.array([case.match.in_title for case in cases])
        floor = np.minimum(plainness, 1) * DEFAULT_THRESHOLD / PLAIN
        floor *= not self.keywords_are_drafted
        if self.refusals.size:
            for page in np.flatnonzero(np.maximum(scores, floor) >= DEFAULT_THRESHOLD).tolist():
                cosine = pages.terms.nearest(page, self.refusals)
                floor[page] *= np.interp(cosine, _LIKE_A_LABEL, (1, 0))
                scores[page] *= np.interp(cosine, _COPY_OF_A_LABEL, (1, 0))
        scores = np.maximum(scores, floor)
        return Scores(signals, log_odds, shift, scores)

    def verdicts(self, topic: Topic, cases: Sequence[Case]) -> list[Verdict]:
        pages, own = self.place([case.outline for case in cases])
        found, terms = self.score(cases, pages, own), pages.terms
        votes = terms.votes * (self.term_totals[terms.column] - own[terms.row, 0])
        starts = terms.row.searchsorted(np.arange(len(cases))).tolist()
        verdicts = []
        for (outline, match, label), score, shift, start in zip(
            cases, found.scores.round(4).tolist(), found.shift.tolist(), starts, strict=True
        ):
            if label is not None:
                reason = YES if label else NO
                veto = None if label else reason
                verdicts.append(Verdict(float(label), topic.least_score, reason, veto))
                continue
            reasons = [_keywords_found(match)]
            if self.presence and score >= DEFAULT_THRESHOLD / 2:
                own_votes = votes[start : start + len(outline.words)].tolist()
                if learned := _learned_words(outline.words, own_votes, match.keywords):
                    reasons.append(Reason(Code.LEARNED_WORDS, ", ".join(learned)))
            if abs(shift) > _NOTED_SHIFT and (shift > 0) == (score >= topic.least_score):
                reasons.append(Reason(Code.LIKE_YES if shift > 0 else Code.LIKE_NO))
            score = 0.0 if match.is_ruled_out else score
            reason = reduce(lambda rest, first: Reason(Code.BOTH, first, rest), reversed(reasons))
            verdicts.append(Verdict(score, topic.least_score, reason, match.veto))
        return verdicts

    def to_bytes(self) -> bytes:
        """Return a NumPy `.npz` file of plain numbers."""
        file = io.BytesIO()
        np.savez(file, **vars(self))
        return file.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        arrays = np.load(io.BytesIO(data), allow_pickle=False)
        return cls(**{name: it if it.ndim else it.item() for name, it in arrays.items()})


def sigmoid(log_odds: Floats) -> Floats:
    chances: Floats = 0.5 + 0.5 * np.tanh(log_odds / 2)
    return chances


def logit(chances: Floats) -> Floats:
    bounded = chances.clip(0.01, 0.99)
    log_odds: Floats = np.log(bounded / (1 - bounded))
    return log_odds


def _keywords_found(match: Match) -> Reason:
    if not match.keywords:
        return Reason(Code.NO_KEYWORD)
    more = len(match.keywords) - _KEYWORDS_NAMED
    named = ", ".join(match.keywords[:_KEYWORDS_NAMED])
    return Reason(Code.MANY_KEYWORDS, named, more) if more > 0 else Reason(Code.KEYWORDS, named)


def _learned_words(words: Sequence[str], votes: list[float], keywords: Sequence[str]) -> list[str]:
    """Return the words with the highest votes, leaving out forms of the keywords."""
    known = re.findall(r"\w+", " ".join(keywords).casefold())

    def is_new(word: str) -> bool:
        starts = (it[: max(min(len(word), len(it)) - 1, 2)] for it in known if len(it) > 1)
        return word not in known and not word.startswith(tuple(starts))

    best = sorted(zip(votes, words, strict=True), reverse=True)[: 2 * _WORDS_NAMED]
    return [word for vote, word in best if vote > 0 and is_new(word)][:_WORDS_NAMED]
