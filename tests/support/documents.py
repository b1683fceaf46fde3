"""Small PDF and Office files."""

import tarfile
import zlib
from functools import cache
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

from docx import Document
from docx.opc.constants import NAMESPACE
from docx.oxml.ns import nsdecls

from support.shared import ROOT


@cache
def office_files():
    """By name: a notice, a workbook and a talk, as LibreOffice 7.4 saves them in each format."""
    with tarfile.open(ROOT / "tests/extract/office_files.tar.xz") as tar:
        return {member.name: tar.extractfile(member).read() for member in tar}


def pdf(pages, info="", link=None):
    """Each of `pages` is a list of lines, or the bytes of a content stream."""
    kids = " ".join(f"{5 + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>".encode(),
        b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
        f"<<{info}>>".encode(),
    ]
    over_first_line = f"<</Subtype/Link/Rect[70 715 500 735]/A<</S/URI/URI({link})>>>>"
    for n, content in enumerate(pages):
        if not isinstance(content, bytes):
            shown = "".join(f"({line}) Tj T* " for line in content)
            content = f"BT /F 10 Tf 20 TL 72 720 Td {shown} ET".encode()
        packed = zlib.compress(content, 1)
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents {6 + 2 * n} 0 R"
            f"/Resources<</Font<</F 3 0 R>>>>/Annots[{over_first_line if link else ''}]>>".encode(),
            b"<</Filter/FlateDecode/Length %d>>\nstream\n%s\nendstream" % (len(packed), packed),
        ]
    body, table = b"%PDF-1.4\n", b"0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(body)
        body += b"%d 0 obj\n%s\nendobj\n" % (number, content)
    size = len(objects) + 1
    trailer = b"trailer\n<</Size %d/Root 1 0 R/Info 4 0 R>>" % size
    return b"%sxref\n0 %d\n%s%s\nstartxref\n%d\n%%%%EOF\n" % (body, size, table, trailer, len(body))


def paragraph(text):
    return f"<w:p><w:r><w:t>{text}</w:t></w:r></w:p>"


def docx(content, core="", relationships="", parts=None):
    """Python-docx's blank document, with these contents for its body, properties and links."""
    blank = BytesIO()
    Document().save(blank)
    with ZipFile(blank) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members["word/document.xml"] = (
        f"<w:document {nsdecls('w', 'r')}><w:body>{content}</w:body></w:document>"
    )
    members["docProps/core.xml"] = (
        f"<cp:coreProperties {nsdecls('cp', 'dc', 'dcterms')}>{core}</cp:coreProperties>"
    )
    members["word/_rels/document.xml.rels"] = (
        f'<Relationships xmlns="{NAMESPACE.OPC_RELATIONSHIPS}">{relationships}</Relationships>'
    )
    kept = ("[Content_Types].xml", "_rels/", "docProps/", "word/document.xml", "word/_rels/")
    return zipped(
        {name: members[name] for name in members if name.startswith(kept)} | (parts or {})
    )


def zipped(members):
    file = BytesIO()
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()
