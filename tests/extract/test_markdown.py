import gzip
import re
import tarfile
from collections import Counter
from html import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml.html import fragment_fromstring
from markdown_it import MarkdownIt

from focuscrawl.extract.analyze import analyze
from focuscrawl.extract.markdown.download import to_markdown
from support.documents import pdf
from support.shared import SHARED, needs_shared

URL = "http://site.test/news/tides.html"
PROSE = "The ferry crosses the strait twice a day and carries mail to the outer islands."
READER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def markdown_of(body, declared="", url=URL):
    return to_markdown(analyze(body, url, declared), body, declared)


def article(content, head=""):
    return (
        f"<meta charset=utf-8><title>Tides</title>{head}<nav><a href=/>Home</a></nav><article>"
        f"<h1>Tides</h1><div class=entry-content><p>{PROSE * 3}</p>{content}<p>{PROSE * 4}</p>"
        "</div></article><footer>All rights reserved</footer>"
    ).encode()


def converted(content, head=""):
    """Return the Markdown of `content`, having checked that of all around it."""
    markdown = markdown_of(article(content, head))
    before, after = f"# Tides\n\n{PROSE * 3}\n\n", f"\n\n{PROSE * 4}"
    assert markdown.startswith(before)
    assert markdown.endswith(after)
    return markdown[len(before) : -len(after)]


def rendered(markdown):
    return fragment_fromstring(READER.render(markdown), create_parent=True)


def table(*rows):
    return f"<table>{''.join(f'<tr>{row}' for row in rows)}</table>"


