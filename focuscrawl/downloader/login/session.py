"""One process's login to one site: its cookies, its secrets, and what its login wall looks like."""

import asyncio
import json
import re
from collections.abc import Iterable
from http.cookiejar import Cookie
from urllib.parse import parse_qsl, urlsplit

from scrapy.http import Response
from scrapy.http.cookies import CookieJar

from focuscrawl.core.page import Page
from focuscrawl.core.reasons import Reason
from focuscrawl.core.site import Site
from focuscrawl.core.urls.canonical import origin_of
from focuscrawl.core.urls.parts import address_of
from focuscrawl.extract.records.document import Document
from focuscrawl.extract.records.forms import forms_in
from focuscrawl.extract.records.selectors import select
from focuscrawl.items.forms import document_of
from focuscrawl.items.headers import redirect_target, refresh_target

JAR = "focuscrawl_jar"  # request meta: the cookies that it was sent with. Each login has a new jar.

_LITTLE = 1000  # bytes of text
_FEW_LINKS = 10
_SECRET_NAME = re.compile("sess|sid|token|auth(?!or)|logged", re.IGNORECASE)
_RANDOM = re.compile(r"(?=.*\d)(?=.*[a-zA-Z])[\w%.+=|:~-]{16,}", re.ASCII)
_LONG_RUN = re.compile("[a-zA-Z0-9]{16}")
_SHORTEST_PASSWORD = 8


class Session:
    """Holds a login in memory. Nothing of it is stored or shared, so each process has its own."""

    def __init__(self, site: Site) -> None:
        self.site = site
        self.lock = asyncio.Lock()  # held while it logs in, or looks into a wall
        self.jar = CookieJar()
        self.is_open = False
        self.was_open = False
        self.has_opened_page = False
        self.may_renew = True  # not twice with no page between
        self.errors = 0  # of tries to log in, in a row
        self.stopped: tuple[Reason, float] | None = None  # why, and until when
        self.passwords: set[str] = set()
        self.form_urls = {site.login.url} if site.login else set()
        self.form_origins: set[str] = set()  # of a single sign-on, outside the site's hosts
        self.form_is_everywhere = False  # the site shows it to those who are logged in, too
        self.witness: str | None = None  # a page that tells whether the login still holds
        self.is_witness_private = False  # it was walled, and a new login opened it
        self.walled_witness: str | None = None  # a new login has to open it
        self.retried: set[str] = set()  # walled URLs for which it has logged in again
        self.in_vain = 0  # such logins that opened nothing
        self.barred = 0  # URLs in a row that were set aside

    def hidden_cookies(self) -> str:
        """Return those that no script may read, as in a Cookie header."""
        return ";".join(f"{it.name}={it.value}" for it in self.jar if _is_http_only(it))

    def redacted(self, data: bytes) -> bytes:
        """Blank the password and the session ids, but none that might be an ordinary word."""
        words = [it for it in self.passwords if len(it) >= _SHORTEST_PASSWORD and not it.isalpha()]
        for secret in map(str.encode, (*words, *_session_ids(self.jar))):
            data = data.replace(secret, b"x" * len(secret))
        return data

    def is_form_url(self, url: str) -> bool:
        if address_of(url).is_login or origin_of(url) in self.form_origins:
            return True
        return _without_return(url) in map(_without_return, self.form_urls)

    def has_form(self, page: Document) -> bool:
        """Whether the page has the login's form, and not just one to change the password."""
        if self.site.login is None:
            return any(len(form.passwords) == 1 for form in forms_in(page))
        names = json.loads(self.site.login.values)
        return any(
            len(form.passwords) == 1
            and form.passwords[0] in names
            and sum(name in form.names for name in names) >= min(len(names), 2)
            for form in forms_in(page)
        )

    def is_expected(self, page: Document) -> bool:
        login = self.site.login
        return bool(login and login.expect and select(login.expect, page))

    def says_wall(self, response: Response) -> bool:
        """Judge by the status and the headers."""
        is_denied = response.status in (401, 403)
        return is_denied or self._leads_to_form(response, redirect_target(response))

    def shows_wall(self, response: Response, page: Page) -> bool:
        """Judge by what the page says."""
        if page.kind != "html" or page.interstitial not in (None, "login"):
            return False
        if self._leads_to_form(response, page.moved_to or refresh_target(response)):
            return True
        login = self.site.login
        if login and login.expect and not page.moved_to:
            return not self.is_expected(document_of(response, self.site.encoding))
        if page.interstitial:
            return True
        if self.form_is_everywhere or not says_little(page) or b"password" not in response.body:
            return False
        if login is None and len(page.links) > _FEW_LINKS:  # the form may be on every page
            return False
        return self.has_form(document_of(response, self.site.encoding))

    def _leads_to_form(self, response: Response, target: str | None) -> bool:
        return target is not None and target != response.url and self.is_form_url(target)


def says_little(page: Page) -> bool:
    return len(page.text.encode()) < _LITTLE


def _is_http_only(cookie: Cookie) -> bool:
    return any(map(cookie.has_nonstandard_attr, ("HttpOnly", "httponly", "Httponly", "HTTPOnly")))


def _session_ids(cookies: Iterable[Cookie]) -> list[str]:
    """Any other cookie may hold an article's slug, which has to stay in the links."""
    return [
        it.value
        for it in cookies
        if it.value
        and _RANDOM.fullmatch(it.value)
        and (_SECRET_NAME.search(it.name) or (_is_http_only(it) and _LONG_RUN.search(it.value)))
    ]


def _without_return(url: str) -> tuple[str, str, set[tuple[str, str]]]:
    """Leave out the parameter by which a login form knows where to send its user back to."""
    parts = urlsplit(url)
    query = {(key, value) for key, value in parse_qsl(parts.query) if "/" not in value}
    return parts.netloc, parts.path.partition(";")[0], query
