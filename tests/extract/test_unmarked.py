"""Links that a reader meets, and that the markup has no anchor for."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from focuscrawl.core.limits import MAX_SCRIPT_STEPS
from focuscrawl.extract.analyze import analyze
from focuscrawl.extract.html.scripts.interpreter import Interpreter

SITE = "http://site.test"
TITLE = "关于滨江片区供水检修工作的通告"
ENTRIES = "".join(f"<li><a href=/art/{n}.html>{TITLE}{n}</a>2024-03-0{n}" for n in range(1, 9))
LIST = f"<h3>通知公告</h3><ul>{ENTRIES}</ul>"
MENU = "<div class=nav><a href=/art/home>首页</a> <a href=/art/open>政务公开</a></div>"
PROSE = "<p>The ferry crosses the strait twice a day and carries mail to the outer islands.</p>"
APP = "<script src=/app.js></script>"


def read(html, path="/news/index.html"):
    return analyze(html.encode(), SITE + path, "text/html; charset=utf-8")


def found(html, path="/news/index.html"):
    """Return the links other than the plain entries, each as the page's folder would spell it."""
    urls = (link.url.removeprefix(SITE).removeprefix("/news/") for link in read(html, path).links)
    return " ".join(url for url in urls if not url.startswith("/art/"))


def script(code):
    return f"<script>{code}</script>"


@pytest.mark.parametrize(
    ("call", "page", "expected"),
    [
        ('createPageHTML(3, 0, "index", "html")', "", "index_1.html index_2.html"),
        ('createPageHTML(3, 1, "index", "html")', "index_1.html", "index_2.html"),
        ('createPageHTML(3, 2, "index", "html")', "index_2.html", ""),
        ('createPageHTML(1, 0, "index", "html")', "", ""),
        ("createPageHTML('2','0','default','htm','black2',31)", "", "default_1.htm"),
        ("createPageHTML('page_div',3, 1,'l','shtml',40);", "l.shtml", "l_2.shtml l_3.shtml"),
        ("createPageHTML('page_div',3, 2,'l','shtml',40);", "l_2.shtml", "l_3.shtml"),
        ("createPageHTML('page_div',3, 3,'l','shtml',40);", "l_3.shtml", ""),
        ("createPageHTML('page_div',1, 1,'l','shtml',4);", "l.shtml", ""),
        ("Pager({size:2, current:0, prefix:'index', suffix:'htm'});", "", "index_1.htm"),
        ('var n = 2; $(function () { createPage(n, 0, "i", "html") })', "", "i_1.html"),
        ('<!--\ncreatePageHTML(2, 0, "i", "html")\n//-->', "", "i_1.html"),
        ('\n<!--\ncreatePageHTML(2, 0, "i", "html");\n-->\n', "", "i_1.html"),
        ('// createPageHTML(2, 0, "i", "html")', "", ""),
        ('pager(900, 0, "i", "htm")', "", "i_1.htm i_2.htm i_3.htm i_4.htm i_5.htm i_899.htm"),
    ],
)
def test_a_pager_is_read_from_its_call(call, page, expected):
    assert found(LIST + script(call), f"/news/{page}") == expected
    assert read(LIST + script(call), f"/news/{page}").needs is None


WRITTEN_PAGER = r"""
var currentPage = %d; //所在页从0开始
var nextPage = currentPage+1
var countPage = %d
if (countPage>1 && currentPage!=0) document.write("<a href=\"t7.html\">首页</a>");
for (var i = 1; i < countPage; i++) {
    if (i == currentPage) continue;
    document.write("<a href=\"t7" + "_" + i + "." + "html\">" + (i+1) + "</a>");
}
if (countPage>1 && currentPage!=(countPage-1))
    document.write("<a href='t7_" + nextPage + ".html'>下一页</a>");
else document.write("下一页");
"""


@pytest.mark.parametrize(
    ("current", "count", "expected"),
    [(0, 1, ""), (0, 3, "t7_1.html t7_2.html"), (2, 3, "t7.html t7_1.html")],
)
def test_a_written_pager_has_only_the_pages_that_its_conditions_allow(current, count, expected):
    assert found(LIST + script(WRITTEN_PAGER % (current, count))) == expected


def test_a_written_pager_joins_the_parts_of_an_article():
    page = read(PROSE * 5 + script(WRITTEN_PAGER % (0, 2)), "/news/t7.html")
    assert page.next_part == f"{SITE}/news/t7_1.html"


