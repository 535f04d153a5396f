"""What a page shows: the images of a data set, worst first, with their boxes and what is wrong with each."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import NamedTuple

import numpy as np

from ..core import codes
from ..core.errors import LabelError
from ..core.files import read_first_bytes
from ..core.problems import Problem
from ..core.types import Floats, Ints
from ..dataset.formats.yolo_rows import is_number
from ..dataset.headers import inspect_images, sizes_in
from ..dataset.model import BoxTable, Dataset, ImageTable
from ..rules.summary import Audit
from ..trainers import TRAINERS
from .kinds import BoxKind

MOST_IMAGES = 25_000

SURE = 0.5  # a prediction's score, from which it may know better than the labels


class Note(NamedTuple):
    """One thing that is wrong with an image."""

    severity: str
    tag: str  # that the images can be filtered by
    text: str


class Thresholds(NamedTuple):
    """The threshold that an evaluation's page starts at, and how far it can be lowered."""

    first: float
    lowest: float


@dataclass(frozen=True, eq=False)
class Sheet:
    """A data set as a page shows it."""

    dataset: Dataset
    names: Sequence[str]
    boxes: BoxTable  # all that are drawn
    kinds: Ints
    scores: Floats
    notes: dict[int, list[Note]]  # by image, worst first
    meant_labels: Ints | None = None  # in an evaluation: the row of the label that each box means, or -1
    thresholds: Thresholds | None = None  # likewise
    has_splits: bool = True
    turns_photos: bool = True
    input_sizes: Floats | None = None  # of each image at the network's input

    def name_of(self, class_id: int) -> str:
        """Return a class's name, or else its id."""
        return (self.names[class_id] if 0 <= class_id < len(self.names) else "") or f"class {class_id}"

    def of_each_class(self, count: int) -> list[int]:
        """Return some images of each class, with the classes taking turns."""
        labels = self.dataset.boxes
        order = np.argsort(labels.class_id, kind="stable")
        by_class = np.split(labels.image_index[order], np.flatnonzero(np.diff(labels.class_id[order])) + 1)
        turns = zip_longest(*(images[:: len(images) // count + 1].tolist() for images in by_class))
        return list(dict.fromkeys(image for image in chain.from_iterable(turns) if image is not None))

    def shown(self) -> list[int]:
        """Return the images that the page holds: the worst first, and the others in their own order."""
        count = len(self.dataset)
        rows = np.arange(count)
        if count > MOST_IMAGES:
            spread = np.linspace(0, count - 1, MOST_IMAGES).astype(int)
            needed = dict.fromkeys([*self.of_each_class(1), *self.notes, *self.of_each_class(50)])
            others = np.random.default_rng(0).permutation(np.setdiff1d(spread, list(needed)))
            rows = np.sort(np.r_[np.array(list(needed), int), others][:MOST_IMAGES])
        held = set(rows.tolist())
        return [*(row for row in self.notes if row in held), *(row for row in rows.tolist() if row not in self.notes)]


def sheet_of_audit(audit: Audit) -> Sheet:
    """Show the boxes as the trainer loads them, and those of bad labels that it does not."""
    dataset = audit.dataset or Dataset(ImageTable.of([], []))
    config = audit.config
    notes = _in_turns(dict(_notes_by_image(dataset, audit.problems)))
    lost = BoxTable.concatenate(list(_lost_boxes(dataset, list(notes)[:MOST_IMAGES])))
    boxes = BoxTable.concatenate([dataset.boxes, lost]) if len(lost.line) else dataset.boxes
    sizes = np.nan_to_num(dataset.images.sizes, nan=1).clip(1)
    return Sheet(
        dataset,
        audit.names or (),
        boxes,
        np.repeat(np.array([BoxKind.LABEL, BoxKind.NOT_LOADED], np.int8), [len(dataset.boxes.line), len(lost.line)]),
        np.zeros(len(boxes.line), np.float32),
        notes,
        turns_photos=TRAINERS[audit.trainer].turns_photos or not audit.is_trainers_view,
        input_sizes=config.trainer_record.place_for_training(sizes, config.size, config.resize).inner
        if config
        else None,
    )


def _notes_by_image(dataset: Dataset, problems: Sequence[Problem]) -> Iterator[tuple[int, list[Note]]]:
    here = os.path.join(os.getcwd(), "")
    images = dataset.images
    by_path: dict[str, list[Note]] = defaultdict(list)
    for problem in problems:
        text = f"Line {problem.line}: {problem.what}" if problem.line else problem.what
        by_path[problem.path.removeprefix(here)].append(Note(problem.severity, problem.code, text))
    for image, (path, label) in enumerate(zip(images.paths, images.label_paths, strict=True)):
        found = by_path.get(path.removeprefix(here), [])
        if not found and images.is_bad[image] and not os.path.isfile(path):  # its problem stands at a list
            found = [Note("error", codes.BAD_IMAGE.name, "The image does not exist.")]
        if label != path and label.removeprefix(here) in by_path and images.has_own_label[image]:
            found = found + by_path[label.removeprefix(here)]
        if found:
            yield image, sorted(found, key=lambda note: note.severity)
        elif images.is_bad[image]:  # its problem stands in a file of many images
            yield image, [Note("error", "not loaded", "The trainer does not load this image.")]


def _in_turns(notes: dict[int, list[Note]]) -> dict[int, list[Note]]:
    """Put errors first, and let the kinds of problem take turns, so that a common one does not hide a rare one."""
    seen: dict[str, int] = defaultdict(int)
    ranks = {}
    for image, (worst, *_) in notes.items():
        seen[worst.tag] += 1
        ranks[image] = worst.severity, seen[worst.tag]
    return {image: notes[image] for image in sorted(notes, key=ranks.__getitem__)}


def _lost_boxes(dataset: Dataset, images: list[int]) -> Iterator[BoxTable]:
    """Read again the rows of txt labels that are not loaded, so that the user can see what they meant."""
    boxes, starts = dataset.boxes_by_image() if images else (dataset.boxes, [])
    for image in images:
        path = dataset.images.label_paths[image]
        own = slice(starts[image], starts[image + 1])
        if not (path.endswith(".txt") and dataset.images.has_own_label[image]):
            continue
        try:
            lines = read_first_bytes(path, 2**20, LabelError).decode("utf-8-sig", "replace").splitlines()
        except LabelError:
            continue
        rows = [fields for fields in map(str.split, lines) if len(fields) == 5 and all(map(is_number, fields))]
        values = np.array(rows, float).reshape(-1, 5)
        loaded = np.c_[boxes.class_id[own], boxes.xywh[own]]
        values = values[(np.abs(values) < 1e6).all(axis=1) & (values[:, 3:] > 0).all(axis=1)]
        values = values[np.array([not (np.abs(loaded - row) < 1e-3).all(axis=1).any() for row in values], bool)]
        yield BoxTable.of(values, np.full(len(values), image), np.zeros(len(values), int))


def sheet_of_predictions(found: Mapping[str, BoxTable], names: Sequence[str]) -> Sheet:
    """Show a model's boxes as the labels that they would become, the least certain images first."""
    paths = list(found)
    headers = inspect_images(paths)
    images = ImageTable.of(paths, [""] * len(paths))._replace(headers=headers, sizes=sizes_in(headers))
    boxes = BoxTable.concatenate(list(found.values()))
    lowest = {row: float(own.scores.min()) for row, own in enumerate(found.values()) if len(own.line)}
    notes: dict[int, list[Note]] = {}
    for row in sorted(lowest, key=lowest.__getitem__):
        notes[row] = []
        if lowest[row] < SURE:
            notes[row].append(Note("warning", "unsure", f"Its lowest score is {lowest[row]:.2f}."))
    kinds = np.full(len(boxes.line), BoxKind.LABEL)
    return Sheet(Dataset(images, boxes), names, boxes, kinds, boxes.scores, notes, has_splits=False)
