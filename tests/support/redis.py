"""A real redis-server on a free loopback port, which a test can kill and start again."""

import socket
import subprocess
import time
from pathlib import Path

import redis
from redis.backoff import NoBackoff
from redis.crc import key_slot
from redis.retry import Retry

from focuscrawl.frontier.redis.keys import prefix_of
from support.product import wait_until
from support.programs import redis_server_program

AOF = ("appendonly yes", "appendfsync always")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class RedisServer:
    """`config` is lines of redis.conf, in which `{port}` stands for the server's port."""

    def __init__(self, folder, *config, sentinel=False):
        self._command = [redis_server_program(), "redis.conf", *["--sentinel"] * sentinel]
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        for tries_left in (2, 1, 0):  # another test may take the port first
            self.port = free_port()
            lines = ["bind 127.0.0.1", "port {port}", *([] if sentinel else ['save ""']), *config]
            text = "\n".join(lines).replace("{port}", str(self.port))
            (self.folder / "redis.conf").write_text(text + "\n")
            try:
                self.start()
                return
            except RuntimeError as error:
                if not tries_left or "already in use" not in str(error):
                    raise

    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}"

    def client(self, **more):
        """Return a client that does not hide a lost connection by trying again."""
        return redis.Redis("127.0.0.1", self.port, **{"retry": Retry(NoBackoff(), 0), **more})

    def start(self):
        """Start on the same port and files, and return once the data is loaded."""
        log = self.folder / "redis.log"
        with log.open("wb") as output:
            self.process = subprocess.Popen(
                self._command, cwd=self.folder, stdout=output, stderr=subprocess.STDOUT
            )
        deadline = time.monotonic() + 60
        # The log tells, whatever password or TLS a connection would need.
        while not any(sign in log.read_text() for sign in ("Ready to accept", "Sentinel ID is")):
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                raise RuntimeError(f"redis-server did not start:\n{log.read_text()}")
            time.sleep(0.01)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def restart(self):
        self.kill()
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()


def start_cluster(start, *config, masters=3, replicas=0, **login):
    """`start` makes a RedisServer. Return the masters, with equal ranges, and then the replicas.

    The first `replicas` masters have one each.
    """
    timing = ("cluster-node-timeout 1500", "repl-diskless-sync-delay 0")
    lax = ("cluster-require-full-coverage no", "cluster-replica-validity-factor 0")
    buses = [free_port() for _ in range(masters + replicas)]
    nodes = [
        start("cluster-enabled yes", f"cluster-port {bus}", *timing, *lax, *config) for bus in buses
    ]
    clients = [node.client(**login) for node in nodes]
    for number, client in enumerate(clients):
        client.cluster("set-config-epoch", number + 1)
        if number < masters:
            first, end = (it * 16384 // masters for it in (number, number + 1))
            client.cluster("addslotsrange", first, end - 1)
    for number, client in enumerate(clients):
        for node, bus in zip(nodes[:number], buses, strict=False):
            client.cluster("meet", "127.0.0.1", node.port, bus)
    wait_until(lambda: all(len(it.cluster("slots")) == masters for it in clients), every=0.05)
    for master, replica in zip(clients, clients[masters:], strict=False):
        replica.cluster("replicate", master.cluster("myid"))

    def is_ready(client):
        known = sum(len(row) - 2 for row in client.cluster("slots"))
        return known == len(nodes) and client.cluster("info")["cluster_state"] == "ok"

    for client in clients[:replicas]:  # Redis lists a replica only once it has had a write
        client.publish("anything", "")
    wait_until(lambda: all(map(is_ready, clients)), every=0.05)
    for client in clients:
        client.close()
    return nodes


def slot_of(name):
    return key_slot(prefix_of(name).encode())


def move_slot(slot, source, target, meanwhile):
    """Do what `redis-cli --cluster reshard` does, with a pause when half the keys have gone."""
    with source.client() as old, target.client() as new:
        new.cluster("setslot", slot, "importing", old.cluster("myid"))
        old.cluster("setslot", slot, "migrating", new.cluster("myid"))
        keys = old.cluster("getkeysinslot", slot, 1000)
        meta = [key for key in keys if key.endswith("meta")]
        old.migrate("127.0.0.1", target.port, [it for it in keys if it not in meta], 0, 5000)
        meanwhile()
        old.migrate("127.0.0.1", target.port, meta, 0, 5000)
        for node in (new, old):
            node.cluster("setslot", slot, "node", new.cluster("myid"))


def start_sentinel(start, service, master, replica):
    """`start` makes a RedisServer. Return a sentinel that is ready to promote the replica."""
    with master.client() as client:  # writes begin to flow up to a second after the link is up
        client.set("replicated", 1)
        wait_until(lambda: client.wait(1, 100), every=0.05)
        client.delete("replicated")
        wait_until(lambda: client.wait(1, 100), every=0.05)
    sentinel = start(
        f"sentinel monitor {service} 127.0.0.1 {master.port} 1",
        f"sentinel down-after-milliseconds {service} 3000",
        f"sentinel failover-timeout {service} 5000",
        sentinel=True,
    )
    with sentinel.client() as client:
        wait_until(lambda: client.sentinel_slaves(service), every=0.05)
    return sentinel
