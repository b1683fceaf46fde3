"""What a URL says of its page before it is fetched."""

import re
from urllib.parse import unquote_plus

_LONGEST = 300
_ENDING = re.compile(r"(?:/(?:index|default))?\.(?:[sx]?html?|php|aspx?|jsp|pdf|docx?|txt)\b")
# Hashes, session ids, and the names of query parameters
_NOT_WORDS = re.compile(r"(?<![^\W_])(?=[a-z]*\d)[a-z\d]{8,}|[?&][^=&]*=", re.IGNORECASE)
_CAMEL_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])")


def address_text(url: str) -> str:
    """Return the words of the path and the query."""
    path = url[url.find("/", 8) :][:_LONGEST]
    text = _NOT_WORDS.sub(" ", unquote_plus(_ENDING.sub(" ", path), errors="ignore"))
    return _CAMEL_HUMP.sub(" ", text)


def folder_of(url: str) -> str:
    """Return what a URL shares with its siblings: its directory, or the script that serves it."""
    path, _, query = url.partition("?")
    if "=" in query:
        return f"{path}?{query.partition('=')[0]}=*"
    return f"{path.rstrip('/').rpartition('/')[0]}/*"
