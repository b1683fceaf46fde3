"""Helpers for tests of downloads: odd answers, certificates, and what became of each URL."""

import socket
import sqlite3
import ssl
from contextlib import closing

from focuscrawl.core.frontier import State
from focuscrawl.core.reasons import Reason
from focuscrawl.storage.folder import Folder
from support.web import Reply


def seeds(*urls):
    return [word for url in urls for word in ("--seeds", url)]


def raw(data):
    """A reply of exactly these bytes, after which the connection is closed."""
    return Reply(raw=lambda connection: connection.sendall(data))


def closed_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def server_tls(authority, name):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(name).configure_cert(context)
    return context


def _query(product, sql):
    database = Folder(str(product.out)).database
    with closing(sqlite3.connect(database)) as db:
        return db.execute(sql).fetchall()


def fates(product):
    """Map each URL to its state and the reason, such as "failed: HTTP 404"."""
    rows = _query(product, "SELECT url, state, reason FROM urls")
    return {
        url: f"{State(state).name.lower()}: {Reason.load(reason)}" for url, state, reason in rows
    }


def texts(product):
    """Map each kept page's URL to its text, without the cost of an export's process."""
    return dict(_query(product, "SELECT url, text FROM pages WHERE kept"))


def set_aside(product):
    hosts = product.status()["troubled_hosts"]
    return {host["origin"]: host["problem"] for host in hosts if host["set_aside"]}
