"""Loads a project as its trainer will: what it takes of each split, and why not the rest."""

import errno
import os
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..core import codes
from ..core.changes import Changes
from ..core.errors import LabelError, MissingDataError
from ..core.files import read_first_bytes
from ..core.problems import Problem
from ..core.progress import track
from ..core.wording import quoted
from ..dataset.folders import Folders
from ..dataset.formats.txt_kinds import lists_files
from ..dataset.formats.yolo import BATCH_FILES, read_files
from ..dataset.headers import inspect_images, sizes_in
from ..dataset.model import SPLITS, Dataset, ImageTable
from ..dataset.paths import CLASSIFICATION, has_class_folders, suffix_of
from ..dataset.sources.descriptions import description_in
from .families import loader_of
from .images import image_problems
from .labels import Crowded, LabelScanner
from .lists import missing_images
from .project import Limits, Place, Project
from .trainer import Damage, Trainer

_NOT_THERE = (errno.ENOENT, errno.ENOTDIR, errno.EINVAL, errno.ENAMETOOLONG)


class NotForTrainerError(LabelError):
    """Labels in a form that the trainer cannot start from."""


class Loaded(NamedTuple):
    """What a trainer loads of a project."""

    trainer: Trainer
    project: Project
    dataset: Dataset  # every listed image, with the boxes that are loaded. Those that are skipped are marked as bad
    written: dict[str, int]  # by split, how many boxes the labels hold
    crowded: list[Crowded]
    problems: list[Problem]


def load_project(path: str, trainer: Trainer, limits: Limits, start: str = "", files: Changes | None = None) -> Loaded:
    """Load the .data file or data yaml at `path`, or just a train split, as a trainer that starts in `start` does."""
    project = _read_project(Project(path, start, Changes() if files is None else files), trainer, limits.classes)
    problems = [judged for name, found in project.problems.items() for judged in trainer.judge(found, split=name)]
    parts = []
    written = {}
    crowded = []
    more_than_boxes = ""
    for name, places in project.splits.items():
        own_limits = limits._replace(classes=project.classes) if name == "train" else Limits(project.classes)
        split = _Split(name, project, trainer, own_limits)
        parts += split.load(places)
        written[name] = split.labels.written
        more_than_boxes = more_than_boxes or split.labels.more_than_boxes
        crowded += split.labels.crowded
        problems += trainer.judge([*split.problems, *split.labels.problems], split=name)
    dataset = replace(Dataset.concatenate(parts), sources=(path,), more_than_boxes=more_than_boxes)
    return Loaded(trainer, project, dataset, written, crowded, problems)


def _read_project(project: Project, trainer: Trainer, classes: int | None) -> Project:
    loader = loader_of(trainer)
    path = project.path
    if not os.path.exists(path):
        raise MissingDataError(f"This does not exist (looked for {os.path.abspath(path)}). Check the path.", path)
    if os.path.isdir(path):
        path = project.path = description_in(path, Folders()) or path
    if suffix_of(path) in loader.suffixes:
        return loader.read_description(project, classes)
    is_list = os.path.isfile(path) and lists_files(read_first_bytes(path, 4096, LabelError).decode("utf-8", "replace"))
    if is_list or (os.path.isdir(path) and loader.reads_folders):
        project.classes = None if loader.reads_folders else classes
        project.splits["train"] = [Place(project.from_start(path) if project.start else path, path, None)]
        return project
    hint = f"Give its {loader.description}, or make a project of these labels with `yolo-cfgtool prepare`."
    raise NotForTrainerError(f"{trainer.title} cannot train from this. {hint}", path)


