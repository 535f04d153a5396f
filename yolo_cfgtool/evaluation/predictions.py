"""A model's predictions: first as its program wrote them, and then in the terms of a data set."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from ..core import codes
from ..core.boxes import from_corners, from_top_left
from ..core.errors import LabelError, ResultsError
from ..core.problems import Problem
from ..core.types import Floats, Ints
from ..core.wording import counted, excerpt, option
from ..dataset.model import BoxTable, Dataset, are_mostly_gone
from ..dataset.paths import file_key, stem_of

Columns = Literal["centre and size", "top left corner and size", "corners", "corners with y first"]
_NO_ROW = -1


class Results(NamedTuple):
    """Predictions as a program wrote them, with a row for each."""

    path: str
    images: Sequence[int | str]  # what it calls each image: an id, or a path without its suffix
    image_of_box: Ints
    class_id: Ints
    numbers: Floats  # four for each box
    scores: Floats
    columns: Columns = "centre and size"
    in_pixels: bool = False  # of the image. Else they are shares of its sides
    first_class: int = 0
    names: dict[int, str] | None = None  # of its classes, where it gives them
    has_only_names: bool = False  # the ids were made up here
    coco_ids: Sequence[int | str] | None = None  # of the images, where it may use the ids of COCO labels


@dataclass(frozen=True, eq=False)
class Predictions:
    """Predictions on the images and classes of a data set. A class that the labels lack keeps its own number."""

    path: str
    image_index: Ints
    class_id: Ints
    numbers: Floats
    scores: Floats
    columns: Columns
    in_pixels: bool
    problems: tuple[Problem, ...] = ()
    is_uncut: bool = False  # they are known to go down to the lowest score that counts
    by_stems: "Predictions | None" = field(default=None, repr=False)  # where ids could be file names too

    def boxes(self, dataset: Dataset) -> BoxTable:
        """Return the boxes as the data set holds its own."""
        xywh = self.numbers
        if self.columns == "top left corner and size":
            xywh = from_top_left(xywh)
        elif self.columns != "centre and size":
            xywh = from_corners(xywh if self.columns == "corners" else xywh[:, [1, 0, 3, 2]])
        if self.in_pixels:
            xywh = xywh / np.tile(dataset.images.sizes, 2)[self.image_index]
        return BoxTable(self.image_index, self.class_id, xywh, np.zeros(len(xywh), np.int32))

    def take(self, rows: Ints) -> "Predictions":
        """Return some of the predictions."""
        columns = {name: getattr(self, name)[rows] for name in ("image_index", "class_id", "numbers", "scores")}
        return replace(self, **columns)


def paired(results: Results, dataset: Dataset) -> Predictions:
    """Find each prediction's image and class in a data set.

    Raises:
        ResultsError: Most images are not in the data set, or one could be either of two.
    """
    by_id = _rows_by_coco_id(results, dataset)
    by_name = _rows_by_name(results, dataset, is_needed=by_id is None)
    if by_id is None:
        return _checked_rows(results, dataset, by_name, uses_coco_ids=False)
    found = _checked_rows(results, dataset, by_id, uses_coco_ids=True)
    if (by_name != _NO_ROW).all() and (by_name != by_id).any():
        return replace(found, by_stems=_checked_rows(results, dataset, by_name, uses_coco_ids=False))
    return found


def uses_own_ids(results: Results, dataset: Dataset) -> bool:
    """Tell whether results name their images by the ids of a data set's COCO labels."""
    return _rows_by_coco_id(results, dataset) is not None


def _rows_by_coco_id(results: Results, dataset: Dataset) -> Ints | None:
    """Return each image's row by the labels' own ids, unless file names explain more of the results."""
    if results.coco_ids is None or dataset.images.ids is None:
        return None
    known = _grouped(dataset.images.ids)
    found = [known.get(key, ()) for key in results.coco_ids]
    rows = np.array([rows[0] if len(rows) == 1 else _NO_ROW for rows in found], int)
    by_name = _rows_by_name(results, dataset, is_needed=False)
    if results.images is not results.coco_ids and (by_name != rows).any():  # it gives file names too
        return None
    return rows if (rows != _NO_ROW).sum() >= max((by_name != _NO_ROW).sum(), 1) else None


def _grouped(keys: Sequence[object]) -> dict[object, list[int]]:
    rows = defaultdict(list)
    for row, key in enumerate(keys):
        rows[key].append(row)
    return rows


def _rows_by_name(results: Results, dataset: Dataset, is_needed: bool) -> Ints:
    paths = [_parts(stem_of(dataset.name_of(row))) for row in range(len(dataset))]
    stems = [parts[-1] for parts in paths]
    by_stem = _grouped(stems)
    # Trainers write a stem of digits as a number, and `darknet detector valid` cuts a name at its first dot.
    by_number = _grouped([int(stem) if stem.isdecimal() else None for stem in stems])
    by_start = _grouped([stem.partition(".")[0] for stem in stems])
    rows = np.full(len(results.images), _NO_ROW)
    for index, key in enumerate(results.images):
        parts = _parts(str(key))
        found = by_stem.get(parts[-1]) or by_number.get(key) or by_start.get(parts[-1], [])
        found = _in_same_folders(found, paths, parts)
        if len(found) > 1 and is_needed:
            what = f"The image {excerpt(key)} may be {dataset.name_of(found[0])} or {dataset.name_of(found[1])}."
            hint = "Give the images names that differ before their first dot, and run the model again."
            raise ResultsError(f"{what} {hint}", results.path)
        rows[index] = found[0] if len(found) == 1 else _NO_ROW
    return rows


