"""Text that a page hides, misnames or leaves to its scripts is still its text."""

import json

import pytest

from focuscrawl.extract.analyze import analyze

TITLE = "The mill turns again"
STORY = [
    "The old mill on the river has started to grind flour again after forty quiet years.",
    "Volunteers rebuilt the wheel from oak, following drawings that they found in the loft.",
    "The first sacks will go to the bakery in the square, which has promised a new loaf.",
    "Visitors are welcome on Saturdays, when the miller shows how the stones are dressed.",
]
PARAGRAPHS = "".join(f"<p>{sentence}</p>" for sentence in STORY)
OTHER = "Elsewhere in the valley the council has met, talked for hours and put off its decision. "
SIDEBAR = "<aside>" + f"<h2><a href=/x>More news</a></h2><p>{OTHER * 4}</p>" * 6 + "</aside>"


def read(main, end=""):
    html = f"""<title>{TITLE} | Gazette</title><nav><a href=/>Home</a> <a href=/a>About</a></nav>
        <div><h1>{TITLE}</h1>{main}</div>{end}<footer>Printed by the Valley Gazette.</footer>"""
    return analyze(html.encode(), "http://site.test/")


def lines(main, end=""):
    return read(main, end).text.split("\n")


@pytest.mark.parametrize("end", ["", SIDEBAR])
@pytest.mark.parametrize(
    "block",
    [
        "<div class='elementor-element elementor-widget'><div class=elementor-widget-container>{}",
        "<div class='so-panel widget'><div class=textwidget>{}",
        "<div class=hs_cos_wrapper_widget><div>{}",
    ],
)
def test_the_blocks_of_a_page_builder(block, end):
    blocks = "".join(block.format(f"<p>{it}</p></div></div>") for it in STORY)
    share = block.format("<div class=share-buttons>Tell your friends</div></div></div>")
    assert lines(blocks + share, end) == STORY


@pytest.mark.parametrize("name", ["content__sharingContainer", "subscription-wall", "ad-slots"])
def test_a_wrapper_that_is_named_for_something_beside_the_text(name):
    assert (
        lines(f"<div class={name}><a href=/s>Share</a><div>{PARAGRAPHS}</div></div>", SIDEBAR)
        == STORY
    )


def test_dated_teasers_that_outweigh_the_text_are_left_out():
    teaser = f"<div><h2><a href=/x>Council puts off its decision</a></h2><p>May<p>{OTHER * 2}</div>"
    assert lines(PARAGRAPHS, f"<div>{teaser * 5}</div>") == STORY


def test_counters_line_numbers_and_neighbours_are_left_out():
    code = "<table><td class=linenos><pre>1</pre><td><pre>grind()</pre></table>"
    html = f"<dl><dd>Hits: 33</dl>{PARAGRAPHS}{code}<p>上一条：<a href=/x>磨坊</a>"
    assert lines(html) == [*STORY, "grind()"]


def test_a_widget_beside_a_plain_text_is_still_left_out():
    assert lines(f"{PARAGRAPHS}<div class=widget><p>{OTHER * 2}</p></div>") == STORY


@pytest.mark.parametrize("name", ["class=cookie-notice", "id=onetrust-pc-sdk", "class=x7"])
@pytest.mark.parametrize("place", ["{notice}{page}", "{page}{notice}"])
def test_a_cookie_notice_that_is_longer_than_the_text(name, place):
    notice = f"""<div {name}><p>We use cookies.</p>{f"<p>{OTHER * 3}</p>" * 9}
        <button>Accept</button></div>"""
    html = place.format(
        notice=notice, page=f"<div><h1>{TITLE}</h1><p>{STORY[0]}</p><p>{STORY[1]}</div>"
    )
    assert analyze(html.encode(), "http://site.test/").text.split("\n") == STORY[:2]


