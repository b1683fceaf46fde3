"""Opens the zip and compound files that hold Office documents, within bounds."""

import re
import zlib
from datetime import datetime
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from lxml import etree
from olefile import OleFileIO

from focuscrawl.core.limits import MAX_CELLS, MAX_UNPACKED, MAX_XML_TAGS, MAX_ZIP_PARTS
from focuscrawl.core.messages import Code
from focuscrawl.core.page import UnreadableError
from focuscrawl.core.reasons import Reason
from focuscrawl.extract.documents.plaintext import Properties

# anydoc drops a run's vertical alignment, so these noncharacters carry it through in the text.
RAISED, LOWERED, LEVEL = "\ufdd0", "\ufdd1", "\ufdd2"

_SHIFTED_RUN = re.compile(
    rb'(?:vertAlign (?:w:)?val="su(per|b)script"| baseline="(-?)[1-9]\d*")'
    rb"(?:[^<]*+<(?!/|(?:[wa]:)?t[ >])|[^<]*+</(?!(?:[wa]:)?r>)){0,30}+"
    rb"[^<]*+<(?:[wa]:)?t(?: [^<>/]*+)?>(?P<text>[^<]++)"
)
_FILLED_CELL = re.compile(rb'<(?:c r="(?=[^<>/]*+><)|mergeCell ref="\w++:)([A-Z]{1,3})(\d{1,7})"')
_DAMAGE = (BadZipFile, zlib.error, EOFError, OSError, ValueError, OverflowError, RuntimeError)
_PROPERTIES = ("docProps/core.xml", "meta.xml")
_SUMMARY = "\x05SummaryInformation"
_CODE_PAGE, _TITLE, _AUTHOR, _CREATED = 1, 2, 4, 12


def open_zip(body: bytes) -> tuple[bytes, Properties]:
    """Return a copy with all but the XML emptied, so that pictures cost nothing."""
    copy, size, tags, properties = BytesIO(), 0, 0, Properties()
    try:
        with ZipFile(BytesIO(body)) as source, ZipFile(copy, "w") as target:
            names = dict.fromkeys(source.namelist())
            if len(names) > MAX_ZIP_PARTS or names.keys().isdisjoint(("_rels/.rels", "mimetype")):
                raise UnreadableError(Reason(Code.OTHER_ZIP))
            for name in names:
                member, content = source.getinfo(name), b""
                # The other methods of compression unpack without bound.
                is_bounded = member.compress_type in (ZIP_STORED, ZIP_DEFLATED)
                if is_bounded and name.endswith((".xml", ".rels", "mimetype")):
                    if (size := size + member.file_size) > MAX_UNPACKED:
                        raise UnreadableError(Reason(Code.LARGE_UNPACKED, MAX_UNPACKED))
                    with source.open(member) as file:
                        content = file.read(member.file_size)
                    if (tags := tags + content.count(b"<")) > MAX_XML_TAGS:
                        raise UnreadableError(Reason(Code.MANY_TAGS, MAX_XML_TAGS))
                if name.startswith("xl/worksheets/") and _area(content) > MAX_CELLS:
                    raise UnreadableError(Reason(Code.LARGE_OFFICE))
                if name in _PROPERTIES:
                    properties = _xml_properties(content)
                if b"vertAlign" in content or b" baseline=" in content:
                    content = _SHIFTED_RUN.sub(_marked, content)
                target.writestr(name, content)
    except _DAMAGE:
        raise UnreadableError(Reason(Code.DAMAGED_ZIP)) from None
    return copy.getvalue(), properties


def _area(sheet: bytes) -> int:
    """Count a sheet's cells up to its last, since anydoc builds them all, filled or not."""
    found = _FILLED_CELL.findall(sheet)
    columns = (
        sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(letters)))
        for letters in {letters for letters, _ in found}
    )
    return max(columns, default=0) * max((int(row) for _, row in found), default=0)


def _marked(run: re.Match[bytes]) -> bytes:
    mark = LOWERED if run[1] == b"b" or run[2] else RAISED
    return run[0].removesuffix(run["text"]) + mark.encode() + run["text"] + LEVEL.encode()


def _xml_properties(content: bytes) -> Properties:
    try:
        root = etree.fromstring(content, etree.XMLParser(resolve_entities=False))
    except etree.LxmlError:
        return Properties()

    def value(*names: str) -> str:
        return next(filter(None, (root.findtext(f".//{{*}}{name}") for name in names)), "")

    try:
        created = datetime.fromisoformat(value("created", "creation-date").strip()).isoformat()
    except ValueError:
        created = None
    return Properties(value("title"), value("initial-creator", "creator"), created)


def compound_properties(body: bytes) -> Properties:
    """Return what a file of Office 97 or WPS says of itself. Its text can do without."""
    try:
        with OleFileIO(BytesIO(body)) as file:
            found = file.getproperties(_SUMMARY, convert_time=True, no_conversion=[10])
        code_page = found.get(_CODE_PAGE, 1252) % 2**16
        title, author = (
            text.decode(f"cp{code_page}", "replace") if isinstance(text, bytes) else str(text)
            for text in (found.get(_TITLE, ""), found.get(_AUTHOR, ""))
        )
    except Exception:  # olefile raises all kinds for a damaged file
        return Properties()
    created = found.get(_CREATED)
    is_dated = isinstance(created, datetime) and created.year > 1980  # 1601 stands for none
    return Properties(title, author, f"{created:%Y-%m-%dT%H:%M:%S}+00:00" if is_dated else None)