def test_a_pager_function_of_the_page_outranks_the_usual_names():
    long = "/* " + "padding " * 400 + "*/"
    code = """function createPageHTML(count, at, name, ending) {
        if (count == null || count <= 1) return;
        var html = '<select onchange="location.href=this.value">';
        for (var n = 2; n <= count; n++) html += `<option value="${name}-${n}.${ending}">${n}`;
        document.write(html + '</select><a href="javascript:turn(9)">尾页</a>');
    }
    function turn(n) { window.location = "all-" + n + ".html" }"""
    html = LIST + script(long + code) + script('createPageHTML(3, 0, "index", "html")')
    assert found(html) == "index-2.html index-3.html all-9.html"


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("function go(n) { location.href = '/l.jsp?p=' + n + '&c=4' }", "/l.jsp?p=2&c=4"),
        ("function go(n) { if (n > total || n < 1) return; location = n + '.htm' }", "2.htm"),
        ("var last = 1; function go(n) { if (n > last) return; location = n + '.htm' }", ""),
        ("function go(n) { location.assign(n == 1 ? 'i.htm' : `i_${n - 1}.htm`) }", "i_1.htm"),
        ("var go = function (n) { window.open(folder + parseInt(n)) }", "/p/2"),
        ("function go(n) { location.search = 'page=' + n }", "index.html?page=2"),
        ("function go(n) { location = location.pathname.replace('.', n + '.') }", "index2.html"),
        (
            "function go(n) { const u = new URL('?q=%B2%E8&p=1', location.href);"
            "u.searchParams.set('p', n); location.href = u.toString() }",
            "index.html?q=%B2%E8&p=2",
        ),
        (
            "function go(n) { let q = new URLSearchParams(location.search);"
            "q.set('p', n); location.search = q }",
            "index.html?p=2",
        ),
        ("function go(n) { location = '/l?p=' + n + '&q=' + $('#q').val() }", ""),
        ("function go(n) { if (!confirm('Sure?')) return; location = '/drop/' + n }", ""),
        ("function go(n) { window.open('http://share.test/?n=' + n) }", ""),
        ("function go(n) { place.location = 'room' + n }", ""),
        ("function go(n) { go(n); location = '/never' + n }", ""),
        ("function go(n) { var s = 'x'; while (true) s += s; location = s }", ""),
    ],
)
@pytest.mark.parametrize(
    "anchor", ['href="#" onclick="go(2); return false"', "href=javascript:go(2)"]
)
def test_a_click_that_calls_a_function(anchor, code, expected):
    folder = script("var folder = '/p/';")
    assert found(f"<a {anchor}>下一页</a>{folder}{script(code)}") == expected


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<li onclick=\"location.href='a?x=1&amp;lt=2'\">Tides</li>", "a?x=1&lt=2"),
        ("<button onclick=\"window.open('a.html')\">More</button>", "a.html"),
        ("<a onclick=\"queryArticle(this,'/l/21-2.html')\">下一页</a>", "/l/21-2.html"),
        ("<p onclick=\"openWindow('/show.jsp?id=3', 600)\">Tides</p>", "/show.jsp?id=3"),
        ("<p onclick=\"load('/api/like')\">Like</p><p onclick=\"track('/a.html')\">x</p>", ""),
        ("<p onclick=\"if (confirm('Sure?')) location = '/drop'\">x</p>", ""),
        ("<p onclick=\"window.open('//social.test/post?u=http://site.test/')\">x</p>", ""),
        ("<a href=a onclick=\"location = 'b'\">x</a>", "a"),
        ("<table><tr data-href=/row/1><td>Tides<tr data-url=/row/2><td>Winds", "/row/1 /row/2"),
        ("<a href='javascript:;' data-url='a.html'>Tides</a>", "a.html"),
        ("<div data-url=/api/widget>Weather</div><div data-href=/liked></div>", ""),
        ("<li data-href=/drop data-method=delete>x</li><li data-href=#tab>y</li>", ""),
        ("<select onchange=go(this)><option value=''>-<option value=/2023/>2023", "/2023/"),
        ("<select name=s><optgroup><option value=//far.test/a.html>x", "http://far.test/a.html"),
        ("<select name=zone><option value=Asia/Shanghai>a<option value=/dev/sda>b", ""),
        ("<select onchange=\"location='p'+this.value\"><option value=1><option value=2>", "p1 p2"),
        ("<select onchange=\"location='n'+this.value\"><option value=10><option value=50>", ""),
        ("<link rel=next href=/page/2/><link rel=preload href=/_next/a.js><p>x", "/page/2/"),
        (script("document.write('<a href=\"a.html\">' + title + '<\\/a>')"), "a.html"),
        (script("document.write('<a href=\"a' + id + '.html\">x</a>')"), ""),
        (script("if (isOld()) document.write('<a href=a.html>x</a>')"), ""),
        (
            script(
                "var urls = new Array(), i = 0; urls[i++] = 'a'; urls[i++] = 'b';"
                "for (i = 0; i < urls.length; i++)"
                "document.writeln('<a href=' + urls[i] + '>x</a>')"
            ),
            "a b",
        ),
        ("<textarea style='display: none'><li><a href=a?x&amp;y>x</a></textarea>", "a?x&y"),
        (script("for (var n = 2; n < 4; n++) box.innerHTML += `<a href=p${n}>${n}</a>`"), "p2 p3"),
        (script("$.each(['a'], (n, it) => $('ul').append('<a href=' + it + '>x</a>'))"), "a"),
        ("<div data-link=/d/5.html>Tides</div>", "/d/5.html"),
        ("<textarea class=lazy><a href=a>x</a><a href=b>y</a></textarea>", "a b"),
        ("<textarea name=source><a href=a>x</a><a href=b>y</a></textarea>", ""),
        (
            "<script type=text/html><a href={{id}}><a href=b><a href=c><a href=d></script>",
            "",
        ),
    ],
)
def test_other_ways_to_link(html, expected):
    assert found(html) == expected


