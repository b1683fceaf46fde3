"""Turns the bytes of a download into text."""

from frostwork.encoding import resolve_label
from resiliparse.parse.encoding import bytes_to_str
from w3lib.encoding import html_encoding, resolve_encoding


def decode(body: bytes, content_type: str = "") -> tuple[str, str]:
    """Return the text of `body`, and the name of the encoding that a browser takes it to have.

    `content_type` is the raw header.
    """
    # frostwork 0.2.2, which w3lib calls, panics on a body that ends in `<meta`.
    name = encoding_named(html_encoding(content_type, body.rstrip(b"Aa")))
    # Chinese sites label GBK as UTF-8, and UTF-8 as GBK.
    other = "gb18030" if name == "utf-8" else "utf-8"
    return bytes_to_str(body, resolve_encoding(name) or name, "replace", [other]), name


def encoding_named(label: str) -> str:
    """Return the WHATWG name for a label, in lower case, or nothing if the label is unknown."""
    return (resolve_label(label) or "").lower().replace("gbk", "gb18030")
