import pytest

from focuscrawl.extract.analyze import analyze

SITE = "http://site.test"
MENU = "<nav>" + "".join(f"<a href=/{n}>Section {n}</a> " for n in range(30)) + "</nav>"
FOOTER = "<footer>© Harbour Board, 1 Quay Street. All rights reserved.</footer>"
PROSE = "<p>The ferry crosses the strait twice a day and carries mail to the outer islands.</p>"
ZH_PROSE = "<p>渡轮每天两次横渡海峡，为外岛运送邮件和日用品，遇到大风时停航。</p>"
APP = "<script src=/app.js></script>"


def read(html):
    return analyze(html.encode(), f"{SITE}/page", "text/html")


@pytest.mark.parametrize("template", ["{}", f"{MENU}<div>{{}}</div>{FOOTER}"], ids=["bare", "site"])
@pytest.mark.parametrize(
    ("html", "interstitial"),
    [
        ("<p>页面不存在</p><a href=more/>更多</a>", "missing"),
        ("<title>提示</title><p>很抱歉，您访问的页面不存在或已被删除！</p>", "missing"),
        ("<p>该内容已被发布者删除</p>", "missing"),
        ("<h2>找不到網頁</h2>", "missing"),
        ("<title>Page not found | Harbour</title><p>Try the search box.</p>", "missing"),
        ("<h1>404</h1><p>Let us take you home.</p>", "missing"),
        ("<h1>Oops! That page can’t be found.</h1><p>Maybe try a search?</p>", "missing"),
        ("<p>Sorry, the page you are looking for does not exist.</p>", "missing"),
        ("<p>Sorry, we couldn't find that page.</p>", "missing"),
        ("<h1>系统维护中</h1><p>请稍后再试。</p>", "maintenance"),
        ("<p>网站正在升级维护，预计两小时后恢复，给您带来不便敬请谅解。</p>", "maintenance"),
        ("<h1>We'll be back soon!</h1><p>Sorry for the inconvenience.</p>", "maintenance"),
        ("<p>Service temporarily unavailable. Please try again later.</p>", "maintenance"),
        ("<p>Our site is currently down for scheduled maintenance.</p>", "maintenance"),
        ("<h1>Maintenance</h1><p>Please try again later.</p>", "maintenance"),
        (f"<title>Just a moment...</title>{APP}", "challenge"),
        ("<p>Checking your browser before accessing site.test.</p>", "challenge"),
        ("<h1>访问被拒绝</h1><p>时间：2024-03-05 10:00:00</p>", "challenge"),
        ("<title>Request Rejected</title>Please consult your administrator.", "challenge"),
        ("<p>Please verify you are a human to go on.</p>", "challenge"),
        ("<p>您的访问过于频繁，请完成安全验证。</p>", "challenge"),
        ("<title>Sign in - Harbour</title><form>Name <input type=password></form>", "login"),
        ("<p>You must be logged in to view this page.</p>", "login"),
        ("<title>需要登录 - 百科</title><h1>需要登录</h1><p>请登录以查看其他页面。</p>", "login"),
        ("<p>本文需要登录后才能查看</p>", "login"),
        ("<title>提示信息</title><p>您的IP不在校园网范围内，本条信息仅限校内访问。</p>", "refusal"),
        ("<p>该栏目仅允许校内地址访问。</p>", "refusal"),
        ("<h1>系统提示</h1><p>对不起，您没有权限查看此页面。</p>", "refusal"),
        ("<p>抱歉，您没有访问该版块的权限</p>", "refusal"),
        ("<p>You don't have permission to view this page.</p>", "refusal"),
        ("<p>Sorry, this content is not available in your region.</p>", "refusal"),
        ("<p>This resource is only available from the campus network.</p>", "refusal"),
        ("<h1>Unauthorized</h1><p>Please ask your administrator.</p>", "refusal"),
        ("<h1>Unauthorized</h1><p>A biography of the singer.</p>", None),
        ("<h1>通知</h1><p>发布时间：2024-03-05</p><p>即日起选课系统仅限校内访问。</p>", None),
        ("<h1>借阅须知</h1><p>古籍仅限校内读者在馆阅览。</p>", None),
        (f"{ZH_PROSE * 6}<p>您没有权限查看附件。</p>", None),
        (f"<h1>404 Not Found</h1>{PROSE * 20}", None),
        ("<h1>404 Not Found</h1><p>This status means that a server has no such page.</p>", None),
        ("<h1>Help</h1><p>My blog shows “the page could not be found” since Monday.</p>", None),
        ("<h1>系统维护通知</h1><p>本周六零点至六点将进行系统维护，届时暂停服务。</p>", None),
        ("<h1>通知</h1><p>发布时间：2024-03-05</p><p>选课系统正在升级，下周恢复。</p>", None),
        ("<p>图书馆的电梯正在维护，请走楼梯。</p>", None),
        ("<h1>Roads</h1><p>The bridge is under maintenance until May.</p>", None),
        ("<h1>Maintenance</h1><p>Oil the chain every month.</p>", None),
        ("<h1>Forbidden</h1><p>A film of 1932.</p>", None),
        ("<h1>Scheduled maintenance</h1><p>The pool will close on Monday.</p>", None),
        ("<p>系统维护中心成立于1998年。</p>", None),
        ("<h1>Room 404</h1><p>Seats forty.</p>", None),
        ("<p>若文件不存在，则创建它。</p>", None),
        (f"{ZH_PROSE}<p>请先登录再发表评论</p><input type=password>", None),
        (f"{PROSE * 3}<p>Sign in to read the rest.</p>", None),
        ("<ul><li><a href=/1>网站正在维护</a><li><a href=/2>Page not found</a></ul>", None),
    ],
)
def test_interstitial(template, html, interstitial):
    assert read(template.format(html)).interstitial == interstitial


