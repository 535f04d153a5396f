"""What a trainer loads of label files, and how that differs from what they mean."""

import math
import os
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from ..core import codes
from ..core.problems import Problem
from ..core.wording import counted, quoted
from ..dataset.editing import is_large_enough
from ..dataset.formats.yolo import read_label
from ..dataset.formats.yolo_bulk import parse_bulk
from ..dataset.formats.yolo_rows import parse_rows
from ..dataset.formats.yolo_shapes import KEYPOINTS, ORIENTED, kind_of_outlines, without_keypoints
from ..dataset.model import BoxTable
from ..dataset.paths import label_spellings, stem_of
from .families import loader_of
from .project import Limits, Row
from .trainer import Trainer


class Crowded(NamedTuple):
    """A label with more boxes than the trainer loads."""

    path: str
    line: int | None  # of the first that is lost
    boxes: int


class LabelScanner:
    """Reads the labels of one split.

    Plain rows within the limits are taken in bulk, and only other files are scanned.
    """

    def __init__(self, trainer: Trainer, limits: Limits, pose_columns: int) -> None:
        self._pose_columns = pose_columns
        self.more_than_boxes = KEYPOINTS if pose_columns else ""
        self._trainer = trainer
        self._loader = loader_of(trainer)
        self._limits = limits
        self.problems: list[Problem] = []
        self.crowded: list[Crowded] = []
        self.written = 0  # boxes in the labels

    def load(self, contents: Sequence[bytes], paths: Sequence[str]) -> tuple[BoxTable, list[int]]:
        """Return the boxes that the trainer loads, and the indices of the images that it skips because of a label."""
        contents = without_keypoints(contents, self._pose_columns)
        boxes, irregular = parse_bulk(contents)
        classes, smallest, most = self._limits
        is_dropped = (boxes.class_id >= (classes or math.inf)) | ~is_large_enough(boxes.xywh, smallest)
        crowded = np.flatnonzero(np.bincount(boxes.image_index) > (most or math.inf))
        to_scan = sorted({*irregular, *boxes.image_index[is_dropped].tolist(), *crowded.tolist()})
        if to_scan:
            boxes = boxes.take(~np.isin(boxes.image_index, to_scan))
        self.written += len(boxes.class_id)

        scanned = {index: self._scan(contents[index], paths[index]) for index in to_scan}
        rows = np.array([(*row, index) for index, result in scanned.items() for row in result or ()]).reshape(-1, 6)
        table = BoxTable.of(rows[:, :5], rows[:, 5], np.zeros(len(rows), int))
        return BoxTable.concatenate([boxes, table]), [index for index, result in scanned.items() if result is None]

    def report_missing(self, image: str, path: str) -> bool:
        """Report a label that is not at `path`, where the trainer looks. Tell whether it is somewhere else."""
        title = self._trainer.title
        for other in (*label_spellings(image), f"{image}.txt", f"{stem_of(image)}.TXT"):
            if rows := read_label(other, []):
                what = f"{title} looks for this label at {quoted(path)}."
                hint = "Move it there, or make a new project with `yolo-cfgtool prepare`."
                if path == image:
                    what = f"{title} cannot derive this label's name from {quoted(image)}."
                    hint = "Rename that to .jpg."
                self.problems.append(codes.LABEL_PATH.at(other, None, what, hint))
                self.written += sum(bool(line.strip()) for line in rows.splitlines())
                return True
        if path != image:
            what = f"The image {quoted(os.path.basename(image))} has no label file."
            self.problems.append(codes.MISSING_LABEL.at(path, None, what, "Add one. A background's is empty."))
        return False

    def _scan(self, data: bytes, path: str) -> list[Row] | None:
        """Return the rows that the trainer loads of a file, or None if it skips the image."""
        scan = self._loader.scan_label(data, self._limits.classes)
        noted = list[Problem]()
        by_line = parse_rows(data, path, noted, with_fixes=not self._pose_columns)  # a fix needs the whole text
        noted = [problem for problem in noted if not problem.is_of(*scan.harmless)]
        if self.more_than_boxes in ("", ORIENTED) and any(problem.is_of(codes.POLYGON) for problem in noted):
            self.more_than_boxes = kind_of_outlines(data)
        errors = sum(problem.is_of(codes.BAD_ROW) for problem in noted)
        meant = list[Row](by_line.values())
        lines = list[int | None](by_line)
        if errors and scan.is_complete and scan.rows is not None:  # an odd layout that this trainer reads rightly
            meant = scan.rows
            lines = [None] * len(scan.rows)
            errors = 0
            noted = [
                codes.ODD_ROW.at(path, each.line, each.what, each.hint) if each.is_of(codes.BAD_ROW) else each
                for each in noted
            ]
        self.written += len(meant) + errors
        large_enough = self._find_large_enough([*meant, *(scan.rows or ())])
        noted += self._limit_problems(meant, lines, large_enough, path)
        self.problems += noted
        if not _same_boxes(scan.rows, meant):
            self._report_misread(path, noted, is_skipped=scan.rows is None)
        classes, _, most = self._limits
        if most and len(meant) > most:
            self.crowded.append(Crowded(path, lines[most], len(meant)))
        if scan.rows is None:
            return None
        return [row for row in scan.rows[:most] if 0 <= row[0] < (classes or 2**31) and row in large_enough]

    def _find_large_enough(self, rows: Sequence[Row]) -> set[Row]:
        with np.errstate(invalid="ignore", over="ignore"):  # a misread row may hold any float
            is_kept = is_large_enough(np.array(rows, float).reshape(-1, 5)[:, 1:], self._limits.smallest_box)
        return set(compress(rows, is_kept.tolist()))

    def _report_misread(self, path: str, noted: list[Problem], is_skipped: bool) -> None:
        """Report that the trainer does not load what a label means, unless an error says so already."""
        if all(problem.severity != "error" for problem in self._trainer.judge(noted)):
            does = "skips this image" if is_skipped else "reads other boxes than are written"
            hint = "Write plain rows of `class cx cy w h`."
            self.problems.append(codes.BAD_ROW.at(path, None, f"{self._trainer.title} {does}.", hint))

    def _limit_problems(
        self, rows: Sequence[Row], lines: Sequence[int | None], large_enough: set[Row], path: str
    ) -> Iterator[Problem]:
        classes = self._limits.classes
        for row, line in zip(rows, lines, strict=True):
            if classes is not None and row[0] >= classes:
                what = f"The class id {row[0]:.0f} is past the {counted(classes, 'class')}, which count from 0."
                yield codes.CLASS_RANGE.at(path, line, what, "Correct the id or the classes.")
            if min(row[3:]) > 0 and row not in large_enough:
                what = f"The box is outside the image or under a pixel across, so {self._trainer.title} drops it."
                yield codes.DROPPED_BOX.at(path, line, what, "Correct or delete the row.")


def _same_boxes(scanned: Sequence[Row] | None, meant: Sequence[Row]) -> bool:
    if scanned is None:
        return False
    if len(scanned) < len(meant):  # the trainer may have dropped repeated rows
        meant = list(dict.fromkeys(meant))
    pairs = (pair for rows in zip(scanned, meant, strict=True) for pair in zip(*rows, strict=True))
    return len(scanned) == len(meant) and all(abs(one - other) <= 2e-5 for one, other in pairs)
