"""Resolves a host's name to the addresses that the crawl may connect to."""

import asyncio
from collections.abc import Iterable
from itertools import filterfalse, islice

from focuscrawl.fetch.dns import DnsCache
from focuscrawl.fetch.errors import ErrorKind, FetchError
from focuscrawl.fetch.networks import Address, Networks, parse_address

_SEEDS_ASKED_AT_ONCE = 32


class AddressBook:
    """Applies `Networks` to DNS answers, and learns the seeds' own addresses from them."""

    def __init__(self, dns: DnsCache, networks: Networks) -> None:
        self.dns = dns
        self.networks = networks
        self._seeds: set[str] = set()
        self._unresolved_seeds: dict[str, None] = {}

    def add_seeds(self, hosts: Iterable[str]) -> None:
        for host in filterfalse(self._seeds.__contains__, hosts):
            self._seeds.add(host)
            if literal := parse_address(host):
                self.networks.add_seed([literal])
            else:
                self._unresolved_seeds[host] = None

    async def allowed(self, host: str) -> tuple[Address, ...]:
        """Return the host's addresses that may be connected to; raise if there is none."""
        addresses = await self._resolve(host)
        if not self.networks.is_explicit and not any(map(self.networks.allows, addresses)):
            # It may be a seed's address under another name, met first in a resumed crawl.
            seeds = list(islice(self._unresolved_seeds, _SEEDS_ASKED_AT_ONCE))
            for seed in seeds:  # to the back, or those that never resolve would hide the rest
                self._unresolved_seeds[seed] = self._unresolved_seeds.pop(seed)
            await asyncio.gather(*map(self._resolve, seeds), return_exceptions=True)
        if allowed := tuple(filter(self.networks.allows, addresses)):
            return allowed
        raise FetchError(ErrorKind.BARRED, self.networks.refusal(addresses[0]))

    async def check_proxied(self, host: str) -> None:
        """Raise unless a proxy may be asked for `host`. It is free to pick any of the addresses."""
        try:
            addresses = await self._resolve(host)
        except FetchError as error:
            if self.networks.is_explicit or error.kind is ErrorKind.POSTPONED:
                raise
            return  # on many networks, only the proxy can resolve outside names
        for address in addresses:
            if not self.networks.allows(address):
                raise FetchError(ErrorKind.BARRED, self.networks.refusal(address))

    async def _resolve(self, host: str) -> tuple[Address, ...]:
        addresses = await self.dns.resolve(host)
        # Only a seed's first answer is its own, so that it cannot later point into a LAN.
        if host in self._unresolved_seeds:
            del self._unresolved_seeds[host]
            self.networks.add_seed(addresses)
        return addresses
