"""Connections through a SOCKS proxy, which fail with the same errors as direct ones."""

import re
import ssl
from typing import Any

import aiohttp
import aiohttp_socks
from aiohttp.connector import Connection

from focuscrawl.fetch.http.errors import SocksError
from focuscrawl.fetch.proxies import Proxy

# The library has no code for these. A hang-up is not among them: `ssh -D` does so for a dead site.
_REFUSES_US = re.compile("authentication|version", re.IGNORECASE)


class SocksConnector(aiohttp_socks.ProxyConnector):
    """Leaves names to the proxy, as a browser does. Only SOCKS4 cannot take them."""

    def __init__(self, proxy: Proxy, **more: Any) -> None:
        user, _, password = proxy.login.decode(errors="replace").partition(":")
        kinds = aiohttp_socks.ProxyType
        super().__init__(
            proxy_type=kinds.SOCKS5 if proxy.scheme == "socks5" else kinds.SOCKS4,
            host=proxy.host,
            port=proxy.port,
            username=user or None,
            password=password or None,
            rdns=proxy.scheme != "socks4",
            **more,
        )

    async def connect(self, req: aiohttp.ClientRequest, *args: Any, **kwargs: Any) -> Connection:
        try:
            return await super().connect(req, *args, **kwargs)
        except aiohttp_socks.ProxyTimeoutError as error:
            raise aiohttp.ConnectionTimeoutError from error
        except aiohttp_socks.ProxyError as error:
            raise SocksError(str(error), bool(_REFUSES_US.search(str(error)))) from error
        except ssl.SSLCertVerificationError as error:
            raise aiohttp.ClientConnectorCertificateError(req.connection_key, error) from error
        except ssl.SSLError as error:
            raise aiohttp.ClientConnectorSSLError(req.connection_key, error) from error
        except OSError as error:
            raise aiohttp.ClientConnectorError(req.connection_key, error) from error
        except (aiohttp_socks.ProxyConnectionError, EOFError) as error:
            raise SocksError("the proxy gave no answer", refuses_us=False) from error
