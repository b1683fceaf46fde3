import pytest

from focuscrawl.extract.analyze import analyze

MENU = "<div>" + "".join(f"<a href=/m{n}>Section number {n}</a><br>" for n in range(12)) + "</div>"
FOOTER = (
    "<footer><p>Everything here belongs to the Valley Gazette and may not be copied.</p></footer>"
)
STORY = [
    "The old mill on the river has started to grind flour again after forty quiet years.",
    "Volunteers rebuilt the wheel from oak, following drawings that they found in the loft.",
    "The first sacks will go to the bakery in the square, which has promised a new loaf.",
]
PARAGRAPHS = "".join(f"<p>{sentence}</p>" for sentence in STORY)


def lines(html, content_type=""):
    return analyze(html.encode(), "http://site.test/", content_type).text.split("\n")


def test_an_article_loses_what_stands_around_it():
    html = f"""<title>Mill turns again | Gazette</title>{MENU}
        <article><h1>Mill turns again</h1><div>By Ann Reed, 4 May 2021</div>{PARAGRAPHS}
        <figure><img><figcaption>The wheel in spring, seen from the bridge.</figcaption></figure>
        <p><a href=/other>Another story that you may enjoy</a></p>
        <div class=shareButtons>Tell your friends</div><p>Sign up for our newsletter.</p></article>
        <div id=comments>{"<p>I remember the mill from my childhood, and I am glad.</p>" * 20}</div>
        <aside><p>Tomorrow will be dry and bright in most of the valley.</p></aside>{FOOTER}"""
    assert lines(html) == STORY


def test_a_chinese_page_laid_out_with_a_table():
    first = "村里的老水磨修好了，停了四十年之后又开始磨面，第一批面粉将送到镇上的面包房。"
    second = "修复工作由志愿者完成，他们照着阁楼里找到的图纸，用橡木重新做了一个水轮。"
    html = f"""<title>水磨修好了_山谷日报</title><table><tr><td>{MENU}<td><h2>水磨修好了</h2>
        来源：本报 2021-05-04<br>　　{first}<br>　　{second}<p>责任编辑：小林</table>"""
    assert lines(html) == [first, second]


@pytest.mark.parametrize("wrapper", ["class=sidebar-layout", "style=display:none", "id=nav-page"])
def test_a_wrapper_with_a_misleading_name_is_kept(wrapper):
    assert lines(f"{MENU}<div {wrapper}><div>{PARAGRAPHS * 4}</div></div>{FOOTER}") == STORY * 4


def test_a_reference_page_keeps_tables_code_and_sections():
    html = f"""{MENU}<div><p>Opens the gate.</p><h3>Parameters</h3>
        <table><tr><td>width<td>in metres<tr><td><a href=/u>unit</a><td>optional</table>
        <section id=related-calls><h3>Example</h3><pre>if (a &lt; b) {{\n\n    open(); <span
        class=comment>// now</span>\n}}</pre>{PARAGRAPHS}</section></div>{FOOTER}"""
    assert lines(html) == [
        *("Opens the gate.", "Parameters", "width | in metres", "unit | optional", "Example"),
        *("if (a < b) {", "    open(); // now", "}", *STORY),
    ]


@pytest.mark.parametrize("name", ["post", "comment", "reply"])
def test_a_thread_keeps_every_post(name):
    posts = [" ".join(STORY * 3), "Is it open on Sundays?", "Yes, from ten until four."]
    html = "".join(
        f"<div class={name}><div class=author><a href=/u>miller</a></div>"
        f"<div class={name}-content><p>{post}</p></div></div>"
        for post in posts
    )
    assert lines(f"{MENU}<h1>The mill</h1><div>{html}</div>{FOOTER}") == ["The mill", *posts]


