"""Which URLs belong to a crawl. Every refusal names its rule."""

import re
from collections.abc import Iterable
from importlib.util import find_spec

from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.core.urls.canonical import host_of
from focuscrawl.core.urls.patterns import Patterns
from focuscrawl.errors import how_to_install

MAX_URL_LENGTH = 4096
MAX_REDIRECTS = 10
OFF_SEED_HOSTS = Reason(Code.OFF_SEED_HOSTS)
_READS_PDF = find_spec("pypdfium2") is not None

# Such a link would only waste a request, and the delay that follows it.
_NOT_A_PAGE = re.compile(
    r"https?://[^?/]*/[^?]*(?<!\.xml)(?<!\.txt)\.("
    r"7z|apk|avi|avif|bmp|bz2|css|deb|dmg|epub|exe|flac|flv|gif|gz|ico|iso|jar|jpe?g|m4a|mkv"
    r"|mov|mp[34]|mpe?g|msi|ogg|png|rar|rpm|svg|tar|tgz|tiff?|ttf|wav|webm|webp|whl|wmv"
    r"|woff2?|xz|zip)$",
    re.IGNORECASE,
)


class Scope:
    """Applies the rules on hosts, patterns, depth and file types to a URL."""

    def __init__(
        self,
        seed_hosts: Iterable[str] = (),
        *,
        seeds_only: bool = False,
        allow: Iterable[str] = (),
        deny: Iterable[str] = (),
        max_depth: int | None = None,
    ) -> None:
        self._seed_sites = {host.removeprefix("www.") for host in seed_hosts}
        self._seeds_only = seeds_only
        self._allow = Patterns(allow)
        self._deny = Patterns(deny)
        self._max_depth = max_depth

    def refusal(
        self,
        url: str,
        depth: int,
        redirects: int = 0,
        is_attachment: bool = False,
        is_request: bool = False,
    ) -> Reason | None:
        """Return the rule that keeps `url` out, or None if it is in scope.

        A user's request may be for any kind of file, and Scrapy limits its length and redirects.
        """
        if len(url) > MAX_URL_LENGTH and not is_request:
            return Reason(Code.LONG_URL, MAX_URL_LENGTH)
        if redirects > MAX_REDIRECTS and not is_request:
            return Reason(Code.MANY_REDIRECTS, MAX_REDIRECTS)
        host = host_of(url)
        if self._deny and (rule := self.denial(url)):
            return rule
        on_seed_host = host.removeprefix("www.") in self._seed_sites
        if depth == 0 and on_seed_host:  # a seed is the way in, even where --allow is narrower
            return None
        if self._seeds_only and not on_seed_host:
            return OFF_SEED_HOSTS
        if is_attachment:  # it belongs to its page, whatever its type, path or depth
            return None
        if self._allow and not self._allow.match(url, host):
            return Reason(Code.NOT_ALLOWED)
        if self._max_depth is not None and depth > self._max_depth:
            return Reason(Code.TOO_DEEP, self._max_depth)
        if is_request:
            return None
        if (file := _NOT_A_PAGE.match(url)) and not (file[1] == "gz" and "sitemap" in url.lower()):
            return Reason(Code.FILE_ENDING, file[1].lower())
        if not _READS_PDF and url[-4:].lower() == ".pdf":
            return Reason(Code.PDF_LINK, how_to_install("documents"))
        return None

    def denial(self, url: str) -> Reason | None:
        pattern = self._deny.match(url, host_of(url))
        return Reason(Code.DENIED, pattern) if pattern else None
