"""Many YOLO label files at once. Plain rows are parsed in bulk; only other files are looked at row by row."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .. import limits
from ..errors import LabelError
from ..files import read_bytes, unreadable
from ..model import Floats, Ints
from ..progress import track
from .dataset import Collector
from .txt_kinds import is_label
from .yolo_bulk import parse_bulk
from .yolo_rows import parse_rows

_BATCH_FILES = 1000
_SMALL_FILE = 2**16
_BLOCK = 4096  # a file system may return a file in parts, but none smaller than this
_OPEN_FLAGS = os.O_RDONLY | getattr(os, "O_BINARY", 0)


class Entries(NamedTuple):
    """Per image: its path (or its label's), how often it is listed, and one or two places for its label."""

    images: list[str]
    repeats: list[int]
    labels: list[str]
    fallbacks: dict[int, str]


def read_label_files(entries: Entries, collector: Collector, *, others: list[str] | None = None) -> list[int]:
    """Returns the indices of the entries that have no label file.

    If `others` is given, files with nothing like a label row are put there instead of being an error.
    """
    missing = []
    for start in track(range(0, len(entries.labels), _BATCH_FILES), "Reading labels"):
        paths = entries.labels[start : start + _BATCH_FILES]
        contents: list[bytes] = []
        first, held, last = 0, 0, len(paths) - 1
        for index, path in enumerate(paths):
            data = _read(path, collector)
            if data is None and start + index in entries.fallbacks:
                paths[index] = entries.fallbacks[start + index]
                data = _read(paths[index], collector)
            if data is None:
                missing.append(start + index)
            elif others is not None and not is_label(data, path):
                others.append(path)
                data, entries.repeats[start + index] = None, 0
            contents.append(data or b"")
            held += len(contents[-1])
            if held > limits.MB or index == last:
                rows, owners = _parse(contents, paths[first : index + 1], collector)
                collector.highest_class = max(collector.highest_class, int(rows[:, 0].max(initial=-1)))
                batch = slice(start + first, start + index + 1)
                collector.add(entries.images[batch], rows[:, 1:], owners, repeats=entries.repeats[batch])
                contents, first, held = [], index + 1, 0
    return missing


def _read(path: str, collector: Collector) -> bytes | None:
    """None if there is no such file. Bare descriptors take half the time of file objects."""
    try:
        descriptor = os.open(path, _OPEN_FLAGS)
        try:
            data = os.read(descriptor, _SMALL_FILE)
            if len(data) < _BLOCK or not os.read(descriptor, 1):
                return data
        finally:
            os.close(descriptor)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return None
    except OSError as error:
        collector.bad(unreadable(path, error, LabelError))
        return b""
    return read_bytes(path, limits.LABEL_BYTES, LabelError)


def _parse(contents: Sequence[bytes], paths: Sequence[str], collector: Collector) -> tuple[Floats, Ints]:
    """Rows of class, cx, cy, w, h, and the index of the file that each came from."""
    rows, owners, irregular = parse_bulk(contents)
    if not irregular:
        return rows, owners
    kept = ~np.isin(owners, irregular)
    parsed = [np.array(parse_rows(contents[index], paths[index], collector)).reshape(-1, 5) for index in irregular]
    parsed_owners = np.repeat(irregular, [len(table) for table in parsed])
    return np.concatenate([rows[kept], *parsed]), np.concatenate([owners[kept], parsed_owners])
