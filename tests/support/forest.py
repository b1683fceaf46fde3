"""A tree of pages over several hosts, which belong to different shards."""

from collections import Counter

from focuscrawl.core.shards import shard_of
from focuscrawl.storage.folder import Folder
from focuscrawl.storage.shards import shards_of
from support.folders import query
from support.web import page

SHARDS = 4


def host_in(shard, nth=0, shards=SHARDS):
    hosts = (f"127.0.0.{n}" for n in range(1, 255))
    return [it for it in hosts if shard_of(f"http://{it}/", shards) == shard][nth]


def folders_of(out):
    return [it.path for it in shards_of(Folder(out))]


def query_all(out, sql):
    return [row for folder in folders_of(out) for row in query(folder, sql)]


def stored_urls(out):
    return sorted(url for (url,) in query_all(out, "SELECT url FROM pages"))


class Forest:
    """Page N is on the host of shard N % 4, and has one inlink: a lost link loses its subtree."""

    def __init__(self, serve, size, fan_out=3):
        self.routes = {}
        self.sites = [serve(self.routes, host_in(shard)) for shard in range(SHARDS)]
        self.urls = [self.sites[n % SHARDS].url(f"/{n}") for n in range(size)]
        for n in range(size):
            text = f"Page {n} of the tree is about orchards. " * 20
            links = self.urls[n * fan_out + 1 : (n + 1) * fan_out + 1]
            self.routes[f"/{n}"] = page(text, links, f"Page {n}")

    @property
    def pages(self):
        return [path for site in self.sites for path in site.pages]

    @property
    def repeats(self):
        return [path for path, count in Counter(self.pages).items() if count > 1]
