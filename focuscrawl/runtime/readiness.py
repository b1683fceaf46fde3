"""What a crawl's options need of this machine, checked before the first request."""

import os
import sys

from focuscrawl.config.options import Options
from focuscrawl.sites.lookup import Sites


def check_readiness(options: Options) -> None:
    """Raise CrawlError for a missing secret, extra or model. A model is downloaded now."""
    Sites(options.site).check_secrets(os.environ)
    if options.geo == "yes":
        from focuscrawl.geo.capabilities import require_owslib

        require_owslib()
    if options.semantic:
        from focuscrawl.semantic.models import prepare

        prepare(options.semantic, lambda text: print(text, file=sys.stderr))
