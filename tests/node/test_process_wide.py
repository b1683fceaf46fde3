"""What a crawl changes in, or assumes of, the process that it runs in."""

import subprocess
import sys

from support.web import page

AT_EXIT = """
import atexit, gc, sys

if "--out" in sys.argv or "topic_spider" in sys.argv:
    atexit.register(lambda: print("gc", gc.isenabled(), gc.get_freeze_count() > 0, file=sys.stderr))
"""
INTERRUPTED_EARLY = """
import signal
from scrapy import Spider
from scrapy.crawler import AsyncCrawlerProcess
from focuscrawl.scheduler.interrupts import Interrupts

class Early(Spider):
    name = "early"

    def __init__(self):
        signal.raise_signal(signal.SIGINT)
        Interrupts()

process = AsyncCrawlerProcess({"TELNETCONSOLE_ENABLED": False, "REMOTE_CONTROL_ENABLED": False})
process.crawl(Early)
process.start()
"""


def test_the_collector_is_tuned_only_in_our_own_process(product, serve):
    (product.home / "sitecustomize.py").write_text(AT_EXIT)
    url, env = serve({"/": page()}).url(), {"PYTHONPATH": product.home}
    assert "gc True True" in product.crawl("--seeds", url, env=env).stderr
    assert "gc True False" in product.scrapy(seeds=url, env=env).stderr


def test_a_signal_that_scrapy_took_first_is_noticed():
    """Only the name of Scrapy's next handler shows it, so this fails if that is renamed."""
    command = [sys.executable, "-c", INTERRUPTED_EARLY]
    run = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    assert "interrupted before the crawl began" in run.stderr