def test_a_refusal_in_a_dialog():
    assert (
        read("<script>alert('您无权访问该页面！');history.back()</script>").interstitial
        == "refusal"
    )


@pytest.mark.parametrize(
    ("html", "moved"),
    [
        ("<meta http-equiv=refresh content='3; url=/new'><p>正在跳转，请稍候</p>", True),
        ("<script>location.replace('/new')</script>", True),
        ("<script>var to = '/new';\nwindow.location = to\n</script>", True),
        ("<script>function go() { location.href = '/new' } setTimeout(go, 9)</script>", True),
        ("<body onload=\"location='/new'\">", True),
        (f"<meta http-equiv=refresh content='0; url=/new'>{PROSE * 5}", False),
        ("<meta http-equiv=refresh content='1800; url=/new'>", False),
        ("<meta http-equiv=refresh content='5; url=/page'>", False),
        ("<noscript><meta http-equiv=refresh content='0; url=/new'></noscript>", False),
        ("<script>if (small) location.href = '/new'</script>", False),
        ("<script>function leave() { location.href = '/new' }</script>", False),
        ("<script>// location.href = '/new'\n</script>", False),
        ("<meta http-equiv=refresh content='3; url=/new'><p>页面不存在</p>", False),
    ],
)
def test_a_page_that_is_only_a_redirect(html, moved):
    assert read(html).moved_to == (f"{SITE}/new" if moved else None)


@pytest.mark.parametrize(
    ("html", "shell"),
    [
        (f"<div id=root></div>{APP}", True),
        (f"{MENU}<div id=app></div>{FOOTER}{APP}", True),
        (f"<noscript>You need to enable JavaScript to run this app.</noscript>{APP}", True),
        (f"<h1>新闻</h1><div>加载中…</div>{APP}", True),
        (f"<h1>{{{{ title }}}}</h1>{APP}", True),
        (f"<script>{'var a = 1;' * 500}</script>", True),
        ("<div id=root></div>", False),
        (f"{PROSE * 5}<div id=app></div>{APP}", False),
        (f"{PROSE}{APP}", False),
        (f"<img src=/chart.png>{APP}", False),
        ("<script>location.replace('/new')</script>", False),
    ],
)
def test_a_shell(html, shell):
    assert read(html).shell is shell
