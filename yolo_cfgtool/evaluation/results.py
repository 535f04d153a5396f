"""Reads the predictions that trainers and devices write."""

import os
import re
from collections.abc import Callable, Sequence
from typing import Annotated

import msgspec
import numpy as np

from ..core import limits
from ..core.errors import ResultsError
from ..core.files import read_bytes
from ..core.progress import track
from ..core.text import split_lines
from ..core.types import Floats, Ints
from ..core.wording import counted, excerpt
from ..dataset.formats.coco import id_of
from ..dataset.formats.yolo_rows import is_number
from ..dataset.paths import ALL_IMAGE_SUFFIXES, stem_of, suffix_of
from ..dataset.text import decode_text
from .predictions import Results

_PER_CLASS = "comp4_det_test_"
_KINDS = "Give a folder of txt files, a JSON file of results, or an .onnx model."
_SAVE_SCORES = "Run the model again with --save-txt --save-conf, or save_txt=True save_conf=True."

_ClassId = Annotated[int, msgspec.Meta(ge=0, le=limits.CLASSES)]


class _CocoResult(msgspec.Struct, gc=False):
    image_id: int | float | str
    category_id: _ClassId
    bbox: tuple[float, float, float, float]
    score: float
    file_name: str = ""  # only the ultralytics package writes this


class _DarknetBox(msgspec.Struct, gc=False):
    center_x: float
    center_y: float
    width: float
    height: float


class _DarknetObject(msgspec.Struct, gc=False):
    class_id: _ClassId
    relative_coordinates: _DarknetBox
    confidence: float
    name: str = ""


class _DarknetFrame(msgspec.Struct):
    filename: str
    objects: list[_DarknetObject]


def read_results(path: str) -> Results:
    """Read a file or folder of predictions.

    Raises:
        ResultsError: They are of no known kind, or any part of them cannot be read.
    """
    if os.path.isdir(path):
        return _read_folder(path)
    if not os.path.exists(path):
        raise ResultsError(f"This does not exist (looked for {os.path.abspath(path)}). Check the path.", path)
    if suffix_of(path) in (".pt", ".weights"):
        hint = "Export it to ONNX, or give what `val.py --save-txt --save-conf` or `darknet detector valid` writes."
        raise ResultsError(f"Only its trainer can run this model. {hint}", path)
    text = _text_of(path)
    if not text.lstrip().startswith("["):
        raise ResultsError(f"This is no list of predictions. {_KINDS}", path)
    try:
        return _read_darknet_json(text, path) if '"frame_id"' in text[:200] else _read_coco_json(text, path)
    except msgspec.ValidationError as error:
        raise ResultsError(f"A prediction cannot be read: {error}. Write the results again.", path) from None
    except (msgspec.DecodeError, UnicodeError) as error:
        cause = "holds NaN, so check the model" if re.search(r"(?i)[:,\[]\s*-?(nan|inf)", text) else "may be cut off"
        raise ResultsError(f"This cannot be read ({error}). It {cause}. Write the results again.", path) from None


def _text_of(path: str) -> str:
    return decode_text(read_bytes(path, limits.JSON_BYTES, ResultsError), path)


def _read_coco_json(text: str, path: str) -> Results:
    found = msgspec.json.decode(text, type=list[_CocoResult], strict=False)
    places: dict[tuple[int | float | str, str], int] = {}
    image_of_box = np.array([places.setdefault((each.image_id, each.file_name), len(places)) for each in found], int)
    ids = [id_of(image_id) for image_id, _ in places]
    has_names = any(name for _, name in places)
    results = Results(
        path,
        [stem_of(name) for _, name in places] if has_names else ids,
        image_of_box,
        np.array([each.category_id for each in found], int),
        np.array([each.bbox for each in found]).reshape(-1, 4),
        np.array([each.score for each in found]),
        columns="top left corner and size",
        in_pixels=True,
        first_class=int(has_names),
        coco_ids=ids,
    )
    return _checked(results, lambda row: (path, None))


def _read_darknet_json(text: str, path: str) -> Results:
    # Darknet escapes nothing, so a path of Windows makes its JSON invalid.
    text = re.sub(r'(?m)^ ?"filename":".*', lambda line: line[0].replace("\\", "/"), text)
    frames = msgspec.json.decode(text, type=list[_DarknetFrame])
    found = [each for frame in frames for each in frame.objects]
    results = Results(
        path,
        [stem_of(frame.filename) for frame in frames],
        _owners([len(frame.objects) for frame in frames]),
        np.array([each.class_id for each in found], int),
        np.array([msgspec.structs.astuple(each.relative_coordinates) for each in found]).reshape(-1, 4),
        np.array([each.confidence for each in found]),
        names={each.class_id: each.name for each in found},
    )
    return _checked(results, lambda row: (path, None))


