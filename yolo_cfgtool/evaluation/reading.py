"""Reads the predictions that trainers and devices write, and those that a program holds in memory."""

import os
import re
from collections.abc import Mapping
from itertools import chain
from operator import attrgetter
from typing import Annotated, Any

import msgspec
import numpy as np

from ..core import limits
from ..core.errors import ResultsError
from ..core.values import path_of
from ..core.wording import excerpt
from ..dataset.formats.coco import id_of
from ..decoding.detections import Detections
from .results import Results
from .text_results import KINDS, number_in_order, read_folder, read_text, require_sound

IN_MEMORY = "the predictions in memory"

_ClassId = Annotated[int, msgspec.Meta(ge=0, le=limits.CLASSES)]


class _CocoResult(msgspec.Struct, gc=False):
    image_id: int | float | str
    category_id: _ClassId
    bbox: tuple[float, float, float, float]
    score: float
    file_name: str = ""  # only the ultralytics package writes this


class _DarknetBox(msgspec.Struct, gc=False):
    center_x: float
    center_y: float
    width: float
    height: float


class _DarknetObject(msgspec.Struct, gc=False):
    class_id: _ClassId
    relative_coordinates: _DarknetBox
    confidence: float
    name: str = ""


class _DarknetFrame(msgspec.Struct):
    filename: str
    objects: list[_DarknetObject]


def read_results(path: str) -> Results:
    """Read a file or folder of predictions.

    Raises:
        ResultsError: They are of no known kind, or any part of them cannot be read.
    """
    if os.path.isdir(path):
        return read_folder(path)
    if not os.path.exists(path):
        raise ResultsError(f"This does not exist (looked for {os.path.abspath(path)}). Check the path.", path)
    text = read_text(path)
    if not re.match(r"\s*\[\s*([{\]]|$)", text):
        raise ResultsError(f"This is no list of predictions. {KINDS}", path)
    read = _read_darknet_json if '"objects"' in text[:4096] else _read_coco_json
    try:
        return require_sound(read(text, path))
    except msgspec.ValidationError as error:
        raise ResultsError(f"A prediction cannot be read: {error}. Write the results again.", path) from None
    except (msgspec.DecodeError, UnicodeError) as error:
        cause = "holds NaN, so check the model" if re.search(r"(?i)[:,\[]\s*-?(nan|inf)", text) else "may be cut off"
        raise ResultsError(f"This cannot be read ({error}). It {cause}. Write the results again.", path) from None


def _read_coco_json(text: str, path: str) -> Results:
    found = msgspec.json.decode(text, type=list[_CocoResult], strict=False)
    has_file_names = bool(found) and all(map(attrgetter("file_name"), found))
    keys, image_index = number_in_order(list(map(attrgetter("file_name" if has_file_names else "image_id"), found)))
    boxes = chain.from_iterable(map(attrgetter("bbox"), found))
    return Results(
        path=path,
        images=keys if has_file_names else list(map(id_of, keys)),
        image_index=image_index,
        class_id=np.fromiter(map(attrgetter("category_id"), found), int, len(found)),
        numbers=np.fromiter(boxes, float, 4 * len(found)).reshape(-1, 4),
        scores=np.fromiter(map(attrgetter("score"), found), float, len(found)),
        columns="top left corner and size",
        in_pixels=True,
        namings=("path",) if has_file_names else ("id", "number", "path", "leading-number"),
        numberings=("from-0", "from-1", "categories", "coco-91"),
    )


def _read_darknet_json(text: str, path: str) -> Results:
    # Darknet escapes nothing, so a path of Windows makes its JSON invalid.
    text = re.sub(r'(?m)^ ?"filename":".*', lambda line: line[0].replace("\\", "/"), text)
    frames = msgspec.json.decode(text, type=list[_DarknetFrame])
    found = [each for frame in frames for each in frame.objects]
    return Results(
        path=path,
        images=[frame.filename for frame in frames],
        image_index=np.arange(len(frames)).repeat([len(frame.objects) for frame in frames]),
        class_id=np.array([each.class_id for each in found], int),
        numbers=np.array([msgspec.structs.astuple(each.relative_coordinates) for each in found]).reshape(-1, 4),
        scores=np.array([each.confidence for each in found]),
        names={each.class_id: each.name for each in found},
    )


def read_mapping(found: Mapping[Any, Any]) -> Results:
    """Take rows of left, top, right, bottom, score and class, in pixels, by the path of their image."""
    paths = [path_of("results", image) for image in found]
    tables = [_as_rows(image, rows) for image, rows in found.items()]
    table = np.concatenate([np.empty((0, 6)), *tables])
    results = Results(
        path=IN_MEMORY,
        images=paths,
        image_index=np.arange(len(tables)).repeat([len(rows) for rows in tables]),
        class_id=table[:, 5].astype(int),
        numbers=table[:, :4],
        scores=table[:, 4],
        columns="corners",
        in_pixels=True,
    )
    return require_sound(results)


def _as_rows(image: object, rows: Any) -> np.ndarray:
    if isinstance(rows, Detections):
        return np.column_stack([rows.xyxy, rows.best_scores, rows.class_ids])
    hint = "Give rows of left, top, right, bottom, score and class."
    try:
        table = np.asarray(rows, float)
    except (TypeError, ValueError):
        raise ResultsError(f"The predictions for {excerpt(image)} are no table of numbers. {hint}") from None
    if not table.size:
        return np.empty((0, 6))
    if table.ndim != 2 or table.shape[1] != 6:
        raise ResultsError(f"The predictions for {excerpt(image)} have the shape {table.shape}. {hint}")
    classes = table[:, 5]
    if not ((classes == classes.round()) & (classes >= 0) & (classes <= limits.CLASSES)).all():
        raise ResultsError(f"A row for {excerpt(image)} does not end with a class id. {hint}")
    return table
