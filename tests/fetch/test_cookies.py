from focuscrawl.fetch.cookies import cookies_in, merged_cookies


def test_a_header_is_read_as_a_browser_would():
    assert cookies_in(" a=1;; b=x==; a=; bare ") == {"a": "", "b": "x==", "": "bare"}


def test_a_received_cookie_replaces_the_stated_one():
    assert merged_cookies("id=old; bare; lang=zh", "id=new") == "id=new; bare; lang=zh"
