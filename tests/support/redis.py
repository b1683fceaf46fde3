"""A real redis-server on a free loopback port, which a test can kill and start again."""

import socket
import subprocess
import time
from pathlib import Path

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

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


def start_sentinel(start, service, master, replica):
    """`start` makes a RedisServer. Return a sentinel that is ready to promote the replica."""
    with replica.client() as client:
        wait_until(lambda: client.info()["master_link_status"] == "up", every=0.05)
    sentinel = start(
        f"sentinel monitor {service} 127.0.0.1 {master.port} 1",
        f"sentinel down-after-milliseconds {service} 3000",
        f"sentinel failover-timeout {service} 5000",
        sentinel=True,
    )
    with sentinel.client() as client:
        wait_until(lambda: client.sentinel_slaves(service), every=0.05)
    return sentinel
