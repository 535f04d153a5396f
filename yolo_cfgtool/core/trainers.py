"""The programs that train a config, and how each of them behaves."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from .options import MetricName, Resize
from .rules import Quirk


@dataclass(frozen=True, eq=False)
class Trainer:
    name: str
    metric: MetricName  # what it matches boxes to anchors by
    resize: Resize
    misreads: Mapping[Quirk, str] = field(repr=False)  # what it makes of each, and the fix
    size_flag: str = ""  # where the input size is no part of the config
    config_flag: str = ""  # without which training takes the anchors of the weights that it starts from
    equal_heads: bool = False  # every head has as many anchors
    drops_unmatched: bool = False  # a box that is unlike every anchor trains nothing
    autoanchor: bool = False
    floors_letterbox: bool = False  # the image's shorter side becomes whole pixels
    orders_by_one_anchor: bool = False  # its order check compares the first and last anchor, not whole rows


_NO_BOXES = "the trainer finds no boxes there; save as plain UTF-8"

ALEXEYAB = Trainer(
    "alexeyab",
    metric="iou",
    resize="stretch",
    floors_letterbox=True,
    misreads={
        Quirk.LIST_BOM: "darknet cannot open its first image; save without one",
        Quirk.LABEL_BOM: _NO_BOXES,
        Quirk.REAL_CLASS: "darknet shifts every field after it; write 0",
        Quirk.POLYGON: "darknet takes the first four numbers for a box; write boxes",
    },
)
YOLOV5 = Trainer(
    "yolov5",
    metric="fitness",
    resize="letterbox",
    size_flag="--img",
    config_flag="--cfg",
    drops_unmatched=True,
    equal_heads=True,
    autoanchor=True,
    misreads={
        Quirk.LABEL_BOM: _NO_BOXES,
        Quirk.MIXED_ROWS: "YOLOv5 takes each box for two points; use one kind",
        Quirk.OUTSIDE: "YOLOv5 discards the image; clip them",
        Quirk.BLANK_ROW: "YOLOv5 discards the image; delete them",
    },
)
YOLOV7 = replace(YOLOV5, name="yolov7", orders_by_one_anchor=True)