@pytest.mark.parametrize("introduction", ["", f"<div><p>{STORY[0]}</p><p>{STORY[1]}</p></div>"])
def test_the_links_of_a_hub_are_its_text(introduction):
    titles = [f"How mills worked, part {n}" for n in range(15)]
    items = "".join(f"<li><a href=/{n}>{title}</a>" for n, title in enumerate(titles))
    html = f"<nav>{MENU}</nav><div><h1>Mills</h1>{introduction}<ul>{items}</ul></div>{FOOTER}"
    assert lines(html) == (STORY[:2] if introduction else []) + titles


@pytest.mark.parametrize(
    "html",
    [
        "Closed today",
        "<title>Closed today</title><h1>Closed today</h1>",
        "<nav><a href=/x>Closed today</a></nav>",
        "<footer>Closed today</footer>",
        "<button>Closed today</button>",
        f"<nav>{MENU}</nav><p>Closed today</p>{FOOTER}",
    ],
)
def test_a_tiny_page_is_not_empty(html):
    assert lines(html) == ["Closed today"]


def test_text_is_as_written_but_safe_for_xml():
    html = "<p>Ｆull　寬 &amp;lt;\n ﬁ<b>ne</b>&nbsp;&#1;\x0b&#xFFFF;x<span hidden>no</span></p>"
    assert lines(html) == ["Ｆull　寬 &lt; ﬁne x"]


def test_scripts_and_styles_are_not_text():
    code = "if (a<b) c = '<p>no</p>';" * 200
    html = f"<div><script>{code}</script><style>p > a {{}}</style>yes<svg><text>no</svg></div>"
    assert lines(html) == ["yes"]


def test_plain_text_is_not_read_as_markup():
    assert lines("a <b> c\r\n\r\n  d", "text/plain") == ["a <b> c", "  d"]


def test_a_dated_list_keeps_its_first_items():
    items = "".join(f"<li><a href=/{n}>水磨修复通报之{n}</a> 2021-05-04" for n in range(60))
    assert len(lines(f"<nav>{MENU}</nav><ul>{items}</ul>{FOOTER}")) == 60


def test_a_page_of_teasers_keeps_their_headings():
    cards = "".join(f"<div><h2><a href=/{n}>Part {n}</a></h2>{STORY[0]}</div>" for n in range(8))
    expected = [line for n in range(8) for line in (f"Part {n}", STORY[0])]
    assert lines(f"{MENU}<div>{cards}</div>{FOOTER}") == expected


def test_highlighted_code_reads_as_it_is_shown():
    code = '<span class="k">if</span> a <span class="o">&</span>lt <span class="c1"># x</span>'
    assert lines(f"<pre>{code}</pre>") == ["if a &lt # x"]


@pytest.mark.parametrize("longest", [0, 2])
@pytest.mark.parametrize(
    ("opening", "reply"),
    [
        ("<div class=question><div class=post-body>{}</div></div>", "<div class=answer>{}</div>"),
        ("<div class=topic_content>{}</div>", "<div><div class=reply_content>{}</div></div>"),
        ("<div class=topic-body>{}</div>", "<div class='comment-item reply-item'>{}</div>"),
    ],
)
def test_replies_that_stand_apart_from_the_opening_post_are_kept(opening, reply, longest):
    posts = ["Is the mill open on Sundays?", "Yes, from ten until four.", "Not in winter, though."]
    posts[longest] = " ".join(STORY * 5)
    first, *others = (f"<p>{post}</p><p>Thanks.</p>" for post in posts)
    html = f"<div>{opening.format(first)}<div>{''.join(map(reply.format, others))}</div></div>"
    assert set(posts) <= set(lines(f"{MENU}<h1>The mill</h1>{html}{FOOTER}"))


def test_styling_is_unwrapped_unless_it_hides():
    html = "<p>A <em>b</em> <code class='x'>c</code> <<em>d</em>"
    assert lines(f'{html}<span class="icon sr-only">no</span><code class="py func">!</code>') == [
        "A b c <d!"
    ]
