"""YOLOv5, and YOLOv7, which descends from it."""

import os
from dataclasses import replace

from ..rules import Fault
from .trainer import STOPS, Outcome, Trainer

_IMAGES, _LABELS = (f"{os.sep}{name}{os.sep}" for name in ("images", "labels"))
_SKIPS = Outcome("skips the image")

YOLOV5 = Trainer(
    "yolov5",
    "YOLOv5",
    "yolov5",
    {
        **dict.fromkeys((Fault.LIST_CRLF, Fault.LIST_BLANK, Fault.REAL_CLASS, Fault.POLYGON, Fault.EMPTY_LINE)),
        **dict.fromkeys((Fault.BAD_IMAGE, Fault.TRUNCATED_IMAGE, Fault.LABEL_BOM, Fault.OUTSIDE), _SKIPS),
        Fault.BLANK_LINE: _SKIPS,
        Fault.LIST_BOM: Outcome("skips its first image"),
        Fault.MISSING_LABEL: Outcome("takes it for background", "warning"),
        Fault.MIXED_ROWS: Outcome("takes each box for two points"),
        Fault.EMPTY_BOX: Outcome("drops it"),
        Fault.DUPLICATE_ROW: Outcome("drops the copy", "warning"),
        Fault.CLASS_RANGE: STOPS,
    },
    metric="fitness",
    resize="letterbox",
    letterbox_scale=lambda images, size: size.max() / images.max(1),
    equal_heads=True,
    drops_unmatched=True,
    autoanchor=True,
    own_modules="C3.*|BottleneckCSP|GhostBottleneck|DWConvTranspose2d|Segment",
    torch_conv2d=True,
    size_flag="--img",
    config_flag="--cfg",
    command=("python", "{script}", "--data", "{data}", "--cfg", "{config}", "--weights", "", "--img", "{side}"),
    label_path=lambda image: _LABELS.join(image.rsplit(_IMAGES, 1)).rsplit(".", 1)[0] + ".txt",
    image_formats=("JPEG", "PNG", "BMP", "TIFF", "WebP"),
    turned_orientations=(6, 8),
    smallest_image=10,
    loads_cut_jpegs=False,
    reads_folders=True,
    polygon_columns=6,
    roots_paths=True,
)
YOLOV7 = replace(
    YOLOV5,
    name="yolov7",
    title="YOLOv7",
    outcomes={
        **YOLOV5.outcomes,
        **dict.fromkeys((Fault.EMPTY_LINE, Fault.DUPLICATE_ROW), _SKIPS),
        Fault.TRUNCATED_IMAGE: Outcome("trains on boxes over the missing part"),
    },
    orders_by_one_anchor=True,
    one_class_is_objectness=True,
    own_modules="I(Aux)?Detect|IBin|IKeypoint|MP|SP|ReOrg|Chuncat|Shortcut|Foldcut|DownC|Ghost|(Ghost)?(Stem|SPPCSPC)"
    "|(Rep)?ResX?|RepBottleneck|RepConv(_OREPA)?|RobustConv2?|SwinTransformer2?Block|.*CSP[ABC]",
    torch_conv2d=False,
    label_path=lambda image: image.replace(_IMAGES, _LABELS, 1).rsplit(".", 1)[0] + ".txt",
    loads_cut_jpegs=True,
    polygon_columns=8,
    strict_rows=True,
    roots_paths=False,
    needs_class_count=True,
)
