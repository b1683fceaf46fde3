"""Fits a topic's judge to a sample of the stored pages, by self-training.

The judge depends on nothing but the set of pages, so not on their order. The pages with the best
prior are the first positives. Their terms and outlinks vote for the other pages, the winners join
them, and the vote is taken again. The prior keeps a share in each round, which stops drift.

The constants were chosen by a random search on the topics in `benchmarks/topics/`.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from focuscrawl.relevance.answers import Posterior
from focuscrawl.relevance.features import Entries, Floats, Matrix, Vocabulary
from focuscrawl.relevance.judge import Case, Judge, Pages
from focuscrawl.relevance.lexicon import NO_MEANINGS, Lexicon, Meanings, Tallies, worth_of
from focuscrawl.topics.model import Topic, Verdict
from focuscrawl.topics.relevance import Match, Reading

_ROUNDS = 3
_BEST = 9  # the pages whose mean is the unit of a prior; in a small crawl, an eighth of all
_LEAST_UNIT, _LEAST_MEANT = 0.02, 0.1
_NEAR = 0.45  # the cosine from which a word counts for the keywords
_LEAST_LIKENESS = (0.12, 0.4)  # the bounds of the unit of likeness to the examples
_FROM_EXAMPLES, _FROM_DRAFTED = 0.55, 0.3  # a prior's units, for likeness and for drafted keywords
_FIRST_TARGETS = (0.25, 0.7)  # priors that are surely off, and surely on topic
_LATER_TARGETS = (0.33, 0.67)  # the same for the mix below
_MIX = np.array([0.25, 0.5, 0.25])  # of the first target, and the votes of terms and of links
_BASE_RATE = 0.07  # the most that is taken for chance, also in a crawl that is mostly on topic
_CHANCE = 0.03  # the quantile of the votes that counts as none
_VOTERS = 16  # pages on topic, for the votes to have their full say
_AGREEMENT = (0.2, 0.45)  # correlations at which links start to be trusted, and fully are
_SHARPENING = 0.4
_LEAST_LEADS = (0.015, 0.025)  # of terms and links: a view that explains less is not trusted
# Keyword scores that show a topic absent, and present: of the best two pages, or the best tenth.
_BEST_TWO, _BEST_TENTH = (0.44, 0.6), (0.2, 0.35)
_BEST_MEANT = (0.25, 0.4)  # the same, for the likeness to the words that are near the keywords
_YESES_TO_PRESENCE = 3


class Fitted(NamedTuple):
    judge: Judge
    sample: list[Case]  # each text once, in the order of `judge.digests`
    pages: Pages  # the same
    posterior: Posterior

    def lexicon(self) -> Lexicon:
        judge = self.judge
        scores = judge.score(self.sample, self.pages, judge.own_values).scores
        worths = worth_of(np.where(np.isnan(self.posterior.labels), scores, self.posterior.labels))
        words = Tallies(judge.term_slots, judge.term_counts, self.pages.terms.totals(worths))
        return Lexicon(len(worths), float(worths.sum()), words)


def fit(
    cases: Iterable[Case],
    examples: Iterable[Case] = (),
    drafted: bool = False,
    meanings: Meanings = NO_MEANINGS,
) -> Fitted:
    """`examples` are labelled cases too. `drafted` says that the keywords were taken from them."""
    examples = list(examples)
    sample = _distinct([*cases, *examples])
    labels = np.array([np.nan if case.label is None else case.label for case in sample], float)
    wanted = {case.outline.digest for case in examples if case.label}
    is_example = np.array([case.outline.digest in wanted for case in sample], bool)

    judge = _blank(sample, drafted)
    pages, _ = judge.place([case.outline for case in sample])
    best = min(_BEST, max(len(sample) // 8, 1 if len(sample) < 4 else 2))
    judge, meant = _with_keywords(judge, sample, pages, meanings, best)
    judge = _with_examples(judge, pages, is_example, best) if is_example.any() else judge
    judge = _with_votes(judge, pages, judge.prior(sample, pages), labels)
    judge = replace(judge, presence=max(_presence(sample, is_example), meant))
    posterior = Posterior(pages, judge.score(sample, pages, judge.own_values).log_odds, labels)
    return Fitted(posterior.corrected(judge), sample, pages, posterior)


def first_verdicts(
    topics: Iterable[Topic], judges: Mapping[str, Judge], reading: Reading
) -> dict[str, Verdict]:
    """Judge a page that has just come. A topic that has no judge yet goes by its keywords."""
    verdicts = {}
    for topic in topics:
        case = Case(reading.outline, reading.matches.get(topic.name, Match(0)))
        judge = judges.get(topic.name) or fit([]).judge
        (verdicts[topic.name],) = judge.verdicts(topic, [case])
    return verdicts


def _distinct(cases: list[Case]) -> list[Case]:
    """Copies count once. A labelled one stands for them, or else any that order does not pick."""

    def rank(case: Case) -> tuple[object, ...]:
        return case.outline.digest, {None: 0, True: 1, False: 2}[case.label], case.outline.links

    return list({case.outline.digest: case for case in sorted(cases, key=rank)}.values())


def _blank(sample: list[Case], drafted: bool) -> Judge:
    outlines = [case.outline for case in sample]
    terms = Vocabulary.of(Entries.of_terms(outlines))
    links = Vocabulary.of(Entries.of_links(outlines))
    nothing = np.zeros(0)
    return Judge(
        np.array([outline.digest for outline in outlines], "i8"),
        *terms,
        *links,
        keyword_scale=0.0,
        keywords_are_drafted=drafted,
        meaning=nothing,
        examples=nothing,
        term_totals=nothing,
        link_totals=nothing,
        own_values=np.zeros((len(sample), 2)),
        term_chance=0.0,
        link_chance=0.0,
        link_trust=0.0,
        support=0.0,
        presence=0.0,
        bias=0.0,
        slope=1.0,
        correction=nothing,
        refusals=np.zeros((3, 0)),
    )


def _with_keywords(
    judge: Judge, sample: list[Case], pages: Pages, meanings: Meanings, best: int
) -> tuple[Judge, float]:
    """Also return how sure the meanings alone make it that the crawl has met the topic."""
    share = _FROM_DRAFTED if judge.keywords_are_drafted else 1.0
    strengths = np.array([case.match.strength for case in sample])
    unit = max(_mean_of_best(strengths, best), _LEAST_UNIT)
    if not meanings.cosines.any():
        return replace(judge, keyword_scale=share / unit), 0.0
    near = np.maximum(meanings.of(judge.term_slots) - _NEAR, 0)
    direction = np.append(near, np.zeros(pages.links.width))
    meant = pages.likeness(direction)
    meant_unit = max(_mean_of_best(meant, best), _LEAST_MEANT)
    share /= max(_mean_of_best(strengths / unit + meant / meant_unit, best), 1)
    judge = replace(judge, keyword_scale=share / unit, meaning=direction * share / meant_unit)
    return judge, float(np.interp(_mean_of_best(meant, best), _BEST_MEANT, (0, 1)))


def _with_examples(judge: Judge, pages: Pages, is_example: Floats, best: int) -> Judge:
    direction = pages.direction(is_example / is_example.sum())
    # If no page is as like the examples as they are like each other, the best ones are strays.
    among = pages.likenesses(np.flatnonzero(is_example))
    mutual = (among.sum() - among.trace()) / max(among.size - len(among), 1)
    least = np.clip(mutual, *_LEAST_LIKENESS)
    unit = max(_mean_of_best(pages.likeness(direction)[is_example == 0], best), least)
    return replace(judge, examples=direction * _FROM_EXAMPLES / unit)


def _with_votes(judge: Judge, pages: Pages, prior: Floats, labels: Floats) -> Judge:
    def targets_of(values: Floats, ends: tuple[float, float]) -> Floats:
        return np.where(np.isnan(labels), np.interp(values, ends, (0, 1)), labels)

    first = targets = targets_of(prior, _FIRST_TARGETS)
    for _ in range(_ROUNDS):
        terms, links = (
            _tally(pages.terms, targets, _LEAST_LEADS[0]),
            _tally(pages.links, targets, _LEAST_LEADS[1]),
        )
        links = _checked(links, terms)
        targets = targets_of(
            np.column_stack([first, terms.votes, links.votes]) @ _MIX, _LATER_TARGETS
        )
    own_values = np.column_stack([terms.values, links.values])
    return replace(
        judge,
        term_totals=terms.totals,
        link_totals=links.totals,
        own_values=own_values,
        term_chance=terms.chance,
        link_chance=links.chance,
        link_trust=links.trust,
        support=min(float(targets.sum()) / _VOTERS, 1.0),
    )


class _Tally(NamedTuple):
    values: Floats  # for each page
    totals: Floats  # for each feature
    votes: Floats  # for each page
    chance: float  # the vote that counts as none
    trust: float  # 0..1: how far the view tells pages on topic from the rest


def _tally(view: Matrix, targets: Floats, least: float) -> _Tally:
    values = targets - min(targets.sum() / max(len(targets), 1), _BASE_RATE)
    # One step towards ridge regression: features that near misses have too lose some weight.
    values -= _SHARPENING * view.vote(view.totals(values), values)
    totals = view.totals(values)
    votes = view.vote(totals, values)
    is_known = view.coverage > 0
    means = votes[is_known] / view.coverage[is_known]
    chance = max(float(np.quantile(means, _CHANCE)), 0) if len(means) else 0.0
    votes -= chance * view.coverage
    lead = max(float((votes * targets**2).sum() / ((targets**2).sum() + 1e-6)), 0)
    trust = min(lead / least, 1)
    scale = trust / max(lead, least)
    return _Tally(values * scale, totals * scale, votes * scale, chance * scale, trust)


def _checked(links: _Tally, terms: _Tally) -> _Tally:
    """Trust links as far as they agree with the terms. A blog's may only tell a post's month."""
    own, other = (it.votes - it.votes.sum() / max(len(it.votes), 1) for it in (links, terms))
    correlation = (own * other).sum() / np.sqrt((own**2).sum() * (other**2).sum() + 1e-9)
    share = float(np.interp(correlation, _AGREEMENT, (0, 1)))
    return _Tally._make(part * share for part in links)


def _presence(sample: list[Case], is_example: Floats) -> float:
    """Return 0..1: how sure it is that the crawl has met the topic at all."""
    others = [case for case, it in zip(sample, is_example, strict=True) if not it]
    scores = [case.match.score for case in others if case.label is not False]
    return max(
        float(np.interp(_mean_of_best(scores, 2), _BEST_TWO, (0, 1))),
        float(np.interp(_mean_of_best(scores, len(scores) // 10 + 1), _BEST_TENTH, (0, 1))),
        min(sum(bool(case.label) for case in others) / _YESES_TO_PRESENCE, 1.0),
    )


def _mean_of_best(values: Floats | list[float], count: int) -> float:
    return float(np.sort(values)[-count:].mean()) if len(values) else 0.0
