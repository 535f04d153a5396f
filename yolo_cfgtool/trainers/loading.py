"""Loads a project as its trainer will: what it takes of each split, and why not the rest."""

import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..core.errors import LabelError, MissingDataError
from ..core.files import read_opening
from ..core.progress import track
from ..core.rules import Fault, Finding
from ..core.types import Bools, Floats
from ..core.wording import counted
from ..dataset.editing import is_large_enough
from ..dataset.formats.txt_kinds import lists_files
from ..dataset.formats.yolo import BATCH_FILES, read_files, read_label
from ..dataset.formats.yolo_bulk import parse_bulk
from ..dataset.formats.yolo_rows import parse_rows
from ..dataset.headers import Headers, inspect_images, shown_sizes
from ..dataset.load import unreadable_image
from ..dataset.model import SPLITS, BoxTable, Dataset, ImageTable
from ..dataset.paths import label_spellings, stem_of, suffix_of
from ..dataset.sources.descriptions import description_in
from .project import Limits, Place, Project
from .trainer import Loader, Trainer

_REPLACE = "Replace it, or remove it from the set."


class Loaded(NamedTuple):
    """What a trainer loads of a project."""

    project: Project
    dataset: Dataset  # every listed image, with the boxes that are loaded
    written: dict[str, int]  # by split, how many boxes the labels hold
    problems: list[Finding]


def load_project(path: str, trainer: Trainer, limits: Limits, start: str = "") -> Loaded:
    """Load the .data file or data yaml at `path`, or just a train split, as a trainer that starts in `start` does."""
    project = _read_project(path, trainer, limits.classes, start)
    problems, parts, written = list(project.problems), [], {}
    for name, places in project.splits.items():
        own_limits = limits._replace(classes=project.classes) if name == "train" else Limits(project.classes)
        loader = _SplitLoader(project, trainer, own_limits)
        parts += [part.in_splits(SPLITS.index(name)) for part in loader.load(name, places)]
        written[name] = loader.written
        judged = trainer.judge(loader.problems)
        is_read = name == "train" or (name == "val" and trainer.validates)
        problems += judged if is_read else map(in_unread_split, judged)
    return Loaded(project, replace(Dataset.concatenate(parts), sources=(path,)), written, problems)


def in_unread_split(problem: Finding) -> Finding:
    """Make a problem a warning, because it cannot affect training."""
    return problem._replace(severity="warning", what=f"{problem.what} Training does not read this split, though.")


def _read_project(path: str, trainer: Trainer, classes: int | None, start: str) -> Project:
    loader = trainer.loader()
    if not os.path.exists(path):
        raise MissingDataError(f"This does not exist (looked for {os.path.abspath(path)}). Check the path.", path)
    if os.path.isdir(path):
        path = description_in(path) or path
    if suffix_of(path) in loader.suffixes:
        return loader.read_description(Project(path, start), classes)
    is_list = os.path.isfile(path) and lists_files(read_opening(path, 4096, LabelError).decode("utf-8", "replace"))
    if is_list or (os.path.isdir(path) and loader.reads_folders):
        place = Place(os.path.relpath(path, start) if start else path, path, None)
        return Project(path, start, None if loader.reads_folders else classes, splits={"train": [place]})
    hint = f"Give its {loader.description}, or make a project of these labels with `yolo-cfgtool prepare`."
    raise LabelError(f"{trainer.title} cannot train from this. {hint}", path)