TEXT = {
    "<h2>1. Neap <a class=headerlink href=#n>¶</a></h2>": "## 1. Neap",
    "<p>A <strong>b <b>c</b></strong> <em>d</em> <del>e</del>": "A **b c** *d* ~~e~~",
    "<p><b>注意：</b>请勿<b>下水</b>游泳": "<b>注意：</b>请勿**下水**游泳",
    "<b><p>One.</p><p>Two.</p></b>": "**One.**\n\n**Two.**",
    "<p>3×10<sup>6</sup> of H<sub>2</sub>O": "3×10<sup>6</sup> of H<sub>2</sub>O",
    "<p>One<br>- two<br><br>3. three": "One  \n\\- two\n\n3\\. three",
    "<blockquote><p>One.<p>Two.</blockquote>": "> One.\n>\n> Two.",
    "<p>snake_case, C:\\dir, R&amp;D, 1 &lt; 2, $5": "snake_case, C:\\dir, R&D, 1 < 2, \\$5",
    "<p>\u200b</p><p>Seen<span hidden>unseen</span>": "Seen",
    "<dl><dt>Ebb<dd><p>It falls.<p>Slowly.</dl>": "Ebb\n\nIt falls.\n\nSlowly.",
}
LISTS = {
    "<ul><li>a<ol><li>b<ul><li>c</ul><li>d</ol><li>e</ul>": "- a\n  1. b\n     - c\n  2. d\n- e",
    "<ol start=9><li>a<li>b<ul><li>c</ul><li value=20>d</ol>": "9. a\n10. b\n    - c\n20. d",
    "<ul><li>a</li><ul><li>b</li></ul></ul>": "- a\n    - b",
    "<ul><li>a<pre>b\n c</pre></ul>": "- a\n\n  ```\n  b\n   c\n  ```",
}
LINKS = {
    "<p>Read it all <a href='../a (1).html#b'>here</a>": (
        "Read it all [here](http://site.test/a%20%281%29.html#b)"
    ),
    "<p>Please run<code><a href=f>f()</a></code>": "Please run[`f()`](http://site.test/news/f)",
    "<p>Do not <a href='javascript:go()'>go</a> there": "Do not go there",
    "<p>Do write now!<a href=mailto:a@b.test>Ann</a>": "Do write now\\![Ann](mailto:a@b.test)",
    "<figure><img src=data:, data-src=/a.jpg alt='A [pot]'><figcaption>By Ann</figure>": (
        "![A \\[pot\\]](http://site.test/a.jpg)\n\nBy Ann"
    ),
    "<p><a href=/big.jpg><img src=/a.jpg></a><img src=/icons/x.png>": (
        "[![](http://site.test/a.jpg)](http://site.test/big.jpg)"
    ),
    "<p>Kept.</p><div><a href=/next><img src=/a.jpg></a></div><p><a href=/next>Another story</a>": (
        "Kept."
    ),
    "<p><a href=/fees.xlsx>The fees</a>": "[The fees](http://site.test/fees.xlsx)",
}
CODE = {
    "<p>Use <code>a_*`b`</code>": "Use `` a_*`b` ``",
    "<pre><code class='hljs language-python'>a = '```'\n\n\n\n  *b</code></pre>": (
        "````python\na = '```'\n\n\n\n  *b\n````"
    ),
    "<div class='highlight-sql notranslate'><div class=highlight><pre>a</pre></div></div>": (
        "```sql\na\n```"
    ),
    "<div class='mw-highlight-lang-c++'><pre><span class=linenos>1</span>a</pre></div>": (
        "```c++\na\n```"
    ),
    "<pre class='brush: php; gutter: true'>$a$ <b>b</b></pre>": "```php\n$a$ b\n```",
    "<figure class='highlight js'><table><td class=gutter><pre>1<br>2</pre>"
    "<td><pre>a<br> b</pre></table></figure>": "```js\na\n b\n```",
}
TABLES = {
    table("<td>Office<td>am<td>pm", "<td>East<td><td><p>a|b<p>c", "<td>West<td>-"): (
        "| Office | am | pm |\n| --- | --- | --- |\n| East |  | a\\|b<br>c |\n| West | - |  |"
    ),
    table("<th rowspan=2>Office<th colspan=2>Open", "<th>am<th>pm", "<td>East<td>1<td>2"): (
        "| Office | Open | Open |\n| --- | --- | --- |\n| Office | am | pm |\n| East | 1 | 2 |"
    ),
    table("<td colspan=2>Fees", "<th>Day<td>3", "<th>Week<td>9"): (
        "Fees\n\n|  |  |\n| --- | --- |\n| Day | 3 |\n| Week | 9 |"
    ),
    table("<td><h2>Neap</h2><p>Low.<td>" + table("<th>a<th>b", "<td>1<td>2")): (
        "## Neap\n\nLow.\n\n| a | b |\n| --- | --- |\n| 1 | 2 |"
    ),
    table(
        "<td colspan=999999999>a<td>b", "<td>c<td>d"
    ): "| a | a | b |\n| --- | --- | --- |\n| c | d |  |",
}
ANNOTATED = "<math><semantics><mi>k</mi><annotation encoding=application/x-tex>k_1</annotation></semantics></math>"  # noqa: E501
KATEX = f"<span class=katex><span>{ANNOTATED}</span><span class=katex-html>k1</span></span>"
FORMULAS = {
    "<p>So <math><mfrac><mi>π</mi><msup><mi>b</mi><mn>2</mn></msup></mfrac></math>.": (
        "So $\\frac{\\pi}{b^{2}}$."
    ),
    "<p>So <math><mfrac><mi>broken</mi></mfrac></math>.": "So broken.",
    f"<p>So {KATEX}.<p><span class=katex-display>{KATEX}</span>": "So $k_1$.\n\n$$k_1$$",
    "<p><span class=MathJax_Preview>a</span><span class=MathJax>a</span>"
    "<script type='math/tex; mode=display'>a<b % less\n c</script>": "$$a< b c$$",
    "<mjx-container display=true><svg></svg><math><msub><mi>x</mi><mi>i</mi></msub></math>"
    "</mjx-container>": "$$x_{i}$$",
    "<p>So <span class=mwe-math-element><span style='display: none'><math alttext="
    "'{\\displaystyle E=mc^{2}}'><mi>E</mi></math></span><img src=/m.svg alt=E></span>.": (
        "So $E=mc^{2}$."
    ),
    "<p>So <img class=latex src=/latex.php alt='a_1*b'>.": "So $a_1*b$.",
    "<p>So \\(a_1\\), <code>\\(b\\)</code>, $c_1$ \\[ d_* \\]": (
        "So $a_1$, `\\(b\\)`, \\$c_1\\$\n\n$$d_*$$"
    ),
}


@pytest.mark.parametrize(
    ("html", "markdown"), (TEXT | LISTS | LINKS | CODE | TABLES | FORMULAS).items()
)
def test_markup(html, markdown):
    assert converted(html) == markdown


def test_dollars_are_formulas_on_a_page_that_typesets_them():
    head = "<script src=/mathjax/tex-chtml.js></script>"
    assert converted("<p>For $5 or $6, $a_1 * b$.", head) == "For \\$5 or \\$6, $a_1 * b$."


def test_addresses_follow_the_base():
    markdown = converted("<p><img src=a.jpg>", "<base href=//cdn.test/x/>")
    assert markdown == "![](http://cdn.test/x/a.jpg)"


