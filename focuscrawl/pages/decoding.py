"""From bytes to text, as a browser does it, unless the page's label is plainly wrong."""

import codecs
import re
from functools import cache

from resiliparse.parse.encoding import detect_encoding

from focuscrawl.pages.charsets import decode_as, encoding_named, header_encoding, meta_encoding

_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16le",
    codecs.BOM_UTF16_BE: "utf-16be",
    "\ufeff".encode("gb18030"): "gb18030",
}
_CHINESE = ("gb18030", "big5")
_DOUBLE_BYTE = (*_CHINESE, "shift_jis", "euc-jp", "euc-kr")
_DEFAULT = "windows-1252"

# In all but UTF-16, `<` and `>` are never part of a longer character, so runs decode on their own.
_NON_ASCII_RUN = re.compile(rb"[\x80-\xff][^<>\n]{0,2000}")
_SAMPLE_BYTES = 4_000
_ASCII = re.compile(r"[\0-\x7f]+")
_UNASSIGNED = re.compile("[\ue000-\uf8ff\ufffd]")
_LETTERS_IN_A_ROW = re.compile(r"[^\0-\x7f]{4,}")
_PLAINLY_WRONG = 0.25  # the share of odd characters among those beyond ASCII
_FEW_WORDS = 40  # bytes beyond ASCII, roughly
_PROOF_OF_UTF8 = 8  # continuation bytes; a word or two of GBK can be valid UTF-8 by chance


def decode(body: bytes, content_type: str = "") -> tuple[str, str]:
    """Return the text of `body` and its encoding's WHATWG name, in lower case.

    `content_type` is the raw header. GB2312 and GBK are read, and named, as `gb18030`.
    """
    for mark, name in _BYTE_ORDER_MARKS.items():
        if body.startswith(mark):
            return decode_as(body[len(mark) :], name), name
    header = header_encoding(content_type)
    if utf16 := _utf16(body, header):
        return decode_as(body, utf16), utf16
    if header and header.startswith("utf-16"):
        header = None
    if body.isascii():
        name = header or meta_encoding(body) or _DEFAULT
        return decode_as(body, name), name
    try:
        text = body.decode()
    except UnicodeDecodeError:
        pass
    else:
        if header == "utf-8" or len(body) - len(text) >= _PROOF_OF_UTF8:
            return text, "utf-8"
        if meta_encoding(body) == "utf-8" or (header or meta_encoding(body)) in (None, _DEFAULT):
            return text, "utf-8"
    name = _choose(_sample(body), [label for label in (header, meta_encoding(body)) if label])
    return decode_as(body, name), name


def _utf16(body: bytes, header: str | None) -> str | None:
    """Recognise UTF-16 with no byte order mark, in which every other byte of ASCII is zero."""
    head = body[:1024]
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 4 and min(even, odd) < len(head) / 32:
        return "utf-16be" if even > odd else "utf-16le"
    if header and header.startswith("utf-16") and (even or odd or b"</" not in body):
        return header
    return None


def _sample(body: bytes) -> bytes:
    """Return the first stretches beyond ASCII, however much script comes before them."""
    sample = bytearray()
    for run in _NON_ASCII_RUN.finditer(body):
        sample += run[0] + b"\n"
        if len(sample) > _SAMPLE_BYTES:
            break
    return bytes(sample)


def _choose(sample: bytes, labels: list[str]) -> str:
    """Return the first label that makes sense of the sample, or else the best guess."""
    as_utf8 = _ASCII.sub("", sample.decode(errors="replace"))
    damaged = as_utf8.count("\ufffd")
    if damaged * 10 < len(as_utf8) and (len(as_utf8) > _PROOF_OF_UTF8 or not labels):
        return "utf-8"
    for label in labels:
        if _oddness(sample, label) < _PLAINLY_WRONG:
            return label
    for label in labels:
        # Rare characters are no proof, unless the same bytes are plain in the other Chinese code.
        if label in _CHINESE and not _UNASSIGNED.search(decode_as(sample, label)):
            plain = (name for name in _CHINESE if _oddness(sample, name) < _PLAINLY_WRONG / 2)
            return next(plain, label) if len(as_utf8) > _FEW_WORDS else label
    detected = encoding_named(detect_encoding(sample, html5_compatible=False) or "")
    guesses = ["utf-8", *_CHINESE, _DEFAULT]
    if detected and not detected.startswith("utf-16"):
        # On a few words the detector often takes Chinese for some other script.
        guesses.insert(0 if len(as_utf8) > _FEW_WORDS else len(guesses), detected)
    oddness = {name: _oddness(sample, name) for name in (*labels, *guesses)}
    sensible = (name for name in guesses if oddness[name] < _PLAINLY_WRONG)
    return next(sensible, min(oddness, key=oddness.__getitem__))


def _oddness(sample: bytes, encoding: str) -> float:
    """Return the share of the characters beyond ASCII that real text would hardly have."""
    text = decode_as(sample, encoding)
    characters = _ASCII.sub("", text)
    if encoding in _CHINESE:
        everyday = _everyday_chinese()
        odd = sum(character not in everyday for character in characters)
    elif encoding == _DEFAULT:
        # Any bytes are valid here, but Western text does not string accented letters together.
        odd = sum(len(run) for run in _LETTERS_IN_A_ROW.findall(text) if len(set(run)) > 2)
    else:
        odd = characters.count("\ufffd") * (3 if encoding in _DOUBLE_BYTE else 1)
    return odd / max(len(characters), 1)


@cache
def _everyday_chinese() -> frozenset[str]:
    """Return the punctuation and the common characters, which both standards put first."""
    rows = [("gb2312", lead) for lead in (0xA1, 0xA2, 0xA3, *range(0xB0, 0xD8))]
    rows += [("big5", lead) for lead in (0xA1, *range(0xA4, 0xC6))]
    return frozenset(
        bytes((lead, trail)).decode(codec, "ignore")
        for codec, lead in rows
        for trail in range(0x40, 0xFF)
    ) | {"—", "·", "€"}
