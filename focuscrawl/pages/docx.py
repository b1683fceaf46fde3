"""Word's DOCX files: a zip archive of XML."""

import re
import zlib
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from focuscrawl.pages.dates import find_date
from focuscrawl.pages.decoding import decode
from focuscrawl.pages.limits import MAX_UNPACKED
from focuscrawl.pages.model import Link, Page, UnreadableError
from focuscrawl.pages.plaintext import Properties, document_page
from focuscrawl.pages.xmlscan import Scan, attributes_of

_MAIN_PART = re.compile(r"word/(document\d*\.xml)")
_FIELD_LINK = re.compile(r'HYPERLINK\s+"([^"]+)"')
_CHARACTERS = {"tab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_DAMAGE = (BadZipFile, zlib.error, EOFError, OSError, ValueError, OverflowError, RuntimeError)


def read_docx(body: bytes, url: str) -> Page:
    try:
        with ZipFile(BytesIO(body)) as archive:
            main = next(filter(None, map(_MAIN_PART.fullmatch, archive.namelist())), None)
            if main is None:
                raise UnreadableError("a zip file that is no Word document")
            properties = _properties(_part(archive, "docProps/core.xml"))
            lines: list[str] = []
            links: list[Link] = []
            cut = None
            for name in (main[1], "footnotes.xml", "endnotes.xml"):
                scan = Scan(_part(archive, f"word/{name}"))
                _read(scan, _targets(_part(archive, f"word/_rels/{name}.rels")), lines, links)
                if cut := scan.cut:
                    break
    except _DAMAGE:
        raise UnreadableError("a damaged zip file") from None
    return document_page("docx", "\n".join(lines), url, properties, links, cut)


def _part(archive: ZipFile, name: str) -> str:
    try:
        member = archive.getinfo(name)
    except KeyError:
        return ""
    if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # the others unpack without bound
        raise UnreadableError("a zip file that is no Word document")
    limit = MAX_UNPACKED if _MAIN_PART.fullmatch(name) else MAX_UNPACKED // 10
    if member.file_size > limit:
        raise UnreadableError(f"more than {limit:,} bytes when unpacked")
    with archive.open(member) as file:
        return decode(file.read(limit), "text/xml; charset=utf-8")[0]


def _properties(core: str) -> Properties:
    values = {name: text for name, _, text in Scan(core)}
    created = find_date(values.get("dcterms:created", "")[:40])
    return Properties(values.get("dc:title", ""), values.get("dc:creator", ""), created)


def _targets(relationships: str) -> dict[str, str]:
    found = (attributes_of(attributes) for _, attributes, _ in Scan(relationships) if attributes)
    return {given.get("Id", ""): given["Target"] for given in found if "Target" in given}


def _read(scan: Scan, targets: dict[str, str], lines: list[str], links: list[Link]) -> None:
    """Add a line for each paragraph or table row, and the hyperlinks in it."""
    pieces: list[str] = []
    anchors: list[tuple[str, str]] = []
    address, anchor_start, rows, skipping = "", 0, 0, False
    for tag, attributes, text in scan:
        name = ("/" if tag.startswith("/") else "") + tag.lstrip("/").rpartition(":")[2]
        if name.endswith("Fallback"):  # a second copy of a text box, for older programs
            skipping = name == "Fallback"
        elif skipping:
            continue
        elif name == "t":
            pieces.append(text)
        elif name in _CHARACTERS and not (name == "tab" and "pos=" in attributes):
            pieces.append(_CHARACTERS[name])
        elif name == "hyperlink":
            address = targets.get(attributes_of(attributes).get("r:id", ""), "")
            anchor_start = len(pieces)
        elif name == "/hyperlink" and address:
            anchors.append((address, "".join(pieces[anchor_start:])))
            address = ""
        elif name == "instrText" and (field := _FIELD_LINK.search(text)):
            anchors.append((field[1], ""))
        elif name == "tr":
            rows += 1
        elif name == "/p" and rows:
            pieces.append(" ")
        elif name in ("/p", "/tr"):
            rows = max(rows - 1, 0)
            lines.append("".join(pieces))
            links += [Link(target, anchor, lines[-1], True) for target, anchor in anchors]
            pieces, anchors = [], []
    lines.append("".join(pieces))
