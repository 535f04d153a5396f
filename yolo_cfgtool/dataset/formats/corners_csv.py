"""A table with one box per row, as TensorFlow's tutorials, Roboflow, VoTT and RetinaNet write it."""

import bisect
import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from operator import itemgetter
from typing import NamedTuple

from ...core import limits
from ...core.errors import LabelError
from ...core.text import split_lines
from ...core.wording import counted
from ..model import SPLITS, TRAIN, Dataset
from ..paths import ALL_IMAGE_SUFFIXES, split_mentioned, suffix_of
from ..text import read_text
from . import FormatSettings
from .pixel_boxes import PixelBoxes, pixels, usable_size
from .text_rows import TextRows

TITLE = "CSV"
PER_IMAGE = False

# What each column may be called, in lower case and without blanks or underscores. The earlier name wins.
_HEADERS = {
    "image": "filename file image imagename imagepath imagefile filepath path img imgname imgpath imageid frame",
    "class": "class label classname labelname category categoryname name classid labelid categoryid",
    "left": "xmin x1 left xtl",
    "top": "ymin y1 top ytl",
    "right": "xmax x2 right xbr",
    "bottom": "ymax y2 bottom ybr",
    "width": "imagewidth imgwidth width",
    "height": "imageheight imgheight height",
    "split": "split subset set",
}
_CORNERS = ("left", "top", "right", "bottom")
_NEEDED = {"image", "class", *_CORNERS}
_LEFT_HEADERS = _HEADERS["left"].split()
_RETINANET = {"image": 0, "left": 1, "top": 2, "right": 3, "bottom": 4, "class": 5}  # which has no header
_TITLE_LINES = 20  # that may stand above the header


class _Table(NamedTuple):
    separator: str
    columns: dict[str, int]
    header_line: int  # the last line above the rows
    width: int  # in cells
    has_ids: bool = False  # the header says so


def detect(path: str, first_text: str) -> bool:
    return _find_table(first_text) is not None


