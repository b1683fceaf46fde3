"""Scrapy's CSV and XML feeds, with the same cells and elements as `focuscrawl export`.

`-o` appends, and a resumed crawl is given the same `-o`, so both carry on an existing file.
"""

import codecs
import csv
import logging
import os
from collections.abc import Mapping
from io import BytesIO
from pathlib import Path
from typing import Any

from itemadapter import ItemAdapter, is_item
from lxml import etree
from scrapy.exporters import CsvItemExporter, XmlItemExporter
from scrapy.extensions.postprocessing import PostProcessingManager
from scrapy.utils.python import is_listlike

from focuscrawl.query.export.formats import csv_cell, xml_row

logger = logging.getLogger(__name__)


class CsvFeed(CsvItemExporter):
    """Writes CSV that opens in Excel with Chinese intact, and in which no cell is a formula."""

    def __init__(self, file: BytesIO, **options: Any) -> None:
        fresh = _size(file) == 0
        utf8 = codecs.lookup(options.get("encoding") or "utf-8").name in ("utf-8", "utf-8-sig")
        if utf8:
            options["encoding"] = "utf-8"
        if "dialect" not in options:
            options.setdefault("quoting", csv.QUOTE_NONNUMERIC)
        self._needs_header = options.pop("include_headers_line", fresh)
        self._joins_lists = "join_multivalued" in options
        self._needs_bom = utf8 and fresh
        self._known: set[str] | None = None  # fields seen so far, if the first item set the columns
        super().__init__(file, include_headers_line=False, **options)

    def start_exporting(self) -> None:
        if self._needs_bom:
            self.stream.write("\ufeff")
        self._write_header()  # if the columns are known, even a feed with no items has it

    def export_item(self, item: Any) -> None:
        names = ItemAdapter(item).field_names()
        if not self.fields_to_export:
            self.fields_to_export, self._known = list(names), set(names)
            self._write_header()
        if self._known and (dropped := sorted(set(names) - self._known)):
            logger.warning("The CSV feed has no column for %s; set FEED_EXPORT_FIELDS", dropped)
            self._known.update(dropped)
        super().export_item(item)

    def serialize_field(self, field: Any, name: str, value: Any) -> Any:
        if self._joins_lists or "serializer" in field:
            value = super().serialize_field(field, name, value)
        return csv_cell(_plain(value, self.encoding))

    def _write_header(self) -> None:
        if self._needs_header and (columns := self.fields_to_export):
            titles = columns.values() if isinstance(columns, Mapping) else columns
            self.csv_writer.writerow(map(csv_cell, titles))


class XmlFeed(XmlItemExporter):
    """Writes well-formed XML whatever the items hold. Scrapy's makes element names of any key."""

    def __init__(self, file: BytesIO, **options: Any) -> None:
        self._file = file
        super().__init__(file, **options)

    def start_exporting(self) -> None:
        if not self._reopen_root():
            super().start_exporting()

    def export_item(self, item: Any) -> None:
        fields = self.get_serialized_fields(item)
        row = xml_row(self.item_element, ((n, _plain(v, self.encoding)) for n, v in fields))
        margin = " " * (self.indent or 0)
        if margin:
            etree.indent(row, margin, level=1)
        end = "" if self.indent is None else "\n"
        self.stream.write(margin + etree.tostring(row, encoding="unicode") + end)
        # A killed crawl then leaves whole items, which the next run can add to.
        self.stream.flush()

    def _reopen_root(self) -> bool:
        """Carry on inside the root of the document in the file, since XML allows only one."""
        path = getattr(self._file, "name", None)
        size = _size(self._file)
        if not (size and isinstance(path, str) and Path(path).is_file()):
            return False
        encoder = codecs.getincrementalencoder(self.stream.encoding)()
        encoder.encode("")  # Spends the byte order mark of an encoding that has one.
        end_tag = encoder.encode(f"</{self.root_element}>")
        with Path(path).open("rb") as document:
            start = document.seek(max(0, size - 1024))
            position = document.read().rfind(end_tag)
        if position >= 0:
            self._file.truncate(start + position)
        return True


def _size(file: Any) -> int:
    """How much the feed's file held when it was opened."""
    if isinstance(file, PostProcessingManager):
        file = file.file
    try:
        # Not tell(): a pipe has none, and gzip has already buffered its header in a new file.
        return os.fstat(file.fileno()).st_size
    except (AttributeError, OSError):
        return file.tell() if isinstance(file, BytesIO) else 0


def _plain(value: Any, encoding: str | None) -> Any:
    """A user's pipeline may add dates, bytes, sets or nested items; reduce them to JSON's types."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, bytes):
        return value.decode(encoding or "utf-8", "replace")
    if hasattr(value, "items") or is_item(value):
        members = value if hasattr(value, "items") else ItemAdapter(value)
        return {str(key): _plain(member, encoding) for key, member in members.items()}
    if is_listlike(value):
        return [_plain(member, encoding) for member in value]
    return str(value)
