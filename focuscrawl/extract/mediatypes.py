"""Says which media types and files `analyze` can read, without loading a parser."""

import re

HTML_TYPES = ("text/html", "application/xhtml+xml")
TEXT_TYPES = ("text/plain", "text/markdown", "text/x-markdown")
OFFICE_KINDS = ("doc", "docx", "xls", "xlsx", "ppt", "pptx", "rtf", "odt", "ods", "odp")
ZIP_FILE, COMPOUND_FILE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
OFFICE_FILES = (ZIP_FILE, COMPOUND_FILE, b"{\\rtf")  # how they begin
_TYPE = re.compile(r"[\w.+-]++/[\w.+-]++")
_XML = re.compile(r"(?:text|application)/(?:x-)?(?:(?:rss|atom|rdf|sitemap)(?:\+xml)?|xml)")
# Servers have many names for these, and some name only the container. The bytes decide.
_DOCUMENT = re.compile(
    r"text/rtf|application/(?:x-)?(?:pdf|g?zip|zip-compressed|rtf|docx?|xlsx?|pptx?|ole-storage"
    r"|cfb|cdfv2|.*(?:word|excel|powerpoint|office|opendocument|ms-works|wps|kset|ksdps).*)"
)
# These say only that the server does not know, or wants the file to be saved.
_UNKNOWN = (
    "application/octet-stream",
    "binary/octet-stream",
    "application/download",
    "application/x-download",
    "application/x-msdownload",
    "application/force-download",
    "application/unknown",
    "unknown/unknown",
)


def media_type(content_type: str) -> str:
    """Return the type in a Content-Type value, in lower case, or an empty string."""
    found = _TYPE.match(content_type.lower().lstrip(" \t\"',"))
    return found[0] if found else ""


def is_readable(content_type: str) -> bool:
    """Say whether a body with this Content-Type may be one that `analyze` can read."""
    declared = media_type(content_type)
    return (
        declared in ("", *HTML_TYPES, *TEXT_TYPES, *_UNKNOWN)
        or _DOCUMENT.fullmatch(declared) is not None
        or _XML.fullmatch(declared) is not None
        or "text/html" in content_type.lower()  # one of two headers
    )
