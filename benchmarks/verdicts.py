"""How well the page model judges in crawls that are unlike one large site.

    python benchmarks/verdicts.py PACK TOPICS... [--other-language PACK]

Each trial deals a pack's pages out in some order, and gives the F1 of the pages kept.
"""

import random
import zlib
from array import array
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from packs import Pack, Task, parser_for

from focuscrawl.learn.labelled import Labelled
from focuscrawl.learn.page_model import PageModel
from focuscrawl.learn.topic_model import labelled_opinion, verdict_of
from focuscrawl.topics.model import Topic
from focuscrawl.topics.relevance import SLOTS, Match, Outline, slot

_ANY_TOPIC = Topic("any", ())


class Case(NamedTuple):
    outline: Outline
    match: Match
    wanted: bool


class Deck:
    """A pack's pages as one topic sees them, shuffled."""

    def __init__(self, cases: Iterable[Case]) -> None:
        self.all = list(cases)
        self.random = random.Random(1)
        self.random.shuffle(self.all)
        self.on = [case for case in self.all if case.wanted]
        self.off = [case for case in self.all if not case.wanted]

    def deal(self, on: int, off: int) -> list[Case]:
        """Return a mix of pages. A small topic gives fewer, in the same proportion."""
        some = self.random.sample(self.on, min(on, len(self.on)))
        some += self.random.sample(self.off, off * len(some) // on if on else off)
        self.random.shuffle(some)
        return some


def study(model: PageModel, cases: Iterable[Case]) -> list[bool]:
    kept = []
    for outline, match, _ in cases:
        opinion = model.opinion(outline, match)
        model.learn(outline, opinion)
        kept.append(verdict_of(_ANY_TOPIC, match, opinion).kept)
    return kept


def f1(cases: Sequence[Case], kept: Sequence[bool]) -> float:
    right = sum(case.wanted and keep for case, keep in zip(cases, kept, strict=True))
    return 2 * right / (sum(kept) + sum(case.wanted for case in cases))


def after(first: Sequence[Case], then: Sequence[Case]) -> float:
    return f1(then, study(PageModel(), [*first, *then])[len(first) :])


def on_host(case: Case, host: int) -> Case:
    """Give a page the link names, the menu and the template words of another host."""
    page, salt = case.outline, slot(f"host {host}")
    links = [(link * 31 + salt) % (SLOTS - 1) + 1 for link in page.links[:12]]
    links += [slot(f"{host}/menu/{n}") for n in range(25)] + [slot("a social network")]
    stock = tuple(f"host{host}word{n}" for n in range(6))
    words = (*page.words[:114], *stock)
    outline = page._replace(
        words=words,
        word_slots=array("I", map(slot, words)),
        weights=array("f", [*page.weights[:114], *[7.0] * len(stock)]),
        links=array("I", links if host % 6 else []),
        host=salt,
    )
    return case._replace(outline=outline)


def open_web(deck: Deck) -> float:
    """After one site come 40 hosts: 8 mostly on the topic, and 32 that seldom are."""
    cases, pick = deck.deal(120, 360), deck.random
    cut = len(cases) // 3

    def host(case: Case) -> int:
        devoted = pick.random() < (0.5 if case.wanted else 0.04)
        return pick.randrange(8) if devoted else pick.randrange(8, 40)

    return after(cases[:cut], [on_host(case, host(case)) for case in cases[cut:]])


def unknown_links(deck: Deck) -> float:
    """The later pages are in new parts of the site: they link to nothing that has been seen."""

    def moved(case: Case) -> Case:
        links = array("I", [deck.random.randrange(1, SLOTS) for _ in case.outline.links])
        return case._replace(outline=case.outline._replace(links=links))

    cases = deck.deal(100, 300)
    return after(cases[::2], [*map(moved, cases[1::2])])


def tiny(deck: Deck) -> float:
    """Crawls of 12, 30 and 60 pages, each page cut to a few words and links."""

    def short(case: Case) -> Case:
        page = case.outline
        cut = {name: getattr(page, name)[:25] for name in ("words", "word_slots", "weights")}
        return case._replace(outline=page._replace(**cut, links=page.links[:6]))

    return mean(after([], [*map(short, deck.deal(half, half))]) for half in (6, 15, 30))


def new_cluster(deck: Deck) -> float:
    """The topic's pages are split by their strongest keyword, and one part comes late."""
    cases = deck.deal(120, 360)

    def is_late(case: Case) -> bool:
        return case.wanted and zlib.crc32("".join(case.match.keywords[:1]).encode()) % 2 == 0

    late = [case for case in cases if is_late(case)]
    if not 5 <= len(late) <= len(cases) // 4 - 5:
        late = [case for case in cases if case.wanted][::2]
    then = late + deck.deal(0, 2 * len(late))
    deck.random.shuffle(then)
    return after([case for case in cases if case not in late], then)


def judged_again(deck: Deck, labels: int = 0) -> float:
    """Label the first few wrong verdicts, review every page, and score the unlabelled ones."""
    cases, model = deck.deal(100, 400), PageModel()
    taught, given = [], {}
    for at, (outline, match, wanted) in enumerate(cases):
        opinion = model.opinion(outline, match)
        model.learn(outline, opinion)
        taught.append(opinion.lesson)
        if verdict_of(_ANY_TOPIC, match, opinion).kept != wanted and len(given) < 10:
            given[at] = wanted
    used = dict(list(given.items())[:labels])
    model.labelled = Labelled([(cases[at].outline, yes) for at, yes in used.items()])
    kept = {}
    for at in dict.fromkeys([*used, *range(len(cases))]):
        outline, match, _ = cases[at]
        opinion = labelled_opinion(model.opinion(outline, match, taught[at]), used.get(at))
        model.learn(outline, opinion, taught[at])
        kept[at] = verdict_of(_ANY_TOPIC, match, opinion).kept
    rest = [at for at in kept if at not in given]
    return f1([cases[at] for at in rest], [kept[at] for at in rest])


def aged(deck: Deck) -> float:
    cases, model, kept = deck.deal(100, 400), PageModel(), []
    for start in range(0, len(cases), 200):
        kept += study(model, cases[start : start + 200])
        model.halve()
    return f1(cases, kept)


TRIALS: dict[str, Callable[[Deck], float]] = {
    "one site": lambda deck: after([], deck.deal(100, 400)),
    "rare topic": lambda deck: after([], deck.deal(45, 1000)),
    "open web": open_web,
    "unknown links": unknown_links,
    "all on topic": lambda deck: after([], deck.deal(150, 8)),
    "half on topic": lambda deck: after([], deck.deal(100, 100)),
    "tiny": tiny,
    "bad start": lambda deck: after(deck.deal(0, 200), deck.deal(40, 80)),
    "new cluster": new_cluster,
    "judged again": judged_again,
    "ten labels": lambda deck: judged_again(deck, 10),
    "aged": aged,
}


def cases_of(pack: Pack, tasks: Sequence[Task], links: bool = False) -> list[list[Case]]:
    readings = pack.readings([task.topic for task in tasks], links).items()
    return [
        [Case(r.outline, r.matches[task.topic.name], url in task.wanted) for url, r in readings]
        for task in tasks
    ]


def with_keywords(tasks: Sequence[Task], pick: Callable[[Topic], Sequence[str]]) -> list[Task]:
    return [replace(t, topic=replace(t.topic, keywords=tuple(pick(t.topic)))) for t in tasks]


def second_language(deck: Deck, foreign: Deck) -> float:
    """The first pages in a language, after hundreds in another that has taught the topic."""
    return after(foreign.deal(100, 400), deck.deal(20, 60))


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--other-language", nargs=2, type=Path, metavar=("PACK", "TOPICS"))
    args = parser.parse_args()
    tasks = [task for file in args.topics for task in args.pack.tasks(file)]
    cases = cases_of(args.pack, tasks, links=True)
    for name, trial in TRIALS.items():
        print(f"{name:16}{mean(trial(Deck(each)) for each in cases):.3f}", flush=True)
    strays = mean(mean(study(PageModel(), Deck(each).deal(0, 600))) for each in cases)
    print(f"{'none on topic':16}{strays:.3f} of the pages are kept")
    if args.other_language:
        other = Pack(args.other_language[0])
        # The subjects differ, which is harder than a translation: no word at all is shared.
        foreign = cases_of(other, other.tasks(args.other_language[1])[:1])[0]
        score = mean(second_language(Deck(each), Deck(foreign)) for each in cases)
        print(f"{'second language':16}{score:.3f}")
    few = cases_of(args.pack, with_keywords(tasks, lambda topic: topic.keywords[:2]))
    print(f"{'two keywords':16}{mean(TRIALS['one site'](Deck(each)) for each in few):.3f}")


if __name__ == "__main__":
    main()
