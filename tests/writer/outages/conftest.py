import pytest

from support.outages import FailingWeb, orchard


@pytest.fixture
def web(tmp_path):
    failing = FailingWeb(tmp_path, orchard(20))
    yield failing
    failing.close()
