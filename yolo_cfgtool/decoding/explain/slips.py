"""The usual mistakes, each with what it changes and how to mend it."""

from collections.abc import Iterator
from typing import Any, NamedTuple, get_args

import numpy as np

from ...core.problems import Problem, Rule
from ...core.types import Floats, Resize
from ...core.wording import format_pairs
from ..decoding import Placement, placement
from .scene import Scene

ANCHORS = Rule(
    "anchors",
    "explain",
    "error",
    "The code uses other anchors. The message gives those that its boxes imply.",
    bad="The stock anchors",
    good="The model's own anchors",
)
HEAD_ORDER = Rule(
    "head-order",
    "explain",
    "error",
    "The code has the right anchors on the wrong heads or slots.",
    bad="anchors[i]",
    good="anchors[mask[i]]",
)
SCALE_X_Y = Rule(
    "scale-x-y",
    "explain",
    "error",
    "The code has another family's formula for the centre.",
    bad="col + sigmoid(t)",
    good="col + 2 * sigmoid(t) - 0.5",
)
SIZE_FORMULA = Rule(
    "size-formula",
    "explain",
    "error",
    "The code has another family's formula for the size.",
    bad="anchor * exp(t)",
    good="anchor * (2 * sigmoid(t))^2",
)
TRANSPOSED = Rule(
    "transposed",
    "explain",
    "error",
    "The code swaps row and column.",
    bad="x = row + ...",
    good="x = col + ...",
)
CORNERS = Rule(
    "corners",
    "explain",
    "error",
    "The code gives corners, not centre and size.",
    bad="x1, y1, x2, y2",
    good="cx, cy, w, h",
)
OBJECTNESS = Rule(
    "objectness",
    "explain",
    "error",
    "The code leaves objectness out of the score.",
    bad="score = p",
    good="score = objectness * p",
)
LETTERBOX = Rule(
    "letterbox",
    "explain",
    "error",
    "The code undoes the wrong resize.",
    bad="x * image_w / input_w",
    good="(x - pad_x) / scale",
)
UNEXPLAINED = Rule(
    "unexplained",
    "explain",
    "error",
    "The boxes differ in another way. The message says what they have in common, and shows the worst pair.",
    bad="x + 7",
    good="x",
)

_USUAL_SCALES = (1, 2, 1.05, 1.1, 1.2)
_STOCK_ANCHORS = {
    "YOLOv3 and YOLOv5": "10,13 16,30 33,23 30,61 62,45 59,119 116,90 156,198 373,326",
    "yolov3-tiny and yolov4-tiny": "10,14 23,27 37,58 81,82 135,169 344,319",
    "YOLOv4 and YOLOv7": "12,16 19,36 40,28 36,75 76,55 72,146 142,110 192,243 459,401",
    "the P6 models of YOLOv5 and YOLOv7": "19,27 44,40 38,94 96,68 86,152 180,137 "
    "140,301 303,264 238,542 436,615 739,380 925,792",
    "YOLOv2 on COCO": "18.33,21.68 59.98,66 106.83,175.18 252.25,112.89 312.66,293.38",
    "YOLOv2 on VOC": "42.31,55.41 102.17,128.3 161.79,259.17 303.08,154.9 359.56,320.23",
    "yolov2-tiny on VOC": "34.56,38.08 109.44,141.12 212.16,364.16 301.44,163.52 531.84,336.64",
}


class Slip(NamedTuple):
    change: dict[str, Any]  # to a Variant
    problem: Problem


class Implied(NamedTuple):
    """The anchors that the user's boxes imply. NaN where no box tells."""

    anchors: Floats
    errors: Floats
    is_tested: bool  # some slot has boxes of unlike sizes, so a wrong formula would not fit as well


def usual_slips(scene: Scene) -> list[Slip]:
    decodings = [head.decoding for head in scene.config.heads]
    scales = ", ".join(dict.fromkeys(f"{each.scale_x_y:g}" for each in decodings))
    centre = f"use (cell + s * sigmoid(t) - (s - 1) / 2) * stride, with s = {scales}" + " by head" * ("," in scales)
    used, right = ("anchor * exp(t)", "anchor * (2 * sigmoid(t))^2")[:: 1 if decodings[0].formula.squared else -1]
    columns = "give centre x, centre y, width and height"
    table: list[tuple[dict[str, Any], Rule, str, str]] = [
        *(
            ({"scale_x_y": s}, SCALE_X_Y, f"your centres are those of scale_x_y = {s:g}", centre)
            for s in _USUAL_SCALES
            if scales != f"{s:g}"
        ),
        ({"other_size_formula": True}, SIZE_FORMULA, f"your sizes are {used}", f"use {right}"),
        (
            {"transposed": True},
            TRANSPOSED,
            "your boxes have row and column swapped",
            "add the column to x, and the row to y",
        ),
        ({"columns": "corners"}, CORNERS, "your rows hold two corners", columns),
        ({"columns": "corner"}, CORNERS, "your rows start with the top left corner", columns),
        ({"objectness": False}, OBJECTNESS, "your scores leave objectness out", "multiply them by it"),
    ]
    return [*(Slip(change, rule.on_line(None, what, fix)) for change, rule, what, fix in table), *_resize_slips(scene)]


def _resize_slips(scene: Scene) -> Iterator[Slip]:
    image, right = (int(scene.image[0]), int(scene.image[1])), scene.placement
    stretch, letterbox = (placement(scene.config, image, resize) for resize in get_args(Resize))
    padding, scale = format_pairs([tuple(right.padding)], 2), format_pairs([tuple(right.scale)], 4)
    fix = f"subtract {padding} from the centre, then multiply by {scale}"
    seen = [right]
    for what, other in {
        "your boxes are still in the network's input": Placement(np.zeros(2), np.ones(2)),
        "your code undoes a stretch, but the image was letterboxed": stretch,
        "your code undoes a letterbox, but the image was stretched": letterbox,
        "your code undoes a letterbox, and leaves out its padding": letterbox._replace(padding=np.zeros(2)),
    }.items():
        if not any(np.allclose(other, each) for each in seen):
            seen.append(other)
            yield Slip({"placement": other}, LETTERBOX.on_line(None, what, fix))


def anchor_finding(implied: Implied, scene: Scene) -> Problem | None:
    """None if they may be the right ones, or the boxes are too few to tell them from any other fault of size."""
    if not (np.abs(implied.anchors - scene.anchors) > implied.errors).any():
        return None
    ends = np.cumsum([len(head.mask) for head in scene.config.heads])[:-1]
    decimals = int(np.nanmedian(implied.errors) < 0.5)
    used, right = (
        " | ".join(format_pairs(own, places) for own in np.split(anchors, ends)).replace("nan", "?")
        for anchors, places in ((implied.anchors, decimals), (scene.anchors, 2))
    )
    fix = f"use {right}, head by head in the order of the outputs"
    if _all_among(implied, scene.anchors):
        return HEAD_ORDER.on_line(None, f"your code has the right anchors in the wrong places: {used}", fix)
    for name, text in _STOCK_ANCHORS.items():
        if _all_among(implied, np.array([pair.split(",") for pair in text.split()], float), 0.01):
            return ANCHORS.on_line(
                None, f"your boxes imply the anchors {used}, which are the stock ones of {name}", fix
            )
    return ANCHORS.on_line(None, f"your boxes imply the anchors {used}", fix) if implied.is_tested else None


def _all_among(implied: Implied, anchors: Floats, slack: float = 0) -> bool:
    differs = np.abs(implied.anchors[:, None] - anchors) > implied.errors[:, None] + slack
    return not np.any(differs, axis=2).all(axis=1).any()
