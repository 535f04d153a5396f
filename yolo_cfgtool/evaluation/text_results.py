"""Reads a folder of predictions as text: a file for each image, or darknet's file for each class."""

import os
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from ..core import limits
from ..core.errors import ResultsError
from ..core.files import read_bytes
from ..core.progress import track
from ..core.text import split_lines
from ..core.types import Floats, Ints
from ..core.wording import counted, excerpt
from ..dataset.folders import Folders
from ..dataset.formats.yolo_rows import is_number
from ..dataset.paths import stem_of, suffix_of
from ..dataset.text import decode_text
from .results import Results

KINDS = "Give a folder of txt files, a JSON file of results, or a model to run."

_PER_CLASS = "comp4_det_test_"
_SAVE_SCORES = "Run the model again with --save-txt --save-conf, or save_txt=True save_conf=True."
_HIGHEST_SCORE = 1.001

Key = TypeVar("Key", bound=Hashable)


def read_text(path: str) -> str:
    """Read and decode a file of results."""
    return decode_text(read_bytes(path, limits.JSON_BYTES, ResultsError), path)


def number_in_order(keys: Sequence[Key]) -> tuple[list[Key], Ints]:
    """Return the distinct keys in the order in which they first come, and the index of each key among those."""
    indices = {key: index for index, key in enumerate(dict.fromkeys(keys))}
    return list(indices), np.fromiter(map(indices.__getitem__, keys), int, len(keys))


def read_folder(folder: str) -> Results:
    """Read the txt files in a folder and below it."""
    if os.path.isdir(os.path.join(folder, "labels")):  # the folder of a run
        folder = os.path.join(folder, "labels")
    folders = Folders()
    per_class = [name for name in folders.listing(folder).files if name.startswith(_PER_CLASS)]
    if per_class:
        return _read_per_class(folder, per_class)
    paths = []
    for parent, listing in folders.walk(folder):
        if listing.error:
            raise ResultsError(f"This cannot be read ({listing.error.strerror}). Check its permissions.", parent)
        paths += [os.path.join(parent, name) for name in listing.files if suffix_of(name) == ".txt"]
    paths = [path for path in paths if not _lists_classes(path)]
    if not paths:
        raise ResultsError(f"This folder holds no txt files of predictions. {KINDS}", folder)
    return _read_per_image(folder, paths)


def _lists_classes(path: str) -> bool:
    """Tell a file of class names from the predictions for an image called classes.jpg."""
    if os.path.basename(path) != "classes.txt":
        return False
    first_line = read_text(path).strip().partition("\n")[0]
    return bool(first_line) and sum(map(is_number, first_line.split())) < 4


class _Rows:
    """The rows of some text files. Each has a first field, which may be a name with blanks, and five numbers."""

    def __init__(self, paths: list[str], layout: str) -> None:
        self._paths = paths
        self._layout = layout
        self._lines: list[str] = []
        counts = []
        for path in track(paths, "Reading predictions"):
            lines = list(filter(None, map(str.strip, split_lines(read_text(path)))))
            self._lines += lines
            counts.append(len(lines))
        self.file_index = np.arange(len(paths)).repeat(counts)
        self.firsts, self.first_index = number_in_order([line.rsplit(None, 5)[0] for line in self._lines])
        self.values = self._parse_values()

    def _parse_values(self) -> Floats:
        if not self._lines:
            return np.empty((0, 5))
        try:
            return np.loadtxt(self._lines, usecols=range(-5, 0), comments=None, ndmin=2)
        except (ValueError, IndexError):
            raise self.refuse(lambda fields: len(fields) < 6 or not all(map(is_number, fields[-5:]))) from None

    def place_of(self, row: int) -> tuple[str, int]:
        """Return the file and the line of a row."""
        index = self.file_index[row]
        lines = split_lines(read_text(self._paths[index]))
        numbers = [number for number, line in enumerate(lines, 1) if line.strip()]
        return self._paths[index], numbers[row - np.searchsorted(self.file_index, index)]

    def require_six_fields(self) -> None:
        """Refuse a row of five numbers, which `values` would take whole."""
        if any(len(line.split(None, 5)) < 6 for line in self._lines):
            raise self.refuse(lambda fields: len(fields) < 6)

    def refuse(self, is_faulty: Callable[[list[str]], bool]) -> ResultsError:
        """Make the error for the first row whose fields are faulty."""
        row = next((row for row, line in enumerate(self._lines) if is_faulty(line.split())), 0)
        fields = self._lines[row].split()
        if len(fields) == 5 and all(map(is_number, fields[1:])):
            what = f"The row has no score, so the predictions cannot be ranked. {_SAVE_SCORES}"
        else:
            what = f"The row {excerpt(self._lines[row])} has {counted(len(fields), 'field')}."
            what += f" Write `{self._layout}`, with blanks between them."
        return ResultsError(what, *self.place_of(row))


