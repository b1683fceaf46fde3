"""The index follows the database, whatever happens to it."""

import json
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest
from filelock import Timeout

from focuscrawl.query.search.files import IndexFiles
from focuscrawl.query.search.follower import Follower
from focuscrawl.query.search.index import SearchIndex
from focuscrawl.query.search.indexer import IndexerProcess
from support.product import BIN, wait_until
from support.searching import Library


def files_of(library):
    return IndexFiles(library.folder.index)


def indexed(library):
    """How many documents the index has, with no search to catch it up."""
    bookmark = files_of(library).bookmark(library.db)
    return files_of(library).open(bookmark).searcher().num_docs if bookmark.generation else 0


def test_changes_and_removals_are_followed_with_no_rebuild(library):
    assert library.found("") == ""
    library.add("a", "kiwi")
    library.add("b", "kiwi plum")
    assert library.found("kiwi") == "a b"
    generation = files_of(library).bookmark(library.db).generation
    library.add("a", "pear")
    library.drop("b")
    assert (library.index.search("kiwi").total, library.found("pear")) == (0, "a")
    assert files_of(library).bookmark(library.db).generation == generation


def edit_bookmark(index, **changes):
    file = index / "bookmark.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


def overwrite(file):
    file.write_bytes(b"\xff" * (file.stat().st_size - 120) + file.read_bytes()[-120:])


HARMS = {
    "missing": shutil.rmtree,
    "torn bookmark": lambda index: (index / "bookmark.json").write_text('{"gen'),
    "odd bookmark": lambda index: edit_bookmark(index, cursors=[1]),
    "outside": lambda index: edit_bookmark(index, generation="../warc"),
    "other version": lambda index: edit_bookmark(index, version=0),
    "torn meta": lambda index: next(index.glob("*/meta.json")).write_text("{"),
    "lost segment": lambda index: next(index.glob("*/*.idx")).unlink(),
    "cut segment": lambda index: os.truncate(next(index.glob("*/*.term")), 10),
    "overwritten terms": lambda index: overwrite(next(index.glob("*/*.term"))),
    "overwritten store": lambda index: overwrite(next(index.glob("*/*.store"))),
}


@pytest.mark.parametrize("behind", [0, 5])
@pytest.mark.parametrize("harm", HARMS)
def test_a_harmed_index_is_built_again(library, harm, behind):
    library.fill(50)
    library.total_anew("")
    generation = files_of(library).bookmark(library.db).generation
    HARMS[harm](library.folder.index)
    library.fill(behind, 50)
    assert len(library.ranked("orchard")) == 50 + behind
    assert files_of(library).bookmark(library.db).generation != generation
    assert not (library.folder.index / generation).exists()


@pytest.mark.parametrize("pages", [1, 2, 3])
def test_the_index_of_another_database_is_not_trusted(library, tmp_path, pages):
    other = Library(tmp_path / "other")
    other.add("x", "kiwi")
    other.add("y", "kiwi")
    other.found("")
    other.close()
    library.fill(pages)
    shutil.copytree(other.folder.index, library.folder.index)
    assert (library.total_anew("kiwi"), library.total_anew("orchard")) == (0, pages)


def test_a_harmed_read_only_index_is_built_again_in_a_copy(library, monkeypatch):
    library.fill(3)
    library.total_anew("")
    HARMS["overwritten store"](library.folder.index)
    before = sorted(library.folder.index.rglob("*"))
    monkeypatch.setattr(os, "access", lambda path, mode: path != library.folder.index)
    assert library.found("orchard") == "p0 p1 p2"
    assert sorted(library.folder.index.rglob("*")) == before


def test_an_open_index_outlasts_a_rebuild_by_someone_else(library):
    library.fill(3)
    assert library.found("orchard") == "p0 p1 p2"
    shutil.rmtree(library.folder.index)
    library.fill(1, 3)
    assert library.total_anew("orchard") == 4
    assert library.found("orchard") == "p0 p1 p2 p3"


