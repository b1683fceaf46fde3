"""Finds a page's form and fills it in, as a browser would before sending it."""

import json
from collections.abc import Collection, Mapping
from itertools import takewhile
from typing import Any, NamedTuple
from urllib.parse import urlencode

from lxml.html import FormElement, HtmlElementClassLookup
from w3lib.encoding import resolve_encoding

from focuscrawl.core.urls.canonical import normalize
from focuscrawl.extract.records.document import Document, parse_html

_URLENCODED = "application/x-www-form-urlencoded"
_TYPED = ("text", "email", "tel", "number", "password")
_BUTTONS = ".//input[@type='submit' or @type='image'] | .//button[not(@type) or @type='submit']"


class Submission(NamedTuple):
    """A request that carries values. It is a GET if it has no body."""

    url: str
    body: bytes | None = None
    content_type: str = _URLENCODED


def as_json(url: str, values: object) -> Submission:
    body = json.dumps(values, ensure_ascii=False, separators=(",", ":"))
    return Submission(url, body.encode(errors="replace"), "application/json")


def as_data(url: str, values: Any, encoding: str | None) -> Submission:
    return Submission(url, _encoded(values, encoding).encode())


def _encoded(values: Any, encoding: str | None) -> str:
    codec = resolve_encoding(encoding or "") or "utf-8"
    codec = "utf-8" if codec.startswith("utf") else codec  # no form is sent in UTF-16
    return urlencode(values, doseq=True, encoding=codec, errors="xmlcharrefreplace")


class HtmlForm:
    """One `<form>` of a page."""

    def __init__(self, element: FormElement, page: Document) -> None:
        self._element = element
        self._page = page
        self.names: list[str] = list(dict.fromkeys(element.xpath(".//*[not(self::a)]/@name")))
        inputs = [it for it in element.iter("input") if it.name]
        self.passwords: list[str] = [it.name for it in inputs if it.type == "password"]
        self._hidden = {it.name for it in inputs if it.type in ("hidden", "submit")}

    @property
    def visible_names(self) -> list[str]:
        return [name for name in self.names if name not in self._hidden]

    @property
    def login_names(self) -> tuple[str, str] | None:
        """The fields for the user name and the password, if this is a form to log in by."""
        if len(self.passwords) != 1:
            return None
        typed = [it for it in self._element.iter("input") if it.type in _TYPED and it.name]
        before = list(takewhile(lambda it: it.type != "password", typed))
        return (before[-1].name, self.passwords[0]) if before else None

    def filled(self, values: Mapping[str, Any], must_post: bool = False) -> Submission | None:
        """Return what pressing its first button sends, or None if that goes to no http(s) URL."""
        form, page = self._element, self._page
        for field in form.iter("input"):  # lxml leaves out an empty field, and sends a mere button
            if field.type == "button":
                field.set("disabled", "")
            elif not field.checkable:
                field.set("value", field.get("value", ""))
        pairs: list[tuple[str, Any]] = form.form_values()
        action, buttons = form.get("action"), form.xpath(_BUTTONS)
        # ASP.NET names a clicked link in `__EVENTTARGET`, and a pressed button would outrank it.
        if buttons and not values.keys() & {"__EVENTTARGET", *(it.get("name") for it in buttons)}:
            action, name = buttons[0].get("formaction", action), buttons[0].get("name")
            if name and buttons[0].get("type") == "image":
                pairs += [(f"{name}.x", "1"), (f"{name}.y", "1")]
            elif name:
                pairs.append((name, buttons[0].get("value", "")))
        pairs = [pair for pair in pairs if pair[0] not in values] + list(values.items())
        action = (action or "").partition("#")[0].strip()
        url = normalize((page.resolve(action) if action else page.url) or "")
        if url is None:
            return None
        charset = next(iter(form.get("accept-charset", "").replace(",", " ").split()), None)
        data = _encoded(pairs, charset or page.encoding)
        if must_post or form.method == "POST":
            return Submission(url, data.encode())
        return Submission(f"{url.partition('?')[0]}?{data}")


def forms_in(page: Document) -> list[HtmlForm]:
    root = parse_html(page.source, HtmlElementClassLookup())
    return [HtmlForm(element, page) for element in root.iter("form")]


def best_form(forms: list[HtmlForm], names: Collection[str]) -> HtmlForm | None:
    """Return the form with most of these fields, and of equals one that asks for fewest passwords.

    A form to sign up often stands beside the one to log in, and asks for the password twice.
    """

    def fitness(form: HtmlForm) -> tuple[int, int]:
        return sum(name in form.names for name in names), -len(form.passwords)

    form = max(forms, key=fitness, default=None)
    return form if form and (fitness(form)[0] or not names) else None
