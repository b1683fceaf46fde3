"""Which URLs belong to a crawl. Every refusal names its rule."""

import re
from collections.abc import Iterable
from importlib.util import find_spec

from focuscrawl.errors import how_to_install
from focuscrawl.links.patterns import Patterns
from focuscrawl.pages.urls import host_of

MAX_URL_LENGTH = 4096
MAX_REDIRECTS = 10
OFF_SEED_HOSTS = "not on a seed's host (--scope seeds)"
_READS_PDF = find_spec("pypdfium2") is not None

# Such a link is not worth a request and a turn of its host's clock.
_NOT_A_PAGE = re.compile(
    r"https?://[^?/]*/[^?]*(?<!\.xml)(?<!\.txt)\.("
    r"7z|apk|avi|avif|bmp|bz2|css|deb|dmg|doc|epub|exe|flac|flv|gif|gz|ico|iso|jar|jpe?g|m4a|mkv"
    r"|mov|mp[34]|mpe?g|msi|ogg|png|pptx?|rar|rpm|svg|tar|tgz|tiff?|ttf|wav|webm|webp|whl|wmv"
    r"|woff2?|xlsx?|xz|zip)$",
    re.IGNORECASE,
)


class Scope:
    def __init__(
        self,
        seed_hosts: Iterable[str] = (),
        *,
        seeds_only: bool = False,
        allow: Iterable[str] = (),
        deny: Iterable[str] = (),
        max_depth: int | None = None,
    ) -> None:
        self._seed_sites = frozenset(map(_site, seed_hosts))
        self._seeds_only = seeds_only
        self._allow = Patterns(allow)
        self._deny = Patterns(deny)
        self._max_depth = max_depth

    def refusal(
        self, url: str, depth: int, redirects: int = 0, is_attachment: bool = False
    ) -> str | None:
        """Return the rule that keeps `url` out, or None if it is in scope."""
        if len(url) > MAX_URL_LENGTH:
            return f"longer than {MAX_URL_LENGTH} characters"
        if redirects > MAX_REDIRECTS:
            return f"more than {MAX_REDIRECTS} redirects in a row"
        host = host_of(url)
        if self._deny and (rule := self.denial(url)):
            return rule
        on_seed_host = _site(host) in self._seed_sites
        if depth == 0 and on_seed_host:  # a seed is the way in, even where --allow is narrower
            return None
        if self._seeds_only and not on_seed_host:
            return OFF_SEED_HOSTS
        if is_attachment:  # it belongs to its page, whatever its type, path or depth
            return None
        if self._allow and not self._allow.match(url, host):
            return "matches no --allow"
        if self._max_depth is not None and depth > self._max_depth:
            return f"deeper than --max-depth {self._max_depth}"
        if (file := _NOT_A_PAGE.match(url)) and not (file[1] == "gz" and "sitemap" in url.lower()):
            return f"a .{file[1].lower()} file, not a page"
        if not _READS_PDF and url[-4:].lower() == ".pdf":
            return f"a PDF file, which needs an extra: {how_to_install('documents')}"
        return None

    def denial(self, url: str) -> str | None:
        pattern = self._deny.match(url, host_of(url))
        return f"matches --deny {pattern}" if pattern else None


def _site(host: str) -> str:
    return host.removeprefix("www.")
