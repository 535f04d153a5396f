"""What a YOLO label can have that is clear in meaning, but that some trainer misreads."""

import re
from collections.abc import Sequence

from ...core import codes
from ...core.problems import Code, Edit, Fix, Problem
from ...core.spans import line_spans
from ...core.text import to_text
from ..text import decode_text

Incompatibility = tuple[Code, int]  # and its line

_MESSAGES = {
    codes.LABEL_BOM: ("The label starts with a byte order mark.", "Save it as plain UTF-8."),
    codes.REAL_CLASS: ("Class ids are written like 0.0.", "Write whole numbers."),
    codes.POLYGON: ("The label holds polygons.", "Write boxes, as `yolo-cfgtool prepare` does."),
    codes.MIXED_ROWS: ("The label holds both boxes and polygons.", "Use one kind, as `yolo-cfgtool prepare` does."),
    codes.OUTSIDE: ("A coordinate lies outside 0..1.", "Clip the box to the image."),
    codes.EMPTY_BOX: ("A box has no width or height.", "Correct or delete the row."),
    codes.DUPLICATE_ROW: ("The same row is there twice.", "Delete one."),
    codes.BLANK_LINE: ("A line of only blanks stands between rows.", "Delete it."),
    codes.EMPTY_LINE: ("An empty line stands between rows.", "Delete it."),
}
_ONCE_PER_FILE = (codes.REAL_CLASS, codes.POLYGON, codes.EMPTY_LINE)
_ROUNDING = 0.01  # how far outside the image a coordinate may be, and still be meant to lie on its edge


def incompatibility_problems(
    incompatibilities: Sequence[Incompatibility], data: bytes, path: str, with_fixes: bool
) -> list[Problem]:
    """Turn the incompatibilities of one label file into problems."""
    first_lines = dict(reversed(incompatibilities))
    fixer = _Fixer(data, path, incompatibilities) if with_fixes else None
    return [
        kind.at(path, line, *_MESSAGES[kind], fix=fixer.fix(kind, line) if fixer else None)
        for kind, line in incompatibilities
        if kind not in _ONCE_PER_FILE or first_lines[kind] == line
    ]


class _Fixer:
    """Makes the fixes for one label file. They change only what is wrong."""

    def __init__(self, data: bytes, path: str, incompatibilities: Sequence[Incompatibility]) -> None:
        self._raw = to_text(data)
        self._text = decode_text(data, path)
        self._incompatibilities = incompatibilities
        self._lines = line_spans(self._text)

    def fix(self, kind: Code, line: int) -> Fix | None:
        if kind is codes.LABEL_BOM:
            return Fix("saved as plain UTF-8", (Edit(0, len(self._raw), self._text),))
        if self._raw != self._text:  # offsets into the text would be wrong, so the encoding is fixed first
            return None
        if kind is codes.REAL_CLASS:
            ids = [self._fields(number)[0] for other, number in self._incompatibilities if other is codes.REAL_CLASS]
            return Fix("wrote whole class ids", tuple(Edit(*id_.span(), str(int(float(id_[0])))) for id_ in ids))
        if kind is codes.DUPLICATE_ROW:
            start, _, end = self._lines[line - 1]
            return Fix("removed a repeated row", (Edit(start, end, ""),))
        if kind in (codes.BLANK_LINE, codes.EMPTY_LINE):
            ending = "\r\n" if "\r\n" in self._text else "\n"
            gaps = re.finditer(r"(?:\r\n|\r(?!\n)|\n)(?:[^\S\r\n]*(?:\r\n|\r(?!\n)|\n))+", self._text)
            return Fix("removed blank lines", tuple(Edit(*gap.span(), ending) for gap in gaps))
        return self._clamping(line) if kind is codes.OUTSIDE else None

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
