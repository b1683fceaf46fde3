"""An order reaches a lease that is held for its host's clock, as it reaches the queue."""

import pytest

from support.product import LOOPBACK, wait_until
from support.web import tree

# A crawl leases ahead only when it is busy, and by a fraction of a second. This one always does,
# and by a whole delay, so that an order is sure to find a lease in hand.
EAGER = """
from focuscrawl.cli.main import main
from focuscrawl.frontier.sqlite import hosts
from focuscrawl.node import local

hosts._LEEWAY, local._SHORT_SYNC, local._LONGEST_LINGER, local._FURTHEST_AHEAD = 2, 0, 60, 60
raise SystemExit(main())
"""
DELAY = 6


@pytest.fixture
def holding(product, serve):
    site = serve(tree(50))
    flags = ("--seeds", site.url("/0"), "--robots", "ignore", "--delay", DELAY)
    crawl = product.start(
        "python", "-c", EAGER, "crawl", "--out", product.out, "--networks", LOOPBACK, *flags
    )
    wait_until(lambda: site.pages)
    wait_until(lambda: (now := product.status())["fetched"] == 1 and now["in_progress"] == 1)
    return site, crawl


@pytest.mark.parametrize("order", [("pause",), ("edit", "--delay", 200), ("stop",)])
def test_a_held_lease_goes_back_unsent(product, holding, order):
    site, crawl = holding
    product.run(order[0], product.out, *order[1:])
    if order[0] == "stop":
        product.finish(crawl)
    wait_until(lambda: product.status()["in_progress"] == 0)
    assert site.pages == ["/0"]
