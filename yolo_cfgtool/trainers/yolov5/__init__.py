"""YOLOv5, and YOLOv7 and the ultralytics package, which descend from it."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from ...core import codes
from ...core.placement import fit_inside, fit_square
from ..trainer import STOPS, Damage, Outcome, Trainer

_IMAGES = f"{os.sep}images{os.sep}"
_LABELS = f"{os.sep}labels{os.sep}"
_SUFFIXES = frozenset((".bmp", ".dng", ".jpeg", ".jpg", ".mpo", ".png", ".tif", ".tiff", ".webp"))
_SKIPS = Outcome("skips the image")


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class YoloV5(Trainer):
    """A trainer that starts from a data yaml."""

    # How it reads data
    polygon_columns: int  # one row with more columns makes every row of its file a polygon
    strict_rows: bool  # an empty line or a repeated row loses the image
    roots_paths: bool  # it reads a data yaml's `path`, and makes the splits absolute
    needs_class_count: bool  # a data yaml must have `nc`; else its `names` must have integer keys
    replaces_every_dot: bool  # in a list's line that starts with ./, every ./ becomes the list's folder
    cache_check: Literal["none", "sizes", "times"]  # how it tells that its cache of labels is up to date
    loads_arrays: Literal["never", "always", "newer"]  # a .npy file beside an image, in place of the image
    suffixes: frozenset[str]  # of the images that it looks for
    lenient_yaml: bool = False  # paths count from the yaml, `nc` or `names` will do, and `kpt_shape` is read
    lenient_lists: bool = False  # a folder's name may hold brackets, and a list a byte order mark or repeats
    lenient_rows: bool = False  # it takes a byte order mark and an overhang of 0.01, and skips for a wrong class

    # How it builds a model
    own_modules: str  # a pattern for those that no other fork has
    torch_conv2d: bool  # the arguments of nn.Conv2d start with the input channels
    orders_by_one_anchor: bool  # its order check compares the first and the last anchor, not whole rows


def _below_last_images(image: str) -> str:
    return _LABELS.join(image.rsplit(_IMAGES, 1)).rsplit(".", 1)[0] + ".txt"


def _below_first_images(image: str) -> str:
    return image.replace(_IMAGES, _LABELS, 1).rsplit(".", 1)[0] + ".txt"


def _skips_or_crashes(damage: Damage, image_format: str, split: str) -> str:
    # Its first check, with Pillow, passes these. Then OpenCV fails on them.
    passes_check = damage == "undecodable" or (damage == "cut" and image_format in ("TIFF", "BMP"))
    return "crashes when it comes to the image" if passes_check else "skips the image"


YOLOV5 = YoloV5(
    name="yolov5",
    title="YOLOv5",
    outcomes={
        codes.LIST_CRLF: None,
        codes.ENCODING: None,
        codes.LIST_BLANK: None,
        codes.REAL_CLASS: None,
        codes.POLYGON: None,
        codes.EMPTY_LINE: None,
        codes.LABEL_BOM: _SKIPS,
        codes.OUTSIDE: _SKIPS,
        codes.BLANK_LINE: _SKIPS,
        codes.LIST_BOM: Outcome("skips its first image"),
        codes.MISSING_LABEL: Outcome("takes it for background", "warning"),
        codes.MIXED_ROWS: Outcome("takes each box for two points"),
        codes.EMPTY_BOX: Outcome("drops it"),
        codes.DUPLICATE_ROW: Outcome("drops the copy", "warning"),
        codes.CLASS_RANGE: STOPS,
    },
    metric="fitness",
    resize="letterbox",
    training_letterbox=fit_square,
    inference_letterbox=fit_inside,
    equal_heads=True,
    drops_unmatched=True,
    autoanchor=True,
    exports_rows=True,
    most_heads=5,
    command=("python", "{script}", "--data", "{data}", "--cfg", "{config}", "--weights={weights}", "--img", "{side}"),
    command_without_config=("python", "{script}", "--data", "{data}", "--weights={weights}", "--img", "{side}"),
    usual_model="yolov5s.pt",
    without_flips="Train with --hyp and a copy of its hyp file that has `fliplr: 0.0`.",
    trains_on_squares=True,
    config_flag="--cfg",
    label_path=_below_last_images,
    image_formats=("JPEG", "PNG", "BMP", "TIFF", "WebP"),
    with_bad_image=_skips_or_crashes,
    opens_ansi_paths=False,
    smallest_image=10,
    most_pixels=178_956_970,  # Pillow's limit
    loads_cut_jpegs=False,
    resaves_jpegs=True,
    polygon_columns=6,
    strict_rows=False,
    roots_paths=True,
    needs_class_count=False,
    replaces_every_dot=False,
    cache_check="sizes",
    loads_arrays="always",
    suffixes=_SUFFIXES | {".pfm"},
    own_modules="C3.*|BottleneckCSP|GhostBottleneck|DWConvTranspose2d|Segment",
    torch_conv2d=True,
    orders_by_one_anchor=False,
)

YOLOV7 = replace(
    YOLOV5,
    name="yolov7",
    title="YOLOv7",
    outcomes={
        **YOLOV5.outcomes,
        codes.EMPTY_LINE: _SKIPS,
        codes.ENCODING: STOPS,
        codes.DUPLICATE_ROW: _SKIPS,
    },
    one_class_is_objectness=True,
    label_path=_below_first_images,
    loads_cut_jpegs=True,
    resaves_jpegs=False,
    polygon_columns=8,
    strict_rows=True,
    roots_paths=False,
    needs_class_count=True,
    replaces_every_dot=True,
    cache_check="none",
    loads_arrays="never",
    usual_model="yolov7.pt",
    own_modules=(
        "I(Aux)?Detect|IBin|IKeypoint|MP|SP|ReOrg|Chuncat|Shortcut|Foldcut|DownC|Ghost|(Ghost)?(Stem|SPPCSPC)"
        "|(Rep)?ResX?|RepBottleneck|RepConv(_OREPA)?|RobustConv2?|SwinTransformer2?Block|.*CSP[ABC]"
    ),
    torch_conv2d=False,
    orders_by_one_anchor=True,
)


ULTRALYTICS = replace(
    YOLOV5,
    name="ultralytics",
    title="Ultralytics",
    outcomes={
        **YOLOV5.outcomes,
        codes.LABEL_BOM: None,
        codes.LIST_BOM: None,
        codes.BLANK_LINE: None,
        codes.MIXED_ROWS: _SKIPS,
        codes.CLASS_RANGE: _SKIPS,
    },
    has_anchors=False,
    command=("yolo", "detect", "train", "data={data}", "model={config}", "pretrained={weights}", "imgsz={side}"),
    command_without_config=("yolo", "detect", "train", "data={data}", "model={weights}", "imgsz={side}"),
    usual_model="yolo26n.pt",
    without_flips="Train with `fliplr=0`.",
    image_formats=(*YOLOV5.image_formats, "AVIF", "JP2"),
    suffixes=_SUFFIXES | {".avif", ".heic", ".heif", ".jp2"},
    cache_check="times",
    loads_arrays="newer",
    lenient_yaml=True,
    lenient_lists=True,
    lenient_rows=True,
)


def module_owner(module: str) -> YoloV5 | None:
    """Return the trainer that has this module of a model yaml, if only one of them has it."""
    return next((trainer for trainer in (YOLOV5, YOLOV7) if re.fullmatch(trainer.own_modules, module)), None)


def likely_trainer(modules: Sequence[str]) -> YoloV5:
    """Guess the trainer of a model from its head, which is the last module, or else from its other modules."""
    if owner := module_owner(modules[-1]):
        return owner
    owners = {owner for module in set(modules) if (owner := module_owner(module))}
    return owners.pop() if len(owners) == 1 else YOLOV5
