"""Bad input gets one line, a non-zero exit from both commands, and loses nothing."""

import resource
import sqlite3
import subprocess
from contextlib import closing

import pytest

from support.folders import archived_paths, paths_of
from support.product import wait_until
from support.web import page, tree

SEED = "http://127.0.0.1:9/"


def assert_one_line(done, *words):
    assert done.returncode != 0
    assert len(done.stderr.strip().split("\n")) == 1, done.stderr
    for word in words:
        assert word in done.stderr


def both_refuse(product, options, *words):
    flags = [
        part for name, value in options.items() for part in (f"--{name.replace('_', '-')}", value)
    ]
    assert_one_line(product.crawl(*flags, check=False), *words)
    assert_one_line(product.scrapy(check=False, **options), *words)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"seeds": SEED, "max_page": 3}, ["unknown option", "did you mean"]),
        ({"seeds": SEED, "max_pages": "many"}, ["'many'", "whole number"]),
        ({"seeds": SEED, "strategy": "best-first"}, ["needs a topic"]),
        ({"keywords": "tea"}, ["no usable seed"]),
        ({"seeds": "seeds.txt"}, ["seeds.txt", "No such file"]),
        ({"topic": "broken.toml"}, ["broken.toml:2", "TOML"]),
        ({"topic": "typo.toml"}, ["typo.toml:3", "'keyword'", "did you mean keywords"]),
    ],
)
def test_wrong_options_and_files(product, options, words):
    (product.home / "broken.toml").write_text('name = "x"\nkeywords = [tea]\n')
    (product.home / "typo.toml").write_text('name = "x"\n\nkeyword = ["tea"]\n')
    both_refuse(product, options, *words)
    assert not product.out.exists()


def test_a_bad_seed_is_reported_and_skipped(product, serve):
    site = serve({"/": page()})
    (product.home / "seeds.txt").write_text(f"{site.url()}\nfile:///etc/hostname\n")
    assert "seeds.txt:2: skipped" in product.crawl("--seeds", "seeds.txt").stderr
    assert len(product.export()) == 1


def test_a_folder_in_use_turns_a_second_writer_away(product, serve):
    site = serve({"/": page(wait=100)})
    first = product.start_crawl("--seeds", site.url())
    wait_until(lambda: site.pages)
    both_refuse(product, {"seeds": site.url()}, "in use")
    assert first.poll() is None
    assert product.status()["state"] == "running"


def test_a_folder_of_a_newer_format_is_left_untouched(product, serve):
    product.crawl("--seeds", serve({"/": page()}).url())
    database = product.out / "crawl.sqlite"
    with closing(sqlite3.connect(database)) as db:
        db.execute("PRAGMA user_version = 99")
    before = database.read_bytes()
    both_refuse(product, {}, "format 99", "upgrade")
    for command in ("status", "export"):
        assert_one_line(product.run(command, product.out, check=False), "format 99")
    assert database.read_bytes() == before


def test_folders_that_hold_no_crawl(product):
    assert_one_line(product.run("status", "nowhere", check=False), "not a crawl folder")
    product.out.write_text("a file")
    assert_one_line(product.crawl("--seeds", SEED, check=False), "not a folder")
    product.out = product.home / "junk"
    product.out.mkdir()
    (product.out / "crawl.sqlite").write_text("not a database, but long enough to be read " * 9)
    assert_one_line(product.crawl("--seeds", SEED, check=False), "not a database")
    assert_one_line(product.run("export", product.out, check=False), "not a database")


def test_writes_that_fail_midway_lose_nothing_however_often(product, serve):
    routes = tree(400)
    site = serve(routes)

    def small_files():
        limit = 600_000  # an empty database takes two thirds of it
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    for _ in range(5):
        done = product.crawl("--seeds", site.url("/0"), check=False, preexec_fn=small_files)
        assert_one_line(done, "disk")
    assert 0 < len(product.export()) < len(routes)
    product.crawl("--per-host", 8)
    assert paths_of(product.export()) == archived_paths(product.out) == sorted(routes)


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=3m", "tmpfs", disk]
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("mounting a small file system needs root")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_full_disk(product, serve, small_disk):
    routes = tree(400)
    site = serve(routes)
    product.out = small_disk / "out"
    assert_one_line(product.scrapy(seeds=site.url("/0"), check=False), "disk is full")
    assert 0 < len(product.export()) < len(routes)
    subprocess.run(["mount", "-o", "remount,size=100m", small_disk], check=True)
    product.crawl("--per-host", 8)
    assert paths_of(product.export()) == archived_paths(product.out) == sorted(routes)


def test_an_emptied_or_older_database_costs_no_archive(product, serve):
    site = serve(tree(9))
    database = product.out / "crawl.sqlite"
    product.crawl("--seeds", site.url("/0"), "--max-pages", 1)
    older = database.read_bytes()
    product.crawl("--max-pages", 9)
    database.write_bytes(b"")
    assert_one_line(product.crawl("--seeds", site.url("/0"), check=False), "holds no crawl")
    database.write_bytes(older)
    product.crawl("--max-pages", 2)
    assert len(archived_paths(product.out)) == 9 + 1


def test_odd_folders_feeds_and_settings(product):
    (product.home / "file").write_text("")
    assert_one_line(product.scrapy("-o", "file/feed.jsonl", seeds=SEED, check=False), "feed")
    missing = ("-s", 'ITEM_PIPELINES={"no.Such": 1}')
    assert_one_line(product.crawl("--seeds", SEED, *missing, check=False), "no.Such")
    assert_one_line(product.scrapy(seeds=SEED, out="茶" * 100, check=False), "too long")
    (product.out / "inbox").mkdir(parents=True)
    assert_one_line(product.crawl("--seeds", SEED, check=False), "'inbox'")
