import ssl

import pytest
import trustme

from support.fetching import fates, seeds, server_tls, set_aside, texts
from support.web import Reply, page, robots


@pytest.mark.filterwarnings("ignore:ssl.TLSVersion:DeprecationWarning")
def test_a_seed_with_no_scheme_finds_a_site_that_has_only_https(serve, product, tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    routes = {"/robots.txt": robots("User-agent: *\nDisallow: /b"), "*": page(links=["/a", "/b"])}
    secure = serve(routes, tls=server_tls(authority, "127.0.0.1"))
    old_tls = server_tls(authority, "127.0.0.2")
    old_tls.set_ciphers("DEFAULT:@SECLEVEL=0")
    old_tls.minimum_version = old_tls.maximum_version = ssl.TLSVersion.TLSv1
    old = serve({"/": page()}, "127.0.0.2", tls=old_tls)
    untrusted = serve({"/": page()}, "127.0.0.3", tls=server_tls(trustme.CA(), "127.0.0.3"))
    plain = serve({"/": Reply(status=400)}, "127.0.0.4")
    bare = [site.url().partition("://")[2] for site in (secure, old, untrusted, plain)]

    flags = ("--retries", 0, "--old-tls", "127.0.0.2", "--scope", "seeds")
    product.crawl(*flags, *seeds(*bare), env={"SSL_CERT_FILE": tmp_path / "ca.pem"})

    assert set(texts(product)) == {secure.url(), secure.url("/a"), old.url()}
    assert secure.pages == ["/", "/a"]
    assert not untrusted.hits
    assert "--insecure 127.0.0.3" in set_aside(product)[f"http://{bare[2][:-1]}"]
    assert fates(product)[plain.url()] == "failed: HTTP 400"
