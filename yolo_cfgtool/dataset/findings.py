"""What a whole data set can show to be wrong. `prepare` stops at these errors, and `audit` reports them."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cache

import numpy as np

from ..core import codes
from ..core.boxes import clipped_sizes, from_corners, from_top_left, overhang, to_corners
from ..core.problems import Problem
from ..core.types import Floats
from ..core.wording import counted, quoted
from .folders import Folders
from .model import SPLITS, TRAIN, VAL, Dataset
from .paths import file_key, folder_and_name, labels_twin, names_backgrounds, parts_of, stem_of

_OVERHANG = 0.02  # of the image. Labelling tools keep a box inside it
_FEWEST_BOXES = 4
_OFTEN = 0.1  # of the boxes
_OWN_LABEL_SUFFIXES = (".txt", ".xml", ".json")


def find_box_layout(dataset: Dataset) -> Iterator[Problem]:
    """Find sets and files whose boxes often leave the image as they are read, and never would if read otherwise."""
    boxes = dataset.boxes
    labels = dataset.images.label_paths
    overhangs = overhang(boxes.xywh) > _OVERHANG
    if not overhangs.any() or len(overhangs) < _FEWEST_BOXES:
        return
    worst = int(np.bincount(boxes.image_index[overhangs]).argmax())
    is_yolo = not dataset.images.in_pixels[worst]
    is_often = overhangs.sum() >= max(_OFTEN * len(overhangs), 2)
    hint = "Convert the labels again."
    if is_yolo:
        hint = "Write `class cx cy w h`, with the box's centre."
    if is_often and (layout := _find_fitting_layout(boxes.xywh, is_yolo)):
        what = f"The labels seem to hold {layout}: as read, {overhangs.mean():.0%} of the boxes leave the image."
        yield codes.BOX_LAYOUT.at(labels[worst], None, what, hint)
        return
    is_outside = 2 * clipped_sizes(boxes.xywh).clip(0).prod(axis=1) < boxes.xywh[:, 2] * boxes.xywh[:, 3]
    if is_outside.sum() >= max(_OFTEN * len(overhangs), _FEWEST_BOXES):
        what = f"{is_outside.mean():.0%} of the boxes lie mostly outside their image."
        yield codes.BOX_LAYOUT.at(labels[worst], None, what, "Check the order and the unit of the coordinates.")
    elif is_yolo:
        counts = dataset.box_counts
        could_be_corners = (boxes.xywh[:, 2] > boxes.xywh[:, 0]) & (boxes.xywh[:, 3] > boxes.xywh[:, 1])
        are_corners = np.bincount(boxes.image_index[could_be_corners], minlength=len(counts)) == counts
        for row in np.unique(boxes.image_index[overhangs]).tolist():
            if are_corners[row] and counts[row] >= _FEWEST_BOXES:
                what = (
                    "The rows of this label seem to hold two corners: as centre and size, some boxes leave the image."
                )
                yield codes.DOUBTFUL_LAYOUT.at(labels[row], None, what, hint)


def _find_fitting_layout(xywh: Floats, is_yolo: bool) -> str | None:
    """Name another reading of the written numbers under which the boxes stay in their images."""
    for layout, boxes in _read_otherwise(xywh, is_yolo):
        has_area = (boxes[:, 2:] > 0).all(axis=1)
        is_inside = overhang(boxes) <= _OVERHANG / 2
        if (has_area & is_inside).mean() >= 0.99:
            return layout
    return None


def _read_otherwise(xywh: Floats, is_yolo: bool) -> Iterator[tuple[str, Floats]]:
    if is_yolo:
        yield "two corners", from_corners(xywh)
        yield "the top left corner and the size", from_top_left(xywh)
    else:
        written = np.hstack([to_corners(xywh)[:, :2], xywh[:, 2:]])
        yield "two corners", from_corners(written)
        yield "the centre and the size", written


def find_unlabelled_splits(dataset: Dataset) -> Iterator[Problem]:
    """Find a split that would be mostly backgrounds which nobody has marked as such."""
    images = dataset.images
    is_for_backgrounds = cache(lambda folder: any(map(names_backgrounds, parts_of(folder)[-3:])))
    for split in (TRAIN, VAL):
        rows = np.flatnonzero(images.is_unlabelled & (images.splits == split)).tolist()
        rows = [row for row in rows if not is_for_backgrounds(folder_and_name(images.paths[row])[0])]
        count = int((images.splits == split).sum())
        if 2 * len(rows) > count:
            what = (
                f"Like this image, {len(rows):,} of the {counted(count, 'image')} of {SPLITS[split]} have no label, "
                "so whatever they show counts as background."
            )
            hint = "Label them, or move them away. An empty label file marks a true background."
            yield codes.UNLABELLED.at(images.paths[rows[0]], None, what, hint)


def find_unused_labels(dataset: Dataset, folders: Folders, read: Collection[str]) -> dict[int, Problem]:
    """Find each image without boxes that has a file like a label, which is not among those that were `read`."""
    images = dataset.images
    rows = np.flatnonzero((dataset.box_counts == 0) & images.has_own_label & ~images.is_bad).tolist()
    if not rows:
        return {}
    absolute = cache(lambda folder: os.path.join(os.path.abspath(folder), ""))
    used = {absolute(folder) + name for folder, name in map(folder_and_name, read)}
    label_folders = defaultdict(set)
    for image, label, has_own_label in zip(images.paths, images.label_paths, images.has_own_label, strict=True):
        if label and has_own_label:
            label_folders[folder_and_name(image)[0]].add(folder_and_name(label)[0])

    @cache
    def unused_for(folder: str) -> dict[str, str]:
        places = {folder, os.path.join(labels_twin(folder) or folder, ""), *label_folders[folder]}
        files = [(place, name) for place in sorted(places) for name in folders.listing(place).files]
        return {
            file_key(stem_of(name)): place + name
            for place, name in files
            if name.lower().endswith(_OWN_LABEL_SUFFIXES) and absolute(place) + name not in used
        }

    problems = {}
    for row in rows:
        folder, name = folder_and_name(images.paths[row])
        path = unused_for(folder).get(file_key(stem_of(name))) or unused_for(folder).get(file_key(name))
        if path is None:
            continue
        may_be_meant = images.is_unlabelled[row] or path.lower().endswith(".txt")
        if may_be_meant and (why := _why_unused(path)):
            what = f"This seems to be the label of {quoted(name)}, but {why}, so that image would be a background."
            problems[row] = codes.BAD_ROW.at(path, None, what, "Write it like the other labels, or remove it.")
    return problems


def _why_unused(path: str) -> str | None:
    if not os.path.exists(path):
        return "it is a link to a file that does not exist"
    return "it has another format, name or place than the labels that are read" if os.path.getsize(path) > 2 else None
