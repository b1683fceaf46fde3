"""A site for members only, with a login form, one-time tokens, and sessions that can be ended."""

import gzip
import secrets
from http.cookies import SimpleCookie
from urllib.parse import parse_qsl

from support.web import NOT_FOUND, Reply, page, redirect, robots

PASSWORD = "gr33n tea&茶=1"
FORM = """<title>Orchard club</title>{notice}<form action="/find"><input name="q"></form>
<form action="/session" method="post"><input type="hidden" name="token" value="{token}">
<input name="user"><input type="password" name="word"><button name="go" value="1">Enter</button>"""
WALLS = {
    "redirect": redirect("/door?next=/somewhere"),
    "detour": redirect("/gate"),
    "401": Reply("no", 401),
    "403": Reply("no", 403),
    "notice": page("Please log in to view this page.", title="Login required"),
    "form": Reply(FORM.format(notice="", token="")),
    "script": Reply("<script>location.href = '/door';</script>"),
}


class Members:
    """Guards its `pages`. Every session ends when a path in `ends_at` is first asked for."""

    def __init__(self, serve, wall="redirect", ends_at=(), host="127.0.0.1", public=()):
        self.pages = articles()
        self.wall, self.ends_at, self.public = WALLS[wall], set(ends_at), public
        self.password = PASSWORD
        self.logins_hold = True
        self.on_end = lambda: None
        self.issued, self.sessions, self._tokens = [], set(), {}
        self.site = serve(self.routes(), host=host)
        self.url = self.site.url

    def routes(self):
        rules = robots("User-agent: *\nDisallow: /session")
        pages = {"/door": self._door, "/session": self._session, "*": self._page}
        return pages | {"/robots.txt": rules, "/gate": redirect("/door")}

    def site_file(self, folder, name="club", more="", seed="/0"):
        path = folder / f"{name}.toml"
        login = f'url = "{self.url("/door")}"\nfields = {{ user = "me", word = "${{CLUB}}" }}'
        path.write_text(f'seeds = ["{self.url(seed)}"]\n{more}\n[login]\n{login}\n')
        return path

    @property
    def tries(self):
        return self.site.paths.count("/session")

    def new_session(self):
        self.issued.append(f"s1{secrets.token_hex(12)}")
        if self.logins_hold:
            self.sessions.add(self.issued[-1])
        return self.issued[-1]

    def echo(self, hit):
        """A page that shows the secrets in its text, a link and its headers."""
        session = cookie(hit, "sid")
        headers = {"Set-Cookie": f"sid={session}; HttpOnly", "X-Debug": session}
        return page(f"Your word is {PASSWORD}. " * 9, [f"/1;jsessionid={session}"], headers=headers)

    def _door(self, hit, notice=""):
        token, visitor = secrets.token_hex(8), secrets.token_hex(8)
        self._tokens[token] = visitor
        headers = {"Set-Cookie": f"visitor={visitor}; Path=/"}
        return Reply(FORM.format(notice=notice, token=token), headers=headers)

    def _session(self, hit):
        sent = dict(parse_qsl(hit.body.decode()))
        if self._tokens.pop(sent.pop("token"), "") != cookie(hit, "visitor"):
            return Reply("bad token", 400)
        if sent != {"user": "me", "word": self.password, "go": "1"}:
            return self._door(hit, f'<p class="error">No member has the word {sent["word"]}</p>')
        session = self.new_session()
        headers = {"Location": f"/welcome?ticket={session}"}
        return Reply(status=303, headers=headers | {"Set-Cookie": f"sid={session}; HttpOnly"})

    def _page(self, hit):
        if hit.path.startswith("/door?"):
            return self._door(hit)
        if hit.path.startswith("/welcome"):
            return page("Welcome.")
        if hit.path in self.ends_at:
            self.ends_at.remove(hit.path)
            self.sessions.clear()
            self.on_end()
        if hit.path not in self.public and cookie(hit, "sid") not in self.sessions:
            return self.wall
        reply = self.pages.get(hit.path, NOT_FOUND)
        return reply if isinstance(reply, Reply) else reply(hit)


def articles(count=7):
    """A binary tree from /0. No page is like another site's, so none is taken for a copy."""

    def article(number):
        text = " ".join(secrets.token_hex(4) for _ in range(150))
        return page(text, [f"/{it}" for it in (2 * number + 1, 2 * number + 2) if it < count])

    return {f"/{number}": article(number) for number in range(count)}


def cookie(hit, name):
    found = SimpleCookie(hit.headers.get("cookie", "")).get(name)
    return found and found.value


def all_bytes(folder):
    """Everything in a crawl folder, with the archive unpacked."""
    files = [path for path in folder.rglob("*") if path.is_file()]
    packed = [gzip.decompress(path.read_bytes()) for path in files if path.suffix == ".gz"]
    return b"".join([*packed, *(path.read_bytes() for path in files)])
