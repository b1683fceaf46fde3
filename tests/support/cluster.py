"""A control node and its workers as real processes, and a site that can hold their requests."""

import threading
from collections import Counter

from focuscrawl.frontier.redis.control import RedisControl
from focuscrawl.frontier.redis.messages import CrawlGoneError
from focuscrawl.frontier.redis.slots import server_for
from support.folders import archived_paths, paths_of
from support.product import wait_until

NAME = "orchards"


class Gate:
    """Wraps routes: after `passes` requests, the others wait until the gate is moved on."""

    def __init__(self, routes, passes):
        self.routes = {path: self._guarded(reply) for path, reply in routes.items()}
        self.waiting = 0
        self._passes = passes
        self._changed = threading.Condition()

    def _guarded(self, reply):
        def answer(hit):
            with self._changed:
                self.waiting += 1
                self._changed.wait_for(lambda: self._passes > 0, timeout=200)
                self.waiting -= 1
                self._passes -= 1
            return reply

        return answer

    def holds(self, count):
        wait_until(lambda: not self._passes and self.waiting >= count)

    def open(self, passes=10**9):
        with self._changed:
            self._passes = passes
            self._changed.notify_all()


class Cluster:
    """`url` is how the nodes reach Redis; `client` is the test's own way there."""

    def __init__(self, product, url, client, name=NAME):
        self.product, self.url, self.client, self.name = product, url, client, name
        self.control = None
        self.workers = []

    def start_control(self, *flags, **more):
        own = ("--redis", self.url, "--name", self.name, "--workers", 0, "--processes", 0)
        self.control = self.product.start_crawl(*own, *flags, **more)
        return self.control

    def start_worker(self, *flags, **more):
        worker = self.product.start("focuscrawl", "worker", "--redis", self.url, *flags, **more)
        self.workers.append(worker)
        return worker

    def start(self, *flags, seeds, workers=3):
        """The seeds come last, so that every worker takes part however slowly it starts."""
        self.start_control(*flags)
        for _ in range(workers):
            self.start_worker("--name", self.name)
        self.joined(workers)
        key = f"{self.name}:start_urls"
        server_for(self.client, key).rpush(key, *seeds)

    def shared(self):
        return RedisControl(self.client, self.name)

    def joined(self, count):
        def all_there():
            assert self.control.poll() is None, self.control.communicate()[1]
            try:
                return len(self.shared().nodes()) == count
            except CrawlGoneError:
                return False

        wait_until(all_there, seconds=120, every=0.05)

    def kill(self, process):
        process.kill()
        process.communicate()
        if process in self.workers:
            self.workers.remove(process)

    def finish(self):
        """Every process has to exit with 0 by itself. Return what each said, the control first."""
        return [self.product.finish(process).stderr for process in (self.control, *self.workers)]

    def assert_holds_once(self, routes):
        assert paths_of(self.product.export()) == sorted(routes)
        assert archived_paths(self.product.out) == sorted(routes)
        status = self.product.status()
        assert (status["state"], status["fetched"]) == ("finished", len(routes))
        assert status["queued"] == status["failed"] == status["to_retry"] == 0


def repeats(site):
    """The pages that were asked for more than once."""
    return [path for path, count in Counter(site.pages).items() if count > 1]
