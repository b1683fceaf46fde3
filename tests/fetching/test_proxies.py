import trustme

from support.fetching import seeds, server_tls, set_aside, texts
from support.proxy import Proxy
from support.web import page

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
        product.crawl(*flags, env={"all_proxy": f"http://ann:mistyped@{proxy.address}"})
        refusal = "the proxy answered HTTP 407"
        assert set_aside(product) == {plain.origin: refusal, secure.origin: refusal}
        assert "mistyped" not in product.log()
        assert not plain.hits and not secure.hits

        product.crawl(env={"ALL_PROXY": f"http://ann:right@{proxy.address}"})
    assert set(texts(product)) == {plain.url(), secure.url()}
    assert plain.paths == secure.paths == ["/robots.txt", "/"]