def image_problems(paths: Sequence[str], headers: Headers, trainer: Trainer) -> Iterator[tuple[int, Finding]]:
    """Yield the row and the problem of each image that the trainer cannot use as it is."""
    is_known = np.isin(headers["format"], [name.encode() for name in trainer.image_formats])
    is_small = np.minimum(headers["width"], headers["height"]) < trainer.smallest_image
    is_unturned = (headers["orientation"] > 1) & (not trainer.turned_orientations)
    for row in np.flatnonzero(~is_known | is_small | ~headers["is_whole"] | is_unturned).tolist():
        path, kind = paths[row], headers["format"][row].decode()
        if not kind:
            yield row, unreadable_image(path, int(headers["errno"][row]))
        elif not is_known[row]:
            yield row, Fault.BAD_IMAGE.at(path, None, f"The image's format is {kind}.", "Save it as JPEG or PNG.")
        elif is_small[row]:
            what = f"The image has a side under {trainer.smallest_image} pixels."
            yield row, Fault.BAD_IMAGE.at(path, None, what, _REPLACE)
        elif not headers["is_whole"][row]:
            yield row, Fault.TRUNCATED_IMAGE.at(path, None, "The image is cut off.", _REPLACE)
        else:
            what = f"The image is stored rotated, and {trainer.title} does not turn it."
            yield row, Fault.EXIF_ROTATION.at(path, None, what, "If it was labelled upright, save it upright.")


