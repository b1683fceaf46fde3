"""A crawl talks only to whom its seeds and links name, and listens to nobody."""

import psutil
import pytest

from support.web import page

# Runs in the crawl and in each of its children. It also stops whatever would leave loopback.
SPY = """
import os, sys

def spy(event, arguments):
    if event in ("socket.connect", "socket.bind", "socket.sendto"):
        target = arguments[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"):
        target = arguments[0]
    else:
        return
    with open(os.environ["SPY_LOG"], "a") as log:
        print(event, target, file=log)
    if target not in ("localhost", "127.0.0.1", "127.0.0.2", "::1"):
        raise OSError("the test allows loopback only")

sys.addaudithook(spy)
"""


@pytest.mark.parametrize("command", [("focuscrawl", "crawl"), ("scrapy", "crawl", "topic_spider")])
def test_no_look_up_connection_or_listener_of_its_own(product, serve, command):
    (product.home / "sitecustomize.py").write_text(SPY)
    log = product.home / "spy.log"
    ports = []

    def last_page(hit):
        family = [crawl, *crawl.children(recursive=True)]
        sockets = [socket for process in family for socket in process.net_connections("inet")]
        ports.append([socket for socket in sockets if not socket.raddr])
        return page()

    other = serve({"/": last_page}, host="127.0.0.2")
    # A cookie with a domain is what makes stock Scrapy download the public suffix list.
    site = serve(
        {"/": page("茶叶 tea", [other.url()], headers={"Set-Cookie": "a=1; Domain=localhost"})}
    )
    options = {
        "out": product.out,
        "seeds": f"http://localhost:{site.port}/",
        "keywords": "tea,茶叶",
        "networks": "127.0.0.0/8",
        "delay": 0,
    }
    mark = "--" if command[0] == "focuscrawl" else "-a"
    env = {
        "PYTHONPATH": product.home,
        "SPY_LOG": log,
        "SCRAPY_SETTINGS_MODULE": "focuscrawl.settings",
        "TLDEXTRACT_CACHE": product.home / "no-cache",
    }
    flags = [f"{mark}{name}={value}" for name, value in options.items()]
    started = product.start(*command, *flags, env=env)
    crawl = psutil.Process(started.pid)
    product.finish(started)
    assert ports == [[]]
    # On import, urllib3 binds a socket and closes it again, to see whether IPv6 works.
    assert set(log.read_text().splitlines()) - {"socket.bind ::1"} == {
        "socket.getaddrinfo localhost",
        "socket.connect 127.0.0.1",
        "socket.connect 127.0.0.2",
    }
