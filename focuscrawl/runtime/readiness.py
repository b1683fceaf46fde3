"""What a crawl's options need of this machine, checked before the first request."""

import os
import sys

from focuscrawl.config.chromium import check_chromium
from focuscrawl.config.options import Options
from focuscrawl.sites.lookup import Sites


def check_readiness(options: Options) -> None:
    """Raise CrawlError for a missing secret, extra, browser or model, or fetch the model."""
    Sites(options.site).check_secrets(os.environ)
    check_chromium(options)
    if options.geo == "yes":
        from focuscrawl.geo.capabilities import require_owslib

        require_owslib()
    if options.semantic:
        from focuscrawl.semantic.vectors import prepare_vectors

        prepare_vectors(options.semantic, lambda text: print(text, file=sys.stderr))
