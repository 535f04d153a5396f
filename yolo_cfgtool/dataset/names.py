"""Finds the class names of labels that have only ids, and the order of those that have only names."""

import os
import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np

from ..core import codes
from ..core.errors import LabelError
from ..core.wording import counted
from .formats.txt_kinds import holds_rows, lists_files
from .image_folders import folders_above
from .model import Dataset
from .paths import suffix_of
from .reading import Reading
from .sources.descriptions import ClassNames, read_description, read_names

_NAME_FILES = ("classes.txt", "classes.names", "obj.names", "_darknet.labels", "labels.txt", "names.txt")
# Darknet and keras-yolo3 come with these, so they lie near many data sets that they have nothing to do with.
_STOCK_FILES = ("coco.names", "voc.names", "openimages.names", "9k.names", "coco_classes.txt", "voc_classes.txt")


class NamesFinder:
    """Gives the parts of one source their class names."""

    def __init__(self, source: str, declared: ClassNames | None, reading: Reading) -> None:
        self._declared, self._reading = declared, reading
        self._home = source if os.path.isdir(source) else os.path.dirname(source)
        self._nearest: Callable[[str], ClassNames | None] = cache(self._find_nearest)
        self.files: dict[str, None] = {}  # that names were taken from

    def named(self, dataset: Dataset) -> list[Dataset]:
        """Return the data set in parts that each have one list of names, or none if none was found."""
        if dataset.declares_names:
            return [dataset]
        folders = [label[: label.rfind(os.sep) + 1] for label in dataset.images.label_paths]
        labelled = {folder for folder, label in zip(folders, dataset.images.label_paths, strict=True) if label}
        found = {folder: self._declared or self._nearest(folder) for folder in sorted(labelled)}
        choices = list(dict.fromkeys(found.values())) or [self._declared]
        if dataset.names is not None:
            return [self._ordered(dataset, choices[0])]
        if len(choices) == 1:
            return [self._with_names(dataset, choices[0])]
        choice_of = {folder: choices.index(names) for folder, names in found.items()}
        chosen = np.array([choice_of.get(folder, 0) for folder in folders])
        bare = Dataset(dataset.images, dataset.boxes)  # the first part keeps the problems and counts
        return [
            self._with_names((bare if index else dataset).select(chosen == index), names)
            for index, names in enumerate(choices)
        ]

    def _ordered(self, dataset: Dataset, listed: ClassNames | None) -> Dataset:
        """Labels with names take the order of a names file, if that is about the same classes."""
        used = dataset.names or ()
        if listed is None or (listed is not self._declared and not set(used) & set(listed.names)):
            return dataset
        self._accept(listed)
        return dataset.with_names(tuple(dict.fromkeys([*listed.names, *used])))

    def _with_names(self, dataset: Dataset, listed: ClassNames | None) -> Dataset:
        if listed is None:
            return dataset
        self._accept(listed)
        return with_id_names(dataset, listed)

    def _accept(self, listed: ClassNames) -> None:
        if re.search("[\udc80-\udcff]", "".join(listed.names)):
            raise LabelError("The class names are not UTF-8, so they cannot be read. Save them as UTF-8.", listed.path)
        if len(set(listed.names)) < len(listed.names):
            what = f"{listed.path} gives several ids the same name, so those become one class."
            self._reading.warn(codes.SIMILAR_NAMES.notice(what, "If they are different classes, rename them there."))
        self.files[listed.path] = None

    def _find_nearest(self, label_folder: str) -> ClassNames | None:
        """Look beside the labels, above them up to the data set's root, and then around the source."""
        beside, *above = folders_above(label_folder)
        steps = range(1, len(os.path.relpath(beside, self._home or os.curdir).split(os.sep)) + 1)
        if not os.path.relpath(beside, self._home or os.curdir).startswith(os.pardir):
            above = [os.path.normpath(os.path.join(beside, *[os.pardir] * step)) for step in steps] + above
        around_source = [os.path.normpath(self._home), os.path.normpath(os.path.join(self._home, os.pardir))]
        for folder in dict.fromkeys([beside, *above, *around_source]):
            if names := self._names_in(folder, is_beside=folder == beside):
                return names
        return None

    def _names_in(self, folder: str, is_beside: bool) -> ClassNames | None:
        files = self._reading.folders.listing(folder).files
        others = [name for name in files if name.lower().endswith((".names", "classes.txt"))]
        others = [name for name in others if is_beside or name not in _STOCK_FILES]
        others = [name for name in others if suffix_of(name) == ".names"] or others
        for name in (*_NAME_FILES, *(others if len(others) == 1 else ())):
            names = read_names(os.path.normpath(os.path.join(folder, name))) if name in files else None
            if names and not holds_rows(names.names[0]) and not lists_files(names.names[0]):
                return names
        try:
            description = read_description(os.path.normpath(os.path.join(folder, "data.yaml")), self._reading)
        except LabelError:
            return None
        return description.names if description else None


def with_id_names(dataset: Dataset, listed: ClassNames) -> Dataset:
    """Give names to the class ids of a data set. A box whose id is past the names is a bad row."""
    boxes = dataset.boxes
    is_past = boxes.class_id >= len(listed.names)
    problems = []
    for row in np.flatnonzero(is_past).tolist():
        what = f"The class id is {boxes.class_id[row]}, but {listed.path} names {counted(len(listed.names), 'class')}."
        path, line = dataset.images.label_paths[boxes.image_index[row]], int(boxes.line[row]) or None
        problems.append(codes.BAD_ROW.at(path, line, what, "Ids count from 0. Correct the id or the names."))
    dataset = dataset.refusing(boxes.image_index[is_past].tolist(), problems).without_boxes(is_past, "bad-label")
    return replace(dataset, names=listed.names, declares_names=True).with_names(tuple(dict.fromkeys(listed.names)))