def test_a_page_about_cookies_keeps_its_text():
    html = f"""<h1>Cookie policy</h1><div class=cookie-policy>
        <p>We use cookies.</p>{PARAGRAPHS * 3}</div>"""
    assert STORY[0] in analyze(html.encode(), "http://site.test/").text


@pytest.mark.parametrize(
    "item",
    [
        "<h3><button>{label}</button></h3><div class=accordion-panel hidden>{text}</div>",
        """<button aria-expanded=false aria-controls=p{n}>{label}</button>
        <div id=p{n} hidden>{text}</div>""",
        """<div><a href=#p{n} data-toggle=collapse>{label}</a></div>
        <div class='collapse hide'>{text}</div>""",
        "<div><button role=tab>{label}</button></div><div role=tabpanel hidden>{text}</div>",
        "<div>{label}</div><div style='display: none'>{text}</div>",
        "<details><summary>{label}</summary>{text}</details>",
    ],
)
def test_closed_panels_are_text_with_their_labels(item):
    labels = [f"What happened in week {n}?" for n in range(3)]
    items = (
        item.format(n=n, label=it, text=f"<p>{STORY[n + 1]}</p>") for n, it in enumerate(labels)
    )
    expected = [line for pair in zip(labels, STORY[1:], strict=True) for line in pair]
    assert lines(f"<p>{STORY[0]}</p>{''.join(items)}") == [STORY[0], *expected]


def test_what_no_reader_opens_stays_hidden():
    more = f"""<div hidden><p>{OTHER}</p></div>
        <button aria-expanded=false aria-controls=m>Menu</button>
        <div id=m class=modal hidden><p>{OTHER}</p></div>"""
    assert lines(PARAGRAPHS + more) == STORY


def as_json(value):
    return json.dumps(value).replace("<", "\\u003c")


POST = {"title": TITLE, "content": PARAGRAPHS}
RICH = [
    {"nodeType": "paragraph", "content": [{"value": it[:9]}, {"value": it[9:]}]} for it in STORY
]
LINKED = {"@graph": [{"headline": TITLE, "articleBody": "\n\n".join(STORY)}]}
JSON = "<script type=application/json>"
STATES = [
    f"<script type=application/ld+json>{as_json(LINKED)}",
    f"<script type=application/json>{as_json({'props': {'post': POST, 'pad': 'x' * 3000}})}",
    JSON + as_json({"title": TITLE, "body": {"json": {"content": RICH}}}),
    JSON + as_json([["Reactive", 1], {"title": 2, "body": 3}, TITLE, PARAGRAPHS]),
    f'<script>window.__STATE__ = {{"user":undefined,"post":{as_json(POST)}}};start()',
    f"<script>window.state = JSON.parse({as_json(json.dumps(POST))})",
]


@pytest.mark.parametrize("state", STATES)
@pytest.mark.parametrize(
    ("shown", "kept"),
    [("", []), (f"<p>{STORY[0][:60]}…</p>", []), ("<p>At last, flour.</p>", ["At last, flour."])],
)
def test_a_body_that_stands_only_in_a_script(state, shown, kept):
    assert lines(shown, f"{state}</script>") == [*kept, *STORY]


@pytest.mark.parametrize(
    "state",
    [
        as_json({"posts": [{"title": "Another story altogether", "content": OTHER * 20}]}),
        as_json({"title": TITLE, "content": STORY[0]}),
        as_json({"title": TITLE, "content": OTHER * 20})[:-9],
        '{"title":' + "[" * 9000,
    ],
)
def test_other_bodies_and_broken_state_are_passed_over(state):
    shown = f"<p>{STORY[0]}</p><p>{STORY[1]}</p>"
    assert lines(shown, f"<script type=application/json>{state}</script>") == STORY[:2]


def test_a_shell_is_still_rendered_for_its_links():
    page = read("<div id=app></div>", f"{STATES[1]}</script><script src=/app.js></script>")
    assert (page.text.split("\n"), page.shell) == (STORY, True)
