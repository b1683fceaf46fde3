import threading

from support.outages import FAILURES, orchard
from support.product import wait_until


def test_a_refused_worker_is_named_and_a_sites_outage_waited_out(cluster, product, serve):
    routes, outage = orchard(60, fan_out=8), []
    refusals = serve({"*": FAILURES["403"]}, "127.0.0.2")  # it stands in for a proxy
    both_joined = threading.Event()

    def answer(hit):
        both_joined.wait(120)
        if not outage and "fails where" in product.log():
            outage.extend([FAILURES["404"]] * 5 + [None])
        return (outage.pop(0) if len(outage) > 1 else None) or routes[hit.path]

    site = serve({"*": answer})
    cluster.start_control("--delay", 0.03, "--index", "no")
    cluster.start_worker("--processes", 0)
    cluster.joined(1)
    cluster.client.rpush(f"{cluster.name}:start_urls", site.url("/0"))
    wait_until(lambda: site.pages)  # a refusal of the only seed would end the crawl
    bad = cluster.start_worker("--processes", 0, env={"http_proxy": refusals.origin})
    cluster.joined(2)
    both_joined.set()
    said = cluster.finish()[0]

    cluster.assert_holds_once(routes)
    assert outage == [None]
    assert f":{bad.pid} fails where others succeed (HTTP 403)" in said
    assert len(refusals.hits) < 40
