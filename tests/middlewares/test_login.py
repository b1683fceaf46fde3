"""Logins by form and by cookie file, in real crawls. Each crawl has many sites, to save time."""

import json
from urllib.parse import quote_plus

from support.members import PASSWORD, WALLS, Members, all_bytes, cookie
from support.programs import chromium_program
from support.web import Reply, page, redirect

ENV = {"CLUB": PASSWORD}
LIGHT = ("--processes", 0, "--index", "no")
PATHS = [f"/{number}" for number in range(7)]


def kept(product, club):
    origin = club.site.origin
    return sorted(it["url"].removeprefix(origin) for it in product.export() if origin in it["url"])


def site_flags(folder, clubs):
    return [f"--site={club.site_file(folder, name)}" for name, club in clubs.items()]


def leaks(data, *clubs):
    secrets = [PASSWORD, quote_plus(PASSWORD), *(it for club in clubs for it in club.issued)]
    return [secret for secret in secrets if secret.encode() in data]


def test_a_lost_login_is_renewed_at_any_kind_of_wall(serve, product, tmp_path):
    clubs = {
        wall: Members(serve, wall, ends_at=["/2", "/5"], host=f"127.0.0.{number}")
        for number, wall in enumerate(WALLS, 1)
    }
    teased = clubs["teaser"] = Members(serve, ends_at=["/2", "/5"], host="127.0.0.9")
    teased.wall = page("The first lines of an article, which anyone may read. " * 30)
    clubs["redirect"].pages["/6"] = clubs["redirect"].echo
    flags = site_flags(tmp_path, clubs)
    with (tmp_path / "teaser.toml").open("a") as file:
        file.write('expect = ".member"')
    for reply in teased.pages.values():
        reply.body += '<i class="member"></i>'
    said = product.crawl(*flags, *LIGHT, "--delay", 0.05, env=ENV)
    for wall, club in clubs.items():
        assert kept(product, club) == PATHS, wall
        assert club.tries == 3, wall
        assert min(club.site.gaps) >= 0.05, wall
    status = product.status()
    assert (status["fetched"], status["to_retry"], status["failed"]) == (7 * len(clubs), 0, 0)
    stored = all_bytes(product.out)
    assert b"Your word is xxx" in stored
    assert b"Set-Cookie" not in stored
    assert not leaks(stored + said.stderr.encode(), *clubs.values())


def test_a_site_whose_login_fails_stops_and_loses_nothing(serve, product, tmp_path):
    names = ("wrong", "changed", "futile", "fine", "picky", "moved", "misnamed", "saved", "quit")
    clubs = {name: Members(serve, host=f"127.0.0.{number}") for number, name in enumerate(names, 1)}
    wrong, changed, futile, fine, picky, moved, misnamed, saved, quitting = clubs.values()
    neighbour = serve({"*": page("Another port of the same host.")}, host=saved.site.host)
    wrong.password = "another"
    changed.ends_at, futile.ends_at, saved.ends_at = {"/2"}, {"/2"}, {"/4"}
    changed.on_end = lambda: setattr(changed, "password", "another")
    futile.on_end = lambda: setattr(futile, "logins_hold", False)
    # Pages that this account may not see are no lost login.
    all_pages, picky.pages = picky.pages, picky.pages | {"/6": WALLS["403"]}
    picky.pages |= dict.fromkeys(("/3", "/4", "/5"), WALLS["redirect"])
    quitting.site.routes["/3"] = lambda hit: quitting.sessions.clear() or WALLS["redirect"]
    moved.site.routes["/session"] = redirect(neighbour.url("/in"), 307)
    misnamed.site.routes["/door"] = Reply("<form><input name=me><input type=password name=pw>")
    flags, jar = site_flags(tmp_path, clubs), tmp_path / "cookies.txt"
    (tmp_path / "saved.toml").write_text(f'seeds = ["{saved.url("/0")}"]\ncookies = "{jar.name}"')

    def save_cookies():
        own = f"#HttpOnly_{saved.site.host}\tFALSE\t/\tFALSE\t0\tsid\t{saved.new_session()}"
        jar.write_text(f"{own}\n{fine.site.host}\tFALSE\t/\tFALSE\t0\tbank\t1\n")

    save_cookies()
    ended = product.crawl(*flags, *LIGHT, "--seeds", neighbour.url(), env=ENV, check=False)
    rejected = "the site rejected the login (No member has the word …); check the user name"
    assert ended.returncode == 1
    assert "focuscrawl: site " in ended.stderr
    for club, problem in {
        wrong: f"could not log in: {rejected}",
        changed: f"the login was lost, and a new one failed: {rejected}",
        futile: "its pages ask for a login even after a new one",
        moved: f"could not log in: the form would be sent to {neighbour.origin}",
        misnamed: "could not log in: the form's fields are me, pw, but the site file names user",
        saved: f"its pages ask for a login; log in with a browser, and save its cookies to {jar}",
    }.items():
        assert f"Set aside {club.site.origin}: {problem}" in product.log()
    assert product.status()["hosts_set_aside"] == 6
    assert f"{changed.site.origin}: the login was lost" in ended.stderr
    assert [club.tries for club in clubs.values()] == [1, 2, 2, 1, 3, 1, 0, 0, 3]
    assert (kept(product, wrong), kept(product, fine)) == ([], PATHS)
    assert kept(product, picky) == ["/0", "/1", "/2"]
    assert kept(product, quitting) == [path for path in PATHS if path != "/3"]
    assert "asks for a login in spite of" in product.read("why", product.out, picky.url("/3"))

    for club in clubs.values():
        club.password, club.logins_hold = PASSWORD, True
        club.site.routes |= club.routes()
    picky.pages = all_pages
    del quitting.site.routes["/3"]
    save_cookies()
    product.crawl(env=ENV)
    assert [kept(product, club) for club in clubs.values()] == [PATHS] * len(clubs)
    assert neighbour.pages == ["/"]
    assert not any("cookie" in hit.headers for hit in neighbour.hits)
    assert not any(cookie(hit, "bank") for hit in fine.site.hits + saved.site.hits)
    assert not leaks(all_bytes(product.out) + ended.stderr.encode(), *clubs.values())


