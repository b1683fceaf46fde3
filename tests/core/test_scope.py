import pytest

from focuscrawl.core.priorities import priority_at
from focuscrawl.core.urls.patterns import checked_patterns
from focuscrawl.core.urls.scope import MAX_REDIRECTS, Scope


@pytest.mark.parametrize(
    ("pattern", "inside", "outside"),
    [
        ("GOV.cn", "www.gov.cn:81/", "notgov.cn/gov.cn"),
        ("*.gov.cn", "gov.cn/", "gov.cn.a.org/"),
        (".cn", "a.cn/", "a.org/a.cn"),
        ("例子.中国", "xn--fsqu00a.xn--fiqs8s/", "a.org/"),
        ("faß.de", "xn--fa-hia.de/", "fass.de/"),
        ("127.0.0.1", "127.0.0.1:81/", "127.0.0.10/"),
        ("wiki.office", "wiki.office/", "office/"),
        ("*.js", "a.org/a.JS?v=1", "a.org/a.json"),
        ("*.md", "a.org/README.md", "a.mdx.org/"),
        ("index.php", "a.org/index.php?a=1", "a.org/index.html"),
        ("gov.cn/zhengce", "www.gov.cn/zhengce/1", "a.org/?from=gov.cn/zhengce"),
        ("http://A.org", "a.org/x", "a.org.b.org/"),
        ("a.org:81", "a.org:81/", "a.org:8181/"),
        ("*.gov.cn/*/2024", "a.gov.cn/b/c/2024/", "a.gov.cn/2023/"),
        ("*.example.*", "www.example.org/", "examples.org/"),
        ("/news/*.html", "a.org/x/news/1.html", "a.org/news/1"),
        ("?print=", "a.org/?print=1", "a.org/print=1"),
        ("/政策/", "a.org/%E6%94%BF%E7%AD%96/", "a.org/"),
        ("/wiki/C++", "a.org/wiki/C++", "a.org/wiki/Cat"),
        ("Thread_(computing)", "a.org/Thread_(computing)", "a.org/Thread_computing"),
        (r"/\d{2,4}$", "a.org/2024", "a.org/2024/1"),
        ("/(a|b)/", "a.org/b/", "a.org/c/"),
        ("a*a*a*a*a*a*b", "x.org/aaaaaab", "x.org/" + "a" * 4000),
    ],
    ids=lambda value: value[:20],
)
def test_a_pattern_allows_and_denies_the_same_urls(pattern, inside, outside):
    patterns = checked_patterns(pattern)
    allow, deny = Scope(allow=patterns), Scope(deny=patterns)
    assert allow.refusal(f"http://{inside}", 1) is None
    assert str(allow.refusal(f"http://{outside}", 1)) == "matches no --allow"
    assert str(deny.refusal(f"http://{inside}", 1)) == f"matches --deny {pattern}"
    assert deny.refusal(f"http://{outside}", 1) is None


@pytest.mark.parametrize("gap", [",", "， ", "、", ";", " ", "\n"])
def test_one_value_can_list_several_domains(gap):
    assert checked_patterns(f"gov.cn{gap}edu.cn") == ("gov.cn", "edu.cn")


def test_the_seeds_scope_takes_in_www_but_no_other_subdomain():
    scope = Scope(["www.a.org"], seeds_only=True)
    assert scope.refusal("https://a.org:81/", 1) is None
    assert "--scope seeds" in str(scope.refusal("http://blog.a.org/", 1))


def test_a_seed_passes_allow_but_not_deny():
    scope = Scope(["a.org"], allow=["/docs/"], deny=["/private"])
    assert scope.refusal("http://a.org/", 0) is None
    assert str(scope.refusal("http://a.org/", 1)) == "matches no --allow"
    assert str(scope.refusal("http://a.org/private", 0)) == "matches --deny /private"


def test_limits_name_their_rule():
    scope = Scope(max_depth=2)
    assert scope.refusal("http://a.org/", 2, MAX_REDIRECTS) is None
    assert str(scope.refusal("http://a.org/", 3)) == "deeper than --max-depth 2"
    assert "redirects" in str(scope.refusal("http://a.org/", 1, MAX_REDIRECTS + 1))
    assert "longer" in str(scope.refusal("http://a.org/" + "x" * 5000, 1))


def test_only_the_path_marks_a_link_as_a_file():
    assert str(Scope().refusal("https://a.org/x/a.ZIP", 1)) == "a .zip file, not a page"
    for url in ("http://a.zip/", "http://a.org/view?file=http://b.org/a.zip"):
        assert Scope().refusal(url, 1) is None


@pytest.mark.parametrize(
    ("strategy", "order"), [("bfs", [0, 1, 2]), ("dfs", [2, 1, 0]), ("best-first", [0, 1, 2])]
)
def test_the_order_of_depths(strategy, order):
    assert sorted([1, 0, 2], key=lambda depth: -priority_at(depth, strategy)) == order
