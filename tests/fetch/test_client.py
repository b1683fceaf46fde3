"""The routes to a site: each kind of TLS and of proxy, and the limit on sockets."""

import asyncio
import ssl
import sys

import aiohttp
import psutil
import pytest
import trustme

from focuscrawl.fetch.addresses import AddressBook
from focuscrawl.fetch.dns import DnsCache
from focuscrawl.fetch.http.client import HttpClient
from focuscrawl.fetch.http.errors import client_error
from focuscrawl.fetch.http.sockets import SocketBudget, raise_file_limit
from focuscrawl.fetch.http.tls import TlsPolicy, TlsSettings
from focuscrawl.fetch.networks import Networks
from focuscrawl.fetch.proxies import Proxy
from support.fetching import closed_port, server_tls
from support.proxy import Proxy as HttpProxy
from support.socks import SocksProxy
from support.web import Reply

pytestmark = pytest.mark.filterwarnings("ignore:ssl.TLSVersion:DeprecationWarning")

TEA = {"/": Reply("tea")}
HOST = "127.0.0.1"


@pytest.fixture(scope="module")
def authority():
    return trustme.CA()


@pytest.fixture(scope="module")
def rsa_certificate(authority):
    return authority.issue_cert(HOST, key_type=trustme.KeyType.RSA)


@pytest.fixture(autouse=True)
def trusted(authority, tmp_path, monkeypatch):
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))


@pytest.fixture
def picky(serve, rsa_certificate):
    def start(cipher, version=ssl.TLSVersion.TLSv1_2):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.set_ciphers(f"{cipher}:@SECLEVEL=0")
        context.minimum_version = context.maximum_version = version
        rsa_certificate.configure_cert(context)
        return serve(TEA, tls=context)

    return start


def new_client(tls=None, budget=None):
    book = AddressBook(
        DnsCache(lambda name: [HOST] * (name == "localhost")), Networks(["127.0.0.0/8"])
    )
    return HttpClient(book, tls or TlsPolicy((), ()), budget or SocketBudget(1000))


def answer(url, proxy=None, tls=None):
    """Return the body, or who is at fault and why."""

    async def ask(proxy):
        client = new_client(tls)
        try:
            async with asyncio.timeout(20), client.request("GET", url, proxy) as response:
                return await response.text()
        except aiohttp.ClientError as error:
            fault = proxy and await client.fault_of(proxy, error)
            return f"proxy: {fault}" if fault else f"site: {client_error(error)}"
        finally:
            await client.close()

    return asyncio.run(ask(proxy and Proxy.parse(proxy)))


@pytest.mark.parametrize("cipher", ["ECDHE-RSA-AES128-SHA", "AES128-GCM-SHA256", "AES256-SHA"])
def test_a_server_with_one_cipher_that_curl_has(picky, cipher):
    url = picky(cipher).url()
    assert answer(url) == "tea"
    narrow = TlsPolicy((), (), TlsSettings(ciphers="ECDHE+AESGCM"))
    assert answer(url, tls=narrow).startswith("site: TLS")


@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1, ssl.TLSVersion.TLSv1_1])
def test_old_tls_is_for_the_named_host_alone(picky, version, monkeypatch):
    url = picky("ECDHE-RSA-AES128-SHA", version).url()
    assert answer(url, tls=TlsPolicy([HOST], ["127.0.0.2"])).endswith(f"try --old-tls {HOST}")
    assert answer(url, tls=TlsPolicy((), [url])) == "tea"
    assert answer(url, tls=TlsPolicy((), (), TlsSettings(oldest=version))) == "tea"
    monkeypatch.delenv("SSL_CERT_FILE")
    assert "--insecure" in answer(url, tls=TlsPolicy((), [HOST]))


@pytest.mark.parametrize("scheme", ["socks4", "socks4a", "socks5", "socks5h"])
def test_socks(serve, authority, scheme):
    name = HOST if scheme == "socks4" else "behind.test"
    plain, secure = serve(TEA), serve(TEA, tls=server_tls(authority, name))
    with SocksProxy("127.0.0.9") as socks:
        for site in (plain, secure):
            assert answer(site.url().replace(HOST, name), f"{scheme}://{socks.address}") == "tea"
    assert socks.asked == [f"{name}:{plain.port}", f"{name}:{secure.port}"]


@pytest.mark.parametrize(("kind", "scheme"), [(SocksProxy, "socks5"), (HttpProxy, "http")])
def test_whose_fault_it_is(serve, authority, kind, scheme):
    good = serve(TEA, tls=server_tls(authority, HOST)).url()
    untrusted = serve(TEA, tls=server_tls(trustme.CA(), HOST)).url()
    with kind("127.0.0.9", "ann:p@ss") as server:
        proxy = f"{scheme}://ann:p%40ss@{server.address}"
        assert answer(good, proxy) == "tea"
        assert answer(untrusted, proxy).endswith(f"--insecure {HOST} accepts it")
        assert answer(f"https://{HOST}:{closed_port()}/", proxy).startswith("site: ")
        assert answer(good, proxy.replace("ann", "bob")).startswith("proxy: ")
        assert answer(good, f"{scheme}://{server.address}").startswith("proxy: ")
    assert answer(good, proxy) == "proxy: cannot connect: Connection refused"


def test_a_proxy_whose_name_is_unknown_is_at_fault(serve):
    assert answer(serve(TEA).url(), "http://gone.test:3128") == "proxy: DNS: no such host"


def test_a_handshake_asks_nothing(serve, authority):
    plain, secure = serve(TEA), serve(TEA, tls=server_tls(authority, HOST))

    async def shake():
        client = new_client()
        urls = secure.url(), plain.url().replace("http", "https")
        errors = [await client.handshake(url, None) for url in urls]
        await client.close()
        return errors

    assert [error is None for error in asyncio.run(shake())] == [True, False]
    assert not secure.hits


def test_sockets_stay_within_the_budget_and_the_newest_stay_open(serve, authority):
    sites = [serve(TEA, tls=server_tls(authority, HOST) if n % 2 else None) for n in range(12)]
    ports, counts = {site.port for site in sites}, []

    async def crawl():
        budget = SocketBudget(0)  # the fewest, which is four
        client = new_client(budget=budget)

        async def get(site):
            async with budget.place(), client.request("GET", site.url(), None) as response:
                assert await response.text() == "tea"
                open_now = psutil.Process().net_connections()
                counts.append(sum(bool(it.raddr) and it.raddr.port in ports for it in open_now))

        await asyncio.gather(*map(get, sites))
        for site in (*sites, sites[-2]):
            await get(site)
        await client.close()

    asyncio.run(crawl())
    assert max(counts) == 4
    assert sites[-2].hits[-1].client_port == sites[-2].hits[-2].client_port


def test_windows_has_512_sockets(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    assert raise_file_limit() == 512
