"""Finds the class names of labels that have only ids, and the order of those that have only names."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np

from ..core import codes
from ..core.errors import LabelError
from ..core.wording import counted, option
from .class_names import NO_CLASSES, ClassNames
from .context import ReadContext
from .formats.txt_kinds import holds_rows, lists_files
from .image_folders import folders_above
from .model import Dataset
from .paths import folder_and_name, suffix_of
from .sources.descriptions import read_description, read_names, usable_descriptions

_NAME_FILES = ("classes.txt", "classes.names", "obj.names", "_darknet.labels", "labels.txt", "names.txt")
# Darknet and keras-yolo3 come with these, so they lie near many data sets that they have nothing to do with.
_STOCK_FILES = ("coco.names", "voc.names", "openimages.names", "9k.names", "coco_classes.txt", "voc_classes.txt")
_UNDECODED = re.compile("[\udc80-\udcff\ufffd]")
_STRAY_GAP = 10  # ids, above twice the one before
_STRAY_SHARE = 0.1  # of the boxes


class NamesFinder:
    """Gives the parts of one source their class names."""

    def __init__(self, source: str, declared: ClassNames | None, context: ReadContext) -> None:
        self._declared = declared
        self._context = context
        self._home = source if os.path.isdir(source) else os.path.dirname(source)
        self._nearest: Callable[[str], ClassNames | None] = cache(self._find_nearest)
        self._names_in: Callable[[str, bool], ClassNames | None] = cache(self._read_names_in)
        self.files: dict[str, None] = {}  # that names were taken from

    def name_classes(self, dataset: Dataset) -> list[Dataset]:
        """Return the data set in parts that each have one list of names, or none if none was found."""
        if dataset.declares_names:
            return [dataset]
        folders = [folder_and_name(label)[0] for label in dataset.images.label_paths]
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
        if listed is None:
            return dataset
        if used and all(re.fullmatch(r"\d{1,9}", name) for name in used) and not set(used) <= set(listed.names):
            ids = np.array(list(map(int, used)), np.int32)[dataset.boxes.class_id]
            return self._with_names(replace(dataset.with_boxes(class_id=ids), names=None), listed)
        if listed is not self._declared and not set(used) & set(listed.names):
            return dataset
        self._accept(listed)
        names = _distinct([name for name in listed.names if name not in NO_CLASSES])
        return dataset.with_names(tuple(dict.fromkeys([*names, *used])))

    def _with_names(self, dataset: Dataset, listed: ClassNames | None) -> Dataset:
        if listed is None:
            return dataset
        self._accept(listed)
        return name_class_ids(dataset, listed)

    def _accept(self, listed: ClassNames) -> None:
        if _UNDECODED.search("".join(listed.names)):
            raise LabelError("The class names are not UTF-8, so they cannot be read. Save them as UTF-8.", listed.path)
        names = list(filter(None, listed.names))
        if len(set(names)) < len(names):
            what = f"{listed.path} gives several ids the same name. They stay apart, with the id added to the name."
            self._context.warn(
                codes.SIMILAR_NAMES.notice(what, f"If they are one class, merge them with {option('rename')}.")
            )
        self.files[listed.path] = None

    def _find_nearest(self, label_folder: str) -> ClassNames | None:
        """Look beside the labels, above them up to the data set's root, and then around the source."""
        beside, *above = folders_above(label_folder)
        steps = range(1, len(os.path.relpath(beside, self._home or os.curdir).split(os.sep)) + 1)
        if not os.path.relpath(beside, self._home or os.curdir).startswith(os.pardir):
            above = [os.path.normpath(os.path.join(beside, *[os.pardir] * step)) for step in steps] + above
        around_source = [os.path.normpath(self._home), os.path.normpath(os.path.join(self._home, os.pardir))]
        for folder in dict.fromkeys([beside, *above, *around_source]):
            if names := self._names_in(folder, folder == beside):
                return names
        return None

    def _read_names_in(self, folder: str, is_beside: bool) -> ClassNames | None:
        files = _names_files_among(self._context.folders.listing(folder).files, is_beside)
        found = []
        for name in files:
            listed = read_names(os.path.normpath(os.path.join(folder, name)))
            if listed is None:
                continue
            is_other_text = holds_rows(listed.names[0]) or lists_files(listed.names[0])
            if not is_other_text:
                found.append(listed)
        if not found:
            return self._read_described_names(folder)
        for other in found[1:]:
            if any(ours != theirs for ours, theirs in zip(found[0].names, other.names, strict=False)):
                what = f"This file and {other.path} name the classes differently, and either could be meant."
                raise LabelError(f"{what} Remove the one that is wrong.", found[0].path)
        return found[0]

    def _read_described_names(self, folder: str) -> ClassNames | None:
        paths = [os.path.normpath(os.path.join(folder, "data.yaml"))]
        if not os.path.isfile(paths[0]):
            paths = usable_descriptions(folder, self._context.folders)
        if len(paths) != 1:
            return None
        try:
            description = read_description(paths[0], self._context)
        except LabelError:
            return None
        if description is None:
            return None
        return description.read_names()


