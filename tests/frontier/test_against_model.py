"""Any sequence of calls gets the same answers from each back end as from the model."""

from collections import Counter
from dataclasses import replace
from itertools import count

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from focuscrawl.core.frontier import (
    ALONE_AFTER,
    Candidate,
    Lease,
    Outcome,
    Release,
    Robots,
    Score,
    State,
)
from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from support.frontiers import ModelHarness, RedisHarness, SqliteHarness

ORIGINS = ["http://a", "https://a", "http://b", "http://c"]
INLINKS = st.lists(
    st.tuples(
        st.sampled_from([f"{origin}/{page}" for page in range(4) for origin in ORIGINS]),
        st.integers(0, 9),
        st.integers(0, 3),
        st.sampled_from(["x", "y", ""]),
        st.sampled_from([State.QUEUED] * 4 + [State.OUT_OF_SCOPE]),
    ),
    max_size=6,
)
RELEASES = st.sampled_from(
    [
        Release(0, 0),
        Release(1),
        Release(2, 0, strained=True),
        Release(1, 1, 4, Reason(Code.TEXT, "error"), strained=True),
        Release(0, 6, 1000, Reason(Code.TEXT, "unreachable")),
    ]
)
ROBOTS = st.sampled_from(
    [Robots("r"), Robots("s", 2), Robots(lifetime=5), Robots(moved_to="http://b/rules"), None]
)
STATES = st.sampled_from([State.DONE, State.QUEUED, State.WAITING, State.FAILED, State.REFUSED])
PICK = st.integers(0, 3)


class Frontiers(RuleBasedStateMachine):
    def __init__(self, rig):
        super().__init__()
        self.rigs = self.model, self.real = ModelHarness(), rig
        self.twins = {}  # the real lease for each of the model's, since tokens may differ
        self.leases = []  # closed ones too, to try the fence
        self.serial = count()

    def teardown(self):
        self.real.close()

    def both(self, method, *arguments):
        expected = getattr(self.model.frontier, method)(*arguments)
        if arguments and isinstance(arguments[0], Lease):
            arguments = (self.twins[arguments[0]], *arguments[1:])
        found = getattr(self.real.frontier, method)(*arguments)
        if method == "lease":
            self.twins.update(zip(expected, found, strict=True))
            found = [replace(self.twins[it], token=it.token) for it in expected]
        assert found == expected
        return found

    def candidates(self, inlinks):
        # The contract leaves the order of equal URLs on different hosts open, so none are equal.
        return tuple(
            Candidate(
                url,
                rank + next(self.serial) / 4096,
                depth,
                Reason(Code.TEXT, f"rank {rank}"),
                lane,
                0,
                state,
            )
            for url, rank, depth, lane, state in inlinks
        )

    def pick(self, index):
        choices = [held.lease for held in self.model.frontier.open.values()] + self.leases[:1]
        return choices[index % len(choices)]

    @initialize(delay=st.integers(0, 1), per_host=st.integers(1, 3), robots=st.booleans())
    def begin(self, **limits):
        for rig in self.rigs:
            rig.limit(**limits)
        self.add([(f"{origin}/{n}", n, 2, "x", State.QUEUED) for origin in ORIGINS for n in (0, 1)])
        self.lease(2)

    @rule(pages=st.sampled_from([None, None, 4]), lanes=st.sampled_from([{}, {"x": 2}]))
    def budget(self, pages, lanes):
        for rig in self.rigs:
            rig.limit(max_pages=pages, lane_pages=lanes)

    @rule(inlinks=INLINKS, method=st.sampled_from(["add", "add", "revise", "reopen"]))
    def add(self, inlinks, method="add"):
        self.both(method, self.candidates(inlinks))

    @rule(inlinks=INLINKS)
    def rescore(self, inlinks):
        news = self.candidates(inlinks)
        self.both("rescore", [Score(it.url, it.priority, it.lane, it.reason) for it in news])

    @rule(wanted=st.integers(1, 5), after=st.sampled_from([0, 0.5, 1, 5, 1000]))
    def lease(self, wanted, after=0):
        for rig in self.rigs:
            rig.advance(after)
        self.leases += self.both("lease", wanted)

    @rule(index=PICK)
    def sent(self, index):
        self.both("sent", self.pick(index))

    @rule(index=PICK, release=RELEASES)
    def release(self, index, release):
        self.both("release", self.pick(index), release)
        self.lease(1)

    @rule(
        index=PICK,
        state=STATES,
        links=INLINKS,
        due_in=st.sampled_from([None, 1, 1000]),
        robots=ROBOTS,
    )
    def complete(self, index, state, links, due_in, robots):
        lease = self.pick(index)
        outcome = Outcome(
            state,
            Reason(Code.TEXT, "why"),
            self.candidates(links),
            state is State.DONE,
            due_in,
            str(lease.token),
        )
        self.both("complete", lease, Outcome(state, robots=robots) if lease.is_robots else outcome)
        self.lease(2)

    # URLs that were lost alone are all equally last.
    @precondition(lambda self: max(self.losses()) <= ALONE_AFTER)
    @rule(crashed=st.booleans())
    def restart(self, crashed):
        for rig in self.rigs:
            rig.reopen(crashed)

    def held(self):
        return self.real.frontier.held()

    def losses(self):
        return [url.losses for url in self.model.frontier.urls.values()]

    @invariant()
    def they_agree(self):
        expected, found = (rig.frontier.stats() for rig in self.rigs)
        assert (found.pages, found.queued) == (expected.pages, expected.queued)
        assert found.lanes == expected.lanes
        assert found.leased == self.held() == self.model.frontier.held()
        assert expected.finished or not found.finished


class SqliteFrontiers(Frontiers):
    @invariant()
    def they_list_the_same_urls(self):
        assert list(self.real.frontier.unfinished()) == list(self.model.frontier.unfinished())

    @invariant()
    def the_triggers_keep_their_summaries_true(self):
        run = self.real.db.execute
        states = Counter(state for (state,) in run("SELECT state FROM urls"))
        assert dict(run("SELECT state, urls FROM tally WHERE urls")) == states
        heads = run("SELECT queue, max(priority) FROM urls WHERE state = 0 GROUP BY queue")
        assert dict(heads) == dict(run("SELECT id, best FROM queues WHERE best IS NOT NULL"))


class RedisFrontiers(Frontiers):
    def __init__(self, rig):
        super().__init__(rig)
        self.model.frontier.is_shared = True

    def held(self):
        return self.real.frontier.stats().held


def explore(make_machine, examples):
    chosen = settings(
        max_examples=examples,
        stateful_step_count=60,
        derandomize=True,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(make_machine, settings=chosen)


def test_sqlite_answers_as_the_model_does():
    explore(lambda: SqliteFrontiers(SqliteHarness()), 100)


def test_redis_answers_as_the_model_does(client):
    explore(lambda: RedisFrontiers(RedisHarness(client)), 60)
