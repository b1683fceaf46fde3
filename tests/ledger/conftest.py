import pytest

from support.ledgers import DryCrawl
from support.subjects import magazine


@pytest.fixture
def crawl(tmp_path):
    dry = DryCrawl(tmp_path, magazine(sky=8, bread=8, rail=8))
    yield dry
    dry.close()
