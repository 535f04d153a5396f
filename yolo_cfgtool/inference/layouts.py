"""Tells the layout of a model's output: from its metadata, and from its number of rows against the input's size."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..core.errors import ResultsError
from ..core.types import Floats, Resize, Size
from ..core.wording import format_size, option
from ..models.model import Config
from .network import Network
from .readers import BoxesAndScores, DecodedRows, FinalBoxes, Queries, RawHeads, Reader

_SEVERAL_STRIDES = (
    (8, 16),
    (16, 32),
    (4, 8, 16),
    (8, 16, 32),
    (4, 8, 16, 32),
    (8, 16, 32, 64),
    (4, 8, 16, 32, 64),
    (8, 16, 32, 64, 128),
)
_SINGLE_STRIDES = ((8,), (16,), (32,))
_ANCHORS_PER_CELL = range(2, 9)


class Layout(NamedTuple):
    """How a model's output is read, and what that tells of the model."""

    title: str
    read: Reader
    classes: int  # or 0 if only its boxes will tell
    resize: Resize = "letterbox"  # as the programs that write this layout do
    is_final: bool = False  # it needs no NMS


def find_layout(network: Network, size: Size, config: Config | None) -> Layout:
    """Run a model on a grey image, and tell the layout of its output.

    Raises:
        ResultsError: The output has no known layout, or could have either of two.
    """
    outputs = network.run(np.full((network.channels, size[1], size[0]), 0.5, np.float32))
    boxes_at = _find_boxes_output(outputs)
    if boxes_at is not None:
        return Layout(
            "boxes and confs", BoxesAndScores(size, boxes_at), outputs[1 - boxes_at].shape[2], resize="stretch"
        )
    first = outputs[0]
    if first.ndim > 3:
        return _raw_heads(network, config)
    classes = len(network.names or ())
    if (first.ndim == 2 and first.shape[1] == 7) or (first.ndim == 3 and _says_it_has_nms(network)):
        return _final_boxes(classes)
    if first.ndim < 3 or max(first.shape[1:]) < 5:
        raise network.refuse(f"Its output has the shape {first.shape}, which holds no boxes.")
    if _holds_queries(network, first[0]):
        lists_class = first.shape[2] == 6 and bool((first[0, :, 5] % 1 == 0).all())
        if not lists_class:
            classes = first.shape[2] - 4
        return Layout(
            "RT-DETR's queries", Queries(size, classes, lists_class), classes, resize="stretch", is_final=True
        )
    return _choose_rows(network, outputs, size, config)


def _find_boxes_output(outputs: Sequence[Floats]) -> int | None:
    if len(outputs) == 2:
        for index, (boxes, scores) in enumerate([outputs, outputs[::-1]]):
            if scores.ndim == 3 and boxes.shape[1:] == (scores.shape[1], 1, 4):
                return index
    return None


def _raw_heads(network: Network, config: Config | None) -> Layout:
    if config is None:
        what = "This puts out raw heads, which only its anchors turn into boxes."
        raise ResultsError(f"{what} Pass {option('config')} with its cfg, yaml or checkpoint.", network.path)
    return Layout("raw heads", RawHeads(config), config.class_count or 0)


def _final_boxes(classes: int) -> Layout:
    return Layout("final boxes", FinalBoxes(classes), classes, is_final=True)


def _says_it_has_nms(network: Network) -> bool:
    arguments = network.stated("args")
    has_nms = isinstance(arguments, dict) and bool(arguments.get("nms"))
    return has_nms or (network.stated("end2end") is True and network.metadata.get("head") != "RTDETRDecoder")


def _holds_queries(network: Network, rows: Floats) -> bool:
    """Of the ultralytics package's models, only RT-DETR gives every box as shares of the input."""
    boxes = rows[:, :4]
    return "task" in network.metadata and bool(boxes.max() <= 1 and boxes.min() >= 0 and boxes.any(axis=1).all())


def _choose_rows(network: Network, outputs: Sequence[Floats], size: Size, config: Config | None) -> Layout:
    shape = outputs[0].shape
    possible = list(_possible_rows(network, outputs, config))
    could_be_final = shape[2] == 6
    fitting = [rows for rows in possible if _fits_input(rows, outputs[0][0], size, config, could_be_final)]
    if not fitting and could_be_final:
        return _final_boxes(len(network.names or ()))
    if not fitting and network.names:
        fitting = possible  # the names tell how many columns are classes
    if len(fitting) == 1:
        rows = fitting[0]
        return Layout("rows with objectness" if rows.has_objectness else "rows without objectness", rows, rows.classes)
    what = f"Its output has the shape {shape}, and at {format_size(size)} that"
    if fitting:
        what += " could be rows with objectness, as YOLOv5 has them, or without, as YOLOv8 has them."
    else:
        what += " suits no known heads."
    raise network.refuse(f"{what} Pass {option('config')} if it has anchors, or export it with its class names.")


def _possible_rows(network: Network, outputs: Sequence[Floats], config: Config | None) -> Iterator[DecodedRows]:
    """Yield the ways to read the first output that the metadata allows."""
    has_masks = len(outputs) == 2 and outputs[1].ndim == 4
    masks = outputs[1].shape[1] if has_masks else 0
    task = network.metadata.get("task")  # only the ultralytics package states one, and it has no objectness
    named = len(network.names or ())
    # YOLOv7 trains no score for a single class. Its exports are those without names.
    is_yolov7 = config.trainer_record.one_class_is_objectness if config else not named
    for has_objectness, is_transposed in (True, False), (False, False), (False, True):
        columns = outputs[0].shape[1 if is_transposed else 2]
        classes = columns - masks - (5 if has_objectness else 4)
        if task == "pose" and classes > named:
            classes = named
        if classes > 0 and named in (0, classes) and not (task and has_objectness):
            scores_objectness = has_objectness and is_yolov7 and classes == 1
            yield DecodedRows(has_objectness, classes, is_transposed, scores_objectness)


def _fits_input(rows: DecodedRows, table: Floats, size: Size, config: Config | None, could_be_final: bool) -> bool:
    """Tell whether heads on this input give so many rows: one for each cell, or with objectness one for each anchor."""
    if rows.is_transposed:
        table = table.T
    if config and len(table) == config.cost().predictions:
        return rows.has_objectness
    stride_sets = [*_SEVERAL_STRIDES]
    if not could_be_final and len(table) > table.shape[1]:  # a round number of final boxes often fills one grid
        stride_sets += _SINGLE_STRIDES
    cell_counts = [_count_cells(size, strides) for strides in stride_sets]
    if len(table) in cell_counts:
        # YOLOv6 has no anchors, and fills the column of objectness with ones.
        if (table[:, 4] == 1).all():
            return rows.has_objectness
        if not rows.has_objectness:
            return True
    return rows.has_objectness and any(len(table) == cells * k for cells in cell_counts for k in _ANCHORS_PER_CELL)


def _count_cells(size: Size, strides: Sequence[int]) -> int:
    return sum(math.ceil(size[0] / stride) * math.ceil(size[1] / stride) for stride in strides)
