from contextlib import closing

import pytest

from support.frontiers import ModelHarness, RedisHarness, SqliteHarness
from support.redis import RedisServer

LOCAL = {"model": ModelHarness, "sqlite": SqliteHarness}


@pytest.fixture(scope="session")
def redis_server(tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture
def client(redis_server):
    with redis_server.client() as connection:
        yield connection


@pytest.fixture(params=[*LOCAL, "redis"])
def rig(request):
    """Each back end in turn, with no delay and no robots.txt until a test asks for them."""
    if request.param in LOCAL:
        harness = LOCAL[request.param]()
    else:
        harness = RedisHarness(request.getfixturevalue("client"))
    with closing(harness):
        yield harness


@pytest.fixture(params=LOCAL)
def local_rig(request):
    """The back ends that keep reasons, and can list their URLs."""
    with closing(LOCAL[request.param]()) as harness:
        yield harness


@pytest.fixture
def cluster(client):
    """Redis alone, where a holder may be silent for a minute."""
    with closing(RedisHarness(client, lease_time=60)) as harness:
        yield harness
