"""An image is its bytes. Files with the same bytes are copies of one image, and are merged into one row."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..core import codes
from ..core.boxes import iou
from ..core.problems import Problem
from ..core.progress import track
from ..core.types import Bools, Ints
from ..core.wording import counted, quoted
from .model import SPLITS, BoxTable, Count, Dataset, ImageTable, split_of_copies

_SAME_OBJECT = 0.5  # IoU
_SAME_BOX = 0.99


def find_copies(images: ImageTable) -> list[list[int]]:
    """Return the groups of rows that are one image. A file is read whole only if another has its fingerprint."""
    assert images.headers is not None
    rows = np.flatnonzero(images.headers["format"] != b"")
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


def merge_copies(dataset: Dataset, parts: Sequence[Dataset]) -> Dataset:
    """Keep each image once, in one split.

    For each class that a later source declares, its boxes replace the earlier ones. Within one source, a later copy
    replaces only the classes that it has boxes of. A label without any box replaces nothing.

    Args:
        dataset: The sources, one below the other.
        parts: Each source on its own.
    """
    extra_lines = dataset.images.repeats - 1
    repeated = Count(int(extra_lines.sum()), int(extra_lines[dataset.boxes.image_index].sum()))
    dataset = dataset.with_images(repeats=np.ones(len(dataset), np.int32)).with_left_out("repeated", repeated)
    groups = find_copies(dataset.images)
    if not groups:
        return dataset

    source_of_image = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    declared = [_known_classes(part, dataset) for part in parts]
    boxes, starts = dataset.boxes_by_image()
    dataset = replace(dataset, boxes=boxes)
    images = dataset.images
    is_replaced = np.zeros(len(boxes.class_id), bool)
    kept_row = np.arange(len(dataset))
    is_bad = images.is_bad.copy()
    is_unlabelled = images.is_unlabelled.copy()
    stated = 1 << images.splits
    corrected = []
    for group in groups:
        with_boxes = [row for row in group if starts[row] < starts[row + 1]]
        kept_row[group] = (with_boxes or [row for row in group if images.label_paths[row]] or group)[-1]
        is_bad[group] = images.is_bad[group].any()
        is_unlabelled[group] = images.is_unlabelled[group].all()
        stated[group] = np.bitwise_or.reduce(stated[group])
        copies = [(int(source_of_image[row]), slice(starts[row], starts[row + 1])) for row in with_boxes]
        for own, replaced in _replaced(copies, boxes.class_id, declared):
            is_replaced[own] = replaced
        rows = np.array([index for _, own in copies for index in range(own.start, own.stop)], int)
        lost = boxes.take(rows[is_replaced[rows]])
        kept = boxes.take(rows[~is_replaced[rows]])
        if len(set(source_of_image[with_boxes].tolist())) == 1 and _lacks_any(kept, lost, _SAME_OBJECT):
            dataset = dataset.with_doubts(_differing(images, with_boxes[0], with_boxes[-1]))
        elif _lacks_any(kept, lost, _SAME_BOX):
            corrected.append(with_boxes)

    merged = dataset.with_images(splits=split_of_copies(stated), is_bad=is_bad, is_unlabelled=is_unlabelled)
    merged = merged.with_boxes(image_index=kept_row[boxes.image_index].astype(np.int32))
    merged = merged.without_boxes(is_replaced, "repeated")
    merged = merged.without_images(kept_row != np.arange(len(dataset)), "repeated")
    return merged.with_warnings(*_merge_warnings(images, groups, corrected))


def _known_classes(part: Dataset, whole: Dataset) -> set[int]:
    """Return the classes that a source labels, by their ids in the joined data set."""
    if not part.names:
        return set(part.boxes.class_id.tolist())
    own = set(part.names)
    return {index for index, name in enumerate(whole.names or ()) if name in own}


def _replaced(
    copies: Sequence[tuple[int, slice]], class_id: Ints, declared: Sequence[Collection[int]]
) -> Iterator[tuple[slice, Bools]]:
    """Mark the boxes that a later copy replaces. Each copy of the image is given as its source and its boxes."""
    later: dict[int, set[int]] = defaultdict(set)  # by source, the classes that a later copy has boxes of
    for source, own in reversed(copies):
        replaced = later[source].union(*(declared[other] for other in later if other != source))
        yield own, np.isin(class_id[own], list(replaced))
        later[source].update(class_id[own].tolist())


def differing_copies(dataset: Dataset, groups: Sequence[list[int]]) -> Iterator[Problem]:
    """Find the copies of an image whose labels do not mark the same objects."""
    boxes, starts = dataset.boxes_by_image()
    for first, *others in ([row for row in group if not dataset.images.is_bad[row]] or group[:1] for group in groups):
        own = boxes.take(slice(starts[first], starts[first + 1]))
        for row in others:
            other = boxes.take(slice(starts[row], starts[row + 1]))
            if _lacks_any(own, other, _SAME_OBJECT) or _lacks_any(other, own, _SAME_OBJECT):
                yield _differing(dataset.images, first, row)


def _lacks_any(boxes: BoxTable, wanted: BoxTable, least_iou: float) -> bool:
    """Tell whether one of the `wanted` boxes has no box of its class in its place."""
    is_match = iou(wanted.xywh[:, None], boxes.xywh[None]) >= least_iou
    is_match |= (wanted.xywh[:, None] == boxes.xywh[None]).all(axis=2)  # which holds for boxes without area too
    return not (is_match & (wanted.class_id[:, None] == boxes.class_id[None])).any(axis=1).all()


def _differing(images: ImageTable, one: int, other: int) -> Problem:
    what = (
        f"{quoted(images.paths[other])} has the same bytes as {quoted(images.paths[one])}, "
        f"but {quoted(images.label_paths[one] or 'no label')} marks other objects on it."
    )
    path = images.label_paths[other] or images.paths[other]
    return codes.COPIES_DIFFER.at(path, None, what, "Keep the copy whose label is right, and remove the other.")


def _merge_warnings(images: ImageTable, groups: list[list[int]], corrected: list[list[int]]) -> Iterator[Problem]:
    if corrected:
        earlier = images.label_paths[corrected[0][0]]
        last = images.label_paths[corrected[0][-1]]
        what = f"Later labels replaced other boxes of the same class on {counted(len(corrected), 'image')}"
        what += f" (first: {images.paths[corrected[0][-1]]}, where {last} replaces {earlier})."
        yield codes.COPIES_DIFFER.notice(what, "If the earlier boxes are right, remove the later label.")
    if overlapping := [group for group in groups if len(set(images.splits[group].tolist())) > 1]:
        names = " and ".join(SPLITS[split] for split in np.unique(images.splits[overlapping[0]]))
        what = f"{counted(len(overlapping), 'image')} would be in several splits"
        what += f" (first: {images.paths[overlapping[0][0]]}, in {names})."
        yield codes.SPLIT_OVERLAP.notice(what, "Each is kept in one only, so none is both trained on and held out.")
