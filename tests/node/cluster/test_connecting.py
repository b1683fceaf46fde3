"""Passwords, ACL users, TLS and Sentinel; and no secret in any log or in the folder."""

from urllib.parse import quote

import pytest
import trustme
from scrapy.settings import Settings

from focuscrawl.addon import Addon
from focuscrawl.addon.orders import order
from focuscrawl.addon.redis_client import connect
from focuscrawl.errors import CrawlError
from focuscrawl.node.cluster import connection
from support.redis import free_port, start_cluster
from support.web import tree

SECRET = "s3cret@/#word"
QUOTED = quote(SECRET, safe="")
# The rights that docs/how-to/run-a-cluster.md names.
RIGHTS = "~focuscrawl:* ~*:start_urls +@all -@dangerous +info"


@pytest.fixture
def tls(tmp_path):
    """The lines of redis.conf for TLS alone, and the query of a URL that trusts it."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(ca := tmp_path / "ca.pem")
    certificate = authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem
    certificate.write_to_path(own := tmp_path / "redis.pem")
    files = (f"tls-cert-file {own}", f"tls-key-file {own}", f"tls-ca-cert-file {ca}")
    lines = ("port 0", "tls-port {port}", "tls-auth-clients no", "tls-replication yes", *files)
    return lines, f"ssl_ca_certs={ca}"


def ping(url, **settings):
    with connect(Settings(settings), url) as client, connection.explained():
        connection.wait_for_server(client, 0, lambda: False)
        return client.acl_whoami()


def assert_no_secret(product, *texts):
    files = [path.read_bytes() for path in product.out.rglob("*") if path.is_file()]
    assert not any(b"s3cret" in data for data in (*files, *(text.encode() for text in texts)))


def test_a_crawl_as_an_acl_user_over_tls_leaves_no_secret(product, start_redis, serve, tls):
    config, trust = tls
    server = start_redis(*config, "user default off", f'user crawler on ">{SECRET}" {RIGHTS}')
    url = f"rediss://crawler:{QUOTED}@127.0.0.1:{server.port}/2?{trust}"
    site = serve(tree(10))
    flags = ("--seeds", site.url("/0"), "--processes", 0, "-s", "LOG_LEVEL=DEBUG")
    done = product.crawl("--redis", url, *flags)
    assert len(product.export()) == 10
    assert "no AOF" in done.stderr
    assert "evict" not in done.stderr
    assert_no_secret(product, done.stderr, product.run("status", product.out, "--json").stdout)


def test_scrapy_redis_settings_run_a_control_node_and_a_worker(product, start_redis, serve):
    server = start_redis(
        f'requirepass "{SECRET}"', "appendonly yes", "maxmemory-policy allkeys-lru"
    )
    site = serve(tree(10))
    place = ("-sREDIS_HOST=127.0.0.1", f"-sREDIS_PORT={server.port}", "-sLOG_LEVEL=DEBUG")
    flags = (*place, f'-sREDIS_PARAMS={{"password": "{SECRET}"}}')
    url = f"redis://:{QUOTED}@127.0.0.1:{server.port}"
    command = ("scrapy", "crawl", "topic_spider", f"-sREDIS_URL={url}", "-sLOG_LEVEL=DEBUG")
    worker = product.start(
        *command, "--logfile=worker.log", env={"SCRAPY_SETTINGS_MODULE": "focuscrawl.settings"}
    )
    done = product.scrapy(*flags, "-oall.jsonl", seeds=site.url("/0"), workers=0, processes=0)
    product.finish(worker)
    assert len((product.home / "all.jsonl").read_text().splitlines()) == 10
    assert "may evict keys (maxmemory-policy allkeys-lru)" in product.log()
    assert "no AOF" not in product.log()
    assert_no_secret(product, done.stderr, (product.home / "worker.log").read_text())


def test_the_password_may_come_from_the_environment(start_redis, monkeypatch):
    server = start_redis(f'requirepass "{SECRET}"')
    with pytest.raises(CrawlError, match="refused the user or the password"):
        ping(server.url)
    monkeypatch.setenv("FOCUSCRAWL_REDIS_PASSWORD", SECRET)
    assert ping(server.url) == "default"


def test_a_sentinel_and_its_master_may_have_tls_and_passwords_of_their_own(start_redis, tls):
    config, trust = tls
    master = start_redis(*config, f'user crawler on ">{SECRET}" ~* +@all')
    watch = f"sentinel monitor crawls 127.0.0.1 {master.port} 1"
    sentinel = start_redis(*config, "requirepass other", watch, sentinel=True)
    places = f"127.0.0.1:{free_port()},127.0.0.1:{sentinel.port}"  # the first is down
    url = f"rediss+sentinel://crawler:{QUOTED}@{places}/crawls/1?{trust}&sentinel_password="
    assert ping(url + "other") == "crawler"
    with pytest.raises(CrawlError, match="no sentinel names a master") as caught:
        ping(url + "s3cret-but-wrong")
    assert "s3cret" not in str(caught.value)


def test_a_redis_cluster_may_have_tls_and_an_acl_user(product, start_redis, serve, tls):
    config, trust = tls
    users = ("requirepass admin", f'user crawler on ">{SECRET}" {RIGHTS}')
    login = {"password": "admin", "ssl": True, "ssl_ca_certs": trust.partition("=")[2]}
    nodes = start_cluster(start_redis, *config, "tls-cluster yes", *users, **login)
    places = f"127.0.0.1:{free_port()},127.0.0.1:{nodes[0].port}"  # the first is down
    with pytest.raises(CrawlError, match="refused the user"):
        ping(f"rediss+cluster://crawler:wrong@{places}?{trust}")
    url = f"rediss+cluster://crawler:{QUOTED}@{places}?{trust}"
    flags = ("--seeds", serve(tree(10)).url("/0"), "--processes", 0, "-s", "LOG_LEVEL=DEBUG")
    done = product.crawl("--redis", url, *flags)
    assert len(product.export()) == 10
    assert_no_secret(product, done.stderr)


def test_an_unknown_certificate_is_refused(start_redis, tls):
    with pytest.raises(CrawlError, match="certificate verify failed"):
        ping(f"rediss://127.0.0.1:{start_redis(*tls[0]).port}")


def test_a_wrong_password_or_port_gets_a_clear_error(start_redis):
    server = start_redis("requirepass right")
    for port, message in ((server.port, "refused the user"), (free_port(), "cannot reach Redis")):
        with pytest.raises(CrawlError, match=message) as caught:
            ping(f"redis://:s3cret@127.0.0.1:{port}")
        assert "s3cret" not in str(caught.value)


@pytest.mark.parametrize(
    "url",
    [
        "redis://:s3cret/x@127.0.0.1",
        "redis://user:1/s3cret@127.0.0.1",
        "redis://s3cret#x@127.0.0.1",
        "redis://:s3cret@127.0.0.1/zero",
        "redis://127.0.0.1?pasword=s3cret",
        "http://:s3cret@127.0.0.1",
        "redis+sentinel://:s3cret@127.0.0.1",
        "redis+cluster://:s3cret@127.0.0.1:1,",
        "redis+cluster://:s3cret@127.0.0.1:port",
        "redis+cluster://127.0.0.1?pasword=s3cret",
    ],
)
def test_a_malformed_url_is_refused_before_any_connection(url):
    with pytest.raises(CrawlError, match=r"use redis://HOST:PORT.*percent-encode") as caught:
        connect(Settings(), url)
    assert "s3cret" not in str(caught.value)


def test_a_server_without_hello_does_not_get_the_password_into_the_error(start_redis):
    server = start_redis('rename-command HELLO ""')
    with pytest.raises(CrawlError, match="use Redis 6 or later") as caught:
        ping(f"redis://:s3cret@127.0.0.1:{server.port}?protocol=3")
    assert "s3cret" not in str(caught.value)


def test_a_sentinel_or_a_redis_cluster_is_not_taken_for_a_server(start_redis):
    for server, message in (
        (start_redis(sentinel=True), r"redis\+sentinel:// for a sentinel"),
        (
            start_redis("cluster-enabled yes", f"cluster-port {free_port()}"),
            r"use redis\+cluster://",
        ),
    ):
        with pytest.raises(CrawlError, match=message):
            order(server.url, None, "pause")


def test_a_plain_server_is_not_taken_for_a_redis_cluster(server):
    with pytest.raises(CrawlError, match="not part of a Redis Cluster; use redis://"):
        ping(f"redis+cluster://127.0.0.1:{server.port}")
    with pytest.raises(CrawlError, match="only database 0"):
        ping(f"redis+cluster://127.0.0.1:{server.port}/1")


def test_a_plain_url_outranks_a_redis_cluster_in_the_settings(server):
    settings = Settings({"REDIS_URL": f"redis+cluster://127.0.0.1:{server.port}"})
    Addon.update_pre_crawler_settings(settings)
    with connect(settings, server.url) as client:
        assert client.ping()
