"""A thread's text is its subject and its posts, in the markup of the usual kinds of forum."""

import pytest

from focuscrawl.extract.html.parsing import parse
from focuscrawl.extract.html.tables import write_text
from focuscrawl.extract.html.webpage import find_content

SUBJECT = "Which oak for a water wheel?"
POSTS = [
    "We are rebuilding the wheel of our mill, and cannot agree whether green oak will do for it.",
    "Green oak is fine, since the wheel never dries out.",
    "我们去年用的是榆木，到现在还没有变形，不过轮轴还是要用橡木。",
    "Thanks, both.",
]
WRITERS = ["miller", "wheelwright", "老王", "miller"]
SIGNATURE = "<div class=signature>Grinding since 1987, and still learning something each day.</div>"
AROUND = """<title>{subject} - Millers</title>{head}
        <nav><a href=/>Home</a> <a href=/f>Boards</a></nav>
    <div><h1>{subject}</h1>{main}</div><footer>Powered by water.</footer>"""
GENERATOR = "<meta name=generator content='Discuz! X3.4'>"
FORUMS = {
    "table": (
        "",
        """<div id=post_{n}><table class=plhin><tr><td class=pls>
        <div class=authi><a href=/u>{who}</a>
        </div><dl><dt>积分</dt><dd>{n}7</dd></dl><td class=plc>
        <div class=pi>发表于 2024-3-{n} 10:0{n}</div>
        <div class=pcb><table><tr><td class=t_f id=postmessage_{n}>{text}</table></div>
        <tr><td><td><div class=sign>水磨爱好者，欢迎交流</div><div><a href=/r>回复</a></div>
        </table></div>""",
    ),
    "profile beside": (
        "",
        """<div id=p{n} class='post has-profile bg{n}'>
        <dl class=postprofile><dt><a href=/u>{who}</a>
        <dd>Posts: {n}2<dd>Joined: Mon Jan 0{n}, 2018</dl><div class=postbody>
        <h3><a href=#p{n}>Re: {subject}</a></h3><p class=author>by {who} » Tue Mar 0{n}, 2024</p>
        <div class=content>{text}</div>{signature}</div></div>""",
    ),
    "articles": (
        "",
        """<article class='message message--post'><div class=message-cell>
        <h4><a href=/u>{who}</a></h4>
        <h5>Well-known member</h5></div><div class=message-main><header><a href=/p>Mar {n}, 2024</a>
        </header><article class=message-body>
        <div class=bbWrapper>{text}</div></article></div></article>""",
    ),
    "hashed names": (
        GENERATOR,
        """<div class=c-9f><div class=c-2a><b>{who}</b> {n} days ago</div>
        <div class=c-7e>{text}</div></div>""",
    ),
    "no body element": (GENERATOR, "<div class=c-9f>{who}, {n} hours ago<br>{text}<br>Quote</div>"),
    "plain names": (
        "",
        """<div class=item><div class=user>{who} 2012-03-0{n}</div><div class=con>{text}</div>
        <div class=op><a href=/r>回复</a></div></div>""",
    ),
    "board's name": (
        "",
        "<div><div>{who} 2012-03-0{n}</div><div class='bbs-con select-text'>{text}</div></div>",
    ),
    "marked starter": (
        "",
        """<div class='post row by-{mark}'><div>{n} May 2024</div>
        <div class=cooked><p>{text}</div></div>""",
    ),
}


def posts(template, texts=POSTS):
    return "".join(
        template.format(
            n=n,
            who=who,
            text=text,
            subject=SUBJECT,
            signature=SIGNATURE,
            mark="author" if who == WRITERS[0] else "guest",
        )
        for n, (who, text) in enumerate(zip(WRITERS, texts, strict=False), 1)
    )


def read(main, head=""):
    layout, _, found = find_content(parse(AROUND.format(subject=SUBJECT, head=head, main=main)))
    return write_text(layout, found.text).split("\n"), found.is_thread


@pytest.mark.parametrize("forum", FORUMS)
def test_posts_without_their_bylines(forum):
    head, template = FORUMS[forum]
    notice = "<div class=alert><p>Please read the rules of this board before you write here.</div>"
    assert read(notice + posts(template), head) == ([SUBJECT, *POSTS], True)


