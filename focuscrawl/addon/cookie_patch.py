"""Keeps Scrapy's cookie middleware from downloading the Public Suffix List.

Scrapy has no setting or public method for this, so it is the one place where we patch it.
"""

from functools import partial

from scrapy.downloadermiddlewares import cookies

from focuscrawl.core.urls.domains import suffix_list


def use_bundled_suffix_list() -> None:
    cookies._split_domain = partial(suffix_list(), include_psl_private_domains=True)  # type: ignore[assignment]
