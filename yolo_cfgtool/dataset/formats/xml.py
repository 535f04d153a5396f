"""Parses the XML of labelling tools. Entities are never expanded, and nothing is fetched."""

import codecs
import io
import re
from collections.abc import Iterator
from typing import Any

from lxml import etree

from ...core import limits
from ...core.errors import LabelError
from ...core.text import first_bad_byte
from ..text import decode_text, read_data

_DECLARED = re.compile(rb"""\s*<\?xml[^>]*encoding\s*=\s*["']([\w.-]+)""")


def read_xml(path: str, limit: int = limits.LABEL_BYTES) -> bytes:
    """Return a file's XML as UTF-8, without blanks before it."""
    data = read_data(path, limit)
    if data.isascii() and b"\0" not in data[:4] and not data.startswith(b"version "):
        return data.lstrip()
    text = decode_text(data, path)
    declared = _DECLARED.match(data)
    # Tools often declare the system's encoding and write UTF-8, so bytes that are valid UTF-8 are taken as that.
    if declared and first_bad_byte(text):
        try:
            encoding = codecs.lookup(declared[1].decode()).name
            text = data.decode("gb18030" if encoding == "gb2312" else encoding)  # which is what "GB2312" means in use
        except (LookupError, ValueError):
            pass
    return re.sub("[\udc80-\udcff]", "\ufffd", text.lstrip()).encode()


def new_parser() -> etree.XMLParser:
    """Make a parser for what `read_xml` returns, whatever its declaration says."""
    return etree.XMLParser(encoding="utf-8", resolve_entities=False, no_network=True, remove_comments=True)


def parse_xml(data: bytes, path: str, parser: etree.XMLParser) -> etree._Element:
    """Return the root element, or raise LabelError."""
    try:
        return etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        raise _malformed(data, path, error) from None


def stream_xml(data: bytes, path: str, tags: tuple[str, ...]) -> Iterator[etree._Element]:
    """Yield each element with one of these tags, and empty it afterwards, so that no whole tree is in memory."""
    options: dict[str, Any] = {"resolve_entities": False, "no_network": True, "remove_comments": True}
    try:
        for _, element in etree.iterparse(io.BytesIO(data), tag=tags, encoding="utf-8", **options):
            yield element
            element.clear()
    except etree.XMLSyntaxError as error:
        raise _malformed(data, path, error) from None


def line_of(element: etree._Element) -> int:
    """Return the line where an element starts."""
    return getattr(element, "sourceline", None) or 0


def _malformed(data: bytes, path: str, error: etree.XMLSyntaxError) -> LabelError:
    if not data:
        return LabelError("The file is empty. Export it again.", path)
    return LabelError("The XML is not well-formed. Close every tag, and write & as &amp;.", path, error.lineno)
