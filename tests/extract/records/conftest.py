from contextlib import closing

import pytest

from focuscrawl.storage.folder import Folder


@pytest.fixture
def db(tmp_path):
    folder = Folder(tmp_path / "crawl")
    folder.lock()
    with closing(folder.writing()) as db:
        db.execute("BEGIN")
        yield db
    folder.unlock()
