"""A site file once it is read: frozen data, which passes through JSON unchanged."""

from dataclasses import dataclass
from typing import Any

import msgspec

Scalar = str | int | float | bool

TYPES = ("text", "int", "float", "date", "url", "html", "cve", "auto")
# The kinds of `Form`: filled into the form at its URL, or posted there as a form's body or as JSON.
FIELDS, DATA, JSON = "fields", "data", "json"


@dataclass(frozen=True, slots=True)
class Selector:
    """Finds a value. With both an element and `json`, the path leads into that element's text."""

    css: str | None = None
    xpath: str | None = None
    json: str | None = None


@dataclass(frozen=True, slots=True)
class Field:
    """How to read one field of a record."""

    name: str
    selector: Selector = Selector()  # an empty one means the row itself
    attribute: str | None = None
    page_url: bool = False  # it is read from the page's address
    regex: str | None = None
    type: str | None = None  # without one: text, or a JSON value as it is
    many: bool = False
    required: bool = False
    default: Scalar | tuple[Scalar, ...] | None = None
    fields: tuple["Field", ...] = ()  # those of a nested record

    @property
    def is_constant(self) -> bool:
        reads = self.selector != Selector() or self.attribute or self.page_url or self.regex
        return self.default is not None and not reads


@dataclass(frozen=True, slots=True)
class Rule:
    """How to read one kind of record from the pages that `urls` match."""

    name: str
    fields: tuple[Field, ...]
    each: Selector | None = None  # without it, the page is the one row
    urls: tuple[str, ...] = ()
    key: tuple[str, ...] = ()
    follow: str | None = None  # the field that holds the detail page's URL
    detail: tuple[Field, ...] = ()
    detail_urls: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Paging:
    """Finds the next page: by a link, a `value` for a query `parameter`, or a page count."""

    value: Field | None = None
    parameter: str | None = None
    start: int = 1  # of the count, which goes into `parameter` or `url`
    step: Field | None = None
    total: Field | None = None
    url: str | None = None  # relative to the page, with `{}` for the number

    @property
    def is_link(self) -> bool:
        return self.parameter is None and self.url is None


ONE_PAGE = Paging()  # `next_page = false`


@dataclass(frozen=True, slots=True)
class Action:
    """A browser step: `wait` for a selector or `seconds`, `scroll` to the end, or `click`."""

    kind: str
    selector: Selector | None = None  # CSS or XPath
    seconds: float = 0.0
    times: int = 1  # the most scrolls, or clicks; these also end when the element is gone


@dataclass(frozen=True, slots=True)
class Form:
    """What a login or a search sends."""

    url: str
    kind: str
    values: str  # a JSON object, as text so that it is hashable; a secret stays a `${VARIABLE}`
    expect: Selector | None = None  # what every page has while a login holds


@dataclass(frozen=True, slots=True)
class Site:
    """How to crawl one site, and which records to read from it."""

    name: str
    hosts: tuple[str, ...] = ()  # `host`, `*.host`, either with `:port`; none means every host
    seeds: tuple[str, ...] = ()
    allow: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()
    next_page: Paging | None = None
    delay: float | None = None
    encoding: str | None = None
    headers: tuple[tuple[str, str], ...] = ()  # a secret stays a `${VARIABLE}`
    cookies: tuple[tuple[str, str], ...] = ()
    cookie_file: str | None = None  # an absolute path, which each process reads for itself
    login: Form | None = None
    search: tuple[Form, ...] = ()  # the first page of each is among the seeds
    recrawl: float | None = None  # seconds
    render: bool | None = None  # None: only a page that is an empty shell
    actions: tuple[Action, ...] = ()
    records: tuple[Rule, ...] = ()

    @property
    def is_secure(self) -> bool:
        """Whether all its seeds are https, so that its secrets must not go out over http."""
        return bool(self.seeds) and all(seed.startswith("https:") for seed in self.seeds)

    @staticmethod
    def from_json(data: dict[str, Any]) -> "Site":
        return msgspec.convert(data, Site)
