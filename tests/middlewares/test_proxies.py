import trustme

from support.fetching import closed_port, seeds, server_tls, set_aside, texts
from support.proxy import Proxy
from support.socks import SocksProxy
from support.web import page, tree

PROXY_HOST = "127.0.0.9"


def test_each_scheme_goes_through_its_proxy_with_its_login(serve, product, tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    barred = serve({"/": page()}, "127.0.0.5")
    direct = serve({"/": page()}, "127.0.0.2")
    secure = serve({"/": page()}, tls=server_tls(authority, "127.0.0.1"))
    plain = serve({"/": page(links=[barred.url(), direct.url(), secure.url()])})
    with Proxy(PROXY_HOST, "ann:s3cret@1") as web, Proxy(PROXY_HOST, "bob:s3cret2") as tunnel:
        env = {
            "http_proxy": f"http://ann:s3cret%401@{web.address}",
            "https_proxy": f"bob:s3cret2@{tunnel.address}",
            "no_proxy": "example.org, 127.0.0.2/31",
            "SSL_CERT_FILE": tmp_path / "ca.pem",
        }
        run = product.scrapy(
            "-LDEBUG", seeds=plain.url(), networks="127.0.0.0/30", retries=0, env=env
        )

    assert set(texts(product)) == {plain.url(), secure.url(), direct.url()}
    assert web.asked == [f"GET {plain.url('/robots.txt')}", f"GET {plain.url()}"]
    assert tunnel.asked == [f"CONNECT 127.0.0.1:{secure.port}"]
    assert not barred.hits
    assert not any("proxy-authorization" in hit.headers for hit in secure.hits + direct.hits)
    written = b"".join(path.read_bytes() for path in product.out.rglob("*") if path.is_file())
    for secret in ("s3cret", web.secret, tunnel.secret):
        assert secret not in run.stderr and secret.encode() not in written


def test_a_wrong_login_to_all_proxy_loses_no_page(serve, product):
    plain = serve({"/": page()})
    secure = serve({"/": page()}, tls=server_tls(trustme.CA(), "127.0.0.1"))
    flags = ("--retries", 0, "--insecure", "127.0.0.1", *seeds(plain.url(), secure.url()))
    with Proxy(PROXY_HOST, "ann:right") as proxy:
        env = {"all_proxy": f"http://ann:mistyped@{proxy.address}"}
        run = product.crawl(*flags, env=env, check=False)
        assert run.returncode == 1
        assert f"no proxy works (http://{proxy.address}: the proxy answered HTTP 407)" in run.stderr
        assert not product.status()["troubled_hosts"]
        assert "mistyped" not in product.log()
        assert not plain.hits and not secure.hits

        product.crawl(env={"ALL_PROXY": f"http://ann:right@{proxy.address}"})
    assert set(texts(product)) == {plain.url(), secure.url()}
    assert plain.paths == secure.paths == ["/robots.txt", "/"]


def test_a_list_takes_turns_and_its_dead_proxies_cost_the_sites_nothing(serve, product, tmp_path):
    barred = serve({"/": page()}, "127.0.0.5")
    gone, dead = f"https://127.0.0.3:{closed_port()}", f"127.0.0.1:{closed_port()}"
    site = serve(tree(12) | {"/11": page(links=[barred.url(), gone])})
    secure = serve({"/": page()}, "127.0.0.2", tls=server_tls(trustme.CA(), "127.0.0.2"))
    with Proxy(PROXY_HOST) as web, SocksProxy(PROXY_HOST, "ann:s3cret") as socks:
        listed = [dead, f"socks5://{dead}", f"socks5://ann:s3cret@{socks.address}", web.address]
        (tmp_path / "proxies.txt").write_text("\n".join(listed))
        urls = site.url("/0"), secure.url().removeprefix("https://")
        flags = ("--proxy", "proxies.txt", "--retries", 0, "--insecure", "127.0.0.2")
        run = product.crawl(*flags, *seeds(*urls), networks="127.0.0.0/30")

    assert set(texts(product)) == {secure.url(), *map(site.url, tree(12))}
    assert len(site.pages) == 12 and not barred.hits
    assert any(site.origin in it for it in web.asked) and f"127.0.0.1:{site.port}" in socks.asked
    assert set(set_aside(product)) == {gone, barred.origin}
    for scheme in ("http", "socks5"):
        assert run.stderr.count(f"the proxy {scheme}://{dead} fails: cannot connect") == 1
    written = b"".join(path.read_bytes() for path in product.out.rglob("*") if path.is_file())
    assert "s3cret" not in run.stderr and b"s3cret" not in written
