"""What a crawl's options need of this machine, checked before the first request."""

import os
import sys
from collections.abc import Mapping, Sequence

from focuscrawl.config.chromium import check_chromium
from focuscrawl.config.options import Options
from focuscrawl.config.proxylist import check_logins
from focuscrawl.config.sitefile.cookies import read_cookies
from focuscrawl.core.site import Site
from focuscrawl.extract.records.lookup import Sites


def check_secrets(sites: Sequence[Site], environment: Mapping[str, str] = os.environ) -> None:
    """Raise CrawlError for a variable that is not set, or a cookie file that is of no use."""
    Sites(sites).check_secrets(environment)
    for site in sites:
        if site.cookie_file:
            read_cookies(site)


def check_prerequisites(options: Options) -> None:
    """Raise CrawlError for a missing secret, extra, browser or model, or fetch the model."""
    check_secrets(options.site)
    check_logins(options.proxy)
    check_chromium(options)
    if options.geo:
        from focuscrawl.extract.geo.capabilities import require_owslib

        require_owslib()
    if options.semantic:
        from focuscrawl.relevance.semantic.vectors import prepare_vectors

        prepare_vectors(options.semantic, lambda text: print(text, file=sys.stderr))
