"""What a YOLO label can have that is clear in meaning, but that some trainer misreads."""

import re
from collections.abc import Sequence

from ...core.problems import Edit, Fix, Problem, Rule
from ...core.spans import line_spans
from ..text import decode_text

LABEL_BOM = Rule(
    "label-bom",
    "audit",
    "error",
    "A label file starts with a byte order mark.",
    bad='Saved as "UTF-8 with BOM"',
    good='Saved as "UTF-8"',
    fixed="Saves the file as plain UTF-8.",
)
REAL_CLASS = Rule(
    "real-class",
    "audit",
    "error",
    "A class id is written like `0.0`, which shifts every number after it in darknet.",
    bad="1.0 0.5 0.5 0.1 0.1",
    good="1 0.5 0.5 0.1 0.1",
    fixed="Writes whole numbers.",
)
POLYGON = Rule(
    "polygon",
    "audit",
    "error",
    "A label holds polygons, which darknet does not read.",
    bad="0 0.4 0.4 0.6 0.4 0.5 0.6",
    good="0 0.5 0.5 0.2 0.2",
)
MIXED_ROWS = Rule(
    "mixed-rows",
    "audit",
    "error",
    "A label holds both boxes and polygons, so YOLOv5 takes each box for two points.",
    bad="0 0.5 0.5 0.2 0.2\n0 0.1 0.1 0.3 0.1 0.2 0.3",
    good="0 0.5 0.5 0.2 0.2\n0 0.2 0.2 0.2 0.2",
)
OUTSIDE = Rule(
    "outside",
    "audit",
    "error",
    "A coordinate lies outside 0..1.",
    bad="0 0.5 0.5 1.0004 0.2",
    good="0 0.5 0.5 1 0.2",
    fixed="Moves a coordinate that is up to 0.01 outside to the edge.",
)
BLANK_LINE = Rule(
    "blank-line",
    "audit",
    "error",
    "A line of only blanks stands between rows.",
    bad="A row, a line with a space, a row",
    good="A row, a row",
    fixed="Removes the line.",
)
EMPTY_LINE = Rule(
    "empty-line",
    "audit",
    "error",
    "An empty line stands between rows, or rows end in CR CR LF.",
    bad="A row, an empty line, a row",
    good="A row, a row",
    fixed="Removes the line.",
)
EMPTY_BOX = Rule(
    "empty-box",
    "audit",
    "error",
    "A box has no width or height, or too little for the trainer.",
    bad="0 0.5 0.5 0 0.2",
    good="0 0.5 0.5 0.1 0.2",
)
DUPLICATE_ROW = Rule(
    "duplicate-row",
    "audit",
    "warning",
    "A label holds the same row twice.",
    bad="0 0.5 0.5 0.1 0.2\n0 0.5 0.5 0.1 0.2",
    good="0 0.5 0.5 0.1 0.2",
    fixed="Removes the second row.",
)

Incompatibility = tuple[Rule, int]  # and its line

_MESSAGES = {
    LABEL_BOM: ("The label starts with a byte order mark.", "Save it as plain UTF-8."),
    REAL_CLASS: ("Class ids are written like 0.0.", "Write whole numbers."),
    POLYGON: ("The label holds polygons.", "Write boxes, as `yolo-cfgtool prepare` does."),
    MIXED_ROWS: ("The label holds both boxes and polygons.", "Use one kind, as `yolo-cfgtool prepare` does."),
    OUTSIDE: ("A coordinate lies outside 0..1.", "Clip the box to the image."),
    EMPTY_BOX: ("A box has no width or height.", "Correct or delete the row."),
    DUPLICATE_ROW: ("The same row is there twice.", "Delete one."),
    BLANK_LINE: ("A line of only blanks stands between rows.", "Delete it."),
    EMPTY_LINE: ("An empty line stands between rows.", "Delete it."),
}
_ONCE_PER_FILE = (REAL_CLASS, POLYGON, EMPTY_LINE)
_ROUNDING = 0.01  # how far outside the image a coordinate may be, and still be meant to lie on its edge


def incompatibility_problems(
    incompatibilities: Sequence[Incompatibility], data: bytes, path: str, with_fixes: bool
) -> list[Problem]:
    """Turn the incompatibilities of one label file into problems."""
    first_lines = dict(reversed(incompatibilities))
    fixer = _Fixer(data, path, incompatibilities) if with_fixes else None
    return [
        rule.at(path, line, *_MESSAGES[rule], fix=fixer.fix(rule, line) if fixer else None)
        for rule, line in incompatibilities
        if rule not in _ONCE_PER_FILE or first_lines[rule] == line
    ]


class _Fixer:
    """Makes the fixes for one label file. They change only what is wrong."""

    def __init__(self, data: bytes, path: str, incompatibilities: Sequence[Incompatibility]) -> None:
        self._raw, self._text = data.decode("utf-8", "surrogateescape"), decode_text(data, path)
        self._incompatibilities, self._lines = incompatibilities, line_spans(self._text)

    def fix(self, rule: Rule, line: int) -> Fix | None:
        if rule is LABEL_BOM:
            return Fix("saved as plain UTF-8", (Edit(0, len(self._raw), self._text),))
        if self._raw != self._text:  # offsets into the text would be wrong, so the encoding is fixed first
            return None
        if rule is REAL_CLASS:
            ids = [self._fields(number)[0] for other, number in self._incompatibilities if other is REAL_CLASS]
            return Fix("wrote whole class ids", tuple(Edit(*id_.span(), str(int(float(id_[0])))) for id_ in ids))
        if rule is DUPLICATE_ROW:
            start, _, end = self._lines[line - 1]
            return Fix("removed a repeated row", (Edit(start, end, ""),))
        if rule in (BLANK_LINE, EMPTY_LINE):
            ending = "\r\n" if "\r\n" in self._text else "\n"
            gaps = re.finditer(r"(?:\r\n|\r(?!\n)|\n)(?:[^\S\r\n]*(?:\r\n|\r(?!\n)|\n))+", self._text)
            return Fix("removed blank lines", tuple(Edit(*gap.span(), ending) for gap in gaps))
        return self._clamping(line) if rule is OUTSIDE else None

    def _clamping(self, line: int) -> Fix | None:
        fields = self._fields(line)[1:]
        values = [float(field[0]) for field in fields]
        has_negative_size = len(values) == 4 and min(values[2:]) < 0
        if has_negative_size or min(values) < -_ROUNDING or max(values) > 1 + _ROUNDING:
            return None
        outside = [(field, value) for field, value in zip(fields, values, strict=True) if not 0 <= value <= 1]
        edits = tuple(Edit(*field.span(), "0" if value < 0 else "1") for field, value in outside)
        return Fix("moved a coordinate to the image's edge", edits)

    def _fields(self, line: int) -> list[re.Match[str]]:
        start, end, _ = self._lines[line - 1]
        return list(re.compile(r"\S+").finditer(self._text, start, end))
