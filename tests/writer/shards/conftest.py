import pytest

from support.dry_shards import DryShards


@pytest.fixture
def sharded(tmp_path):
    dry = DryShards(tmp_path, {})
    yield dry
    dry.close()
