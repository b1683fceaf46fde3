"""A site whose sections have the same markup, and each another kind of pager."""

from support.web import Reply

PAGES, ROWS = 3, 5
_SECTIONS = ("plain", "script", "call", "sent", "more", "shop")
_TOPICS = ("harbour dues", "the new ferry", "winter opening hours of the library", "road works")
_MORE = """<button class="more" onclick="more(this)">Load more</button><script>
let page = 1;
async function more(button) {
  const rows = await (await fetch("/more/rows/" + ++page)).text();
  document.querySelector("ul.list").insertAdjacentHTML("beforeend", rows);
  if (page === 3) button.remove();
}</script>"""
_FORM = '<form><input type="hidden" name="page"></form><script src="/pager.js"></script>'
_SEND = "function send(n) { document.forms[0].page.value = n; document.forms[0].submit() }"
_WRITER = """<script>function createPageHTML(count, current, name, ending) {
  if (current + 1 < count)
    document.write('<a href="' + name + '_' + (current + 1) + '.' + ending + '">下一页</a>');
}</script>"""


def title(section, n):
    return f"{section.title()} notice {n} on {_TOPICS[n % 4]}"


def day(n):
    return f"2024-05-{n:02}"


def paragraphs(section, n):
    return [f"Part {part} of {title(section, n)}, as the council put it." for part in (1, 2, 3)]


def price(n):
    return f"{n * 10}" if n <= ROWS else f"{n * 10}.50"


def numbers(page=None):
    return range((page - 1) * ROWS + 1, page * ROWS + 1) if page else range(1, PAGES * ROWS + 1)


def _row(section, n):
    href, text = f"/{section}/item/{n}.html", title(section, n)
    short = text if len(text) < 36 else f"{text[:30]}..."
    return {
        "plain": f'<a href="/kind/{n % 2}">[{("News", "Tenders")[n % 2]}]</a> '
        f'<a href="{href}" title="{text}">{short}</a> {day(n)}',
        "script": f'<a href="{href}">{text} {day(n)}</a>',
        "shop": f'<a href="{href}">{text}</a> <span class="price">{price(n)}</span>',
    }.get(section, f'<a href="{href}">{text}</a> <span>{day(n)}</span>')


def _rows(section, page):
    return "".join(f"<li>{_row(section, n)}</li>" for n in numbers(page))


def _page(heading, body):
    links = "".join(f'<a href="/{it}/">{it}</a> ' for it in _SECTIONS)
    head = f"<!doctype html><meta charset=utf-8><title>{heading}</title>"
    return Reply(f"{head}<nav>{links}</nav><main><h1>{heading}</h1>{body}</main>")


def routes():
    found = {"/": _page("The town", "<p>Notices of the town.</p>")}

    def add(section, page, path, pager, extra=""):
        listed = f'<ul class="list">{_rows(section, page)}{extra}</ul><div>{pager}</div>'
        found[f"/{section}/{path if page > 1 else ''}"] = _page(f"{section} {page}", listed)

    advert = '<li class="ad"><a href="/offer">Win a cruise</a> <span class="price">0</span></li>'
    go = "<script>function goPage(n) { location.href = '/call/?page=' + n }</script>"
    for page in range(1, PAGES + 1):
        to = '<a href="{}">{}</a>'.format if page < PAGES else lambda *_: ""
        add("plain", page, f"page/{page}/", to(f"/plain/page/{page + 1}/", "Next"))
        call = f'<script>createPageHTML({PAGES}, {page - 1}, "index", "html")</script>'
        add("script", page, f"index_{page - 1}.html", _WRITER + call)
        add("call", page, f"?page={page}", go + to(f"javascript:goPage({page + 1})", "下一页"))
        add("shop", page, f"part-{page}", to(f"/shop/part-{page + 1}", "Onward"), advert)
        add("sent", page, f"?page={page}", _FORM + to(f"javascript:send({page + 1})", "下一页"))
        found[f"/more/rows/{page}"] = Reply(_rows("more", page))
    add("more", 1, "", _MORE)
    found["/pager.js"] = Reply(_SEND, type="text/javascript")
    for n in numbers():
        text = "".join(f"<p>{it}</p>" for it in paragraphs("shop", n))
        body = f'<span class="author">Clerk {n}</span><div class="text">{text}</div>'
        found[f"/shop/item/{n}.html"] = _page(title("shop", n), body)
    return found
