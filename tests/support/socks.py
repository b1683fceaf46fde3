"""A small SOCKS proxy for one loopback machine: versions 4, 4a and 5, with a login."""

import socket
import struct
from contextlib import suppress
from ipaddress import ip_address
from socketserver import StreamRequestHandler

from support.proxy import Proxy, relay


class SocksProxy(Proxy):
    """It alone knows the name `behind.test`, which is 127.0.0.1."""

    def __init__(self, host, login=None):
        super().__init__(host, login, _Handler)


class _Handler(StreamRequestHandler):
    def handle(self):
        with suppress(OSError, IndexError):
            is_new = self.rfile.read(1)[0] == 5
            if not (target := self._version_5() if is_new else self._version_4()):
                return
            self.server.asked.append("{}:{}".format(*target))
            host = target[0].replace("behind.test", "127.0.0.1")
            assert ip_address(host).is_loopback
            try:
                site = socket.create_connection((host, target[1]), timeout=30)
            except OSError:
                self.wfile.write(b"\5\5\0\1" + bytes(6) if is_new else b"\0\x5b" + bytes(6))
                return
            with site:
                self.wfile.write(b"\5\0\0\1" + bytes(6) if is_new else b"\0\x5a" + bytes(6))
                relay(self.connection, site)

    def _counted(self):
        return self.rfile.read(self.rfile.read(1)[0])

    def _until_zero(self):
        return b"".join(iter(lambda: self.rfile.read(1).strip(b"\0"), b"")).decode()

    def _version_4(self):
        _, port, address = struct.unpack("!BH4s", self.rfile.read(7))
        self._until_zero()
        return self._until_zero() if address[0] == 0 else socket.inet_ntoa(address), port

    def _version_5(self):
        methods = self._counted()
        if self.server.login and 2 not in methods:
            self.wfile.write(b"\5\xff")
            return None
        self.wfile.write(b"\5\2" if self.server.login else b"\5\0")
        if self.server.login:
            self.rfile.read(1)
            is_right = (self._counted() + b":" + self._counted()).decode() == self.server.login
            self.wfile.write(b"\1\0" if is_right else b"\1\1")
            if not is_right:
                return None
        is_name = self.rfile.read(4)[3] == 3
        host = self._counted().decode() if is_name else socket.inet_ntoa(self.rfile.read(4))
        return host, int.from_bytes(self.rfile.read(2))
