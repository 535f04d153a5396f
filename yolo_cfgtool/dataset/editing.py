"""What `prepare` does to a data set before it is written: edit the classes, and clean the boxes."""

import difflib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..core import codes
from ..core.boxes import clipped, clipped_sizes
from ..core.errors import LabelError, OptionError
from ..core.problems import Problem
from ..core.types import Bools, Floats, Pair
from ..core.wording import counted, excerpt, option, shortened
from .class_names import ClassNames
from .model import TRAIN, BoxTable, Dataset

DECIMALS = 6  # of the coordinates that are written


def with_some_names(dataset: Dataset) -> Dataset:
    """Name the classes by their ids, if the labels have no names."""
    if dataset.names:
        return dataset
    what = f"No class names were found, so the ids are used as names ({counted(dataset.class_count, 'class')})."
    warning = codes.NO_NAMES.notice(what, f"Put a classes.txt beside the labels, or name each with {option('rename')}.")
    return dataset.with_names(tuple(map(str, range(dataset.class_count)))).with_warnings(warning)


def edit_classes(dataset: Dataset, rename: Mapping[str, str], drop: Sequence[str]) -> Dataset:
    """Rename, merge and drop classes. All go by the names that the source has, so two names can be swapped."""
    old = dataset.names or ()
    _require_known(old, rename, drop)
    is_dropped = np.array([name in drop for name in old], bool)
    dataset = dataset.without_boxes(is_dropped[dataset.boxes.class_id], "dropped-class")
    renamed = [rename.get(name, name) for name in old]
    staying = {name for name in old if name not in rename and name not in drop}
    # A class that is merged into another takes that one's place.
    kept = [
        new
        for name, new in zip(old, renamed, strict=True)
        if name in staying or (name in rename and new not in staying)
    ]
    new_ids = {name: index for index, name in enumerate(dict.fromkeys(kept))}
    class_id = np.array([new_ids.get(name, -1) for name in renamed], np.int32)[dataset.boxes.class_id]
    return replace(dataset, boxes=dataset.boxes._replace(class_id=class_id), names=tuple(new_ids))


def order_classes(dataset: Dataset, listed: ClassNames) -> Dataset:
    """Number the classes as a names file does. It may have more, but must have all of them."""
    lacking = [name for name in dataset.names or () if name not in listed.names]
    if lacking:
        what = f"This lacks {counted(len(lacking), 'class')} of the labels: {shortened(lacking)}."
        raise LabelError(f"{what} Add each, or pass {option('rename')} or {option('drop', lacking[:1])}.", listed.path)
    for line, name in enumerate(listed.names, 1):
        if not name or listed.names.index(name) < line - 1:
            raise LabelError("This name is blank, or is there already. Give each class one line.", listed.path, line)
    return replace(dataset.with_names(listed.names), names_files=(listed.path,))


def _require_known(old: Sequence[str], rename: Mapping[str, str], drop: Sequence[str]) -> None:
    for flag, names in ("rename", rename), ("drop", drop):
        for name in names:
            if name not in old:
                close = difflib.get_close_matches(name, old, 1)
                hint = f"Did you mean {excerpt(close[0])}?" if close else f"The classes are {shortened(old)}."
                raise OptionError(f"{option(flag)} names the class {excerpt(name)}, which does not exist. {hint}")
    if both := [name for name in drop if name in rename]:
        raise OptionError(f"The class {excerpt(both[0])} cannot be both renamed and dropped. Choose one.")


def class_warnings(dataset: Dataset) -> Iterator[Problem]:
    """Point at names that differ only in case, and at classes without boxes to train on."""
    names = dataset.names or ()
    spellings = defaultdict(list)
    for name in names:
        spellings[re.sub(r"[\s._-]", "", unicodedata.normalize("NFKC", name).casefold())].append(name)
    if similar := [group for group in spellings.values() if len(group) > 1]:
        what = (
            "Some class names differ only in case or punctuation: "
            f"{shortened([' and '.join(group) for group in similar])}."
        )
        merge = option("rename", {similar[0][0]: similar[0][-1]})
        yield codes.SIMILAR_NAMES.notice(what, f"If they are one class, merge them with {merge}.")
    counts = dataset.class_counts(TRAIN, len(names))
    if empty := [name for name, count in zip(names, counts, strict=True) if not count]:
        what = f"There are no boxes to train on for {counted(len(empty), 'class')}: {shortened(empty)}."
        used = {names[class_id] for class_id in np.unique(dataset.boxes.class_id).tolist()}
        if held_out := [name for name in empty if name in used]:
            what += f" All boxes of {shortened(held_out)} are in val or test."
        hint = f"Label more images, or remove each class, as with {option('drop', empty[:1])}."
        yield codes.EMPTY_CLASS.notice(what, hint)


def is_large_enough(xywh: Floats, smallest: Pair) -> Bools:
    """Tell which boxes a trainer keeps, if it drops those with a side under `smallest`."""
    sizes = clipped_sizes(xywh)
    enough: Bools = sizes[:, 0] >= max(smallest[0] - 1e-6, 1e-9)
    enough &= sizes[:, 1] >= max(smallest[1] - 1e-6, 1e-9)
    if any(smallest):
        enough &= (xywh[:, 0] != 0) | (xywh[:, 1] != 0)  # darknet's mark for an empty row
    return enough


def clean_boxes(dataset: Dataset, smallest: Pair) -> Dataset:
    """Clip and round the boxes as they will be written. Leave out the empty, the too small and the repeated."""
    xywh = clipped(dataset.boxes.xywh)
    xywh.round(DECIMALS, out=xywh)
    dataset = dataset.with_boxes(xywh=xywh)
    dataset = dataset.without_boxes((xywh[:, 2] <= 0) | (xywh[:, 3] <= 0), "empty")
    dataset = dataset.without_boxes(~is_large_enough(dataset.boxes.xywh, smallest), "too-small")
    return dataset.without_boxes(_is_repeated(dataset.boxes), "repeated")


def _is_repeated(boxes: BoxTable) -> Bools:
    """Mark each box that equals an earlier one of its image."""
    # A rounded coordinate takes 20 bits, so two integers hold a whole row.
    keys = [boxes.class_id.astype(np.int64), boxes.image_index.astype(np.int64)]
    for column in range(4):
        keys[column // 2] = keys[column // 2] << 20 | np.rint(boxes.xywh[:, column] * 10**DECIMALS).astype(np.int64)
    order = np.lexsort(keys)
    is_repeated = np.zeros(len(order), bool)
    is_repeated[order[1:]] = (np.diff(keys[0][order]) == 0) & (np.diff(keys[1][order]) == 0)
    return is_repeated