def test_an_entry_that_opens_by_a_click_has_its_words():
    entry = f"<li onclick=\"location='/1'\"><a href='javascript:;'>{TITLE}</a> 03-05</li>"
    (link,) = read(f"<ul>{entry}</ul>").links
    assert (link.anchor, link.in_main_text) == (f"{TITLE} 03-05", True)


def datastore(count):
    record = "<record><![CDATA[<tr><td><a href='/a/{}'>" + TITLE + "</a></td></tr>]]></record>"
    return (
        '<datastore><nextgroup><![CDATA[<a href="/proxy.jsp?page=2&unit=7"></a>]]></nextgroup>'
        f"<recordset>{''.join(map(record.format, range(count)))}</recordset></datastore>"
    )


def test_a_list_in_cdata_and_its_later_groups():
    page = read(f'{MENU}<div id=list><script type="text/xml">{datastore(400)}</script></div>{APP}')
    group, first, *others = page.links[2:]
    assert (group.url, len(others), page.needs) == (f"{SITE}/proxy.jsp?page=2&unit=7", 399, None)
    assert (first.url, first.anchor, first.in_main_text) == (f"{SITE}/a/0", TITLE, True)

    later, past_the_end = (analyze(datastore(n).encode(), SITE, "text/xml") for n in (2, 0))
    assert (later.kind, len(later.links), later.listings) == ("feed", 2, (group.url,))
    assert (past_the_end.links, past_the_end.listings) == ((), ())


@pytest.mark.parametrize(
    ("html", "page", "expected"),
    [
        (f"<a href=#/>Home</a><a href=#/setup>Setup</a>{APP}", "", "#/setup"),
        (f"<a href=#/>Home</a><a href=#!/a>a</a><a href=#/b>b</a>{APP}", "#/b", " #!/a"),
        (
            "<h2 id=tools>Tools</h2><a href=#/b?id=tools>x</a><a href=#/c?id=7>y</a>",
            "#/b",
            "#/c?id=7",
        ),
        (f"{LIST}<a href=#/tab>Tab</a><a href=#!>Menu</a>{APP}", "", ""),
        (
            "<a href=/portal/#/item/7>x</a><a href=/manual#tides>y</a>",
            "",
            "/portal/#/item/7 /manual",
        ),
    ],
)
def test_hash_routes(html, page, expected):
    assert found(html, f"/news/{page}") == expected


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        (
            "<div class=wp_pdf_player pdfsrc='/_upload/简章 1.pdf'></div>",
            "/_upload/%E7%AE%80%E7%AB%A0%201.pdf",
        ),
        ("<meta name=citation_pdf_url content=/paper.pdf>", "/paper.pdf"),
        (script('showVsbpdfIframe("/__local/a.pdf", "100%", "600")'), "/__local/a.pdf"),
        (script('show("/attach.vsb?oid=12&e=.pdf")'), "/attach.vsb?oid=12&e=.pdf"),
        (script('PDFObject.embed("a.pdf", "#box")'), "a.pdf"),
        (script('var file = "\\/files\\/a.pdf"'), "/files/a.pdf"),
        ("<iframe src='/pdfjs/web/viewer.html?file=%2Ff%2Fa.pdf#page=2'></iframe>", "/f/a.pdf"),
        ("<iframe src='../js/web/viewer.html?file=../../a.pdf'></iframe>", "/a.pdf"),
        ("<embed src='/web/viewer.html?file=%2Fget%3Fid%3D3'>", "/get?id=3"),
        ("<iframe src='/download.jsp?file=/f/a.pdf'></iframe>", "/download.jsp?file=/f/a.pdf"),
        (script('show(folder + "/a.pdf"); save("b.pdf"); // show("/c.pdf")'), ""),
        (script('if (name.endsWith(".pdf")) go()'), ""),
        ("<img src=/icon.gif title='Report 1/2.pdf'>", ""),
    ],
)
def test_a_pdf_that_a_viewer_shows(html, expected):
    html = f"<article>{PROSE}{html}{PROSE}</article>"
    assert found(html) == expected
    files = [each.url for each in read(html).media if each.kind == "attachment"]
    assert files == [link.url for link in read(html).links]