def test_a_question_with_answers_and_remarks_on_them():
    remarks = [
        f"That was true of the {it} mill as well, as far as I know." for it in ("east", "west")
    ]
    answers = "".join(
        f"""<div class=answer><div class=prose>{text}</div><div>answered May {n}, 2024</div>
        <div class=footer><div class=reply><div class=reply-text>{remark}</div></div></div></div>"""
        for n, (text, remark) in enumerate(zip(POSTS[1:3], remarks, strict=True), 1)
    )
    text, is_thread = read(f"<div class=question><div class=prose>{POSTS[0]}</div></div>{answers}")
    assert (text, is_thread) == ([SUBJECT, *POSTS[:2], remarks[0], POSTS[2], remarks[1]], True)


@pytest.mark.parametrize("count", [1, 2])
def test_a_thread_that_has_just_begun(count):
    head = """<script type=application/ld+json>{"@type": "DiscussionForumPosting"}</script>"""
    form = "<div class=comment-respond><p>You must be logged in to reply to this topic.</div>"
    html = posts(FORUMS["profile beside"][1], POSTS[:count]) + form
    assert read(html, head) == ([SUBJECT, *POSTS[:count]], True)


def test_a_microblog_post_is_known_by_the_title_that_quotes_it():
    html = f"""<title>Ann on Chirp: "{POSTS[0]}" / Chirp</title>
        <div>Be the first to know what is new.</div>
        <div><div>{POSTS[0]}</div><div>12 views</div></div>
        <div>Sign up to get your own timeline.</div>"""
    layout, _, found = find_content(parse(html))
    assert write_text(layout, found.text) == POSTS[0]


def test_comments_on_an_article_are_no_thread():
    story = [
        f"In its {n}th year the mill ground more flour than anybody had hoped." for n in (4, 5, 6)
    ]
    comments = posts(
        """<li class='comment thread-odd'><div>{who}, May {n}, 2024</div>
        <div class=comment-body>{text}</div>"""
    )
    html = f"""<div class=entry-content><p>{"<p>".join(story)}</div>
        <ol class=comment-list>{comments}</ol>"""
    assert read(html) == (story, False)
    on_a_forum = f"<title>{SUBJECT} | 水磨社区</title><h1>{SUBJECT}</h1>{html}"
    assert find_content(parse(on_a_forum))[2].is_thread


def test_a_list_of_topics_is_no_thread():
    item = """<div class=topic-post><h2><a href=/t/{n}>What {who} asked in week {n}</a></h2>
        <div>May {n}, 2024</div><div class=post-text>{text}</div></div>"""
    assert not read(posts(item), GENERATOR)[1]


def test_a_list_of_boards_is_no_thread():
    item = """<div><a href=/f/{n}>Board {n}</a></div><div class=forum-description>{text}</div>
        <div class=lastpost>May {n}, 2024</div>"""
    assert not read(posts(item), GENERATOR)[1]


def test_dated_entries_keep_their_headings():
    item = "<div class=post><h2>Release 1.{n}</h2><div>May {n}, 2024</div><div>{text}</div></div>"
    text, is_thread = read(posts(item))
    assert not is_thread
    assert {"Release 1.2", *POSTS[:3]} <= set(text)


def test_an_article_in_one_of_several_like_panels_is_no_thread():
    chapter = "".join(f"<p>{POSTS[0] * n}</p>" for n in range(1, 12))
    panel = "<div class=panel><div class=inner>{text}</div><div>{n} May 2024</div><p>Reply</div>"
    assert not read(posts(panel, [chapter, *POSTS[1:]]))[1]


def test_a_faq_keeps_its_questions():
    item = """<div class=question>What did {who} ask about the {n}th wheel, {text}?</div>
        <div class=answer><p>{text}</p><p>Ask {who}.</p></div>"""
    text, is_thread = read(posts(item))
    assert not is_thread
    assert sum(line.startswith("What did") for line in text) == len(POSTS)


def test_the_paragraphs_of_one_answer_are_not_posts():
    items = "".join(f"<li><p>{it}</p>" for it in POSTS[1:3])
    html = (
        f"<div class=answer><div class=text><p>{POSTS[0]}<ul>{items}</ul><p>{POSTS[3]}</div></div>"
    )
    assert read(html, GENERATOR)[0][-4:] == POSTS
