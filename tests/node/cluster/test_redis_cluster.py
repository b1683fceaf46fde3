"""A real Redis Cluster: where the shards lie, and one shard in it. See also ../shards."""

import shutil
from collections import Counter
from pathlib import Path

import pytest

from focuscrawl.addon.redis_client import SpiderClient
from focuscrawl.frontier.redis.keys import shard_name
from support.product import LOOPBACK
from support.redis import slot_of, start_cluster
from support.web import tree


@pytest.mark.parametrize("name", ["orchards", "第二 {*}", "a-1f00c2"])
@pytest.mark.parametrize(("shards", "masters"), [(8, 4), (4, 4), (8, 3), (6, 3), (3, 8), (64, 16)])
def test_the_shards_are_dealt_evenly_to_the_masters(name, shards, masters):
    names = [shard_name(name, number, shards) for number in range(shards)]
    loads = Counter(slot_of(it) * masters // 16384 for it in names)
    assert len(set(names)) == shards
    assert max(loads.values()) == -(-shards // masters)


def test_a_redis_spider_takes_the_url_from_its_settings(product, start_redis, serve):
    example = Path(__file__).parents[3] / "examples" / "from_scrapy_redis"
    shutil.copytree(example, product.home, dirs_exist_ok=True)
    url = f"redis+cluster://127.0.0.1:{start_cluster(start_redis)[0].port}"
    server = SpiderClient.from_url(url, retry_on_timeout=True)
    server.rpush("titles:start_urls", serve(tree(4)).url("/0"))
    flags = (f"-sREDIS_URL={url}", f"-sFOCUSCRAWL_NETWORKS={LOOPBACK}", "-sDOWNLOAD_DELAY=0")
    quiet = ("-sTELNETCONSOLE_ENABLED=0", "-sREMOTE_CONTROL_ENABLED=0")
    product.finish(product.start("scrapy", "crawl", "titles", "-oall.jsonl", *flags, *quiet))
    assert len((product.home / "all.jsonl").read_text().splitlines()) == 4
    assert not server.exists("titles:start_urls")