def test_a_viewer_leads_to_its_file_and_needs_no_browser():
    page = read(f"<div id=app></div>{APP}", "/pdfjs/web/viewer.html?file=/a.pdf")
    assert ([link.url for link in page.links], page.needs) == ([f"{SITE}/a.pdf"], None)


ROWS = "var rows = [{id: 1}, {id: 2}, {id: 3}];"
FILL = "box.innerHTML = rows.map(it => `<a href=/n/${it.id}>Notice on the water supply</a>`).join()"
HEAD = f"{MENU}<h3>通知公告</h3><p>{'本栏目发布市政府各部门的通知和公告。' * 5}</p>"


@pytest.mark.parametrize(
    ("html", "needs"),
    [
        (f"{HEAD}<ul id=newsList></ul>{APP}", "browser"),
        (f"{HEAD}<div class=news_list>加载中…</div>{APP}", "browser"),
        (f"{HEAD}<ul><li v-for='row in rows'><a :href=row.url></a></ul>{APP}", "browser"),
        (
            f"{HEAD}<div><script src=/unit.js queryData=\"{{'pageId': 7}}\"></script></div>",
            "browser",
        ),
        (f"{HEAD}<ul id=newsList></ul>{APP}<div class=sidebar>{LIST}</div>", "browser"),
        (f"{HEAD}<div>{LIST.replace('2024-03-0', '')}</div><ul id=newsList></ul>{APP}", "browser"),
        (f"{HEAD}<table><tr><th>标题<tbody id=rows></tbody></table>{APP}", "browser"),
        (f"{HEAD}<ul id=box></ul>{script(ROWS + FILL)}", None),
        (f"{HEAD}<ul id=newsList></ul>", None),
        (f"{HEAD}<ul id=fileList></ul><div class=sidebar><ul id=hot></ul>Hot</div>{APP}", None),
        (f"{MENU}{LIST}<ul id=moreList></ul>{APP}", None),
        (f"{MENU}{PROSE * 7}<ul id=newsList></ul>{APP}", None),
        (LIST + script("drawPager(12, 1)"), "browser"),
        (LIST + script("drawPager(12, 1)") + "<a href=2.html>下一页</a>", None),
        (LIST + script("var currentPage = 0, countPage = 12") + APP, "browser"),
        (LIST + script("var currentPage = 0, countPage = 1") + APP, None),
        (LIST + script("trackPageview(12)"), None),
        (PROSE * 5 + script("drawPager(12, 1)"), None),
        (f"{LIST}<a href='javascript:goPage(2)'>下一页</a>{APP}", "site_file"),
        (f"{LIST}<a href='javascript:;'>下一页</a>{APP}", None),
    ],
)
def test_what_a_page_needs(html, needs):
    assert read(html).needs == needs


@pytest.mark.parametrize(
    "body",
    [
        "document.write(text)",
        "document.write(place)",
        "all.push(`${place}${place}`)",
        "all.push(all.join(text))",
    ],
)
def test_an_endless_script_is_cut_off(body):
    code = f"""var text = "x", all = []; for (var n = 0; n < 17; n++) text += text;
        var place = {{href: text}}; document.write("begun"); while (true) {body}"""
    written = Interpreter(SITE, lambda _: None).run(code).written
    assert written[0] == "begun"
    assert sum(map(len, written)) <= 100 * MAX_SCRIPT_STEPS


TOKENS = """
    a b f 0 1 1e999 'x' `${a}` [ ] { } ( ) ( ) , ; . = += ++ - % ! < == && ? : => var function
    return break if else for while new Array this null location document write length push join
    map split slice substr replace ceil min parseInt href innerHTML f(a) a[0] a.b"""


@settings(max_examples=100, deadline=None)
@given(st.lists(st.lists(st.sampled_from(TOKENS.split()), max_size=7).map(" ".join), max_size=8))
def test_any_code_is_evaluated_to_text_or_to_nothing(statements):
    interpreter = Interpreter(SITE, lambda _: None)
    for code in ["var a = [1], b = 'y'; function f(x) { return x }", *statements]:
        effects = interpreter.run(code)
        assert all(isinstance(it, str) for it in effects.written + effects.opened)
