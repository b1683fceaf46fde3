"""A request comes back from its stored form as it was, or is refused with the part at fault."""

import json
from collections import defaultdict, namedtuple
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from enum import Enum

import pytest
import scrapy
from scrapy.http import JsonRequest

from focuscrawl.errors import CrawlError
from focuscrawl.scheduler.stored_requests import dump_request, load_request

Point = namedtuple("Point", "x y")


class Colour(Enum):
    RED = 1


class Book(scrapy.Item):
    title = scrapy.Field()


@dataclass
class Price:
    amount: Decimal


class Shop(scrapy.Spider):
    name = "shop"

    def detail(self, response):
        pass

    def __failed(self, failure):
        pass


def stored(request, spider):
    return dump_request(request, spider, request.headers, request.meta)


def test_every_part_of_a_request_comes_back_on_another_instance_of_the_spider():
    values = {
        "item": Book(title="茶经"),
        "price": Price(Decimal("1.50")),
        "places": {1: Point(2, 3), (4,): {b"\xff"}},
        "others": [Colour.RED, datetime(2024, 1, 2, tzinfo=UTC), ["tuple", []], None, 2**70],
    }
    first, second = Shop(), Shop()
    request = JsonRequest(
        "https://example.org/api?q=1",
        data={"茶": 1},
        callback=first.detail,
        errback=first._Shop__failed,
        headers={"X-Two": ["a", b"\xe9"]},
        cookies={"id": "7"},
        meta=values,
        cb_kwargs=values,
        priority=-3,
        dont_filter=True,
        flags=["mine"],
    )
    again = load_request(stored(request, first), second)
    assert type(again) is JsonRequest
    assert (again.callback, again.errback) == (second.detail, second._Shop__failed)
    for name in set(request.attributes) - {"callback", "errback"}:
        assert getattr(again, name) == getattr(request, name), name
    assert [type(again.meta[key]) for key in ("item", "price")] == [Book, Price]


@pytest.mark.parametrize(
    ("parts", "words"),
    [
        ({"callback": lambda response: None}, "callback: <lambda> is no method of the spider"),
        ({"meta": {"lock": object()}}, r"meta\['lock'\]: a value of the type object"),
        ({"cb_kwargs": {"tally": defaultdict(int)}}, r"cb_kwargs\['tally'\].* defaultdict"),
        ({"body": "x" * 9 * 2**20}, "larger than 8 MiB"),
    ],
)
def test_what_cannot_be_stored_is_named(parts, words):
    with pytest.raises(CrawlError, match=words):
        stored(scrapy.Request("https://example.org/", **parts), Shop())


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"spider": "other"}, "it is for the spider other"),
        ({"callback": ["method", "gone"]}, "has no method gone"),
        ({"class": "subprocess:Popen"}, "request class subprocess:Popen is not loaded"),
        ({"meta": {"x": ["object", "subprocess:Popen", {"args": "true"}]}}, "item class"),
    ],
)
def test_a_stored_request_makes_only_the_spiders_own_methods_and_items(change, words):
    text = json.dumps({"spider": "shop", "url": "https://example.org/"} | change)
    with pytest.raises(CrawlError, match=words):
        load_request(text, Shop())
