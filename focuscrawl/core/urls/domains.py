"""Registered domains, by the Public Suffix List that comes with tldextract."""

from functools import cache, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tldextract import TLDExtract


@lru_cache(maxsize=20_000)
def domain_of(host: str) -> str:
    """Return `example.co.uk` for `www.example.co.uk`. An IP address is its own domain."""
    if ":" in host or host.rpartition(".")[2].isdigit():
        return host
    parts = suffix_list().extract_str(host, include_psl_private_domains=True)
    if not parts.suffix:  # a private network's own ending
        return ".".join(host.split(".")[-2:])
    return parts.top_domain_under_public_suffix or host


@cache
def suffix_list() -> "TLDExtract":
    from tldextract import TLDExtract  # on use, which keeps `--help` quick

    return TLDExtract(suffix_list_urls=(), cache_dir=None)  # with no URLs, it downloads nothing
