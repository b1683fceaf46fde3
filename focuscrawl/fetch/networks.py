"""Which addresses a crawl may connect to. A page must not be able to steer it into a LAN."""

from collections.abc import Iterable
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason

Address = IPv4Address | IPv6Address

_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ip_network("2000::/3")


@lru_cache(maxsize=10_000)
def parse_address(text: str) -> Address | None:
    """Return the address that `text` spells, or None if it is a name."""
    if ":" not in text and not text[:1].isdigit():  # spares a long list of seeds the exceptions
        return None
    try:
        address = ip_address(text.partition("%")[0])
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


@lru_cache(maxsize=10_000)
def is_public(address: Address) -> bool:
    if isinstance(address, IPv6Address):
        # A gateway passes these on to the IPv4 address inside.
        if address in _NAT64:
            return is_public(IPv4Address(address.packed[-4:]))
        if address.sixtofour is not None:
            return is_public(address.sixtofour)
        return address in _GLOBAL_UNICAST and address.is_global
    return address.is_global and not address.is_multicast


class Networks:
    """Allows the given networks; or with none given, every public address and the seeds' own."""

    def __init__(self, networks: Iterable[str] = ()) -> None:
        self.limit_to(networks)
        self._seed_addresses: set[Address] = set()

    def limit_to(self, networks: Iterable[str]) -> None:
        self._networks = [ip_network(network) for network in networks]

    @property
    def is_explicit(self) -> bool:
        return bool(self._networks)

    def add_seed(self, addresses: Iterable[Address]) -> None:
        self._seed_addresses.update(addresses)

    def allows(self, address: Address) -> bool:
        if self._networks:
            return any(address in network for network in self._networks)
        return is_public(address) or address in self._seed_addresses

    def refusal(self, address: object) -> Reason:
        if self._networks:
            return Reason(Code.OUTSIDE_NETWORKS, str(address))
        return Reason(Code.PRIVATE_ADDRESS, str(address))
