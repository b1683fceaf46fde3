import json
import shutil

import pytest

from support.product import Product
from support.sharded import SITE_FILE, Commands, four_sites, shop
from support.subjects import SKY, article
from support.web import NOT_FOUND


@pytest.fixture(scope="package")
def sites():
    sites = four_sites()
    yield sites
    for site in sites:
        site.close()


@pytest.fixture(scope="package")
def original(tmp_path_factory, sites):
    """A crawl of one shard, with a recrawl that has found changes on every site. Only read it."""
    product = Product(tmp_path_factory.mktemp("original"))
    rules = SITE_FILE.format(seeds=json.dumps([site.url("/shop") for site in sites]))
    (product.home / "shops.toml").write_text(rules, encoding="utf-8")
    flags = ("--processes", 0, "--retries", 0)
    product.crawl("--seeds", sites[0].url(), "--keywords", SKY, "--site", "shops.toml", *flags)
    for number, site in enumerate(sites):
        site.routes["/sky/0"] = article("sky", 100 + number)
    sites[1].routes["/sky/1"] = NOT_FOUND
    sites[2].routes["/shop"] = shop(common=12, new=7)
    product.run("recrawl", product.out, "--all", *flags)
    return Commands(product.out)


@pytest.fixture(scope="package")
def dealt(original):
    """The same crawl in four shards. Only read it."""
    return original.resharded(original.path.with_name("four"), 4)


@pytest.fixture
def both(original, dealt, tmp_path):
    """A copy of each, to be changed."""
    return [Commands(shutil.copytree(it.path, tmp_path / it.path.name)) for it in (original, dealt)]
