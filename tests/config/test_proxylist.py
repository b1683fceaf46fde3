import pytest

from focuscrawl.config.overrides import read_overrides, to_json
from focuscrawl.config.proxylist import check_logins, read_proxies
from focuscrawl.errors import CrawlError

A, B = "http://a.test:3128", "socks5://ann:p%40s%2Cs@b.test:1080"


@pytest.mark.parametrize("gap", [",", ", ", " ", "，", ";"])
@pytest.mark.parametrize("first", [A, "a.test:3128", f"{A.upper()}/"])
def test_a_typed_list(first, gap):
    assert read_proxies(f"{first}{gap}socks5h://ann:p@s,s@b.test") == (A, B)
    assert read_proxies(f"{first}{gap}bob:pw@[::1]:8{gap}") == (A, "http://bob:pw@[::1]:8")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_a_file(tmp_path, encoding):
    text = f"# 代理列表\r\n a.test:3128  # 备用\r\n\r\n{B}\r\nc.test:80:bob:p#w"
    (tmp_path / "proxies.txt").write_bytes(text.encode(encoding))
    assert read_proxies(str(tmp_path / "proxies.txt")) == (A, B, "http://bob:p%23w@c.test:80")


@pytest.mark.parametrize("bad", ["ftp://ann:s3cret@a.test", "ann:s3cret@a.test:99999", "a:s3cret"])
def test_an_error_names_the_place_and_not_the_password(tmp_path, bad):
    (file := tmp_path / "p.txt").write_text(f"{A}\n{bad}\n")
    for value, place in ((bad, "--proxy"), (str(file), "p.txt:2")):
        with pytest.raises(CrawlError, match=f"{place}: expected a proxy") as caught:
            read_overrides({"proxy": value})
        assert "s3cret" not in str(caught.value)


def test_a_missing_or_empty_file_never_means_no_proxy(tmp_path):
    with pytest.raises(CrawlError, match="cannot read it"):
        read_proxies("proxies.txt")
    (tmp_path / "p.txt").write_text("# none yet\n")
    with pytest.raises(CrawlError, match="holds no proxy"):
        read_proxies(str(tmp_path / "p.txt"))


def test_a_login_is_not_saved_and_has_to_be_given_again():
    saved = to_json({"proxy": (A, B)})["proxy"]
    assert saved == [A, "socks5://***@b.test:1080"]
    check_logins((A, B))
    with pytest.raises(CrawlError, match="give --proxy again"):
        check_logins(saved)
