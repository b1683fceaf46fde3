"""Checks `export --output s3://...` against SeaweedFS, a real S3 server, on loopback.

Usage: python scripts/check_s3.py [PATH-OF-weed]
"""

import json
import os
import random
import shutil
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import pyrage
from s3fs import S3FileSystem

from focuscrawl.query.export.destinations import destination

LOGIN = {"accessKey": "focuscrawl", "secretKey": "only-for-this-check"}
SERVICES = ("master", "volume", "filer", "s3")


def free_ports(count: int) -> list[int]:
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [each.getsockname()[1] for each in sockets]
    for each in sockets:
        each.close()
    return ports


def start_server(weed: str, home: Path) -> subprocess.Popen[bytes]:
    """Start it, and point this process and its children at it and nowhere else."""
    names = [f"{service}.port{kind}" for service in SERVICES for kind in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    for name in list(os.environ):
        if name.startswith(("AWS_", "FSSPEC_")) or name.lower().endswith("_proxy"):
            del os.environ[name]
    user = {"name": "check", "credentials": [LOGIN], "actions": ["Admin", "Read", "Write", "List"]}
    (home / "users.json").write_text(json.dumps({"identities": [user]}))
    flags = {
        "dir": home, "ip": "127.0.0.1", "ip.bind": "127.0.0.1", "s3.ip.bind": "127.0.0.1",
        "s3": "true", "s3.config": home / "users.json", "s3.port.iceberg": 0,
        "master.telemetry": "false", "master.volumeSizeLimitMB": 128, "volume.max": 30,
        "s3.localSocket": home / "s3.sock", "filer.localSocket": home / "filer.sock",
    }  # fmt: skip
    command = [weed, "server", *(f"-{name}={value}" for name, value in (flags | ports).items())]
    with (home / "server.log").open("wb") as log:
        server = subprocess.Popen(command, cwd=home, stdout=log, stderr=log)
    os.environ.update(
        AWS_ENDPOINT_URL=f"http://127.0.0.1:{ports['s3.port']}",
        AWS_EC2_METADATA_DISABLED="true",
        AWS_CONFIG_FILE=os.devnull,
        AWS_SHARED_CREDENTIALS_FILE=os.devnull,
        AWS_ACCESS_KEY_ID=LOGIN["accessKey"],
        AWS_SECRET_ACCESS_KEY=LOGIN["secretKey"],
    )
    deadline = time.monotonic() + 90
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), socket.create_connection(("127.0.0.1", ports["s3.port"])):
            return server
        time.sleep(0.2)
    server.kill()
    sys.exit(f"the server did not start:\n{(home / 'server.log').read_text()[-2000:]}")


def focuscrawl(*arguments: object, **variables: str) -> subprocess.CompletedProcess[bytes]:
    command = [sys.executable, "-m", "focuscrawl", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, env=os.environ | variables, timeout=180)


def confirm(claim: str, holds: object) -> None:
    print("ok    " if holds else "FAILED", claim, flush=True)
    if not holds:
        sys.exit(1)


def check(home: Path) -> None:
    storage, crawl = S3FileSystem(use_listings_cache=False), home / "crawl"
    storage.mkdir("exports")
    confirm("the demo crawls", focuscrawl("demo", "--out", crawl).returncode == 0)
    local = focuscrawl("export", crawl).stdout

    def exported(key: str, *flags: object) -> bytes:
        done = focuscrawl("export", crawl, "--output", f"s3://exports/{key}", *flags)
        sys.stderr.buffer.write(done.stderr)
        return bytes(storage.cat_file(f"exports/{key}"))

    confirm("JSONL arrives byte for byte", local and exported("茶/a b.jsonl") == local)
    confirm("an empty export arrives", exported("none.jsonl", "--since", 10**9) == b"")
    (home / "copy.parquet").write_bytes(exported("a.parquet"))
    rows = len(duckdb.read_parquet(str(home / "copy.parquet")))
    confirm(f"DuckDB finds all {rows} pages in the Parquet object", rows == local.count(b"\n"))
    key = pyrage.x25519.Identity.generate()
    sealed = exported("a.jsonl.age", "--encrypt-to", key.to_public())
    confirm("an encrypted object decrypts", pyrage.decrypt(sealed, [key]) == local)

    large = random.randbytes(70 * 2**20)
    with destination("s3://exports/large") as output:
        output.write(large)
    confirm("70 MiB arrive in parts", storage.cat_file("exports/large") == large)
    with suppress(KeyboardInterrupt), destination("s3://exports/large") as output:
        output.write(bytes(40 * 2**20))
        confirm("an upload is under way", storage.list_multipart_uploads("exports"))
        raise KeyboardInterrupt
    confirm("a failure leaves the earlier object", storage.cat_file("exports/large") == large)
    confirm("and no parts", not storage.list_multipart_uploads("exports"))

    refused = focuscrawl("export", crawl, "--output", "s3://exports/b", AWS_SECRET_ACCESS_KEY="x")
    lines = refused.stderr.decode().splitlines()
    confirm(f"a wrong key gives one line: {lines}", refused.returncode == len(lines) == 1)


def main() -> None:
    weed = shutil.which(sys.argv[1] if len(sys.argv) > 1 else "weed")
    if weed is None:
        sys.exit("this check needs `weed`, which is in conda-forge's package seaweedfs")
    with TemporaryDirectory() as scratch:
        server = start_server(str(Path(weed).resolve()), Path(scratch))
        try:
            check(Path(scratch))
        finally:
            server.kill()
            server.wait()


if __name__ == "__main__":
    main()
