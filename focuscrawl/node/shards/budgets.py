"""Shares a crawl's budgets among its shards, and keeps them exact.

1. A shard spends no more than it *holds*, and the holdings never add up to more than the budget.
2. A holding rises when the shard's cap is raised. It falls only when the shard has confirmed a
   lower cap, since its workers may be spending the old one.
3. Blocks are equal parts of what is left. A shard that runs low gets a new one, which is taken
   back from the others if need be. The last few pages go to the shards with the best URLs.
"""

from collections.abc import Sequence
from dataclasses import replace

from focuscrawl.node.shards.protocol import Usage
from focuscrawl.writer.queueing import limits_of
from focuscrawl.writer.shards.quota import DAILY_VISITS, KEPT, PAGES, VISITS
from focuscrawl.writer.writer import Writer

_LEAST_BLOCK = 4  # that is given to a shard with no work, in case some comes
_LOW = 2  # a shard is low with no more than one part in so many of a block


def budgets_of(writer: Writer) -> dict[str, int]:
    """Return the whole crawl's budgets, by name."""
    config = writer.config
    limits = limits_of(replace(config, closed=frozenset()))
    lanes = {lane: most for lane, most in limits.lane_pages.items() if most}
    others = {PAGES: limits.max_pages, KEPT: writer.most_kept}
    if config.options.recrawl:
        others |= {VISITS: config.recrawl_pages, DAILY_VISITS: config.options.per_day}
    return lanes | {name: most for name, most in others.items() if most is not None}


class Budget:
    """One budget, with each shard's cap."""

    def __init__(self, total: int, usages: Sequence[Usage]) -> None:
        self.total = total
        self._usages = list(usages)
        self._held = [it.held for it in usages]
        self.caps = [it.spent for it in usages]
        self._raise(range(len(usages)), self._targets())

    @property
    def is_spent(self) -> bool:
        return sum(it.spent for it in self._usages) >= self.total

    def spent_by(self, shard: int) -> int:
        return self._usages[shard].spent

    def note(self, shard: int, usage: Usage, knows_cap: bool) -> None:
        self._usages[shard] = usage
        self._held[shard] = max(usage.held if knows_cap else self._held[shard], usage.spent)

    def restart(self, shard: int) -> None:
        """A new writer must accept whatever the workers have fetched under the last one's caps."""
        self.caps[shard] = self._held[shard]

    def balance(self) -> None:
        targets = self._targets()
        self._raise(self._low(targets), targets)
        if self._low(targets) or sum(self.caps) > self.total:
            self.caps = list(map(min, self.caps, targets))

    def _targets(self) -> list[int]:
        """Return the caps that a fresh division of what is left would give."""
        usages, count = self._usages, len(self._usages)
        targets = [it.used for it in usages]
        if (left := self.total - sum(targets)) < 0:
            return [it.spent for it in usages]
        ranked = sorted((it.want, -n) for n, it in enumerate(usages) if it.want)
        takers = [-n for _, n in reversed(ranked)]
        if left >= _LEAST_BLOCK * count or not takers:
            takers += [n for n in range(count) if n not in takers]
        block, rest = divmod(left, len(takers))
        for place, shard in enumerate(takers):
            targets[shard] += block + (place < rest)
        return targets

    def _low(self, targets: list[int]) -> list[int]:
        return [
            n
            for n, (usage, cap) in enumerate(zip(self._usages, self.caps, strict=True))
            if usage.want
            and cap < targets[n]
            and _LOW * (cap - usage.used) <= targets[n] - usage.used
        ]

    def _raise(self, shards: Sequence[int], targets: list[int]) -> None:
        for n in shards:
            free = max(self.total - sum(self._held), 0)
            self.caps[n] = max(self.caps[n], min(targets[n], self._held[n] + free))
            self._held[n] = max(self._held[n], self.caps[n])
