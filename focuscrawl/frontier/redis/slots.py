"""Reaches a Redis Cluster, in which each key has a slot and each slot a master.

A shard's keys share one slot, so it needs a plain client of one server, which is looked up for each
new connection as Sentinel's is. redis-py's `RedisCluster` routes each command by itself, and waits
and retries in the call, which would hold up a worker's other shards.
"""

from collections.abc import Sequence
from typing import Any

from redis import Connection, ConnectionPool, Redis, SSLConnection, exceptions
from redis.crc import key_slot

Address = tuple[str, int]

_REDIRECTS = (exceptions.AskError, exceptions.ClusterDownError, exceptions.TryAgainError)


class Topology:
    """Asks a cluster's nodes which of them is a slot's master."""

    def __init__(self, addresses: Sequence[Address], params: dict[str, Any]) -> None:
        self._addresses = list(addresses)
        self._params = params

    def master_of(self, slot: int | None) -> Address:
        """With no slot, return any node that answers."""
        problem: exceptions.RedisError = exceptions.ConnectionError()
        for address in list(self._addresses):
            try:
                ranges, failing = self._ask(address)
            except exceptions.AuthenticationError:
                raise
            except (exceptions.ConnectionError, exceptions.TimeoutError) as error:
                problem = error
                self._addresses = [*(it for it in self._addresses if it != address), address]
                continue
            return address if slot is None else _master_in(ranges, failing, slot)
        raise problem

    def _ask(self, address: Address) -> tuple[list[tuple[range, Address]], set[Address]]:
        """Return the masters' slots, and the nodes that are held to be failing."""
        patience: Any = {"socket_timeout": self._params.get("socket_connect_timeout")}
        with Redis(*address, **self._params | patience) as node:
            table: Any = node.cluster("slots")
            states: Any = node.cluster("nodes")
        down = {it["node_id"] for it in states.values() if "fail" in it["flags"]}
        ranges, failing = [], set()
        for first, last, *servers in table:
            # A node that does not know its own address leaves it out.
            places = [((it[0] or b"").decode() or address[0], it[1]) for it in servers]
            ranges.append((range(first, last + 1), places[0]))
            failing |= {places[0]} if servers[0][2].decode() in down else set()
            self._addresses += [it for it in places if it not in self._addresses]
        return ranges, failing


def _master_in(ranges: list[tuple[range, Address]], failing: set[Address], slot: int) -> Address:
    for slots, master in ranges:
        if slot in slots:
            if master in failing:  # to try a frozen one would take a whole timeout
                raise exceptions.ConnectionError("the master {}:{} is down".format(*master))
            return master
    raise exceptions.ConnectionError(f"no master of the Redis Cluster has slot {slot}")


class SlotConnection(Connection):
    """Connects to its slot's master of the moment, and hangs up when the slot has moved."""

    def __init__(self, topology: Topology, slot: int | None, **params: Any) -> None:
        super().__init__(**params)  # type: ignore[no-untyped-call]
        self._topology, self._slot = topology, slot

    def connect_check_health(self, *args: Any, **kwargs: Any) -> None:
        if not self.is_connected:
            self.host, self.port = self._topology.master_of(self._slot)
        super().connect_check_health(*args, **kwargs)

    def read_response(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().read_response(*args, **kwargs)
        except exceptions.ResponseError as error:
            if not isinstance(error, _REDIRECTS) and "non local key" not in str(error):
                raise
            self.disconnect()  # type: ignore[no-untyped-call]
            is_down = isinstance(error, exceptions.ClusterDownError)
            words = "the Redis Cluster is down" if is_down else f"slot {self._slot} is moving"
            raise exceptions.ConnectionError(words) from None


class SlotSSLConnection(SlotConnection, SSLConnection):
    """The same over TLS."""


class SlotClient(Redis):
    """A client of one slot's master, or of any node. `server_for` gives that of a key."""

    def __init__(self, topology: Topology, params: dict[str, Any], slot: int | None = None) -> None:
        plain = dict(params)
        kind = SlotSSLConnection if plain.pop("ssl", False) else SlotConnection
        pool = ConnectionPool(kind, topology=topology, slot=slot, **plain)
        super().__init__(connection_pool=pool)
        self.auto_close_connection_pool = True
        self._topology, self._params = topology, params
        self._by_slot: dict[int, SlotClient] = {} if slot is None else {slot: self}

    def for_slot(self, slot: int) -> "SlotClient":
        if slot not in self._by_slot:
            self._by_slot[slot] = SlotClient(self._topology, self._params, slot)
        return self._by_slot[slot]


def server_for(client: Redis, key: str) -> Redis:
    """Return the client for a key, and for all others with its hash tag."""
    return client.for_slot(key_slot(key.encode())) if isinstance(client, SlotClient) else client
