"""The encodings of the web (WHATWG), their labels, and where a page declares one."""

import codecs
import re

PRESCAN_BYTES = 65_536

# The name on the web, the Python codec that is closest to what browsers do, and other labels.
_ENCODINGS = """
utf-8 utf_8 unicode-1-1-utf-8 unicode11utf8 unicode20utf8 x-unicode20utf8 utf8mb4
utf-16le utf_16_le utf-16 unicode ucs-2 csunicode iso-10646-ucs-2 unicodefeff
utf-16be utf_16_be unicodefffe
gb18030 gb18030 gbk gb2312 gb_2312-80 x-gbk chinese csgb2312 csiso58gb231280 iso-ir-58 cp936 euc-cn
big5 big5hkscs big5-hkscs cn-big5 csbig5 x-x-big5 cp950
shift_jis cp932 sjis x-sjis ms932 ms_kanji csshiftjis windows-31j
euc-jp euc_jis_2004 x-euc-jp cseucpkdfmtjapanese
iso-2022-jp iso2022_jp_ext csiso2022jp
euc-kr cp949 windows-949 korean ks_c_5601-1987 ks_c_5601-1989 ksc5601 cseuckr csksc56011987
windows-874 cp874 dos-874 tis-620 iso-8859-11
windows-1250 cp1250 x-cp1250
windows-1251 cp1251 x-cp1251
windows-1252 cp1252 x-cp1252 iso-8859-1 iso_8859-1:1987 latin1 l1 ascii us-ascii x-user-defined
windows-1253 cp1253 x-cp1253
windows-1254 cp1254 x-cp1254 iso-8859-9 latin5 l5
windows-1255 cp1255 x-cp1255
windows-1256 cp1256 x-cp1256
windows-1257 cp1257 x-cp1257
windows-1258 cp1258 x-cp1258
iso-8859-2 iso8859_2 latin2 l2
iso-8859-3 iso8859_3 latin3 l3
iso-8859-4 iso8859_4 latin4 l4
iso-8859-5 iso8859_5 cyrillic
iso-8859-6 iso8859_6 arabic asmo-708
iso-8859-7 iso8859_7 greek greek8
iso-8859-8 iso8859_8 hebrew visual logical iso-8859-8-i
iso-8859-10 iso8859_10 latin6 l6
iso-8859-13 iso8859_13
iso-8859-14 iso8859_14
iso-8859-15 iso8859_15 latin9 l9
iso-8859-16 iso8859_16
koi8-r koi8_r koi koi8 cskoi8r
koi8-u koi8_u koi8-ru
ibm866 cp866 866 csibm866
macintosh mac_roman mac x-mac-roman
x-mac-cyrillic mac_cyrillic x-mac-ukrainian
"""
_SEPARATORS = re.compile(r"[-_\s]")
_ROWS = [line.split() for line in _ENCODINGS.strip().splitlines()]
_NAMES = {_SEPARATORS.sub("", label): row[0] for row in _ROWS for label in row}
CODECS = {row[0]: row[1] for row in _ROWS}

_CHARSET = re.compile(r"""charset\s*+=\s*+(?:"([^"]*)"|'([^']*)'|([^\s;,"'][^\s;,]*))""", re.I)
_XML_DECLARATION = re.compile(r"""\s*+<\?xml[^>]{0,200}?encoding\s*=\s*["']([\w.:-]+)""")
_ATTRIBUTE_PATTERN = r"""([^\s/>][^\s/>=]*+)(?:\s*+=\s*+("[^"]*+"?|'[^']*+'?|[^\s>]*+))?"""
_ATTRIBUTE = re.compile(_ATTRIBUTE_PATTERN, re.ASCII)
# Every branch also matches what the end of the text cuts short, so nothing is scanned twice.
_MARKUP = re.compile(
    rf"""<!(?=--).*?(?:-->|\Z)
    | <(?:(?P<meta>meta)(?=[\s/])|/?[a-z][^\s>]*+)
      (?P<attributes>(?:[\s/]++|{_ATTRIBUTE_PATTERN})*)(?P<closed>>)?
    | <[!/?][^>]*""",
    re.ASCII | re.DOTALL | re.VERBOSE,
)


def encoding_named(label: str) -> str | None:
    """Return the encoding that a label stands for, or None if it is unknown."""
    return _NAMES.get(_SEPARATORS.sub("", label.lower()))


def header_encoding(content_type: str) -> str | None:
    """Return the encoding that a Content-Type value names."""
    found = _CHARSET.search(content_type)
    return encoding_named(found[1] or found[2] or found[3] or "") if found else None


def meta_encoding(body: bytes) -> str | None:
    """Return the encoding that the first usable meta element names, or else the XML declaration."""
    head = body[:PRESCAN_BYTES].lower().decode("latin-1")
    last_mention = head.rfind("charset")
    for markup in _MARKUP.finditer(head):
        if markup.start() > last_mention:
            break
        if markup["meta"] and markup["closed"] and (name := _named_by(markup["attributes"])):
            # Bytes in which the element could be read as ASCII are not UTF-16.
            return "utf-8" if name.startswith("utf-16") else name
    declaration = _XML_DECLARATION.match(head)
    name = encoding_named(declaration[1]) if declaration else None
    return "utf-8" if name and name.startswith("utf-16") else name


def decode_as(body: bytes, encoding: str) -> str:
    """Decode `body`, with U+FFFD for the bytes that mean nothing in `encoding`."""
    errors = "focuscrawl-windows" if encoding in ("gb18030", "big5") else "replace"
    return body.decode(CODECS[encoding], errors)


def _named_by(meta_attributes: str) -> str | None:
    values = {
        name: value[1:-1] if value.startswith(('"', "'")) else value
        for name, value in reversed(_ATTRIBUTE.findall(meta_attributes))
    }
    if "charset" in values:
        return encoding_named(values["charset"])
    if values.get("http-equiv") == "content-type":
        return header_encoding(values.get("content", ""))
    return None


def _windows_extension(error: UnicodeError) -> tuple[str, int]:
    """Read the characters that Windows added to GBK and Big5, which Python's codecs lack."""
    assert isinstance(error, UnicodeDecodeError)
    start = error.start
    pair = error.object[start : start + 2]
    if error.encoding == "gb18030":
        if pair[0] == 0x80:
            return "€", start + 1
    elif len(character := pair.decode("cp950", "replace")) == 1:
        return character, start + len(pair)
    # An ASCII byte after a stray lead byte may be markup, so it is read again.
    return "\ufffd", start + (2 if len(pair) == 2 and min(pair) > 0x80 else 1)


codecs.register_error("focuscrawl-windows", _windows_extension)