def test_a_login_with_more_steps_and_one_that_never_worked(serve, product, tmp_path):
    names = ("refresh", "relay", "token", "json", "silent")
    clubs = {name: Members(serve, host=f"127.0.0.{number}") for number, name in enumerate(names, 1)}
    refresh, relay, token, escaped, silent = clubs.values()
    refresh.site.routes["/session"] = Reply("<meta http-equiv=Refresh content='0;url=/in'>")
    relay.site.routes["/session"] = Reply(
        "<body onload=document.forms[0].submit()><form method=post action=/in>"
        "<input type=hidden name=proof value=7></form>"
    )
    token.site.routes["/door"] = Reply(
        "<meta name=csrf-token content=t0k><form method=post action=/in>"
        "<input name=user><input type=password name=word></form>"
    )

    def admit(club, is_right):
        club.site.routes["/in"] = lambda hit: (
            Reply("Hello.", headers={"Set-Cookie": f"sid={club.new_session()}"})
            if is_right(hit)
            else Reply("no", 403)
        )

    admit(refresh, lambda hit: True)
    admit(relay, lambda hit: hit.body == b"proof=7")
    admit(token, lambda hit: hit.headers.get("x-csrf-token") == "t0k")
    escaped.site.routes["/session"] = Reply(
        json.dumps({"msg": "密码错误"}), type="application/json"
    )
    silent.logins_hold = False
    flags = site_flags(tmp_path, clubs)
    ended = product.crawl(*flags[:4], *LIGHT, env=ENV, check=False)
    assert [kept(product, club) for club in (refresh, relay, token)] == [PATHS] * 3
    assert "rejected the login (密码错误)" in ended.stderr
    assert escaped.tries == 1

    escaped.site.routes |= escaped.routes()
    ended = product.crawl(*flags, env=ENV, check=False)
    assert ended.returncode == 1
    assert "site silent: its pages ask for a login even after a new one" in ended.stderr


def test_the_browser_shares_the_login_but_no_script_reads_it(serve, product, tmp_path):
    chromium_program()
    script = """fetch('/data').then(it => it.json()).then(it => {
        document.body.innerHTML = `<p>${it.text} Cookies: ${document.cookie}`})"""
    data = Reply(json.dumps({"text": "Only members know of quinces."}), type="application/json")
    club = Members(serve, "401", ends_at=["/data"], public=["/0"])
    club.pages = {"/0": Reply(f"<body><script>{script}</script>"), "/data": data}
    product.crawl("--site", club.site_file(tmp_path, more="render = true"), *LIGHT, env=ENV)
    [row] = product.export()
    assert "Only members know of quinces. Cookies: visitor=" in row["text"]
    assert "sid=" not in row["text"]
