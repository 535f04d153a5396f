"""YOLO txt: one file per image. Plain rows are parsed in bulk, and only other files are read row by row."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...core import codes, limits
from ...core.errors import LabelError
from ...core.files import OPEN_FLAGS, read_bytes
from ...core.problems import Problem
from ...core.progress import track
from ...core.wording import option
from ..model import BoxTable, Count, Dataset, ImageTable
from . import FormatSettings, detect_format, format_named
from .txt_kinds import is_label
from .yolo_bulk import parse_bulk
from .yolo_rows import parse_rows
from .yolo_shapes import KEYPOINTS, ORIENTED, kind_of_outlines, without_keypoints

TITLE = "YOLO txt"
PER_IMAGE = True

BATCH_FILES = 1000

_USUAL_FILE = 2**16  # bytes; a larger one is checked against the limit
_BLOCK = 4096  # a file system may return a file in parts, but none smaller than this


def detect(path: str, first_text: str) -> bool:
    return bool(
        re.search(r"(?:\A|[\r\n])[ \t]*\d+(\.\d*(e\+\d+)?)?([ \t]+-?[01]?\.?\d+(e-?\+?\d+)?){4}", first_text[:4096])
    )


def read(files: Sequence[str], settings: FormatSettings) -> Iterator[Dataset]:
    for start in track(range(0, len(files), BATCH_FILES), "Reading labels"):
        for paths, contents, problems in read_files(files[start : start + BATCH_FILES]):
            labels = {path: data or b"" for path, data in zip(paths, contents, strict=True)}
            others = [path for path, data in labels.items() if not is_label(data, path)]
            for path in others:
                del labels[path]
            part = parse_files(
                ImageTable.of([""] * len(labels), list(labels)), list(labels.values()), problems, settings
            )
            yield part.with_warnings(
                *(codes.NOT_LABELS.at(path, None, "This holds no rows of boxes.") for path in others)
            )


class Files(NamedTuple):
    """Some label files that were read."""

    paths: list[str]
    contents: list[bytes | None]  # None for a file that does not exist
    problems: list[Problem]


def read_files(paths: Sequence[str]) -> Iterator[Files]:
    """Read label files, in one batch unless they are large. This loop is where a large set takes its time."""
    contents: list[bytes | None] = []
    problems: list[Problem] = []
    start = large_bytes = 0
    for path in paths:
        try:
            descriptor = os.open(path, OPEN_FLAGS)  # which takes half the time of a file object
            try:
                data = os.read(descriptor, _BLOCK)
            finally:
                os.close(descriptor)
        except (OSError, ValueError):
            contents.append(read_label(path, problems))
            continue
        if len(data) < _BLOCK:
            contents.append(data)
            continue
        contents.append(read_label(path, problems))
        large_bytes += len(contents[-1] or b"")
        if large_bytes > limits.MB:
            yield Files(list(paths[start : start + len(contents)]), contents, problems)
            start += len(contents)
            large_bytes = 0
            contents = []
            problems = []
    if contents:
        yield Files(list(paths[start:]), contents, problems)


def read_label(path: str, problems: list[Problem]) -> bytes | None:
    """Return a label file's bytes, or None if there is no such file."""
    try:
        with open(path, "rb") as file:
            data = file.read(_USUAL_FILE)
        return data if len(data) < _USUAL_FILE else read_bytes(path, limits.LABEL_BYTES, LabelError)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        if not os.path.islink(path):
            return None
        what = "This is a link to a file that does not exist."
        problems.append(codes.BAD_ROW.at(path, None, what, "Restore that file, or remove the link and its image."))
        return b""
    except OSError as error:
        what = f"The file cannot be read ({error.strerror})."
        problems.append(codes.BAD_ROW.at(path, None, what, "Check its permissions."))
        return b""


def parse_files(
    images: ImageTable, contents: Sequence[bytes], problems: list[Problem], settings: FormatSettings
) -> Dataset:
    """Return some images with the boxes in the contents of their label files."""
    contents = without_keypoints(contents, settings.pose_columns)
    more = KEYPOINTS if settings.pose_columns else ""
    boxes, irregular = parse_bulk(contents)
    if not irregular and not problems:
        return Dataset(images, boxes, more_than_boxes=more)
    tables = [boxes.take(~np.isin(boxes.image_index, irregular))]
    for index in irregular:
        path = images.label_paths[index]
        known = len(problems)
        rows = parse_rows(contents[index], path, problems)
        if not rows and len(problems) > known and (other := _other_format(contents[index], path)):
            problems[known:] = [codes.BAD_ROW.at(path, None, other)]
        if more in ("", ORIENTED) and any(problem.is_of(codes.POLYGON) for problem in problems[known:]):
            more = kind_of_outlines(contents[index])
        table = np.array(list(rows.values())).reshape(-1, 5)
        tables.append(BoxTable.of(table, np.full(len(rows), index), np.array(list(rows), int)))
    return _with_problems(Dataset(images, BoxTable.concatenate(tables), more_than_boxes=more), problems)


def _with_problems(dataset: Dataset, problems: list[Problem]) -> Dataset:
    """Mark each image that has a bad row, and count those rows."""
    errors = [problem for problem in problems if problem.is_of(codes.BAD_ROW)]
    bad_files = {problem.path for problem in errors}
    bad_images = [row for row, path in enumerate(dataset.images.label_paths) if path in bad_files]
    dataset = dataset.mark_bad(bad_images, problems)
    return dataset.with_left_out("bad-label", Count(0, sum(problem.line is not None for problem in errors)))


def _other_format(data: bytes, path: str) -> str | None:
    """Say which format a label has, if it is not YOLO txt. Advice on its rows would only mislead."""
    first_text = data[:4096].decode("utf-8", "replace")
    name = detect_format(path, first_text)
    if name is None or name == "yolo":
        return None
    from .unread import refusal

    return refusal(path, first_text) or f"This label is {format_named(name).TITLE}. Give {option('labels')} its folder."
