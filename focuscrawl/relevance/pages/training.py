"""Fits a topic's classifier to a sample of the stored pages, by self-training.

The classifier depends on nothing but the set of pages, so not on their order. The pages with the
best prior are the first positives. Their terms and outlinks vote for the other pages, the winners
join them, and the vote is taken again. The prior keeps a share in each round, which stops drift.

The constants were chosen by a random search on the topics in `benchmarks/topics/`.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from focuscrawl.core.topic import Topic, Verdict
from focuscrawl.relevance.pages.answers import Posterior
from focuscrawl.relevance.pages.classifier import Case, Classifier, Pages
from focuscrawl.relevance.pages.features import Entries, Floats, Matrix
from focuscrawl.relevance.pages.lexicon import NO_MEANINGS, Lexicon, Meanings, Tallies, reward_of
from focuscrawl.relevance.reading import Match, Reading

_ROUNDS = 3
_BEST = 9  # priors are relative to the mean of this many best pages, or of an eighth of all
_LEAST_UNIT, _LEAST_SEMANTIC = 0.02, 0.1
_NEAR = 0.45  # the cosine from which a word counts for the keywords
_LEAST_SIMILARITY = (0.12, 0.4)  # the bounds of the unit of similarity to the examples
_FROM_EXAMPLES, _FROM_DRAFTED = 0.55, 0.3  # the prior's weights: examples, drafted keywords
_FIRST_TARGETS = (0.25, 0.7)  # priors that are surely off, and surely on topic
_LATER_TARGETS = (0.33, 0.67)  # the same for the mix below
_MIX = np.array([0.25, 0.5, 0.25])  # of the first target, and the votes of terms and of links
_BASE_RATE = 0.07  # caps the mean that targets are centred on, for a crawl mostly on topic
_CHANCE = 0.03  # the quantile of the votes that counts as none
_VOTERS = 16  # the pages on topic that it takes for the votes to count in full
_AGREEMENT = (0.2, 0.45)  # correlations at which links start to be trusted, and fully are
_SHARPENING = 0.4
_LEAST_LEADS = (0.015, 0.025)  # of terms and links: a view that explains less is not trusted
# Keyword scores that show a topic absent, and present: of the best two pages, or the best tenth.
_BEST_TWO, _BEST_TENTH = (0.44, 0.6), (0.2, 0.35)
_BEST_SEMANTIC = (0.25, 0.4)  # the same, for the similarity to the words that are near the keywords
_YESES_TO_PRESENCE = 3


class Fitted(NamedTuple):
    """A classifier with the sample that it was fitted to."""

    classifier: Classifier
    sample: list[Case]  # each text once, in the order of `classifier.digests`
    posterior: Posterior

    def lexicon(self) -> Lexicon:
        classifier, pages, labels = self.classifier, self.posterior.pages, self.posterior.labels
        scores = classifier.score(self.sample, pages, classifier.own_values).scores
        rewards = reward_of(np.where(np.isnan(labels), scores, labels))
        words = Tallies(classifier.term_slots, classifier.term_counts, pages.terms.totals(rewards))
        return Lexicon(len(rewards), float(rewards.sum()), words)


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

    outlines = [case.outline for case in sample]
    classifier = Classifier(
        np.array([outline.digest for outline in outlines], "i8"),
        *Entries.of_terms(outlines).vocabulary(),
        *Entries.of_links(outlines).vocabulary(),
        own_values=np.zeros((len(sample), 2)),
        keywords_are_drafted=drafted,
    )
    pages, _ = classifier.place(outlines)
    best = min(_BEST, max(len(sample) // 8, 1 if len(sample) < 4 else 2))
    classifier, semantic = _with_keywords(classifier, sample, pages, meanings, best)
    if is_example.any():
        classifier = _with_examples(classifier, pages, is_example, best)
    classifier = _with_votes(classifier, pages, classifier.prior(sample, pages), labels)
    classifier = replace(classifier, presence=max(_presence(sample, is_example), semantic))
    log_odds = classifier.score(sample, pages, classifier.own_values).log_odds
    posterior = Posterior(pages, log_odds, labels)
    return Fitted(posterior.corrected(classifier), sample, posterior)


def first_verdicts(
    topics: Iterable[Topic], classifiers: Mapping[str, Classifier], reading: Reading
) -> dict[str, Verdict]:
    """Judge a page that has just come. A topic that has no classifier yet goes by its keywords."""
    return all_first_verdicts(topics, classifiers, [reading])[0]


def all_first_verdicts(
    topics: Iterable[Topic], classifiers: Mapping[str, Classifier], readings: Sequence[Reading]
) -> list[dict[str, Verdict]]:
    """The same for several pages, which takes little longer than for one."""
    found: list[dict[str, Verdict]] = [{} for _ in readings]
    for topic in topics if readings else ():
        cases = [Case(it.outline, it.matches.get(topic.name, Match(0))) for it in readings]
        classifier = classifiers.get(topic.name) or fit([]).classifier
        for verdicts, verdict in zip(found, classifier.verdicts(topic, cases), strict=True):
            verdicts[topic.name] = verdict
    return found


def stamps_of(classifiers: Mapping[str, Classifier]) -> str:
    return " ".join(sorted(it.stamp for it in classifiers.values()))


def _distinct(cases: list[Case]) -> list[Case]:
    """Keep one of each text: a labelled one if any, and the same one in any order of arrival."""

    def rank(case: Case) -> tuple[object, ...]:
        return case.outline.digest, {None: 0, True: 1, False: 2}[case.label], case.outline.links

    return list({case.outline.digest: case for case in sorted(cases, key=rank)}.values())


def _with_keywords(
    classifier: Classifier, sample: list[Case], pages: Pages, meanings: Meanings, best: int
) -> tuple[Classifier, float]:
    """Scale the keywords' prior. Also return the topic's presence by word vectors alone."""
    share = _FROM_DRAFTED if classifier.keywords_are_drafted else 1.0
    strengths = np.array([case.match.strength for case in sample])
    unit = max(_mean_of_best(strengths, best), _LEAST_UNIT)
    if not meanings.cosines.any():
        return replace(classifier, keyword_scale=share / unit), 0.0
    near = np.maximum(meanings.of(classifier.term_slots) - _NEAR, 0)
    direction = np.append(near, np.zeros(pages.links.width))
    semantic = pages.similarity(direction)
    semantic_unit = max(_mean_of_best(semantic, best), _LEAST_SEMANTIC)
    share /= max(_mean_of_best(strengths / unit + semantic / semantic_unit, best), 1)
    classifier = replace(
        classifier, keyword_scale=share / unit, meaning=direction * share / semantic_unit
    )
    return classifier, float(np.interp(_mean_of_best(semantic, best), _BEST_SEMANTIC, (0, 1)))


def _with_examples(
    classifier: Classifier, pages: Pages, is_example: Floats, best: int
) -> Classifier:
    direction = pages.direction(is_example / is_example.sum())
    # The examples' mutual similarity bounds the unit, or the best of poor matches would score 1.
    among = pages.similarities(np.flatnonzero(is_example))
    mutual = (among.sum() - among.trace()) / max(among.size - len(among), 1)
    least = np.clip(mutual, *_LEAST_SIMILARITY)
    unit = max(_mean_of_best(pages.similarity(direction)[is_example == 0], best), least)
    return replace(classifier, examples=direction * _FROM_EXAMPLES / unit)


def _with_votes(classifier: Classifier, pages: Pages, prior: Floats, labels: Floats) -> Classifier:
    def targets_of(values: Floats, ends: tuple[float, float]) -> Floats:
        return np.where(np.isnan(labels), np.interp(values, ends, (0, 1)), labels)

    first = targets = targets_of(prior, _FIRST_TARGETS)
    for _ in range(_ROUNDS):
        terms = _votes_of(pages.terms, targets, _LEAST_LEADS[0])
        links = _weighted_by_agreement(_votes_of(pages.links, targets, _LEAST_LEADS[1]), terms)
        mixed = np.column_stack([first, terms.votes, links.votes]) @ _MIX
        targets = targets_of(mixed, _LATER_TARGETS)
    own_values = np.column_stack([terms.values, links.values])
    return replace(
        classifier,
        term_totals=terms.totals,
        link_totals=links.totals,
        own_values=own_values,
        term_chance=terms.chance,
        link_chance=links.chance,
        link_trust=links.trust,
        support=min(float(targets.sum()) / _VOTERS, 1.0),
    )


class _Votes(NamedTuple):
    """One round of self-training in one view: the terms, or the links."""

    values: Floats  # for each page
    totals: Floats  # for each feature
    votes: Floats  # for each page
    chance: float  # the vote that counts as none
    trust: float  # 0..1: how far the view tells pages on topic from the rest


def _votes_of(view: Matrix, targets: Floats, least: float) -> _Votes:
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
    return _Votes(values * scale, totals * scale, votes * scale, chance * scale, trust)


def _weighted_by_agreement(links: _Votes, terms: _Votes) -> _Votes:
    """Trust links as far as they agree with the terms. On a blog they may only show the month."""
    own, other = (it.votes - it.votes.sum() / max(len(it.votes), 1) for it in (links, terms))
    correlation = (own * other).sum() / np.sqrt((own**2).sum() * (other**2).sum() + 1e-9)
    share = float(np.interp(correlation, _AGREEMENT, (0, 1)))
    return _Votes._make(part * share for part in links)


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