class _SplitLoader:
    """Loads one split. Plain rows within the limits are taken in bulk, and only other files are scanned."""

    def __init__(self, project: Project, trainer: Trainer, limits: Limits) -> None:
        self._project, self._trainer, self._limits = project, trainer, limits
        self._loader: Loader = trainer.loader()
        self.problems: list[Finding] = []
        self.written = 0

    def load(self, name: str, places: Sequence[Place]) -> list[Dataset]:
        title, listed = self._trainer.title, []
        for path, named_in, line in places:
            exists = os.path.exists(self._project.on_disk(path))
            found = self._loader.list_images(self._project, path, self.problems) if exists else []
            if not found:
                what = f"{title} finds no images for {name} at {path}."
                hint = "The path counts from where training starts. Correct it, or make it absolute."
                self.problems.append(Fault.SPLIT.at(named_in, line, what, hint))
            listed += found
        starts = track(range(0, len(listed), BATCH_FILES), "Auditing")
        parts = [self._load_batch(listed[start : start + BATCH_FILES]) for start in starts]
        if listed and not any(len(part.boxes.class_id) for part in parts):
            _, named_in, line = places[0]
            problem = Fault.NO_BOXES.at(
                named_in, line, f"{title} loads no box of {name}.", "Fix its labels, or add some."
            )
            self.problems.append(problem.softened(unless=name == "train"))
        return parts

    def _load_batch(self, listed: list[str]) -> Dataset:
        paths, label_paths = listed, list(map(self._trainer.label_path, listed))
        if self._project.start:
            paths, label_paths = (list(map(self._project.on_disk, column)) for column in (paths, label_paths))
        headers = inspect_images(paths)
        is_opened = np.ones(len(paths), bool)
        for row, problem in image_problems(paths, headers, self._trainer):
            self.problems.append(problem)
            is_cut_jpeg = problem.rule is Fault.TRUNCATED_IMAGE and headers["format"][row] == b"JPEG"
            is_opened[row] = problem.rule is Fault.EXIF_ROTATION or (is_cut_jpeg and self._trainer.loads_cut_jpegs)

        contents: list[bytes] = []
        for files in read_files(label_paths):
            self.problems += files.problems
            for label, data in zip(files.paths, files.contents, strict=True):
                image = paths[len(contents)]
                contents.append(self._report_missing(image, label) if data is None or label == image else data)
        boxes, irregular = parse_bulk(contents)
        crowded = np.flatnonzero(np.bincount(boxes.image_index) > (self._limits.most_boxes or math.inf))
        dropping = boxes.image_index[~self._is_loaded(boxes.class_id, boxes.xywh)]
        to_scan = sorted({*irregular, *dropping.tolist(), *crowded.tolist()})
        tables = [boxes.take(~np.isin(boxes.image_index, to_scan)) if to_scan else boxes]
        self.written += len(tables[0].class_id)
        for index in to_scan:
            rows = self._scan_label(contents[index], label_paths[index])
            tables.append(BoxTable.of(rows, np.full(len(rows), index), np.zeros(len(rows), int)))
        boxes = BoxTable.concatenate(tables)
        images = ImageTable.of(paths, label_paths)._replace(
            is_resolved=np.ones(len(paths), bool),
            sizes=shown_sizes(headers, self._trainer.turned_orientations),
            headers=headers,
        )
        return Dataset(images, boxes if is_opened.all() else boxes.take(is_opened[boxes.image_index]))

    def _report_missing(self, image: str, path: str) -> bytes:
        """Report a label that is missing or elsewhere, and return the nothing that the trainer finds."""
        title = self._trainer.title
        for other in (*label_spellings(image), f"{image}.txt", f"{stem_of(image)}.TXT"):
            if rows := read_label(other, []):
                if path == image:
                    what, hint = (
                        f"{title} cannot derive this label's name from {image}.",
                        "Rename that to .jpg or .png.",
                    )
                else:
                    what, hint = f"{title} looks for this label at {path}.", "Move it, or use `yolo-cfgtool prepare`."
                self.problems.append(Fault.LABEL_PATH.at(other, None, what, hint))
                self.written += sum(bool(line.strip()) for line in rows.splitlines())
                return b""
        if path != image:
            what = f"{os.path.basename(image)} has no label file."
            self.problems.append(Fault.MISSING_LABEL.at(path, None, what, "Add one, which is empty for a background."))
        return b""

    def _is_loaded(self, class_id: Floats | np.ndarray, xywh: Floats) -> Bools:
        is_class = (class_id >= 0) & (class_id < (self._limits.classes or math.inf))
        is_loaded: Bools = is_class & is_large_enough(xywh, self._limits.smallest_box)
        return is_loaded

    def _scan_label(self, data: bytes, path: str) -> Floats:
        """Return the rows that the trainer loads of a file, and report how they differ from what is meant."""
        scan, noted = self._loader.scan_label(data), list[Finding]()
        by_line = parse_rows(data, path, noted)
        errors = sum(problem.rule is Fault.BAD_ROW for problem in noted)
        meant, lines = np.array(list(by_line.values())).reshape(-1, 5), list[int | None](by_line)
        if errors and scan.is_complete and scan.rows is not None:  # an odd layout that this trainer reads rightly
            meant, lines, errors = scan.rows, [None] * len(scan.rows), 0
            noted = [problem.softened(unless=problem.rule is not Fault.BAD_ROW) for problem in noted]
        self.written += len(meant) + errors
        noted += self._limit_problems(meant, lines, path)
        is_explained = any(problem.severity == "error" for problem in self._trainer.judge(noted))
        if not is_explained and not _same_boxes(scan.rows, meant):
            does = "skips this image" if scan.rows is None else "reads other boxes than are written"
            noted.append(Fault.BAD_ROW.at(path, None, f"{self._trainer.title} {does}.", "Write `class cx cy w h`."))
        self.problems += noted
        rows = np.empty((0, 5)) if scan.rows is None else scan.rows[: self._limits.most_boxes]
        return rows[self._is_loaded(rows[:, 0], rows[:, 1:])]

    def _limit_problems(self, rows: Floats, lines: Sequence[int | None], path: str) -> Iterator[Finding]:
        classes, smallest, most = self._limits
        title = self._trainer.title
        for row, line, is_large in zip(rows.tolist(), lines, is_large_enough(rows[:, 1:], smallest), strict=True):
            if classes is not None and row[0] >= classes:
                what = f"The class id {row[0]:.0f} is past the {counted(classes, 'class')}, which count from 0."
                yield Fault.CLASS_RANGE.at(path, line, what, "Correct the id or the classes.")
            if not is_large and min(row[3:]) > 0:
                what = f"The box is outside the image or under a pixel across, so {title} drops it."
                yield Fault.EMPTY_BOX.at(path, line, what, "Correct or delete the row.")._replace(severity="error")
        if most and len(rows) > most:
            what = f"The image has {len(rows):,} boxes, and {title} loads only {most}."
            yield Fault.TOO_MANY_BOXES.at(path, lines[most], what, f"Set max={len(rows)} in every head.")


def _same_boxes(scanned: Floats | None, meant: Floats) -> bool:
    if scanned is None:
        return False
    if len(scanned) < len(meant):  # the trainer may have dropped repeated rows
        meant = meant[np.sort(np.unique(meant, axis=0, return_index=True)[1])]
    return scanned.shape == meant.shape and np.allclose(scanned, meant, atol=1e-5)
