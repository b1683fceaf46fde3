"""F1 of the kept pages, offline, in several kinds of crawl and from several kinds of topic.

    python benchmarks/verdicts.py PACK TOPICS [PACK TOPICS]... [--answers] [--fit]

A trial deals some of a pack's pages out as a crawl, and fits a classifier to them as the
product does. `--fit` gives the `WEIGHTS` of `relevance/pages/classifier.py` that would do best over
all the trials.
"""

import argparse
import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import numpy as np
from crawling import Crawl, Pace
from packs import Pack, Task

from focuscrawl.relevance.pages import classifier
from focuscrawl.relevance.pages.classifier import Case, sigmoid
from focuscrawl.relevance.pages.lexicon import NO_MEANINGS, Meanings
from focuscrawl.relevance.pages.training import Fitted, fit
from focuscrawl.relevance.semantic.models import model_name
from focuscrawl.relevance.semantic.space import Space
from focuscrawl.relevance.suggest import suggest_keywords
from focuscrawl.writer.learning.sampling import AT_RANDOM, STRONGEST

EXAMPLES, ALL = 0, 99  # in the place of a number of keywords
# The pages on topic, and the others. In the first four, those are near the topic.
MIXES = {"focused": (100, 70), "small": (14, 22), "tiny": (3, 6), "pure": (60, 8), "none": (0, 600)}
TRIALS = [
    *(("whole", count) for count in (1, 2, ALL, EXAMPLES)),
    *(("focused", count) for count in (1, 3, EXAMPLES)),
    *(("crawled", count) for count in (1, ALL)),
    ("small", 2),
    ("tiny", 3),
    ("pure", 2),
    ("none", 2),
    ("none", EXAMPLES),
]


