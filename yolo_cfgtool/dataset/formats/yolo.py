"""Many YOLO label files at once. Plain rows are parsed in bulk; only other files are looked at row by row."""

import os
from collections.abc import Iterator, Sequence

import numpy as np

from ...core import limits
from ...core.errors import LabelError
from ...core.files import read_bytes, unreadable
from ...core.options import LabelOptions
from ...core.progress import track
from ...core.types import Floats, Ints
from ..batch import BATCH_FILES, Batch, LabelFiles
from ..headers import OPEN_FLAGS
from .txt_kinds import is_label
from .yolo_bulk import parse_bulk
from .yolo_rows import parse_rows

_SMALL_FILE = 2**16
_BLOCK = 4096  # a file system may return a file in parts, but none smaller than this


def read(files: LabelFiles, options: LabelOptions) -> Iterator[Batch]:
    for start in track(range(0, len(files.paths), BATCH_FILES), "Reading labels"):
        paths = files.paths[start : start + BATCH_FILES]
        contents: list[bytes] = []
        batch, held = Batch(), 0
        for index, path in enumerate(paths, start):
            data = read_label(path, batch)
            if data is None and index in files.fallbacks:
                paths[index - start] = files.fallbacks[index]
                data = read_label(paths[index - start], batch)
            if data is None:
                batch.unlabelled.append(len(contents))
            elif files.sift and not is_label(data, path):
                batch.others.append(path)
                data, files.repeats[index] = None, 0
            contents.append(data or b"")
            held += len(contents[-1])
            if held > limits.MB or index + 1 == start + len(paths):
                first = index + 1 - len(contents)
                batch.images, batch.repeats = files.images[first : index + 1], files.repeats[first : index + 1]
                batch.files = paths[first - start : index + 1 - start]
                batch.rows, batch.owners = _parse(contents, batch.files, batch)
                yield batch
                batch, contents, held = Batch(), [], 0


def read_label(path: str, batch: Batch) -> bytes | None:
    """None if there is no such file. Bare descriptors take half the time of file objects."""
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
        batch.errors.append(unreadable(path, error, LabelError))
        return b""
    return read_bytes(path, limits.LABEL_BYTES, LabelError)


def _parse(contents: Sequence[bytes], paths: Sequence[str], batch: Batch) -> tuple[Floats, Ints]:
    """Rows of class, cx, cy, w, h, and the index of the file that each came from."""
    rows, owners, irregular = parse_bulk(contents)
    if not irregular:
        return rows, owners
    kept = ~np.isin(owners, irregular)
    parsed = [
        np.array([*parse_rows(contents[index], paths[index], batch).values()]).reshape(-1, 5) for index in irregular
    ]
    parsed_owners = np.repeat(irregular, [len(table) for table in parsed])
    return np.concatenate([rows[kept], *parsed]), np.concatenate([owners[kept], parsed_owners])
