"""An image is its bytes. Files with the same bytes are copies of one image, and are merged into one row."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from ..core import codes
from ..core.progress import track
from ..core.types import Ints
from ..core.wording import counted
from .model import SPLITS, TEST, TRAIN, VAL, Count, Dataset, ImageTable


def find_copies(images: ImageTable, rows: Ints | None = None) -> list[list[int]]:
    """Return the groups of rows that are one image. A file is read whole only if another has its fingerprint."""
    assert images.headers is not None
    rows = np.arange(len(images.paths)) if rows is None else rows
    rows = rows[images.headers["format"][rows] != b""]
    _, group, sizes = np.unique(images.headers["fingerprint"][rows], return_inverse=True, return_counts=True)
    suspects = sizes[group] > 1
    by_fingerprint = defaultdict(list)
    for row, index in zip(rows[suspects].tolist(), group[suspects].tolist(), strict=True):
        by_fingerprint[index].append(row)

    groups = []
    for alike in track(list(by_fingerprint.values()), "Comparing images"):
        paths = {images.paths[row] for row in alike}
        digests = {path: _digest(path) if len(paths) > 1 else b"" for path in paths}
        by_digest = defaultdict(list)
        for row in alike:
            by_digest[digests[images.paths[row]]].append(row)
        groups += [same for same in by_digest.values() if len(same) > 1]
    return groups


def _digest(path: str) -> bytes:
    digest = hashlib.sha256()
    with open(path, "rb") as file:
        while block := file.read(2**20):
            digest.update(block)
    return digest.digest()


def merge_copies(dataset: Dataset, source_of_image: Ints, declared: Sequence[Collection[int]]) -> Dataset:
    """Keep each image once, in one split.

    For each class that a later source declares, its boxes replace the earlier ones. Within one source, a later copy
    replaces only the classes that it has boxes of, so that a copy with half the labels loses nothing.

    Args:
        dataset: The sources, one below the other.
        source_of_image: The index of each image's source.
        declared: For each source, the ids of the classes that it labels.
    """
    groups = find_copies(dataset.images)
    repeated_lines = int((dataset.images.repeats - 1).sum())
    repeated_boxes = int((dataset.images.repeats - 1)[dataset.boxes.image_index].sum())
    dataset = replace(dataset, images=dataset.images._replace(repeats=np.ones(len(dataset), np.int32)))
    dataset = dataset.counting("repeated", Count(repeated_lines, repeated_boxes))
    if not groups:
        return dataset

    images = dataset.images
    boxes, starts = dataset.boxes_by_image()
    is_replaced, kept_row, is_bad = np.zeros(len(boxes.class_id), bool), np.arange(len(dataset)), images.is_bad.copy()
    changed = []
    for group in groups:
        labelled = [row for row in group if images.label_paths[row]] or group
        kept_row[group], is_bad[group] = labelled[-1], images.is_bad[group].any()
        later: dict[int, set[int]] = defaultdict(set)  # by source, the classes that a later copy has boxes of
        kept_boxes, lost_boxes = set[tuple[float, ...]](), set[tuple[float, ...]]()
        for row in reversed(labelled):
            source = int(source_of_image[row])
            replaced = later[source].union(*(declared[other] for other in later if other != source))
            class_ids = boxes.class_id[starts[row] : starts[row + 1]].tolist()
            positions = boxes.xywh[starts[row] : starts[row + 1]].round(4).tolist()
            for index, class_id in enumerate(class_ids):
                is_replaced[starts[row] + index] = class_id in replaced
                (lost_boxes if class_id in replaced else kept_boxes).add((class_id, *positions[index]))
            later[source].update(class_ids)
        if lost_boxes - kept_boxes:
            changed.append(labelled)

    splits, overlapping = _one_split_each(images.splits, groups)
    merged = replace(
        dataset,
        images=images._replace(splits=splits, is_bad=is_bad),
        boxes=boxes._replace(image_index=kept_row[boxes.image_index].astype(np.int32)),
    )
    merged = merged.without_boxes(is_replaced, "repeated").without_images(
        kept_row != np.arange(len(dataset)), "repeated"
    )
    if changed:
        earlier, last = images.label_paths[changed[0][0]], images.label_paths[changed[0][-1]]
        what = f"Later labels replaced other boxes of the same class on {counted(len(changed), 'image')}"
        what += f" (first: {images.paths[changed[0][-1]]}, where {last} replaces {earlier})."
        merged = merged.warning(
            codes.COPIES_DIFFER.notice(what, "If the earlier boxes are right, remove the later label.")
        )
    if overlapping:
        first = overlapping[0]
        names = " and ".join(SPLITS[split] for split in sorted(set(images.splits[first].tolist())))
        what = f"{counted(len(overlapping), 'image')} would be in several splits"
        what += f" (first: {images.paths[first[0]]}, in {names})."
        hint = "Each is kept in one only, and held out of training." if VAL in splits else "Each is kept in one only."
        merged = merged.warning(codes.SPLIT_OVERLAP.notice(what, hint))
    return merged


def _one_split_each(splits: Ints, groups: Sequence[list[int]]) -> tuple[Ints, list[list[int]]]:
    """Give all copies of an image one split: val before test before train. Also return the groups that had several."""
    new, was_in_train = splits.copy(), splits == TRAIN
    overlapping = []
    for group in groups:
        group_splits = set(splits[group].tolist())
        if len(group_splits) > 1:
            new[group], was_in_train[group] = VAL if VAL in group_splits else TEST, TRAIN in group_splits
            overlapping.append(group)
    if was_in_train.any() and TRAIN not in new:  # nothing is left to train on, so the split must be drawn afresh
        new[was_in_train | (new == VAL)] = TRAIN
    return new, overlapping
