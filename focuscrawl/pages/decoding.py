"""From bytes to text."""

from resiliparse.parse.encoding import detect_encoding


def decode(body: bytes, content_type: str = "") -> tuple[str, str]:
    """Return the text of `body` and the name of its encoding."""
    try:
        return body.decode("utf-8-sig"), "utf-8"
    except UnicodeDecodeError:
        name = detect_encoding(body) or "gb18030"
        return body.decode("gb18030" if name.startswith("gb") else name, "replace"), name
