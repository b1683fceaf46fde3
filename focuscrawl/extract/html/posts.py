"""Finds the bodies of a page's posts, without their bylines, signatures and buttons.

Forums differ in their names, but each gives all its posts the same markup. So the elements are
grouped by class, and the bodies are the group with the most prose and the fewest labels.
"""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from itertools import accumulate, islice, pairwise, takewhile
from operator import attrgetter

from focuscrawl.extract.html.layout import Layout
from focuscrawl.extract.html.post_markup import Element, elements_of

_STAMP = re.compile(
    r"\d(?::\d\d|[-/.年]\d\d?[-/.月]\d|(?<=\b(?:19|20)\d)\d\b|月\d\d?日"
    r"| ?[a-z]{1,7}\.? ago| ?(?:秒|分钟|小时|天|周|个月|年)前|楼)"
    r"|\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.? '?\d"
    r"|\b(?:an? \w+ ago|yesterday at|today at)\b",
    re.IGNORECASE,
)
_DIGITS = re.compile(r"\d+")
_FLOW = re.compile(r"^(?:p|pre|h\d) |>(?:p|pre|h\d)$")
_SHORT = 90  # characters of a byline or a label
_BYLINE_COST = 30
_LABEL_COST = 5
_NAME_BONUS = 1.15
_OPENING = 40  # the least prose of an opening post that is marked up unlike the replies
_DEPTH = 6  # levels between a body and the wrapper of its post
_CANDIDATES = 40  # groups


Group = list[Element]


