"""From a host's name to the addresses that the crawl may use for it."""

import asyncio
from collections.abc import Iterable
from itertools import islice

from focuscrawl.net.dns import DnsCache
from focuscrawl.net.networks import Address, Networks, parse_address
from focuscrawl.net.trouble import Kind, TroubleError

_SEEDS_ASKED_AT_ONCE = 32


class AddressBook:
    def __init__(self, dns: DnsCache, networks: Networks) -> None:
        self.dns = dns
        self.networks = networks
        self._seeds: set[str] = set()
        self._unresolved_seeds: dict[str, None] = {}

    def add_seeds(self, hosts: Iterable[str]) -> None:
        for host in hosts:
            if literal := parse_address(host):
                self.networks.add_seed([literal])
            elif host not in self._seeds:
                self._seeds.add(host)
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
        raise TroubleError(Kind.BARRED, self.networks.refusal(addresses[0]))

    async def check_proxied(self, host: str) -> None:
        """Raise unless a proxy may be asked for `host`. It is free to pick any of the addresses."""
        try:
            addresses = await self._resolve(host)
        except TroubleError as trouble:
            if self.networks.is_explicit or trouble.kind is Kind.POSTPONED:
                raise
            return  # on many networks, only the proxy can resolve outside names
        for address in addresses:
            if not self.networks.allows(address):
                raise TroubleError(Kind.BARRED, self.networks.refusal(address))

    async def _resolve(self, host: str) -> tuple[Address, ...]:
        addresses = await self.dns.resolve(host)
        # Only a seed's first answer is its own, so that it cannot later point into a LAN.
        if host in self._unresolved_seeds:
            del self._unresolved_seeds[host]
            self.networks.add_seed(addresses)
        return addresses