def test_a_search_with_a_timeout_answers_from_what_is_there(library):
    library.fill(2)
    library.found("")
    library.fill(1, 2)
    library.drop("p0")
    with closing(SearchIndex(library.folder, timeout=0)) as index, files_of(library).lock():
        results = index.search("orchard")
    assert results.behind
    assert [hit.url for hit in results.hits] == ["http://a.test/p1"]
    assert not library.index.search("orchard").behind


def test_threads_share_an_index(library):
    library.fill(200)
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: library.index.search("果园").total, range(20))) == {200}


def test_two_processes_build_one_index_at_once(library, product):
    library.fill(3000)
    command = ("focuscrawl", "search", library.path, "orchard", "--limit", 0)
    searches = [product.start(*command) for _ in range(2)]
    assert all("3,000 matches." in product.finish(search).stderr for search in searches)
    assert indexed(library) == 3000


@pytest.mark.parametrize("known", [0, 2, 3])
def test_a_read_only_folder_is_searched_and_left_as_it_is(library, tmp_path, known):
    # Root writes anywhere, unless it gives that right up.
    prefix = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    if prefix and (not shutil.which("setpriv") or subprocess.run([*prefix, "true"]).returncode):
        pytest.skip("root cannot be kept from writing here")
    if known:
        library.fill(known)
        library.found("")
    library.fill(3 - known, known)
    library.close()
    before, scratch = sorted(library.path.rglob("*")), tmp_path / "scratch"
    scratch.mkdir()
    subprocess.run(["chmod", "-R", "a-w", library.path], check=True)
    command = [*prefix, BIN / "focuscrawl", "search", library.path, "orchard", "--json"]
    done = subprocess.run(command, capture_output=True, env=os.environ | {"TMPDIR": str(scratch)})
    subprocess.run(["chmod", "-R", "u+w", library.path], check=True)
    assert (done.stderr, len(done.stdout.splitlines())) == (b"", 3)
    assert sorted(library.path.rglob("*")) == before
    assert list(scratch.iterdir()) == []


def test_the_follower_indexes_while_pages_arrive_and_the_rest_when_closed(library):
    others = set(psutil.Process().children())
    follower = Follower(library.folder)
    library.fill(1200)
    wait_until(lambda: indexed(library) == 1200)
    (indexer,) = set(psutil.Process().children()) - others
    library.fill(5, 1200)
    library.drop("p0")
    follower.close(60)
    assert indexed(library) == 1204 and not indexer.is_running()


def test_the_indexing_process_reports_why_it_has_not_indexed(library):
    library.fill(3)
    with closing(IndexerProcess(library.folder)) as process:
        library.folder.index.write_text("in the way")
        with pytest.raises(OSError, match="File exists"):
            process.index_batch()
        library.folder.index.unlink()
        with files_of(library).lock(), pytest.raises(Timeout):
            process.index_batch()
        process.index_batch()
        assert indexed(library) == 3
        process._child.kill()
        with pytest.raises(OSError, match="has ended with status -9"):
            process.index_batch()


def test_the_followers_failure_is_only_a_warning(library, caplog):
    library.fill(3)
    library.folder.index.write_text("in the way")
    Follower(library.folder).close(60)
    assert "the crawl goes on" in caplog.text
    assert library.found("orchard") == "p0 p1 p2"


WRITER = """
import itertools, sys
from focuscrawl.query.search.files import IndexFiles
from focuscrawl.query.search.indexing import index_batch
from focuscrawl.storage.folder import Folder

folder, calls = Folder(sys.argv[1]), itertools.count(1)
while True:
    index_batch(folder, IndexFiles(folder.index), lambda: next(calls) % 5 == 0)
    print(flush=True)
"""


def test_kills_lose_nothing_double_nothing_and_need_no_rebuild(library):
    library.fill(400)
    library.found("")
    generation = files_of(library).bookmark(library.db).generation
    for number in range(400):
        library.add(f"p{number}", f"vineyard number{number}")
    for kill in range(6):
        command = [sys.executable, "-c", WRITER, library.path]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as writer:
            assert writer.stdout.readline()
            time.sleep(0.011 * kill)
            writer.kill()
    assert (library.total_anew("vineyard"), library.total_anew("")) == (400, 400)
    assert files_of(library).bookmark(library.db).generation == generation
