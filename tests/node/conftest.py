from contextlib import ExitStack
from itertools import count

import pytest

from support.cluster import Cluster
from support.redis import RedisServer


@pytest.fixture
def start_redis(tmp_path):
    """Return a function that starts a RedisServer; each is killed when the test ends."""
    numbers = count()
    with ExitStack() as servers:
        yield lambda *config, **more: servers.enter_context(
            RedisServer(tmp_path / f"redis{next(numbers)}", *config, **more)
        )


@pytest.fixture
def server(start_redis):
    return start_redis("appendonly yes")


@pytest.fixture
def cluster(product, server):
    with server.client() as client:
        yield Cluster(product, server.url, client)
