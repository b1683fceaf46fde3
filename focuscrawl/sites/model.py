"""A site file once it is read: frozen data, which passes through JSON unchanged."""

from dataclasses import dataclass
from typing import Any

TYPES = ("text", "int", "float", "date", "url", "html", "cve")


@dataclass(frozen=True, slots=True)
class Selector:
    """With both an element and `json`, the path leads into that element's text."""

    css: str | None = None
    xpath: str | None = None
    json: str | None = None


@dataclass(frozen=True, slots=True)
class Field:
    name: str
    selector: Selector = Selector()  # an empty one means the row itself
    attribute: str | None = None
    page_url: bool = False  # it is read from the page's address
    regex: str | None = None
    type: str | None = None  # without one: text, or a JSON value as it is
    many: bool = False
    required: bool = False
    default: Any = None  # a scalar, or a tuple of them
    fields: tuple["Field", ...] = ()  # those of a nested record

    @property
    def is_constant(self) -> bool:
        reads = self.selector != Selector() or self.attribute or self.page_url or self.regex
        return self.default is not None and not reads


@dataclass(frozen=True, slots=True)
class Rule:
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
    """A link, a `value` to put in a query `parameter`, or a count in a parameter or a `url`."""

    value: Field | None = None
    parameter: str | None = None
    start: int = 1
    step: Field | None = None
    total: Field | None = None
    url: str | None = None  # relative to the page, with `{}` for the number

    @property
    def is_link(self) -> bool:
        return self.parameter is None and self.url is None


@dataclass(frozen=True, slots=True)
class Action:
    """`wait` for a selector or some seconds; `scroll` to the end; `click` until it is gone."""

    kind: str
    selector: Selector | None = None  # CSS or XPath
    seconds: float = 0.0
    times: int = 1  # the most scrolls or clicks


@dataclass(frozen=True, slots=True)
class Site:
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
        site: Site = _built(Site, data)
        return site


_CLASS_UNDER = {
    "next_page": Paging, "actions": Action, "records": Rule, "each": Selector, "selector": Selector,
    "fields": Field, "detail": Field, "value": Field, "step": Field, "total": Field,
}  # fmt: skip


def _built(kind: Any, data: Any) -> Any:
    if isinstance(data, list | tuple):
        return tuple(_built(kind, item) for item in data)
    if isinstance(data, dict):
        return kind(**{name: _built(_CLASS_UNDER.get(name), item) for name, item in data.items()})
    return data