class Trial(NamedTuple):
    name: str
    cases: list[Case]
    examples: list[Case]
    wanted: np.ndarray
    meanings: Meanings = NO_MEANINGS

    def fitted(self, labels: dict[int, bool]) -> Fitted:
        """`labels` are by digest."""
        strongest = sorted(self.cases, key=lambda it: -it.match.strength)[:STRONGEST]
        sample = sorted(self.cases, key=lambda it: it.outline.digest)[:AT_RANDOM]
        sample += [case for case in strongest if case.match.strength]
        given = (it for it in self.cases if it.outline.digest in labels)
        sample += [case._replace(label=labels[case.outline.digest]) for case in given]
        return fit(sample, self.examples, bool(self.examples), self.meanings)

    def scores(self, fitted: Fitted) -> classifier.Scores:
        placed = fitted.classifier.place([case.outline for case in self.cases])
        return fitted.classifier.score(self.cases, *placed)

    def result(self, answers: int = 0) -> float:
        """Return the F1; or with nothing on topic, the share that is dropped."""
        truth = {it.outline.digest: yes for it, yes in zip(self.cases, self.wanted, strict=True)}
        labels: dict[int, bool] = {}
        for _ in range(answers // 4):
            fitted = self.fitted(labels)
            asked = fitted.posterior.questions(np.ones(len(fitted.sample), bool), 0.5)
            digests = [fitted.sample[at].outline.digest for at in islice(asked, 4)]
            labels |= {digest: bool(truth[digest]) for digest in digests}
        kept = self.scores(self.fitted(labels)).scores >= 0.5
        kept = np.array(
            [labels.get(it.outline.digest, k) for it, k in zip(self.cases, kept, strict=True)]
        )
        if not self.wanted.any():
            return 1 - kept.mean()
        return 2 * (kept & self.wanted).sum() / (kept.sum() + self.wanted.sum())


def variant(pack: Pack, task: Task, count: int) -> tuple[Task, list[str]]:
    """Return the task with so many keywords, or with those of three examples, and the examples."""
    examples = [] if count else random.Random(1).sample(sorted(task.wanted), 3)
    texts = [f"{pack.pages[url].title}\n{pack.pages[url].text}" for url in examples]
    keywords = task.topic.keywords[:count] or suggest_keywords(texts)
    topic = replace(task.topic, name=f"{task.topic.name} {count}", keywords=keywords)
    return replace(task, topic=topic), examples


def crawled(pack: Pack, tasks: list[Task]) -> dict[str, list[str]]:
    """For each topic, what the product fetches with a budget of twice its pages."""
    readings = pack.readings([task.topic for task in tasks])

    def web(url: str):
        return pack.pages[url], readings[url]

    return {it.topic.name: Crawl(web, it.topic, Pace()).run(2 * len(it.wanted)) for it in tasks}


def dealt(pack: Pack, task: Task, mix: str) -> list[str]:
    if mix == "whole":
        return list(pack.pages)
    (on, off), chance = MIXES[mix], random.Random(task.topic.name)
    sources = task.wanted if on else pack.pages
    linked = Counter(link.url for url in sources for link in pack.pages[url].links)
    others = [url for url in pack.pages if url not in task.wanted]
    others.sort(key=lambda url: -(chance.random() ** (1 / (linked[url] + 0.05))))
    some = chance.sample(sorted(task.wanted), min(on, len(task.wanted)))
    return some + others[: off * len(some) // on if on else off]


def trials(pack: Pack, tasks: list[Task], space: Space | None = None) -> Iterator[Trial]:
    counts = sorted({count for _, count in TRIALS})
    variants = {(it.topic.name, n): variant(pack, it, n) for it in tasks for n in counts}
    readings = pack.readings([task.topic for task, _ in variants.values()], links=False)
    fetched = crawled(pack, [task for (_, n), (task, _) in variants.items() if n in (1, ALL)])
    for original in tasks:
        for mix, count in TRIALS:
            task, examples = variants[original.topic.name, count]
            urls = fetched[task.topic.name] if mix == "crawled" else dealt(pack, task, mix)
            urls = [url for url in urls if url not in examples]
            cases = [
                Case(readings[it].outline, readings[it].matches[task.topic.name])
                for it in urls + examples
            ]
            given = [case._replace(label=True) for case in cases[len(urls) :]]
            keywords = {EXAMPLES: "examples", ALL: "all keywords"}.get(count, f"{count} keywords")
            wanted = np.array([url in task.wanted for url in urls])
            meanings = space.near(task.topic) if space else NO_MEANINGS
            yield Trial(f"{mix}, {keywords}", cases[: len(urls)], given, wanted, meanings)


def best_weights(everything: list[Trial]) -> np.ndarray:
    """Climb the mean of a smooth F1, over the trials in which the topic is found present."""
    data = []
    for trial in everything:
        if trial.wanted.any() and (fitted := trial.fitted({})).classifier.presence > 0.5:
            data.append((trial.scores(fitted).signals, trial.wanted))
    weights, sharpness = classifier.WEIGHTS.copy(), 3.0
    for _ in range(300):
        slopes = []
        for signals, wanted in data:
            kept = sigmoid(sharpness * signals @ weights)
            size = kept.sum() + wanted.sum()
            f1 = 2 * kept @ wanted / size
            slopes.append(((2 * wanted - f1) / size * kept * (1 - kept)) @ signals)
        weights += 20 * np.mean(slopes, 0)
        weights *= (
            classifier.WEIGHTS[0] / weights[0]
        )  # the scale is a matter of calibration, not of F1
    return weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="PACK TOPICS")
    parser.add_argument("--answers", action="store_true", help="add a trial with 20 answers")
    parser.add_argument("--semantic", metavar="MODEL", type=model_name)
    parser.add_argument("--fit", action="store_true")
    args = parser.parse_args()
    everything, space = [], args.semantic and Space(args.semantic, "rjieba")
    for path, topics in zip(args.files[::2], args.files[1::2], strict=True):
        pack, results = Pack(path), defaultdict(list)
        for trial in trials(pack, pack.tasks(topics), space):
            everything.append(trial)
            results[trial.name].append(trial.result())
            if args.answers and trial.name == "whole, 2 keywords":
                results[f"{trial.name}, 20 answers"].append(trial.result(20))
        print(topics, *(f"  {mean(it):.3f} {name}" for name, it in results.items()), sep="\n")
    if args.fit:
        print("WEIGHTS =", best_weights(everything).round(2).tolist())


if __name__ == "__main__":
    main()