def test_a_saved_file_has_its_canonical_address_as_its_base():
    body = article("<p><img src=a.jpg>", f"<link rel=canonical href={URL}>")
    assert "![](http://site.test/news/a.jpg)" in markdown_of(body, url="file:///tides.html")


def test_deep_nesting_loses_no_text():
    assert "deep" in converted("<ul><li><blockquote>" * 500 + "deep" + "</blockquote></ul>" * 500)


def test_a_packed_page_in_gbk():
    body = gzip.compress("<html><h2>潮汐</h2><p>每日<b>两次</b>".encode("gbk"))
    assert markdown_of(body, "text/html; charset=gbk").endswith("每日**两次**")


PIECES = [
    *"*_`[]()<>!#|\\$~-+=:&\n 字a",
    *("<img src=x onerror=y>", "](javascript:x)", "&lt;", "1. ", "```", "---", "    ", "<!--"),
]
WORDS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=5).map("".join)
PLACES = [
    *("{}", "<br>{}", "<p>{}", "<b>{}</b>", "<i>{}</i>", "<sup>{}</sup>", "<code>{}</code>"),
    *("<a href=/x>{}</a>", "<ul><li>{}</ul>", "<blockquote>{}</blockquote>", "<pre>{}</pre>"),
    *("<h3>{}</h3>", table("<th>a<th>{}", "<td>{}<td><code>{}</code>")),
]


@settings(derandomize=True, max_examples=80, deadline=None, database=None)
@given(st.lists(st.tuples(st.sampled_from(PLACES), WORDS), min_size=1, max_size=4))
def test_crawled_text_stays_text(pieces):
    html = "".join(place.replace("{}", escape(words)) for place, words in pieces)
    page = analyze(body := article(html.replace("\\(", "(").replace("\\[", "[")), URL)
    if "$$" not in page.text:  # which is a formula
        shown = rendered(to_markdown(page, body))
        assert {link for _, _, link, _ in shown.iterlinks()} <= {"http://site.test/x"}
        # Plain text has its own ways to write columns and exponents.
        wanted, found = (
            re.sub(r"[\s|\\^()⁺⁻+-]", "", it) for it in (page.text, shown.text_content())
        )
        assert found == f"Tides{wanted}" or "<sup>" in html


def test_a_formula_or_a_description_is_no_markup():
    attack = escape("<img src=x onerror=y> [a](javascript:x) `")
    shown = rendered(
        converted(f"<p>\\({attack}\\) <code>{attack}</code><img src=/a alt='{attack}'>")
    )
    assert [link for _, _, link, _ in shown.iterlinks()] == ["http://site.test/a"]


def test_plain_text_is_escaped():
    assert markdown_of(b"# 1\n    <b>*", "text/plain") == "\\# 1\n\n\\<b>\\*"


def test_a_markdown_file_keeps_its_markup_but_not_its_html():
    markdown = markdown_of(b"# Tides\n\n* [a](b.md) <script>x</script>", "text/markdown")
    assert markdown == "# Tides\n\n- [a](http://site.test/news/b.md) \\<script>x\\</script>"


def test_a_pdf_gets_its_headings_from_the_size_of_their_type():
    lines = "".join(f"({PROSE} <b>) Tj T* " for _ in range(5))
    body = pdf([f"BT /F 22 Tf 72 720 Td (Tides) Tj /F 10 Tf 12 TL 0 -40 Td {lines} ET".encode()])
    assert markdown_of(body).startswith(f"# Tides\n\n{PROSE} \\<b>")


def test_a_pdf_whose_layout_is_misread_gives_its_text(monkeypatch):
    monkeypatch.setattr("anydoc.to_markdown_bytes", lambda *_, **__: "# tables Tide")
    assert markdown_of(pdf([["Tide tables", "for May"]])) == "Tide tables\n\nfor May"


@needs_shared
def test_real_articles_keep_every_word():
    with tarfile.open(SHARED / "testweb/data/articles.tar.xz") as tar:
        bodies = [tar.extractfile(it).read() for it in tar if it.name.endswith(".html")][::30]
    assert bodies
    for body in bodies:
        page = analyze(body, URL)
        shown = rendered(to_markdown(page, body)).text_content()
        wanted, found = (
            Counter(re.findall(r"[a-z\u4e00-\u9fff]", it)) for it in (page.text, shown)
        )
        assert wanted - found == Counter()
