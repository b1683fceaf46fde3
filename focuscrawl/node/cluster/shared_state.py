"""What the nodes share beside the frontier: the classifiers one way, and warnings the other.

Losing any of it costs no page, so it needs no script and no epoch.
"""

import logging
import secrets
from collections import deque
from collections.abc import Mapping
from typing import Any

from redis import Redis

from focuscrawl.frontier.redis.keys import prefix_of, server_of
from focuscrawl.node.cluster.codec import decode_models
from focuscrawl.relevance.pages.classifier import Classifier

_WARNINGS_HELD = 1000


class SharedState:
    """Writes and reads the classifiers and warnings of one crawl."""

    def __init__(self, client: Redis, name: str) -> None:
        self._client = server_of(client, name)
        self._models = f"{prefix_of(name)}models"
        self._stamp = f"{prefix_of(name)}models_stamp"
        self._warnings = f"{prefix_of(name)}warnings"
        self._seen: object = None

    def post_models(self, models: Mapping[str, Classifier]) -> None:
        with self._client.pipeline() as pipeline:
            pipeline.unlink(self._models)
            for name, model in models.items():
                pipeline.hset(self._models, name, model.to_bytes())
            pipeline.set(self._stamp, secrets.token_hex(8))
            pipeline.execute()

    def new_models(self) -> dict[str, Classifier]:
        """Return the models if they have changed since the last call."""
        stamp = self._client.get(self._stamp)
        if stamp == self._seen:
            return {}
        blobs: Any = self._client.hgetall(self._models)
        self._seen = stamp
        return decode_models(blobs)

    def post_warnings(self, lines: list[str]) -> None:
        with self._client.pipeline() as pipeline:
            pipeline.rpush(self._warnings, *lines)
            pipeline.ltrim(self._warnings, -_WARNINGS_HELD, -1)
            pipeline.execute()

    def take_warnings(self) -> list[str]:
        with self._client.pipeline() as pipeline:  # LPOP with a count would need Redis 6.2
            pipeline.lrange(self._warnings, 0, -1)
            pipeline.unlink(self._warnings)
            lines, _ = pipeline.execute()
        return [line.decode(errors="replace") for line in lines]


class WarningBuffer(logging.Handler):
    """Holds a worker's warnings until Redis can take them."""

    def __init__(self, node: str) -> None:
        super().__init__(logging.WARNING)
        self._node = node
        self._lines: deque[str] = deque(maxlen=_WARNINGS_HELD)

    def emit(self, record: logging.LogRecord) -> None:
        line = f"{self._node}: {self.format(record)}"[:4000]
        self._lines.append(line.encode(errors="replace").decode())

    def post(self, shared_state: SharedState) -> None:
        if lines := list(self._lines):
            shared_state.post_warnings(lines)
            for _ in lines:
                self._lines.popleft()
