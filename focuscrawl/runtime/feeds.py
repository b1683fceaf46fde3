"""Scrapy's CSV and XML feeds, with the same cells and elements as `focuscrawl export`.

`-o` appends, and a resumed crawl is given the same `-o`, so both carry on an existing file.
"""

import codecs
import csv
import os
from collections.abc import Iterable
from io import BytesIO
from pathlib import Path
from typing import Any

from itemadapter import ItemAdapter, is_item
from lxml import etree
from scrapy.exporters import CsvItemExporter, XmlItemExporter
from scrapy.extensions.postprocessing import PostProcessingManager
from scrapy.utils.python import is_listlike

from focuscrawl.store.formats import csv_cell, xml_row


class CsvFeed(CsvItemExporter):
    """Opens in Excel with Chinese intact, and no cell runs as a formula."""

    def __init__(self, file: BytesIO, **options: Any) -> None:
        fresh = _size(file) == 0
        utf8 = codecs.lookup(options.get("encoding") or "utf-8").name in ("utf-8", "utf-8-sig")
        if utf8:
            options["encoding"] = "utf-8"
        if "dialect" not in options:
            options.setdefault("quoting", csv.QUOTE_NONNUMERIC)
        options.setdefault("include_headers_line", fresh)
        self._joins_lists = "join_multivalued" in options
        self._needs_bom = utf8 and fresh
        super().__init__(file, **options)

    def start_exporting(self) -> None:
        if self._needs_bom:
            self.stream.write("\ufeff")
        if self.fields_to_export:
            # The columns are known, so even a feed with no items can have its header.
            self._write_headers_and_set_fields_to_export(None)
            self._headers_not_written = False

    def export_item(self, item: Any) -> None:
        if not self.fields_to_export:
            # Scrapy fixes the columns only when it writes a header, which appending does not.
            self.fields_to_export = list(ItemAdapter(item).field_names())
            self._autodetected_fields = True
        super().export_item(item)

    def _join_if_needed(self, value: Any) -> Any:
        return super()._join_if_needed(value) if self._joins_lists else value

    def _build_row(self, values: Iterable[Any]) -> Iterable[Any]:
        return (csv_cell(_plain(value, self.encoding)) for value in values)


class XmlFeed(XmlItemExporter):
    """Well-formed whatever the items hold; Scrapy's own makes element names of dict keys."""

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
        self.stream.write(margin + etree.tostring(row, encoding="unicode"))
        self._beautify_newline(new_item=True)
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
