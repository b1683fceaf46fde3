import pytest

from support.dryweb import DryWeb


@pytest.fixture
def web(tmp_path):
    dry = DryWeb(tmp_path)
    yield dry
    dry.close()