class PostFinder:
    """Scores the groups of like elements that follow a headline."""

    def __init__(
        self, layout: Layout, prose: list[float], kept: list[bool], headline: int | None
    ) -> None:
        self._layout, self._kept = layout, kept.copy()
        self._start = 0 if headline is None else headline + 1
        self._elements = elements_of(layout, self._start)
        self._weigh_lines(prose, "" if headline is None else layout.lines[headline].text[:20])
        groups: dict[str, Group] = defaultdict(list)
        for element in self._elements:
            for kind in filter(None, (element.kind, element.names.classes)):
                group = groups[kind]
                if element.first >= (group[-1].end if group else self._start):
                    group.append(element)
        distinct = {(id(it[0]), len(it)): it for it in groups.values() if it}
        found = (group for group in distinct.values() if self._gain(group))
        self._groups = sorted(found, key=self._score, reverse=True)[:_CANDIDATES]

    def run_of_posts(self, is_forum: bool) -> Group:
        """Return the bodies of the posts that are marked up alike, or none."""
        posts = next((group for group in self._groups if self._are_posts(group, is_forum)), [])
        if not posts:
            return []
        # They may be the wrappers of the bodies, which had no byline between them to show.
        starts = [it.first for it in posts]

        def is_inside(element: Element) -> bool:
            at = bisect_right(starts, element.first)
            return at > 0 and element.end <= posts[at - 1].end

        total = self._gain(posts)
        filled = sum(self._gain([it]) > 0.3 * total / len(posts) for it in posts)
        inner = [list(filter(is_inside, it)) for it in self._groups if not _is_flow(it[0])]
        inner = [it for it in inner if it and len(it) >= 0.7 * filled]
        whole = [it for it in inner if self._gain(it) > 0.8 * total]
        posts = max([posts, *whole], key=self._score)
        return sorted(posts + self._other_replies(posts), key=attrgetter("first"))

    def opening(self, posts: Group) -> Element | None:
        """Return the opening post, if it stands between the headline and the others."""
        end = posts[0].first if posts else len(self._kept)

        def score(element: Element) -> float:
            return self._score([element]) / (1 + max(element.first - self._start, 0) / 40)

        before = (it for it in self._elements if it.first >= self._start - 1 and it.end <= end)
        best = max(before, key=score, default=None)
        if best is None or not (gain := self._gain([best])):
            return None
        near = [it.names for it in islice(best.lineage(), 2)]
        if best.names.body or (gain > _LABEL_COST and any(it.forum or it.body for it in near)):
            return best
        # Unless they are called replies, the first of the posts is likely to be the opening one.
        names = [it.names for it in self.wrappers(posts[0])] if posts else []
        has_own = any(it.post for it in names) and not any(it.reply for it in names)
        return best if gain > _OPENING and not has_own else None

    def lines_of(self, opening: Element | None, posts: Group) -> list[bool]:
        """Say of each line whether it is in one of these."""
        chosen = [False] * len(self._kept)
        for body in [opening, *posts] if opening else posts:
            chosen[body.first : body.end] = self._kept[body.first : body.end]
        for kind in {it.kind for it in posts}:
            for n in self._labels([it for it in posts if it.kind == kind]):
                chosen[n] = False
        return chosen

    def is_alone(self, element: Element) -> bool:
        """Say whether an element holds most of the prose of those that are marked up like it."""
        alike = (it for it in self._groups if it[0].names.classes == element.names.classes)
        return all(
            self._gain([element]) > 0.8 * self._gain(it)
            for it in alike
            if it[0].kind == element.kind
        )

    def are_sections(self, posts: Group) -> bool:
        """Say whether each has a heading or a question of its own, as in a diary or a FAQ."""
        layout, first, end = self._layout, posts[0].first, posts[-1].end
        is_dated = self._stamps[end] > self._stamps[first]
        if is_dated and any(it.names.reply for it in self.wrappers(posts[-1])):
            return False
        plain = (line for line in layout.lines[first:end] if line.linked < 0.5)
        headings = {it.text for it in plain if layout.element(it.block) in ("h2", "h3", "summary")}
        if len(headings) > max(len(posts) / 4, 1):
            return True
        between = self._gains[end] - self._gains[first] - self._gain(posts)
        return not is_dated and between > _LABEL_COST * len(posts)

    def wrappers(self, body: Element) -> list[Element]:
        return [it for it in islice(body.lineage(), _DEPTH) if it.first >= self._start]

    def prose_around(self, posts: Group) -> tuple[float, float, float]:
        """Return how much stands before the posts, in them, and elsewhere."""
        before, own = self._gains[posts[0].first], self._gain(posts)
        return before, own, self._gains[-1] - before - own

    def _weigh_lines(self, prose: list[float], subject: str) -> None:
        """Keep running totals of prose, of bylines and labels, of dates, and of linked titles."""
        layout, kept, lines = self._layout, self._kept, self._layout.lines
        for it in self._elements:
            if it.names.notice and it.end - it.first < 12 and it.names.reply == it.names.post:
                kept[it.first : it.end] = [False] * (it.end - it.first)
            elif it.names.body and _is_in_reply(it) and True not in kept[it.first : it.end]:
                kept[it.first : it.end] = [True] * (it.end - it.first)  # in its parent's footer
        shapes = [_DIGITS.sub("", it.text) if len(it.text) < _SHORT else it.text for it in lines]
        counts = Counter(shapes[self._start :])
        gains, losses, stamps, titles = ([0.0] * len(lines) for _ in range(4))
        for n, line in enumerate(lines[self._start :], self._start):
            text, is_short = line.text, len(line.text) < _SHORT
            stamps[n] = is_short and text[-1] not in ".?!。？！" and bool(_STAMP.search(text))
            if stamps[n] or (is_short and (counts[shapes[n]] > 1 or not kept[n])):
                losses[n] = _BYLINE_COST
            elif line.linked > 0.8:
                losses[n] = _LABEL_COST
                titles[n] = kept[n] and len(text.encode()) > 24 and not text.startswith("http")
            elif kept[n]:
                gains[n] = (prose[n] + 2) / counts[shapes[n]]
                losses[n] = _LABEL_COST if prose[n] < _LABEL_COST else 0
            if line.linked > 0.8 and layout.element(line.block) in ("h2", "h3"):
                titles[n] = ' href="#' not in "".join(layout.tags[line.start : line.end])
            if subject and subject in text:
                titles[n] = False
        self._shapes = ["" if stamp else it for it, stamp in zip(shapes, stamps, strict=True)]
        self._gains, self._losses, self._stamps, self._titles = (
            [0.0, *accumulate(each)] for each in (gains, losses, stamps, titles)
        )

    def _gain(self, group: Group) -> float:
        return sum([self._gains[it.end] - self._gains[it.first] for it in group])

    def _score(self, group: Group) -> float:
        gain = self._gain(group)
        loss = sum([self._losses[it.end] - self._losses[it.first] for it in group])
        bonus = _NAME_BONUS if group[0].names.body else 1
        distance = max(group[0].first - self._start, 0)
        return gain * gain / (gain + loss + 1) * bonus / (1 + distance / 100)

    def _are_posts(self, group: Group, is_forum: bool) -> bool:
        if _is_flow(group[0]):
            return False
        stamps, losses, titles = self._stamps, self._losses, self._titles
        steps = [(one.first, other.first) for one, other in pairwise(group)]
        dated = sum(stamps[end] > stamps[start] for start, end in steps)
        apart = sum(losses[end] - losses[start] >= _BYLINE_COST for start, end in steps)
        if sum(titles[end] > titles[start] for start, end in steps) > 0.7 * len(steps):
            return False  # teasers, each under a link to its page
        around = self.wrappers(group[-1])
        own = [it.names for it in around if it.first > group[0].first]
        if any(it.reply for it in own):
            return True
        if not (group[0].names.body or self._score(group) > _OPENING / 2):
            return False
        if not steps:
            is_dated = stamps[group[0].end] > stamps[max(group[0].first - 4, 0)]
            return is_dated and any(it.names.reply for it in around)
        if any(it.names.teaser for it in around[:3]):
            return False  # a list of boards or topics
        if any(it.post for it in own):
            return apart > len(steps) / 2
        return dated > len(steps) / 2 and (
            is_forum or any(it.names.reply or it.names.board for it in around)
        )

    def _other_replies(self, posts: Group) -> Group:
        """Return those that stand among the posts with another markup, as replies to replies do."""
        taken = {n for it in posts for n in range(it.first, it.end)}
        for group in self._groups:
            if (
                self._score(group) > max(0.1 * self._gain(posts[1:]), self._gain(group) / 2)
                and group[0].first < posts[-1].end + 5
                and posts[0].end <= group[-1].first
                and (group[0].names.body or group[0].first < posts[0].first)
                and all(taken.isdisjoint(range(it.first, it.end)) for it in group)
                and self._are_posts(group, is_forum=False)
            ):
                return group
        return []

    def _labels(self, posts: Group) -> list[int]:
        """Return the dates and labels that most posts have, if bodies hold those too."""
        shapes = self._shapes
        spans = [range(it.first, it.end) for it in posts]
        counts = Counter(shape for span in spans for shape in {shapes[n] for n in span})
        least = max(0.6 * len(posts), 3)
        return [
            n
            for span in spans
            for n in span
            if counts[shapes[n]] >= least and len(shapes[n]) < _SHORT
        ]


def _is_in_reply(element: Element) -> bool:
    near = takewhile(lambda it: not it.is_boilerplate, islice(element.lineage(), 3))
    return any(it.names.reply and not it.names.comment for it in near)


def _is_flow(element: Element) -> bool:
    """Say whether it is one of the paragraphs of a text, which are alike too."""
    return bool(_FLOW.search(element.kind)) and not element.names.reply
