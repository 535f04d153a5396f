"""Trained models. They are only read, and nothing in them is imported or called."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core import limits
from ...core.errors import ConfigError
from ...core.extras import require_extra
from ...core.head_kinds import Decoding
from ...core.model import Head
from ...core.types import Floats, Size
from ...trainers.trainer import Trainer
from ..model import Config
from ..sizes import DEFAULT_SIZE, grid_at, rounded_size
from ..source import Source


class TrainedHead(NamedTuple):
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
    source.limit_anchors(sum(len(head.anchors) for head in heads), None)
    values = np.concatenate([head.anchors for head in heads])
    strides = source.strides([(head.stride, head.stride) if head.stride else None for head in heads])
    if not ((np.abs(values) <= limits.PIXELS).all() and all(1 <= pair[0] <= limits.PIXELS for pair in strides if pair)):
        raise ConfigError("Its anchors or strides are not valid sizes. Export the model again.", source.path)
    if not all(0 <= (head.classes or 0) <= limits.CLASSES for head in heads) or not all(
        0 < side <= limits.PIXELS for side in size or ()
    ):
        raise ConfigError("Its class count or input size is out of range. Export the model again.", source.path)
    is_size_assumed = not (source.options.size or size)
    size, warnings = rounded_size(source.options.size or size or DEFAULT_SIZE, [pair and pair[0] for pair in strides])
    fault = None
    if np.allclose(heads[0].anchors.ravel(), np.arange(heads[0].anchors.size)):
        fault = "The anchors are placeholders, as the model was trained with a count of anchors and --noautoanchor."
    elif values.min() <= 0:
        fault = f"An anchor has a side of {values.min():g}."
    listed, ends = tuple((w, h) for w, h in values.tolist()), np.cumsum([len(head.anchors) for head in heads]).tolist()
    built = tuple(
        Head(
            None,
            kind,
            None,
            grid_at(size, stride),
            stride,
            head.classes,
            tuple(range(end - len(head.anchors), end)),
            listed,
            head.decoding,
            fault,
            head.in_cells,
        )
        for head, stride, end in zip(heads, strides, ends, strict=True)
    )
    trainer = source.trainer(trainer)
    return Config(
        source.path,
        name,
        size,
        trainer.resize,
        built,
        warnings=warnings,
        program=trainer,
        options=source.options,
        names=class_names(names),
        is_size_assumed=is_size_assumed,
    )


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
    require_extra("onnx", f"reading {source.path}")
    from .onnx_heads import read_heads

    return read_heads(source)
