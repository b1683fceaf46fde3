from focuscrawl.config.sitefile.reader import read_site
from focuscrawl.extract.records.lookup import Sites
from focuscrawl.storage.records import records
from focuscrawl.storage.rule_health import ailing_rules
from support.sitefiles import EXAMPLES, fields_of, walk

HOME = "http://127.0.0.1:8000/"


def run(db, name):
    sites = Sites([read_site(EXAMPLES / f"{name}.toml")])
    urls = walk(db, sites, lambda url: (EXAMPLES / url.removeprefix(HOME)).read_bytes())
    assert ailing_rules(db) == []
    return fields_of(records(db)), [url.rpartition("/")[2] for url in urls]


def test_news_joins_list_rows_with_their_articles(db):
    found, pages = run(db, "news")
    assert pages == ["index.html", "ferry.html", "lighthouse.html", "older.html", "market.html"]
    assert found[0] == {
        "url": f"{HOME}news/ferry.html",
        "title": "Night ferry returns in May",
        "published": "2025-03-04T08:30:00+00:00",
        "section": "Transport",
        "author": "the transport desk",
        "text": "The last boat will leave at half past eleven.\nFares stay as they are.",
        "tags": ["ferries", "summer"],
    }
    assert [(r["section"], r["published"], r["tags"]) for r in found[1:]] == [
        ("General", "2025-03-02", []),
        ("Trade", "2025-02-27", ["fishing"]),
    ]


def test_the_xml_file_is_the_same_site():
    assert read_site(EXAMPLES / "news.xml") == read_site(EXAMPLES / "news.toml")


def test_forum_gives_threads_and_posts(db):
    found, pages = run(db, "forum")
    assert pages == ["index.html", "thread-1.html", "thread-2.html", "thread-1-2.html"]
    assert [(r["thread"], r["views"]) for r in found[:2]] == [(1, 1200), (2, 87)]
    assert [(r["id"], r["thread"]) for r in found[2:]] == [(11, 1), (12, 1), (13, 2), (14, 1)]
    assert found[2] == {
        "id": 11,
        "thread": 1,
        "subject": "Slugs in the lettuce",
        "posted": "2025-04-01T09:15:00",
        "text": "They took a whole row.\nWhat helps?",
        "author": {"name": "plot7", "posts": 1204},
    }


def test_api_pages_and_nests(db):
    found, _ = run(db, "api")
    assert [(r["id"], r["latitude"]) for r in found] == [(1, 52.1), (2, 52.2), (3, None)]
    assert found[0]["readings"] == [
        {"at": "2025-03-04T08:00:00+00:00", "metres": 0.82},
        {"at": "2025-03-04T09:00:00+00:00", "metres": 0.85},
    ]


def test_chinese_advisories_are_keyed_by_cve_where_there_is_one(db):
    found, _ = run(db, "advisories")
    assert [(r["cve"], r["severity"], r["published"], r["affected"]) for r in found] == [
        ("CVE-2099-0001", "高危", "2099-03-05", "2.0 至 2.4"),
        ("CNNVD-209903-1002", "中危", "2099-03-02", "11.2 以前"),
        ("CNVD-2099-09876", "未评级", "2099-02-20", "1.0"),
    ]
    assert found[0]["aliases"] == ["CVE-2099-0001", "CNVD-2099-10001"]
