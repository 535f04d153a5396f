"""Trained models. They are only read, and nothing in them is imported or called."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from ...core import limits
from ...core.errors import ConfigError
from ...core.extras import required
from ...core.head_kinds import Decoding
from ...core.model import Head
from ...core.types import Floats, Size
from ...trainers.trainer import Trainer
from ..model import Config
from ..sizes import DEFAULT_SIZE, grid_at, rounded_size
from ..source import AnchorFreeError, Source


class TrainedHead(NamedTuple):
    """What a trained model holds of one head."""

    anchors: Floats
    stride: float | None
    classes: int | None
    decoding: Decoding
    in_cells: bool = False


def model_config(
    source: Source,
    name: str,
    kind: str,
    heads: Sequence[TrainedHead],
    size: Size | None,
    trainer: Trainer,
    names: object = None,
) -> Config:
    """Make a Config of a model's heads. `names` is what the model stores as its class names, if anything."""
    counts = [len(head.anchors) for head in heads]
    source.limit_anchors(sum(counts), None)
    values = np.concatenate([head.anchors for head in heads])
    if not (np.abs(values) <= limits.PIXELS).all():
        raise ConfigError("Its anchors are not valid sizes. Export the model again.", source.path)
    strides = source.strides([head.stride for head in heads])
    steps = [pair and pair[0] for pair in strides]
    sides = [*filter(None, steps), *(size or ())]
    source.limit_shape(sides, [head.classes or 0 for head in heads], "Export the model again.")
    stated = source.options.size or size
    size, warnings = rounded_size(stated or DEFAULT_SIZE, steps)
    built = tuple(
        Head(
            kind=kind,
            grid=grid_at(size, stride),
            stride=stride,
            classes=head.classes,
            mask=tuple(range(end - len(head.anchors), end)),
            listed=tuple(map(tuple, values.tolist())),
            decoding=head.decoding,
            fault=_fault(heads[0].anchors, values),
            in_cells=head.in_cells,
        )
        for head, stride, end in zip(heads, strides, accumulate(counts), strict=True)
    )
    return Config(
        path=source.path,
        format=name,
        purpose="model",
        trainer_record=source.trainer(trainer),
        options=source.options,
        warnings=warnings,
        heads=built,
        stated_size=size if stated else None,
        names=class_names(names),
    )


def _fault(first_head: Floats, anchors: Floats) -> str | None:
    if np.allclose(first_head.ravel(), np.arange(first_head.size)):
        return "The anchors are placeholders, as the model was trained with a count of anchors and --noautoanchor."
    return f"An anchor has a side of {anchors.min():g}." if anchors.min() <= 0 else None


def class_names(stored: object) -> tuple[str, ...] | None:
    """Return a model's class names from a list, or a dict by id. Names that are only the ids count as none."""
    if isinstance(stored, dict):
        stored = [stored.get(index) for index in range(len(stored))]
    if not isinstance(stored, list | tuple) or not all(isinstance(name, str) for name in stored):
        return None
    are_ids = all(name in (str(index), f"class{index}") for index, name in enumerate(stored))
    return None if are_ids else tuple(stored)


def unreadable_model(kind: str, path: str) -> ConfigError:
    """Make the error for a kind of model whose anchors cannot be read."""
    return ConfigError(
        f"This is {kind}, whose anchors cannot be read. Give the checkpoint that it was made from.", path
    )


def read_onnx(source: Source) -> Config:
    """Read an export, if the onnx package is installed."""
    required("onnx", f"reading {source.path}")
    from .onnx_heads import read_heads

    return read_heads(source)


def anchor_free(message: str, path: str, names: object, size: Size | None = None, head: str = "") -> AnchorFreeError:
    """Make the error for a trained model without anchors, with what it states besides."""
    error = AnchorFreeError(message, path, head=head)
    error.names = class_names(names)
    error.classes = len(names) if isinstance(names, dict | list | tuple) else None
    error.size = size
    return error
