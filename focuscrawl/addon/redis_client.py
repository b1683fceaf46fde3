"""Finds the cluster's Redis in a URL and scrapy-redis's settings."""

import os
from typing import Any

import redis
from redis.cluster import ClusterNode
from scrapy.settings import BaseSettings
from scrapy_redis.connection import SETTINGS_PARAMS_MAP

from focuscrawl.node.cluster.address import RedisAddress, split_url, through_sentinel

PASSWORD_VARIABLE = "FOCUSCRAWL_REDIS_PASSWORD"


def address_in(settings: BaseSettings, url: str | None) -> RedisAddress:
    url = url or settings["REDIS_URL"]
    params: dict[str, Any] = {
        "socket_timeout": 10,
        "socket_connect_timeout": 3,
        "password": os.environ.get(PASSWORD_VARIABLE) or None,
        **settings.getdict("REDIS_PARAMS"),
    }
    if "+" not in (url or "").partition("://")[0]:
        params |= {name: settings[it] for it, name in SETTINGS_PARAMS_MAP.items() if settings[it]}
    if params.get("redis_cls") == f"{__name__}.SpiderClient":  # it is for REDIS_URL, not for `url`
        del params["redis_cls"]
    ours = ("url", "retry", "retry_on_timeout", "decode_responses")
    return RedisAddress(url, {name: it for name, it in params.items() if name not in ours})


def connect(settings: BaseSettings, url: str | None) -> redis.Redis:
    return address_in(settings, url).connect()


class SpiderClient:
    """Makes a `RedisSpider`'s own `server` from the URLs that scrapy-redis does not know."""

    @staticmethod
    def from_url(url: str, **params: Any) -> redis.Redis | redis.RedisCluster:
        params = {"password": os.environ.get(PASSWORD_VARIABLE) or None} | params
        del params["retry_on_timeout"]
        if "+sentinel://" in url:
            return through_sentinel(url, params)
        places, _, found = split_url(url, 6379)
        nodes = [ClusterNode(*place) for place in places]  # type: ignore[no-untyped-call]
        return redis.RedisCluster(startup_nodes=nodes, **params | found)