def _in_same_folders(rows: list[int], paths: Sequence[Sequence[str]], wanted: Sequence[str]) -> list[int]:
    """Keep the rows whose paths share the most folders with the wanted one, counted from its end."""
    for depth in range(2, len(wanted) + 1):
        rows = [row for row in rows if paths[row][-depth:] == wanted[-depth:]] or rows
    return rows


def _parts(path: str) -> list[str]:
    return file_key(path).replace("\\", "/").replace("//", "/").split("/")


def _checked_rows(results: Results, dataset: Dataset, rows: Ints, uses_coco_ids: bool) -> Predictions:
    unknown = [results.images[index] for index in np.flatnonzero(rows == _NO_ROW).tolist()]
    problems = []
    if unknown:
        what = f"{len(unknown):,} of its {counted(len(rows), 'image')} are not among those that are scored"
        what += f" (first: {excerpt(unknown[0])}, while the labels have {dataset.name_of(0)})."
        hint = f"Check {option('labels')} and {option('split')}."
        if are_mostly_gone(len(unknown), len(rows)):
            raise ResultsError(f"{what} {hint}", results.path)
        problems.append(codes.OTHER_IMAGES.at(results.path, None, f"{what} Their predictions are left out.", hint))
    known = np.sort(rows[rows != _NO_ROW])
    for row in known[1:][np.diff(known) == 0][:1]:
        what = f"This has two sets of predictions for {dataset.name_of(row)}."
        raise ResultsError(f"{what} Give the results of one run.", results.path)
    if results.in_pixels:
        _require_sizes(dataset, known)
    return in_rows(results, dataset, rows, problems, uses_coco_ids)


def in_rows(
    results: Results, dataset: Dataset, rows: Ints, problems: list[Problem], uses_coco_ids: bool = False
) -> Predictions:
    """Make the predictions of results whose images are known. `rows` gives each one's row in the data set."""
    ids, which = np.unique(results.class_id, return_inverse=True)
    classes = np.array(_classes(ids.tolist(), results, dataset, uses_coco_ids, problems), int)[which]
    image_index = rows[results.image_of_box]
    found = Predictions(
        results.path,
        image_index,
        classes,
        results.numbers,
        results.scores,
        results.columns,
        results.in_pixels,
        tuple(problems),
    )
    return found.take(np.flatnonzero(image_index != _NO_ROW)) if _NO_ROW in rows else found


def _require_sizes(dataset: Dataset, rows: Ints) -> None:
    for row in rows[np.isnan(dataset.images.sizes[rows, 0])][:1]:
        what = "The predictions are in pixels, but the image of this label is not here to be measured."
        raise LabelError(f"{what} Pass {option('images')} or {option('image_size', 'WxH')}.", dataset.name_of(row))


def _classes(
    ids: list[int], results: Results, dataset: Dataset, uses_coco_ids: bool, problems: list[Problem]
) -> list[int]:
    """Return the data set's class for each of the ids that the results use."""
    count = dataset.class_count
    if uses_coco_ids and _are_categories(ids, dataset):
        return _by_name(ids, dataset.categories, dataset)
    names = results.names or {}
    by_name = _by_name(ids, names, dataset)
    in_order = [key - results.first_class for key in ids]
    if results.has_only_names:
        if ids and min(by_name) >= count:
            what = f"This has the class {excerpt(names[ids[0]])}, and none that the labels name."
            raise ResultsError(f"{what} Give {option('labels')} a source with the same class names.", results.path)
        return by_name
    own = set(map(_plain, names.values()))
    labelled = set(map(_plain, dataset.class_names))
    shares_names = own and (own <= labelled or labelled <= own)
    if not shares_names or np.array_equal(np.minimum(by_name, count), np.minimum(in_order, count)):
        return in_order
    what = "This numbers its classes otherwise than the labels do, so they are matched by name."
    problems.append(codes.CLASS_ORDER.at(results.path, None, what, "Code that goes by ids will mix them up."))
    return by_name


def _are_categories(ids: list[int], dataset: Dataset) -> bool:
    """Tell whether class ids are those of COCO labels. A 0 that those lack shows that they are a trainer's."""
    unknown = set(ids) - set(dataset.categories)
    return 0 not in unknown and not are_mostly_gone(len(unknown), len(ids))


def _by_name(ids: list[int], names: Mapping[Any, str], dataset: Dataset) -> list[int]:
    """Find each id's name among the data set's, exactly or else in any case. Others get numbers past its classes."""
    exact = {name: index for index, name in enumerate(dataset.class_names)}
    alike = {_plain(name): index for name, index in exact.items()}
    wanted = {key: names.get(key, "") for key in ids}
    return [exact.get(name, alike.get(_plain(name), dataset.class_count + key)) for key, name in wanted.items()]


def _plain(name: str) -> str:
    return file_key(name.strip())
