"""`decode`: the reference for a post-processor."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ..core.errors import TensorError
from ..core.model import Config
from ..core.options import FitOptions, require_loaded, size_or_none
from ..core.types import Floats, Resize, Size, SizeArgument
from .detections import Detections
from .formulas import UNCERTAINTY_ROWS, box_rows, decode_boxes, is_activated, require_decodable, sigmoid, softmax
from .shapes import per_head


def decode(
    outputs: Sequence[ArrayLike] | Floats,
    config: Config,
    *,
    image_size: SizeArgument | None = None,
    resize: Resize | None = None,
    activated: bool | None = None,
) -> Detections:
    """Every cell and slot of one image's head tensors as a box, ordered by head, slot, row and col."""
    require_loaded("config", config, Config)
    resize = FitOptions(resize).resize or config.resize
    image = size_or_none("image_size", image_size) or config.size
    for head in config.heads:
        require_decodable(head, config.path)
    if len({head.class_count for head in config.heads}) > 1:
        raise TensorError("the heads differ in `classes`; give them all the same", config.path)
    parts = [_decode_head(tensor, index, config, activated) for index, tensor in enumerate(per_head(outputs, config))]
    xywh = np.concatenate([part.xywh for part in parts])
    padding, scale = _placement(config, image, resize)
    xywh[:, :2] -= padding
    return Detections(
        xywh=xywh * np.tile(scale, 2),
        objectness=np.concatenate([part.objectness for part in parts]),
        scores=np.concatenate([part.scores for part in parts]),
        index=np.concatenate([part.index for part in parts]),
    )


def _decode_head(tensor: Floats, index: int, config: Config, said_activated: bool | None) -> Detections:
    head = config.heads[index]
    activated, first_class = is_activated(head, said_activated), head.decoding.box_entries + 1
    tensor = tensor[:, : first_class + head.class_count]  # mask coefficients are no part of a box
    if activated and not (tensor.min() >= 0 and tensor.max() <= 1):
        what = f"output {index} has values outside 0..1, so it has not passed a logistic"
        raise TensorError(f"{what}; pass activated=False", config.path, head.line)
    slots, _, rows, cols = tensor.shape

    objectness = tensor[:, first_class - 1] if activated else sigmoid(tensor[:, first_class - 1])
    classes = tensor[:, first_class:]
    if not activated:
        classes = softmax(classes, axis=1) if head.decoding.softmax else sigmoid(classes)
    if head.class_count == 1 and config.program.one_class_is_objectness:
        classes = np.ones_like(classes)
    weight = objectness
    if head.decoding.formula.uncertain:
        weight = objectness * (1 - sigmoid(tensor[:, UNCERTAINTY_ROWS]).mean(1))
    scores = (classes * weight[:, None]).transpose(0, 2, 3, 1)

    boxes = decode_boxes(head, tensor[:, box_rows(head)].transpose(0, 2, 3, 1), config.size, (cols, rows), activated)
    cells = np.indices((1, slots, rows, cols)).reshape(4, -1).T
    cells[:, 0] = index
    return Detections(boxes.reshape(-1, 4), objectness.ravel(), scores.reshape(len(cells), head.class_count), cells)


def _placement(config: Config, image: Size, resize: str) -> tuple[Floats, Floats]:
    """The image's offset in the input, and image pixels per input pixel."""
    (width, height), (image_w, image_h) = config.size, image
    if resize == "stretch":
        inner = np.array(config.size, float)
    elif not config.program.floors_letterbox:
        inner = np.multiply(image, min(width / image_w, height / image_h))
    elif width * image_h < height * image_w:
        inner = np.array([width, max(image_h * width // image_w, 1)], float)
    else:
        inner = np.array([max(image_w * height // image_h, 1), height], float)
    return (np.array(config.size) - inner) / 2, np.array(image) / inner
