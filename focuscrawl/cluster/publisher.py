"""What a control node tells Redis: the whole frontier at a rebuild, then only what changes."""

import logging
import secrets
import time

from redis import Redis

from focuscrawl.cluster.board import Board
from focuscrawl.cluster.codec import encode_plan, owner_of
from focuscrawl.cluster.joining import OVER
from focuscrawl.cluster.mirror import Mirror
from focuscrawl.errors import CrawlError
from focuscrawl.frontier.redis.control import RedisControl
from focuscrawl.frontier.redis.messages import ClusterOutlook, CrawlGoneError, Orders, RunState
from focuscrawl.frontier.redis.wire import version_of
from focuscrawl.ledger.ledger import Ledger
from focuscrawl.ledger.plan import Plan
from focuscrawl.relevance.judge import Judge
from focuscrawl.store.folder import read_meta, write_meta
from focuscrawl.store.pages import kept_count

logger = logging.getLogger(__name__)

_MODELS_SHARE = 0.05  # of the control node's time, at most, goes to posting models


class Publisher:
    def __init__(self, ledger: Ledger, client: Redis) -> None:
        assert isinstance(ledger.frontier, Mirror)
        self._ledger = ledger
        self.mirror = ledger.frontier
        with ledger.transaction():
            self._owner: str = read_meta(ledger.db, "id") or secrets.token_hex(8)
            write_meta(ledger.db, "id", self._owner)
            default = f"{ledger.folder.path.resolve().name}-{self._owner[:6]}"
            self.name: str = ledger.plan.options.name or read_meta(ledger.db, "name", default)
            write_meta(ledger.db, "name", self.name)
        self.shared = RedisControl(client, self.name)
        self.board = Board(client, self.name)
        self.state = RunState.RUNNING  # as we last set or saw it
        self._epochs: set[str] = set()
        self._inherited: str | None = None  # the last run's epoch, which a snapshot may bring back
        self._plan: Plan | None = None
        self._version = ""
        self._posted: dict[str, Judge] | None = None
        self._models_at = 0.0

    def holds_our_crawl(self) -> bool:
        """Raise if the name is taken by a crawl that must not be replaced."""
        try:
            epoch = self.shared.join()
            ours = owner_of(self.shared.config().blob) == self._owner
            over = self.shared.outlook().state in OVER
        except CrawlGoneError:
            return False
        if not self._epochs:
            self._inherited = epoch
        # With our id but an epoch that we do not know, it is run from a copy of this folder.
        if not over and not (ours and epoch in {self._inherited, *self._epochs}):
            raise CrawlError(
                f"Redis holds a crawl named {self.name!r} from another folder; choose another "
                f"--name, or end it with `focuscrawl stop --redis URL --name {self.name}`"
            )
        return ours

    def rebuild(self, state: RunState) -> None:
        ledger = self._ledger
        logger.info("Filling Redis with the crawl %s", self.name)
        epoch = self.shared.rebuild(
            ledger.db,
            self._orders(),
            ledger.bloom,
            fold=ledger.plan.options.dedup == "bloom",
            kept=kept_count(ledger.db),
            state=state,
            # Only a host that has been asked before needs a rest.
            rest=bool(self._epochs or ledger.db.execute("SELECT 1 FROM hosts").fetchone()),
        )
        self._epochs.add(epoch)
        self.mirror.start_forwarding()
        self.state, self._posted, self._models_at = state, None, 0.0

    def _orders(self) -> Orders:
        self._plan = plan = self._ledger.plan
        config = encode_plan(plan, self._owner)
        self._version = version_of(config)
        return Orders(self.mirror.limits, config, plan.options.max_kept, plan.options.backlog)

    def forward(self) -> None:
        """Pass on what the last commit has changed. The options go first: they admit new seeds."""
        if self._plan is not self._ledger.plan:
            orders = self._orders()
            self._plan = None  # until Redis has them
            self.shared.publish(orders)
            self._plan, self._posted = self._ledger.plan, None
        self.mirror.forward(self.shared)
        started, judges = time.monotonic(), dict(self._ledger.plan.models)
        if judges != self._posted and started >= self._models_at:
            self.board.post_models(judges)
            self._posted = judges
            self._models_at = started + (time.monotonic() - started) / _MODELS_SHARE

    def check(self, outlook: ClusterOutlook) -> None:
        if outlook.version != self._version:  # a failover has lost them
            self._plan = None

    def set_state(self, state: RunState, reason: str = "") -> None:
        if state is not self.state:
            self.shared.set_state(state, reason)
            self.state = state