def _owners(counts: Sequence[int]) -> Ints:
    return np.repeat(np.arange(len(counts)), counts)


def _read_folder(folder: str) -> Results:
    if os.path.isdir(os.path.join(folder, "labels")):  # the folder of a run
        folder = os.path.join(folder, "labels")
    names = sorted(name for name in os.listdir(folder) if suffix_of(name) == ".txt" and not name.startswith("._"))
    if per_class := [name for name in names if name.startswith(_PER_CLASS)]:
        return _read_per_class(folder, per_class)
    if not (names := [name for name in names if name != "classes.txt"]):
        raise ResultsError(f"This folder holds no txt files of predictions. {_KINDS}", folder)
    rows = _ResultRows([os.path.join(folder, name) for name in names], "class x y width height score", has_names=False)
    classes = rows.values[:, 0]
    for row in np.flatnonzero(~((classes >= 0) & (classes <= limits.CLASSES) & (classes.round() == classes)))[:1]:
        raise ResultsError("The row does not start with a class id. Write that first.", *rows.place_of(row))
    stems = [stem_of(stem) if suffix_of(stem) in ALL_IMAGE_SUFFIXES else stem for stem in map(stem_of, names)]
    results = Results(folder, stems, rows.file_of_row, classes.astype(int), rows.values[:, 1:5], rows.values[:, 5])
    return _checked(results, rows.place_of)


def _read_per_class(folder: str, names: list[str]) -> Results:
    rows = _ResultRows(
        [os.path.join(folder, name) for name in names], "image score left top right bottom", has_names=True
    )
    places: dict[str, int] = {}
    image_of_box = np.array([places.setdefault(name, len(places)) for name in rows.names], int)
    results = Results(
        folder,
        list(places),
        image_of_box,
        rows.file_of_row,
        rows.values[:, 1:] - 1,  # as in Pascal VOC, pixels count from 1
        rows.values[:, 0],
        columns="corners",
        in_pixels=True,
        names={index: stem_of(name).removeprefix(_PER_CLASS) for index, name in enumerate(names)},
        has_only_names=True,
    )
    return _checked(results, rows.place_of)


class _ResultRows:
    """The rows of some text files, with six fields each. The first may be a name, which may hold blanks."""

    def __init__(self, paths: list[str], layout: str, has_names: bool) -> None:
        self._paths = paths
        self._layout = layout
        self._has_names = has_names
        self.names: list[str] = []
        self._lines: list[int] = []
        tables = [self._read(path) for path in track(paths, "Reading predictions")]
        self.values = np.concatenate(tables)
        self.file_of_row = _owners([len(table) for table in tables])

    def place_of(self, row: int) -> tuple[str, int | None]:
        return self._paths[self.file_of_row[row]], self._lines[row]

    def _read(self, path: str) -> Floats:
        lines = enumerate(split_lines(_text_of(path)), 1)
        most_cuts = 5 if self._has_names else -1
        rows = {number: fields for number, line in lines if (fields := line.rsplit(None, most_cuts))}
        self._lines += rows
        if self._has_names:
            self.names += [fields.pop(0) for fields in rows.values()]
        width = 6 - self._has_names
        try:
            return np.array(list(rows.values()), float).reshape(len(rows), width)
        except ValueError:
            number = next(n for n, fields in rows.items() if len(fields) != width or not all(map(is_number, fields)))
            raise ResultsError(self._fault(rows[number]), path, number) from None

    def _fault(self, fields: list[str]) -> str:
        if len(fields) == 5 and not self._has_names and all(map(is_number, fields)):
            return f"The row has no score, so the predictions cannot be ranked. {_SAVE_SCORES}"
        what = f"The row {excerpt(' '.join(fields))} has {counted(len(fields) + self._has_names, 'field')}."
        return f"{what} Write `{self._layout}`, with blanks between them."


def _checked(results: Results, place_of: Callable[[int], tuple[str, int | None]]) -> Results:
    faults = {
        "holds NaN, or a number that no box can have. Check the model's output.": ~(
            (np.abs(results.numbers) <= limits.PIXELS**2).all(axis=1) & np.isfinite(results.scores)
        ),
        "has a score outside 0 to 1. Check the order of the columns, and give shares, not percent.": (
            (results.scores < 0) | (results.scores > 1.001)
        ),
    }
    for fault, is_faulty in faults.items():
        for row in np.flatnonzero(is_faulty)[:1].tolist():
            image = excerpt(results.images[results.image_of_box[row]])
            raise ResultsError(f"A prediction for the image {image} {fault}", *place_of(row))
    return results
