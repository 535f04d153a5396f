"""YOLO txt: one file per image. Plain rows are parsed in bulk, and only other files are read row by row."""

import os
import re
from collections.abc import Iterator, Sequence

import numpy as np

from ...core import limits
from ...core.errors import LabelError
from ...core.files import OPEN_FLAGS, read_bytes
from ...core.progress import track
from ...core.rules import Fault, Finding
from ...core.wording import option
from ..model import BoxTable, Count, Dataset, ImageTable
from ..reading import Reading
from . import detect_format, format_named
from .txt_kinds import is_label
from .yolo_bulk import parse_bulk
from .yolo_rows import parse_rows

TITLE = "YOLO txt"
PER_IMAGE = True

BATCH_FILES = 1000

_SMALL_FILE = 2**16
_BLOCK = 4096  # a file system may return a file in parts, but none smaller than this


def detect(path: str, opening: str) -> bool:
    return bool(
        re.search(r"(?:\A|[\r\n])[ \t]*\d+(\.\d*(e\+\d+)?)?([ \t]+-?[01]?\.?\d+(e-?\+?\d+)?){4}", opening[:4096])
    )


def read(files: Sequence[str], reading: Reading, in_folder: bool) -> Iterator[Dataset]:
    for start in track(range(0, len(files), BATCH_FILES), "Reading labels"):
        batch = Batch()
        for path in files[start : start + BATCH_FILES]:
            data = read_label(path, batch.problems) or b""
            if in_folder and not is_label(data, path):
                reading.other_files.append(path)
            elif batch.add(path, data):
                yield batch.parse([""] * len(batch.label_paths))
                batch = Batch()
        yield batch.parse([""] * len(batch.label_paths))


def read_label(path: str, problems: list[Finding]) -> bytes | None:
    """Return a label file's bytes, or None if there is no such file. Descriptors take half the time of file objects."""
    try:
        descriptor = os.open(path, OPEN_FLAGS)
        try:
            data = os.read(descriptor, _SMALL_FILE)
            if len(data) < _BLOCK or not os.read(descriptor, 1):
                return data
        finally:
            os.close(descriptor)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return None
    except OSError as error:
        what = f"The file cannot be read ({error.strerror})."
        problems.append(Fault.BAD_ROW.at(path, None, what, "Check its permissions."))
        return b""
    return read_bytes(path, limits.LABEL_BYTES, LabelError)


class Batch:
    """Label files that were read, to be parsed together."""

    def __init__(self) -> None:
        self.label_paths: list[str] = []
        self.problems: list[Finding] = []
        self._contents: list[bytes] = []
        self._bytes = 0

    def add(self, path: str, data: bytes) -> bool:
        """Add a file, and tell whether the batch is now so large that it should be parsed."""
        self.label_paths.append(path)
        self._contents.append(data)
        self._bytes += len(data)
        return self._bytes > limits.MB

    def parse(self, image_paths: list[str]) -> Dataset:
        """Return the boxes of all files. `image_paths` holds the image of each, where that is known."""
        boxes, irregular = parse_bulk(self._contents)
        images = ImageTable.of(image_paths, self.label_paths)
        if not irregular and not self.problems:
            return Dataset(images, boxes)
        tables = [boxes.take(~np.isin(boxes.image_index, irregular))]
        for index in irregular:
            path, known = self.label_paths[index], len(self.problems)
            rows = parse_rows(self._contents[index], path, self.problems)
            if not rows and len(self.problems) > known and (other := _other_format(self._contents[index], path)):
                self.problems[known:] = [Fault.BAD_ROW.at(path, None, other)]
            table = np.array(list(rows.values())).reshape(-1, 5)
            tables.append(BoxTable.of(table, np.full(len(rows), index), np.array(list(rows), int)))
        errors = [problem for problem in self.problems if problem.rule is Fault.BAD_ROW]
        bad_files = {problem.path for problem in errors}
        dataset = Dataset(images, BoxTable.concatenate(tables))
        dataset = dataset.refusing(
            [row for row, path in enumerate(self.label_paths) if path in bad_files], self.problems
        )
        return dataset.counting("bad-label", Count(0, sum(problem.line is not None for problem in errors)))


def _other_format(data: bytes, path: str) -> str | None:
    """Say which format a label has, if it is not YOLO txt. Advice on its rows would only mislead."""
    opening = data[:4096].decode("utf-8", "replace")
    name = detect_format(path, opening)
    if name is None or name == "yolo":
        return None
    from .unread import refusal

    return refusal(path, opening) or f"This label is {format_named(name).TITLE}. Give {option('labels')} its folder."