def _read_per_image(folder: str, paths: list[str]) -> Results:
    rows = _Rows(paths, "class x y width height score")
    rows.require_six_fields()
    too_long = {first for first in rows.firsts if len(first.split()) > 1 and all(map(is_number, first.split()))}
    if too_long:
        raise rows.refuse(lambda fields: len(fields) > 6 and all(map(is_number, fields)))
    prefix = len(os.path.join(folder, ""))
    results = Results(
        path=folder,
        images=[stem_of(path[prefix:]) for path in paths],
        image_index=rows.file_index,
        class_id=rows.first_index,
        numbers=rows.values[:, :4],
        scores=rows.values[:, 4],
        namings=("path", "joined"),
        names=dict(enumerate(rows.firsts)),
        has_only_names=True,
    )
    if _has_score_first(rows.values):  # as the common scripts for mAP take them
        results = replace(results, numbers=rows.values[:, 1:], scores=rows.values[:, 0])
        results = replace(results, columns="corners", in_pixels=True)
    elif any(map(is_number, rows.firsts)):
        results = replace(results, class_id=_class_ids(rows), names=None, has_only_names=False)
    return require_sound(results, rows.place_of)


def _has_score_first(values: Floats) -> bool:
    """Tell whether the second column of the rows can be the score, while the last mostly cannot."""
    are_scores = (values >= 0) & (values <= _HIGHEST_SCORE)
    return bool(are_scores[:, 0].all() and 2 * are_scores[:, 4].sum() < len(values))


def _class_ids(rows: _Rows) -> Ints:
    ids = np.array([float(first) if is_number(first) else np.nan for first in rows.firsts])
    is_id = (ids >= 0) & (ids <= limits.CLASSES) & (ids == ids.round())
    if not is_id.all():
        row = int(is_id[rows.first_index].argmin())
        what = "The row does not start with a class id. Write `class x y width height score`."
        raise ResultsError(what, *rows.place_of(row))
    return ids.astype(int)[rows.first_index]


def _read_per_class(folder: str, names: list[str]) -> Results:
    rows = _Rows([os.path.join(folder, name) for name in names], "image score left top right bottom")
    rows.require_six_fields()
    results = Results(
        path=folder,
        images=rows.firsts,
        image_index=rows.first_index,
        class_id=rows.file_index,
        numbers=rows.values[:, 1:] - 1,  # as in Pascal VOC, pixels count from 1
        scores=rows.values[:, 0],
        columns="corners",
        in_pixels=True,
        namings=("first-dot", "path"),
        names={index: stem_of(name).removeprefix(_PER_CLASS) for index, name in enumerate(names)},
        has_only_names=True,
    )
    return require_sound(results, rows.place_of)


def require_sound(results: Results, place_of: Callable[[int], tuple[str, int]] | None = None) -> Results:
    """Return the results, or raise ResultsError for the first row that no model can have meant."""
    is_finite = (np.abs(results.numbers) <= limits.PIXELS**2).all(axis=1) & np.isfinite(results.scores)
    is_share = (results.scores >= 0) & (results.scores <= _HIGHEST_SCORE)
    if not is_finite.all():
        row = int(is_finite.argmin())
        fault = "holds NaN, or a number that no box can have. Check the model's output."
    elif not is_share.all():
        row = int(is_share.argmin())
        fault = "has a score outside 0 to 1. Check the order of the columns, and give shares, not percent."
    else:
        return results
    image = excerpt(results.images[results.image_index[row]])
    place = place_of(row) if place_of else (results.path,)
    raise ResultsError(f"A prediction for the image {image} {fault}", *place)
