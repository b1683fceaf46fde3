"""The media types that analysis reads. This module loads no parser."""

import re

HTML_TYPES = ("text/html", "application/xhtml+xml")
TEXT_TYPES = ("text/plain", "text/markdown", "text/x-markdown")
_TYPE = re.compile(r"[\w.+-]++/[\w.+-]++")
_XML = re.compile(r"(?:text|application)/(?:x-)?(?:(?:rss|atom|rdf|sitemap)(?:\+xml)?|xml)")
_DOCUMENTS = (
    "application/pdf",
    "application/x-pdf",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    "application/msword",  # which many servers say of DOCX
    "application/vnd.ms-word",
    "application/gzip",
    "application/x-gzip",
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
        declared in ("", *HTML_TYPES, *TEXT_TYPES, *_DOCUMENTS, *_UNKNOWN)
        or _XML.fullmatch(declared) is not None
        or "text/html" in content_type.lower()  # one of two headers
    )
