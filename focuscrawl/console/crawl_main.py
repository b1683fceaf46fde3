"""The entry point of a crawl that the console starts.

Its options arrive as JSON on standard input, already checked. As flags, a keyword or a seed could
be taken for the name of a file.
"""

import json
import sys

from focuscrawl.addon.runner import run_crawl
from focuscrawl.config.overrides import from_json
from focuscrawl.errors import CrawlError
from focuscrawl.scheduler.logs import QUIET

if __name__ == "__main__":
    try:
        sys.exit(run_crawl(from_json(json.load(sys.stdin)), {QUIET: True}, in_project=False))
    except CrawlError as error:
        sys.exit(str(error))
