import random

import pytest

from focuscrawl.node.shards.budgets import Budget
from focuscrawl.node.shards.protocol import Usage


class Shard:
    """Spends within the last cap that it has heard of. Some of its fetches fail."""

    def __init__(self, work, cap):
        self.work, self.cap, self.spent, self.flying = work, cap, 0, 0

    def step(self, chance):
        if self.flying and chance.random() < 0.5:
            self.flying -= 1
            self.spent += chance.random() < 0.8
        elif self.work and self.spent + self.flying < self.cap:
            self.work, self.flying = self.work - 1, self.flying + 1

    @property
    def usage(self):
        used = self.spent + self.flying
        return Usage(self.spent, used, max(self.cap, used), (True, 0.5) if self.work else None)


@pytest.mark.parametrize("seed", range(40))
def test_a_budget_is_spent_exactly_however_late_the_shards_hear_and_report(seed):
    chance = random.Random(seed)
    total, count = chance.choice([1, 3, 17, 120]), chance.choice([2, 4, 8])
    budget = Budget(total, [Usage(0, 0, 0)] * count)
    work = [1000, *(chance.choice([0, 0, 2, 30]) for _ in range(count - 1))]
    chance.shuffle(work)
    shards = list(map(Shard, work, budget.caps))
    knows_cap = [True] * count
    for _ in range(100_000):
        shard, turn = shards[number := chance.randrange(count)], chance.random()
        if turn < 0.1:
            shard.cap, knows_cap[number] = budget.caps[number], True
        elif turn < 0.2:
            before = list(budget.caps)
            budget.note(number, shard.usage, knows_cap[number])
            budget.balance()
            knows_cap = [it and before[n] == budget.caps[n] for n, it in enumerate(knows_cap)]
        else:
            shard.step(chance)
        assert sum(it.spent + it.flying for it in shards) <= total
        if budget.is_spent:
            break
    assert sum(it.spent for it in shards) == total


def test_the_last_page_goes_to_the_shard_with_the_best_url():
    budget = Budget(1, [Usage(0, 0, 0, (True, it)) for it in (0.2, 0.9, 0.4)])
    assert budget.caps == [0, 1, 0]
