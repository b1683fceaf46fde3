"""What a control node tells Redis: the whole frontier at a rebuild, then only what changes."""

import logging
import secrets
import time

from redis import Redis

from focuscrawl.config.crawl import CrawlConfig
from focuscrawl.errors import CrawlError
from focuscrawl.frontier.redis.control import RedisControl
from focuscrawl.frontier.redis.messages import (
    OVER,
    ClusterConfig,
    ClusterStats,
    CrawlGoneError,
    RunState,
)
from focuscrawl.frontier.redis.wire import version_of
from focuscrawl.frontier.sqlite.host_reports import has_asked_a_host
from focuscrawl.node.cluster.codec import encode_config, owner_of
from focuscrawl.node.cluster.forwarding import ForwardingFrontier
from focuscrawl.node.cluster.shared_state import SharedState
from focuscrawl.relevance.pages.classifier import Classifier
from focuscrawl.storage.database import read_meta, write_meta
from focuscrawl.storage.pages import kept_count
from focuscrawl.writer.writer import Writer

logger = logging.getLogger(__name__)

_MODELS_SHARE = 0.05  # of the control node's time, at most, goes to posting models


class NameTakenError(CrawlError):
    """Another folder runs a crawl of this name."""


class Publisher:
    """Sends the folder's frontier, options and classifiers to Redis."""

    def __init__(self, writer: Writer, client: Redis, shard_name: str | None = None) -> None:
        """A shard has its name from the top, which has claimed the crawl's."""
        self._is_shard = shard_name is not None
        assert isinstance(writer.frontier, ForwardingFrontier)
        self._writer = writer
        self.frontier = writer.frontier
        with writer.transaction():
            self._owner: str = read_meta(writer.db, "id") or secrets.token_hex(8)
            write_meta(writer.db, "id", self._owner)
            default = f"{writer.folder.path.resolve().name}-{self._owner[:6]}"
            named = shard_name or writer.config.options.name
            self.name: str = named or read_meta(writer.db, "name", default)
            write_meta(writer.db, "name", self.name)
        self.shared = RedisControl(client, self.name)
        self.shared.is_listed = not self._is_shard
        self.shared_state = SharedState(client, self.name)
        self.state = RunState.RUNNING  # as we last set or saw it
        self._epochs: set[str] = set()
        self._inherited: str | None = None  # the last run's epoch, which a snapshot may bring back
        self._config: CrawlConfig | None = None
        self._version = ""
        self._posted: dict[str, Classifier] | None = None
        self._models_at = 0.0

    def holds_our_crawl(self) -> bool:
        """Raise if the name is taken by a crawl that must not be replaced."""
        try:
            epoch = self.shared.join()
            ours = owner_of(self.shared.config()) == self._owner
            over = self.shared.stats().state in OVER
        except CrawlGoneError:
            return False
        if not self._epochs:
            self._inherited = epoch
        # With our id but an epoch that we do not know, it is run from a copy of this folder.
        if not (over or self._is_shard) and not (
            ours and epoch in {self._inherited, *self._epochs}
        ):
            raise NameTakenError(
                f"Redis holds a crawl named {self.name!r} from another folder; choose another "
                f"--name, or end it with `focuscrawl stop --redis URL --name {self.name}`"
            )
        return ours

    def rebuild(self, state: RunState) -> None:
        writer = self._writer
        logger.info("Filling Redis with the crawl %s", self.name)
        epoch = self.shared.rebuild(
            writer.db,
            self._cluster_config(),
            writer.bloom,
            fold=writer.config.options.dedup == "bloom",
            kept=kept_count(writer.db),
            state=state,
            # Only a host that has been asked before needs a rest.
            rest=bool(self._epochs) or has_asked_a_host(writer.db),
        )
        self._epochs.add(epoch)
        self.frontier.start_forwarding()
        self.state, self._posted, self._models_at = state, None, 0.0

    def _cluster_config(self) -> ClusterConfig:
        self._config = config = self._writer.config
        blob = encode_config(config, self._owner)
        self._version = version_of(blob)
        most_kept = self._writer.collection.options.max_kept  # a shard's is its share
        return ClusterConfig(self.frontier.limits, blob, most_kept, config.options.backlog)

    @property
    def is_current(self) -> bool:
        """Whether Redis has the present options and limits."""
        return self._config is self._writer.config

    def forward(self) -> None:
        """Pass on what the last commit has changed. The options go first: they admit new seeds."""
        if self._config is not self._writer.config:
            changed = self._cluster_config()
            self._config = None  # until Redis has them
            self.shared.publish(changed)
            self._config, self._posted = self._writer.config, None
        self.frontier.forward(self.shared)
        started, classifiers = time.monotonic(), dict(self._writer.config.models)
        # Workers take the models from the top.
        if not self._is_shard and classifiers != self._posted and started >= self._models_at:
            self.shared_state.post_models(classifiers)
            self._posted = classifiers
            self._models_at = started + (time.monotonic() - started) / _MODELS_SHARE

    def check(self, stats: ClusterStats) -> None:
        if stats.version != self._version:  # a failover has lost the config, so publish it again
            self._config = None

    def set_state(self, state: RunState, reason: str = "") -> None:
        if state is not self.state:
            self.shared.set_state(state, reason)
            self.state = state
