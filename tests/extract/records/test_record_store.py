from itertools import permutations

import pytest

from focuscrawl.core.urls.canonical import url_key
from focuscrawl.storage import records as store
from focuscrawl.storage.rule_health import STREAK, ailing_rules

LIST, STORY = "http://a.test/list", "http://a.test/story"


def row(site="a", key=("id",), detail=None, defaults=None, **fields):
    record = {"site": site, "name": "item", "key": list(key), "fields": fields}
    return record | ({"detail": detail} if detail else {}) | {"defaults": defaults or {}}


def rows(*records):
    return {"records": list(records), "checks": [check("", bool(records))]}


def detail(**fields):
    return {"details": [{"site": "a", "name": "item", "fields": fields}]}


def check(field, matched, expected=True):
    return {"site": "a", "name": "item", "field": field, "matched": matched, "expected": expected}


def fields(db):
    return [{k: v for k, v in r.items() if k not in store.METADATA} for r in store.records(db)]


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_records_merge_by_key_across_sites_and_keep_their_sources(db, order):
    pages = [
        (LIST, row(id=1, title="A", level=None, tags=["x"], defaults={"level": "unknown"})),
        ("http://b.test/", row("b", id=1, title="B", level="high", tags=["y", "x"])),
    ]
    for number in order:
        store.save(db, pages[number][0], {"records": [pages[number][1]]})
    assert fields(db) == [{"id": 1, "title": "A", "level": "high", "tags": ["x", "y"]}]
    assert next(store.records(db))["_sources"] == [
        {"site": "a", "url": LIST},
        {"site": "b", "url": "http://b.test/", "differs": {"title": "B"}},
    ]
    store.save(db, "http://b.test/", {})
    assert fields(db) == [{"id": 1, "title": "A", "level": "unknown", "tags": ["x"]}]
    assert store.columns(db) == ["id", "title", "level", "tags", *store.METADATA]


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_a_row_and_its_redirected_detail_page_join_in_any_order(db, order):
    def redirect():
        db.execute(
            "INSERT INTO redirects VALUES (?, ?, NULL, 1, ?)", (url_key(STORY), STORY, STORY + "/")
        )
        store.save_redirect(db, STORY, STORY + "/")

    steps = [
        lambda: store.save(db, LIST, rows(row(id=None, title="Cut…", day=3, detail=STORY))),
        lambda: store.save(db, STORY + "/", detail(id=7, title="Cut short")),
        redirect,
    ]
    for number in order:
        steps[number]()
    assert fields(db) == [{"id": 7, "title": "Cut short", "day": 3}]
    store.save(db, "http://b.test/", {"records": [row("b", id="7", more=True)]})
    assert store.counts(db) == {"item": 1}


def test_a_refetch_replaces_and_since_gives_each_change(db):
    first = rows(row(id=1, v="a"), row(id=2, v="b"), row(id=3, v="c"))
    assert store.save(db, LIST, first) == 3
    assert store.save(db, LIST, first) == 0
    assert [r["_cursor"] for r in store.records(db)] == [1, 2, 3]
    store.save(db, LIST, rows(row(id=4, v="d"), row(id=1, v="a"), row(id=2, v="B")))
    changes = [(r["id"], r["_status"], r["_version"]) for r in store.records(db, since=3)]
    assert changes == [(4, "new", 1), (2, "changed", 2), (3, "gone", 2)]
    assert [r["id"] for r in store.records(db)] == [1, 4, 2]
    assert store.record(db, next(store.records(db))["_id"])["v"] == "a"


def test_rows_with_no_key_stay_apart_and_survive_a_shift(db):
    same, other = row(key=(), v="+1"), row(key=(), v="no")
    store.save(db, LIST, rows(same, same))
    assert store.save(db, LIST, rows(other, same, same)) == 1
    assert store.counts(db) == {"item": 3}


def test_an_article_pushed_off_its_list_stays_until_its_own_page_goes(db):
    store.save(db, LIST, rows(row(id=1, detail=STORY)))
    store.save(db, STORY, detail(body="text"))
    store.save(db, LIST, rows(row(id=2, detail=STORY + "2")))
    assert fields(db) == [{"id": 1, "body": "text"}, {"id": 2}]
    store.save(db, STORY, {})
    assert fields(db) == [{"id": 2}]


def test_a_rule_that_stops_matching_keeps_its_records_and_is_reported(db):
    store.save(db, LIST, rows(row(id=1)))
    assert ailing_rules(db) == []
    for _ in range(2):
        store.save(db, LIST, rows())
        assert [rule.message for rule in ailing_rules(db)] == [
            f"site a: rule 'item' stopped matching on 1 page, such as {LIST}"
        ]
    assert fields(db) == [{"id": 1}]
    store.save(db, LIST, rows(row(id=1)))
    assert ailing_rules(db) == []


def test_new_pages_reveal_a_change_only_where_a_match_was_expected(db):
    for number in range(2 * STREAK):
        assert [rule.field for rule in ailing_rules(db)] == ["typo"] * bool(number)
        old = number < STREAK
        checks = [check("", old, expected=False), check("date", old), check("typo", False)]
        store.save(db, f"{STORY}{number}", {"checks": checks})
    assert [(r.field, r.state) for r in ailing_rules(db)] == [
        ("date", "stopped"),
        ("typo", "never"),
    ]


def test_a_detail_page_completes_a_record_and_only_its_next_version_changes_it(db):
    store.save(db, LIST, rows(row(id=1, detail=STORY)), is_first=True)
    seen = []
    for body, is_first in (("one", True), ("two", False)):
        store.save(db, STORY, detail(body=body), is_first=is_first)
        seen += [(r["body"], r["_status"], r["_version"], r["_cursor"]) for r in store.records(db)]
    assert seen == [("one", "new", 1, 2), ("two", "changed", 2, 3)]
