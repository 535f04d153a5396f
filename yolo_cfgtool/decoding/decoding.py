"""`decode`: the reference for a post-processor."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..core.errors import TensorError
from ..core.model import Head
from ..core.options import DecodeOptions, Layout
from ..core.types import Floats, PathArgument, Resize, SizeArgument
from ..core.wording import option
from ..models import as_config
from ..models.model import Config
from .detections import Detections
from .formulas import (
    UNCERTAINTY_ROWS,
    box_rows,
    decode_boxes,
    is_activated,
    offset_shares,
    require_decodable,
    sigmoid,
    softmax,
)
from .shapes import as_arrays, decoded_rows, per_head

_STEP = 0.02  # dequantised shares can lie a step outside 0..1


class HeadValues(NamedTuple):
    """A head's tensor, with a row for each slot and cell."""

    entries: Floats  # (slots, rows, cols, 4) of the box, as they came
    activated: bool
    objectness: Floats
    classes: Floats  # (rows, classes): each one's score without objectness
    given_scores: Floats  # (slots, 1 + classes, rows, cols): objectness and the classes, as they came


def decode(
    outputs: Sequence[ArrayLike] | Floats,
    config: Config | PathArgument,
    *,
    image_size: SizeArgument | None = None,
    resize: Resize | None = None,
    activated: bool | None = None,
    layout: Layout | None = None,
    scale: float | Sequence[float] | None = None,
    zero_point: float | Sequence[float] | None = None,
) -> Detections:
    """Turn the head tensors of one image into boxes, as the trainer does.

    Args:
        outputs: One array per head, in file order. Or the single, decoded output of a YOLOv5 or YOLOv7 export.
        config: The config or trained model, as a path or loaded.
        image_size: Give boxes in pixels of an image of this size. By default the network's input.
        resize: How that image was brought to the input size. By default as the trainer does.
        activated: Whether the values have passed the logistic function. By default as the head gets them.
        layout: The order of the axes: "nchw", "nhwc", or "ahwe" for slots, rows, columns and entries.
        scale: The scale of quantised values: one number, or one per head.
        zero_point: Their zero point, likewise.

    Returns:
        A box for every head, slot, row and column, in that order. Use `filter` and `nms` on it.

    Raises:
        TensorError: The arrays do not suit the heads. The message gives the likely cause.
    """
    options = DecodeOptions(
        image_size=image_size, resize=resize, activated=activated, layout=layout, scale=scale, zero_point=zero_point
    )
    config = as_config(config)
    return detections_of(head_values(outputs, config, options), config, options)


def head_values(
    outputs: Sequence[ArrayLike] | Floats, config: Config, options: DecodeOptions, *, wary: bool = False
) -> list[HeadValues]:
    """Bring the outputs into one form. If `wary`, what looks activated is not taken for logits without being told."""
    for head in config.heads:
        require_decodable(head, config.path)
    if len({head.classes for head in config.heads}) > 1:
        raise TensorError("The heads differ in `classes`. Give them all the same.", config.path)
    arrays = as_arrays(outputs)
    if (rows := decoded_rows(arrays, config, options)) is not None:
        return _undecoded(rows, config)
    values = []
    for index, (head, tensor) in enumerate(zip(config.heads, per_head(arrays, config, options), strict=True)):
        activated = is_activated(head, options.activated)
        tensor = tensor[:, : head.decoding.box_entries + 1 + head.class_count]  # mask coefficients are no part of a box
        suspect = activated or (wary and options.activated is None)
        if suspect and activated != bool(tensor.min() >= -_STEP and tensor.max() <= 1 + _STEP):
            raise TensorError(_wrong_activation(index, head, activated), config.path, head.line)
        values.append(_values(tensor.clip(0, 1) if activated else tensor, head, activated))
    return values


def _undecoded(rows: Floats, config: Config) -> list[HeadValues]:
    """Turn the rows of an export back into the activated tensors that decode to them."""
    values = []
    for head in config.heads:
        cols, height = head.grid or (0, 0)
        count = len(head.mask) * height * cols
        tensor = rows[:count, : 5 + head.class_count].reshape(len(head.mask), height, cols, -1)
        rows = rows[count:]
        cells = np.stack(np.meshgrid(np.arange(cols), np.arange(height)), axis=-1)
        offsets = offset_shares(head, tensor[..., :2] / np.divide(config.size, (cols, height)) - cells)
        sizes = np.sqrt(tensor[..., 2:4].clip(0) / np.array(head.anchors)[:, None, None]) / 2
        scores = _values(tensor.transpose(0, 3, 1, 2), head, activated=True)
        values.append(scores._replace(entries=np.concatenate([offsets, sizes], axis=-1)))
    return values


def _wrong_activation(index: int, head: Head, activated: bool) -> str:
    if activated:
        return (
            f"Output {index} has values outside 0..1, so it has passed no logistic. Pass {option('activated', False)}."
        )
    hint = f"Pass {option('activated', True)}."
    if not head.decoding.formula.squared:
        hint = f"Export without it, since {option('activated', True)} is only for heads whose sizes pass one."
    return f"All values of output {index} lie in 0..1, so it seems to have passed a logistic already. {hint}"


def _values(tensor: Floats, head: Head, activated: bool) -> HeadValues:
    at = head.decoding.box_entries
    objectness = tensor[:, at]
    classes = tensor[:, at + 1 :]
    if not activated:
        objectness = sigmoid(objectness)
        classes = softmax(classes, axis=1) if head.decoding.softmax else sigmoid(classes)
    if head.decoding.formula.uncertain:
        classes *= 1 - sigmoid(tensor[:, UNCERTAINTY_ROWS]).mean(1, keepdims=True)
    by_row = classes.transpose(0, 2, 3, 1).reshape(objectness.size, head.class_count)
    return HeadValues(
        tensor[:, box_rows(head)].transpose(0, 2, 3, 1), activated, objectness.ravel(), by_row, tensor[:, at:]
    )


def detections_of(values: Sequence[HeadValues], config: Config, options: DecodeOptions) -> Detections:
    """Decode every row of every head."""
    boxes = []
    cells = []
    for index, (head, head_tensor) in enumerate(zip(config.heads, values, strict=True)):
        slots, rows, cols, _ = head_tensor.entries.shape
        boxes.append(
            decode_boxes(head, head_tensor.entries, config.size, (cols, rows), head_tensor.activated).reshape(-1, 4)
        )
        cells.append(np.indices((1, slots, rows, cols)).reshape(4, -1).T + np.array([index, 0, 0, 0]))
    objectness = np.concatenate([value.objectness for value in values])
    scores = np.concatenate([value.classes for value in values])
    if scores.shape[1] == 1 and config.trainer_record.one_class_is_objectness:
        scores[:] = 1
    scores *= objectness[:, None]
    image = options.image_size or config.size
    xywh = config.place(image, options.resize).to_image(np.concatenate(boxes))
    return Detections(xywh, objectness, scores, np.concatenate(cells), image, config.heads[-1].decoding.nms_power)
