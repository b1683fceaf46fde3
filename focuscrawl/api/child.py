"""The entry point of a crawl that the library starts. Its argument is a file descriptor."""

import gc
import json
import os
import signal
import sys
import threading

from focuscrawl.errors import CrawlError


def _stop_when_told() -> None:
    """The caller writes to the pipe to stop the crawl, and its death closes the pipe."""
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)


def main() -> int:
    threading.Thread(target=_stop_when_told, name="caller", daemon=True).start()
    with os.fdopen(int(sys.argv[1])) as file:
        order = json.load(file)
    gc.disable()  # the imports leave no garbage; a crawl that starts turns it on again
    from focuscrawl.addon.runner import run_crawl
    from focuscrawl.config.overrides import from_json
    from focuscrawl.scheduler.logs import QUIET

    try:
        return run_crawl(from_json(order["options"]), {QUIET: order["quiet"]} | order["settings"])
    except CrawlError as error:
        print(f"focuscrawl: {error}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