def _find_table(first_text: str) -> _Table | None:
    for number, line in enumerate(split_lines(first_text[:8192].replace("\0", ""))[:_TITLE_LINES], 1):
        for separator in (mark for mark in ",;\t" if line.count(mark) >= 4):
            cells = [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
            if table := _table_with_header(cells, separator, number):
                return table
            is_row = len(cells) >= 6 and not any(cells[6:]) and suffix_of(cells[0]) in ALL_IMAGE_SUFFIXES
            if is_row and all(re.fullmatch(r"[-+\d.,eE]*", cell) for cell in cells[1:5]):
                return _table_without_header(split_lines(first_text)[: number - 1], separator)
    return None


def _table_with_header(cells: list[str], separator: str, line: int) -> _Table | None:
    names = [re.sub(r"[\W_]", "", cell.lower()) for cell in cells]
    columns = {}
    for column, spellings in _HEADERS.items():
        if name := next((name for name in spellings.split() if name in names), None):
            columns[column] = names.index(name)
    if not columns.keys() >= {"image", *_CORNERS}:
        return None
    has_ids = "class" in columns and names[columns["class"]].endswith("id")
    return _Table(separator, columns, line, len(cells), has_ids)


def _table_without_header(above: list[str], separator: str) -> _Table | None:
    """Skip the title above RetinaNet's rows. A header that is not understood is not a title: its order may differ."""
    if any(re.search(r"(?i)[,;\t]\W*(x|y|w|h|width|bbox\w*|c[xy]|[xy]_?cent\w+)\W*[,;\t]", line) for line in above):
        return None
    titles = takewhile(
        lambda line: suffix_of(line.partition(separator)[0].strip(' "')) not in ALL_IMAGE_SUFFIXES, above
    )
    return _Table(separator, _RETINANET, len(list(titles)), len(_RETINANET))


def read(files: Sequence[str], settings: FormatSettings) -> Iterator[Dataset]:
    for path in files:
        text = read_text(path, limits.LIST_BYTES)
        table = _find_table(text)
        hint = "Give it a header with the columns filename, class, xmin, ymin, xmax and ymax, in pixels."
        if table is None:
            raise LabelError(f"This is not a table of boxes' corners. {hint}", path)
        if "class" not in table.columns:
            raise LabelError(f"This table has no class column. {hint}", path, table.header_line)
        boxes = PixelBoxes(per_image=False)
        _add_rows(*_read_rows(text, table, path), table, path, boxes)
        is_numbered = table.has_ids and all(name.strip().isdecimal() and len(name) < 10 for name in boxes.used_classes)
        if is_numbered:
            yield boxes.finish_numbered(are_normalised=boxes.looks_normalised())
        else:
            yield boxes.finish(are_normalised=boxes.looks_normalised())


def _read_rows(text: str, table: _Table, path: str) -> tuple[list[list[str]], list[int]]:
    """Return the rows below the header, and the line of each."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=table.separator, skipinitialspace=True)
    rows = []
    lines = []
    try:
        for row in reader:
            rows.append(row)
            lines.append(reader.line_num)
    except csv.Error as error:
        line = lines[-1] + 1 if lines else 1
        raise LabelError(f"The table cannot be read from here on ({error}). Close every quote.", path, line) from None
    first = bisect.bisect_right(lines, table.header_line)
    return rows[first:], lines[first:]


def _add_rows(rows: list[list[str]], lines: list[int], table: _Table, path: str, boxes: PixelBoxes) -> None:
    at_image = table.columns["image"]
    at_class = table.columns["class"]
    indices: dict[str, int] = {}
    images = []
    box_rows = []
    box_lines = []
    for row, line in zip(rows, lines, strict=True):
        is_usual = len(row) == table.width and row[at_class].strip() and row[at_image] in indices
        if is_usual or _is_box_row(row, line, table, indices, path, boxes):
            images.append(indices[row[at_image]])
            box_rows.append(row)
            box_lines.append(line)
    columns = [list(map(itemgetter(table.columns[corner]), box_rows)) for corner in _CORNERS]
    columns = [_with_points(cells, table.separator) for cells in columns]
    TextRows(boxes).add_columns(images, box_lines, list(map(itemgetter(at_class), box_rows)), columns)


def _is_box_row(
    row: list[str], line: int, table: _Table, indices: dict[str, int], path: str, boxes: PixelBoxes
) -> bool:
    """Look closely at a row: add its image to `indices` if that is new, and report what is wrong."""
    cells = {column: row[index].strip() for column, index in table.columns.items() if index < len(row)}
    if not any(cells.values()) or cells.get("left", "").lower().replace("_", "") in _LEFT_HEADERS:
        return False  # a blank row, or the header of a table that was appended
    if not cells.get("image"):
        boxes.refuse_box(None, path, line, "The row names no image.", "Fill in its file name.")
        return False
    name = row[table.columns["image"]]
    if name not in indices:
        indices[name] = _add_image(cells, path, boxes)
    if not cells.keys() >= _NEEDED or any(row[table.width :]):
        what = f"The row has {counted(len(row), 'cell')}, not {table.width}."
        boxes.refuse_box(indices[name], path, line, what, f"Put quotes around a cell that holds {table.separator!r}.")
        return False
    if not cells["class"] and any(cells[corner] for corner in _CORNERS):  # a row with neither marks a background
        boxes.refuse_box(indices[name], path, line, "The row has no class.", "Fill it in.")
    return bool(cells["class"])


def _add_image(cells: dict[str, str], path: str, boxes: PixelBoxes) -> int:
    size = usable_size(cells.get("width"), cells.get("height"))
    if size:
        left, right = pixels(cells.get("left")), pixels(cells.get("right"))
        if left > 1 and abs(right - left - size[0]) <= 1:  # some tables give the size of the box under these names
            size = None
    split = split_mentioned(cells.get("split", ""))
    return boxes.add_image(path, cells["image"], size, SPLITS.index(split) if split else TRAIN)


def _with_points(cells: list[str], separator: str) -> list[str]:
    """Replace decimal commas. Unless semicolons show a comma's locale, 1,234 may be a thousand, and stays an error."""
    if "," not in "".join(cells):
        return cells
    decimal = re.compile(r"\s*-?(?![1-9]\d{0,2},\d{3}\s*$)\d+,\d+\s*")
    if separator == ";":
        decimal = re.compile(r"\s*-?\d+,\d+\s*")
    return [cell.replace(",", ".") if decimal.fullmatch(cell) else cell for cell in cells]