class _Split:
    """One split, while it is loaded."""

    def __init__(self, name: str, project: Project, trainer: Trainer, limits: Limits) -> None:
        self._name = name
        self._project = project
        self._trainer = trainer
        self.labels = LabelScanner(trainer, limits, project.pose_columns)
        self.problems: list[Problem] = []

    def load(self, places: Sequence[Place]) -> list[Dataset]:
        project = self._project
        loader = loader_of(self._trainer)
        title = self._trainer.title
        parts = []
        empty = []
        for place in places:
            listed = loader.list_images(project, place.path, self.problems)
            missing: set[str] | None = set() if os.path.isfile(project.on_disk(place.path)) else None
            for start in track(range(0, len(listed), BATCH_FILES), "Auditing"):
                parts.append(self._load_batch(listed[start : start + BATCH_FILES], missing))
            if missing:
                found = missing_images(project, loader, place.path, missing, len(listed))
                self.problems += [self._with_effect(problem, "unreadable", "") for problem in found]
            if not listed:
                empty.append(place)
        for path, named_in, line in empty:
            what = f"{title} finds no images for {self._name} in {quoted(path)}."
            self.problems.append((codes.EMPTY_PART if parts else codes.SPLIT).at(named_in, line, what, "Add some."))
        if empty and not parts and self._name == "train":
            project.missing_data = f"There are no images in {empty[0].path}."

        if parts and not any(len(part.boxes.class_id) for part in parts):
            self._report_no_boxes(parts, places[0])
        return parts

    def _report_no_boxes(self, parts: Sequence[Dataset], place: Place) -> None:
        if any(problem.severity == "error" for problem in self.problems):  # which says why
            return
        # YOLOv5 stops if it can use no image of a split, but it validates on backgrounds alone.
        has_image = not all(part.images.is_bad.all() for part in parts)
        kind = codes.NO_VAL_BOXES if has_image and self._name != "train" else codes.NO_BOXES
        what = f"{self._trainer.title} loads no box of {self._name}."
        is_unlabelled = all(part.images.is_unlabelled.all() for part in parts)
        hint = (
            CLASSIFICATION
            if is_unlabelled and has_class_folders(parts[0].images.paths + parts[-1].images.paths)
            else ""
        )
        self.problems.append(kind.at(place.named_in, place.line, what, hint or "Fix its labels, or add some."))

    def _load_batch(self, listed: list[str], missing: set[str] | None) -> Dataset:
        """Load some images. Those that do not exist go into `missing`, if they come from a list."""
        paths = listed
        label_paths = list(map(self._trainer.label_path, listed))
        if self._project.start:
            paths, label_paths = (list(map(self._project.on_disk, column)) for column in (paths, label_paths))
        headers = inspect_images(paths)
        is_skipped = np.zeros(len(paths), bool)
        for row, problem, damage in image_problems(paths, headers, self._trainer):
            kind = headers["format"][row].decode()
            if missing is not None and headers["errno"][row] in _NOT_THERE:
                missing.add(listed[row])
            else:
                self.problems.append(self._with_effect(problem, damage, kind) if damage else problem)
            is_skipped[row] = damage and not self._loads_anyway(damage, kind)

        contents = self._read_labels(paths, label_paths, is_skipped.tolist())
        boxes, refused = self.labels.load([data or b"" for data in contents], label_paths)
        is_skipped[refused] = True
        images = ImageTable.of(paths, label_paths)._replace(
            is_resolved=np.ones(len(paths), bool),
            is_bad=is_skipped,
            is_unlabelled=np.array([data is None for data in contents]),
            sizes=sizes_in(headers, is_turned=self._trainer.turns_photos),
            splits=np.full(len(paths), SPLITS.index(self._name), np.int8),
            headers=headers,
        )
        return Dataset(images, boxes.take(~is_skipped[boxes.image_index]) if is_skipped.any() else boxes)

    def _read_labels(self, images: list[str], paths: list[str], is_skipped: list[bool]) -> list[bytes | None]:
        contents: list[bytes | None] = []
        for files in read_files(paths):
            self.problems += files.problems
            for path, data in zip(files.paths, files.contents, strict=True):
                row = len(contents)
                is_found = data is not None and path != images[row]
                if is_found:
                    contents.append(data)
                else:  # an image that cannot be used has its problem already
                    is_background = not is_skipped[row] and not self.labels.report_missing(images[row], path)
                    contents.append(None if is_background else b"")
        if self._project.files:
            changed = map(self._project.files.changed, paths)
            contents = [old if new is None else new for old, new in zip(contents, changed, strict=True)]
        return contents

    def _loads_anyway(self, damage: Damage, image_format: str) -> bool:
        return damage == "cut" and image_format == "JPEG" and self._trainer.loads_cut_jpegs

    def _with_effect(self, problem: Problem, damage: Damage, image_format: str) -> Problem:
        if not self._trainer.reads_split(self._name):
            return problem
        does = self._trainer.with_bad_image(damage, image_format, self._name)
        if self._loads_anyway(damage, image_format):
            does = f"{'trains on' if self._name == 'train' else 'scores'} boxes over the missing part"
        return replace(problem, what=f"{problem.what} {self._trainer.title} {does}.")
