"""What one page yields. It is plain JSON data, so that it can cross processes and machines."""

from typing import Any, NotRequired, TypedDict

Fields = dict[str, Any]


class Record(TypedDict):
    """One row of structured data, as a site file's rule read it."""

    site: str
    name: str  # records of one name and key are one record, whichever site gave them
    fields: Fields  # no name begins with `_`; an absent field is None, or an empty list
    key: NotRequired[list[str]]  # the names of the fields that identify it
    defaults: NotRequired[Fields]  # for fields that no source fills
    detail: NotRequired[str]  # the URL of the page that holds its other fields


class Detail(TypedDict):
    """What this page adds to the rows, of this site and name, that lead to it."""

    site: str
    name: str
    fields: Fields


class Check(TypedDict):
    """Whether a rule, or one of its fields, matched on this page."""

    site: str
    name: str
    field: str  # empty for the rule as a whole
    matched: bool
    expected: bool  # false if the rule is tried on every page, so that a miss may mean nothing
    detail: NotRequired[bool]  # a field of a detail page


class Follow(TypedDict):
    """A link that a site file says to follow."""

    url: str
    kind: str  # next or detail


class Extracted(TypedDict, total=False):
    """All that the site files found in one page."""

    records: list[Record]
    details: list[Detail]
    links: list[Follow]
    checks: list[Check]


BROKE_OFF = "_broke_off"  # the `field` of a check that paging has ended before its total
DATA = "data"  # the kind of a page that is read only for its records, such as a JSON answer


def is_fruitful(extracted: Extracted | None) -> bool:
    return bool(extracted and (extracted.get("records") or extracted.get("details")))