def _names_files_among(files: Sequence[str], is_beside: bool) -> list[str]:
    """Return the files that have a usual name for a names file, and the only other one that looks like one."""
    others = [name for name in files if name.lower().endswith((".names", "classes.txt"))]
    others = [name for name in others if is_beside or name not in _STOCK_FILES]
    others = [name for name in others if suffix_of(name) == ".names"] or others
    usual = [name for name in _NAME_FILES if name in files]
    return list(dict.fromkeys(usual + others)) if len(others) == 1 else usual


def name_class_ids(dataset: Dataset, listed: ClassNames) -> Dataset:
    """Give names to the class ids of a data set. A box whose id is past the names is a bad row."""
    names = [name for name in listed.names if name not in NO_CLASSES]
    ids = dataset.boxes.class_id
    if len(names) < len(listed.names) and len(ids) and ids.min() > 0:
        what = f"It is not clear whether the ids of the labels count {' and '.join(NO_CLASSES)}, which are no classes."
        raise LabelError(f"{what} Remove those lines, or give them other names if the ids count them.", listed.path)
    for blank in (index for index, name in enumerate(names) if not name and (ids == index).any()):
        what = f"This name is blank, but {dataset.place_of_box(int((ids == blank).argmax()))} has its id, {blank}."
        raise LabelError(f"{what} Fill it in, or delete the line if it stands for no class.", listed.path, blank + 1)
    is_past = ids >= len(names)
    but = f"but {listed.path} names {counted(len(names), 'class')}"
    hint = "Ids count from 0. Correct the id or the names."
    dataset = dataset.refuse_boxes(is_past, lambda row: f"The class id is {ids[row]}, {but}.", hint)
    return replace(dataset, names=_distinct(names), declares_names=True)


def _distinct(names: Sequence[str]) -> tuple[str, ...]:
    """Give each id a name of its own, so that no class moves up."""
    distinct: dict[str, None] = {}
    for index, name in enumerate(names):
        while not name or name in distinct:
            name = f"{name or 'unnamed'} {index}"
        distinct[name] = None
    return tuple(distinct)


def refuse_unusable_classes(dataset: Dataset) -> Dataset:
    """Refuse each box whose class has no usable name. Without names, refuse a rare id far above the others."""
    ids = dataset.boxes.class_id
    if dataset.names is None:
        used = np.unique(ids)
        far = [high for low, high in pairwise(used.tolist()) if high > 2 * low + _STRAY_GAP]
        rare = [high for high in far if (ids >= high).mean() < _STRAY_SHARE or (ids >= high).sum() == 1]
        hint = "Correct it. If it is right, put a classes.txt beside the labels."
        is_stray = ids >= min(rare, default=np.inf)
        return dataset.refuse_boxes(is_stray, lambda row: f"The class id {ids[row]} is far above the others.", hint)
    for class_id in (index for index, name in enumerate(dataset.names) if _UNDECODED.search(name)):
        images = dataset.boxes.image_index[ids == class_id]
        path = dataset.images.label_paths[images[0] if len(images) else 0]
        raise LabelError("A class name is not valid text in this file's encoding. Save the file as UTF-8.", path)
    if "" not in dataset.names:
        return dataset
    blank = dataset.names.index("")
    dataset = dataset.refuse_boxes(ids == blank, lambda row: "A box has no class name.", "Give it one.")
    kept = dataset.boxes.class_id
    return replace(dataset.with_boxes(class_id=kept - (kept > blank)), names=tuple(filter(None, dataset.names or ())))
