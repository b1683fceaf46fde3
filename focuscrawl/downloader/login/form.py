"""Logs in by a site's form: fetches it, fills it in, sends it, and reads the answer."""

import json
import os
import re
from functools import partial
from typing import Any, NoReturn

from scrapy import Request
from scrapy.http import Response

from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.core.site import Form, Site
from focuscrawl.core.urls.actions import command_in
from focuscrawl.core.urls.canonical import host_of, origin_of
from focuscrawl.core.urls.domains import domain_of
from focuscrawl.downloader.login.session import JAR, Session
from focuscrawl.downloader.navigator import Navigator
from focuscrawl.extract.records.document import Document, text_of
from focuscrawl.extract.records.forms import HtmlForm, Submission, best_form, forms_in
from focuscrawl.extract.records.lookup import covers
from focuscrawl.extract.records.variables import filled_values
from focuscrawl.fetch.errors import ErrorKind, FetchError
from focuscrawl.items.forms import document_of, request_for
from focuscrawl.items.headers import refresh_target
from focuscrawl.scheduler.fetches import PASSES_ROBOTS

_NOTICES = (
    "//body//*[@role='alert' or contains(@class, 'error') or contains(@id, 'error')"
    " or contains(@class, 'danger')]"
)
_REFRESHES = "//meta[translate(@http-equiv, 'REFSH', 'refsh')='refresh']/@content"
# Some sites answer a wrong password with a bare notice, a script's alert, or JSON.
_REJECTS = re.compile(
    r"(?:wrong|incorrect|invalid|bad) (?:user\w*|login|e-?mail|password|credentials|captcha)"
    r"|(?:password|credentials|captcha) (?:\w+ ){0,3}(?:wrong|incorrect|invalid)"
    r"|(?:log|sign)[ -]?in (?:has )?failed"
    r"|(?:密[码碼]|[验驗][证證][码碼])(?:错误|錯誤|有误|不正[确確])|登[录陆入]失[败敗]",
    re.IGNORECASE,
)
_BARE_NOTICE = 600  # characters of a page's whole text
_LONGEST_QUOTE = 100
_MOST_RELAYS = 3
_TOKEN = re.compile(r"[!-~]{1,500}")
_JSON_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})")


async def log_in(session: Session, login: Form, navigator: Navigator) -> None:
    """Raises FetchError, which is REFUSED if another try would go the same way."""
    site, meta = session.site, {JAR: session.jar, PASSES_ROBOTS: True}
    values = filled_values(json.loads(login.values), os.environ, site.name)
    guard = partial(_guard, site, login)
    response = await navigator.open(request_for(Submission(login.url), login.url, **meta), guard)
    form = _form_in(response, site, values)
    submission = form.filled(values, must_post=True)  # a GET would show the password in logs
    if submission is None:
        _refuse(Reason(Code.SCRIPTED_FORM))
    session.passwords = {str(values[name]) for name in form.passwords if name in values}
    session.form_urls.add(response.url)
    if not covers(site, response.url):
        session.form_origins.add(origin_of(response.url))
    request = request_for(submission, response.url, **meta)
    # The page's script would send this token with the form.
    tokens = document_of(response, site.encoding).root.xpath("//meta[@name='csrf-token']/@content")
    if tokens and _TOKEN.fullmatch(tokens[0]):
        request.headers["X-CSRF-Token"] = tokens[0]
    answer = await navigator.open(request, guard)

    page = document_of(answer, site.encoding)
    has_form = session.has_form(page)
    is_back = answer.url == request.url or session.is_form_url(answer.url)
    if login.expect and session.is_expected(page):
        return
    if answer.status in (400, 401, 403, 419, 422) or (has_form and is_back) or _rejects(page):
        _refuse(_rejection(answer, page, form, values))
    if answer.status >= 400 and answer.url == request.url:  # after a redirect, it has been let in
        _refuse(Reason(Code.HTTP, answer.status))
    session.form_is_everywhere = has_form
    for _ in range(_MOST_RELAYS):
        if (relay := _relay(answer, site)) is None:
            break
        answer = await navigator.open(request_for(relay, answer.url, **meta), guard)


def _relay(answer: Response, site: Site) -> Submission | None:
    """Return what a page sends on by itself: a single sign-on's hidden form, or a refresh."""
    page = document_of(answer, site.encoding)
    if answer.status != 200 or len(text_of(page.root)) > _BARE_NOTICE:
        return None
    forms = forms_in(page) if "submit()" in page.source else []
    if len(forms) == 1 and forms[0].names and not forms[0].visible_names:
        relay = forms[0].filled({})
    else:
        target = refresh_target(answer, *page.root.xpath(_REFRESHES)[:1])
        relay = Submission(target) if target and covers(site, target) else None
    return None if relay is None or command_in(relay.url) else relay


def _refuse(reason: Reason) -> NoReturn:
    raise FetchError(ErrorKind.REFUSED, reason)


def _guard(site: Site, login: Form, request: Request) -> None:
    """The password goes only to the login's domain or the site's hosts, and stays on https."""
    url = request.url
    is_own = domain_of(host_of(url)) == domain_of(host_of(login.url)) or covers(site, url)
    is_safe = url.startswith("https:") or not login.url.startswith("https:")
    if request.body and not (is_own and is_safe):
        _refuse(Reason(Code.FOREIGN_FORM, origin_of(url)))


def _form_in(response: Response, site: Site, values: dict[str, Any]) -> HtmlForm:
    if response.status >= 400 and response.status not in (401, 403):  # these may come with one
        _refuse(Reason(Code.HTTP, response.status))
    forms = forms_in(document_of(response, site.encoding))
    form = best_form(forms, values) or next((it for it in forms if it.passwords), None)
    if form is None:
        _refuse(Reason(Code.SCRIPTED_FORM))
    # A try that is sure to fail would count towards the account's lockout.
    if form.passwords and values.keys().isdisjoint(form.passwords):
        _refuse(_misnamed(form, values))
    return form


def _misnamed(form: HtmlForm, values: dict[str, Any]) -> Reason:
    return Reason(Code.OTHER_FIELDS, ", ".join(form.visible_names), ", ".join(values))


def _rejects(page: Document) -> bool:
    is_bare = len(text_of(page.root)) <= _BARE_NOTICE and len(page.source) < 20 * _BARE_NOTICE
    return is_bare and bool(_rejecting_phrase(page))


def _rejecting_phrase(page: Document) -> str:
    found = _REJECTS.search(_JSON_ESCAPE.sub(lambda it: chr(int(it[1], 16)), page.source))
    return found[0] if found else ""


def _rejection(answer: Response, page: Document, form: HtmlForm, values: dict[str, Any]) -> Reason:
    if any(name not in form.names for name in values):
        return _misnamed(form, values)
    notices = (" ".join(text_of(it).split()) for it in page.root.xpath(_NOTICES))
    said = next(filter(None, notices), "") or _rejecting_phrase(page) or f"HTTP {answer.status}"
    for value in sorted(map(str, values.values()), key=len, reverse=True):
        said = said.replace(value, "…") if len(value) > 2 else said
    return Reason(Code.LOGIN_REJECTED, said[:_LONGEST_QUOTE])
