"""Every option, with its type, default, range and help. The flags and the project file's keys are made from these."""

import numbers
import os
import re
from collections.abc import Mapping, Sequence
from typing import Any, Literal, get_args

from . import codes, limits
from .errors import MissingDataError, OptionError
from .types import MetricName, Resize, Size, TrainerName
from .values import (
    SIZE,
    SWITCH,
    Option,
    Options,
    ValueKind,
    choice,
    items_of,
    number,
    one_of,
    parse_numbers,
    parse_size,
    path,
    path_of,
    real,
    refused,
    size_of,
    whole,
)
from .wording import excerpt, option

Assign = Literal["stride", "area"]
Units = Literal["pixels", "cells"]
BoxFormat = Literal["cxcywh", "xyxy", "yolo"]
Layout = Literal["nchw", "nhwc", "ahwe"]
Method = Literal["best", "kmedians", "kmeans", "euclidean", "genetic", "sklearn", "sklearn-mini"]
Numbering = Literal["from-0", "from-1", "categories", "coco-91"]
_SMALLEST_TILE = 32
DTYPES = ("float32", "float16", "float64", "int8", "uint8", "int16", "uint16", "int32")


def _strides(name: str, value: object) -> tuple[float, ...]:
    strides = tuple(number(name, stride, 1) for stride in items_of(value))
    if not 0 < len(strides) <= limits.ANCHORS or max(strides) > limits.PIXELS:
        raise refused(name, value, "one stride for each head, in pixels")
    return strides


def _head_strides(name: str, value: object) -> tuple[int, ...]:
    strides = items_of(value)
    are_whole = all(isinstance(stride, numbers.Real) and stride % 1 == 0 and not stride < 1 for stride in strides)
    if not (strides and are_whole and len(set(strides)) == len(strides)):
        raise refused(name, value, "the stride of each head once, such as 8,16,32")
    return tuple(sorted(map(int, strides)))


def _folder(name: str, value: object) -> str:
    if not os.path.isdir(folder := path_of(name, value)):
        raise MissingDataError(f"This folder does not exist. Check {option(name)}.", folder)
    return folder


def _codes(name: str, value: object) -> frozenset[str]:
    """Every command takes the codes of all, so that one list serves them."""
    known = sorted({kind.name for kind in codes.ALL if kind.section in ("lint", "audit") or kind is codes.FEW_IMAGES})
    return frozenset(choice(name, code, known) for code in items_of(value))


def _pattern(name: str, value: Any) -> re.Pattern[str]:
    try:
        return re.compile(value)
    except (re.error, TypeError) as error:
        raise refused(name, value, f"a regular expression that can be read ({error})") from None


def _renames(name: str, value: object) -> dict[str, str]:
    """Take a dict, or the flag's list of OLD=NEW."""
    if isinstance(value, Mapping):
        pairs = [(str(old), "=", str(new)) for old, new in value.items()]
    else:
        pairs = [str(pair).rpartition("=") for pair in items_of(value or ())]
    renames: dict[str, str] = {}
    for old, equals, new in pairs:
        if not (equals and new.strip()):
            raise refused(name, old + equals + new, "each old name with its new one, as OLD=NEW")
        if renames.setdefault(old.strip(), new.strip()) != new.strip():
            raise OptionError(f"{option(name)} gives the class {excerpt(old)} two new names. Give it one.")
    return renames


def _input_size(text: str) -> Size | str:
    """Pass `auto` on as it is, for the commands that take it."""
    return text if text.strip().lower().startswith("auto") else parse_size(text)


def _tile(name: str, value: object) -> Size | bool:
    if isinstance(value, bool):
        return value
    size = size_of(name, value)
    if min(size) < _SMALLEST_TILE:
        raise refused(name, value, f"a size of {_SMALLEST_TILE} pixels or more")
    return size


def _parse_tile(text: str) -> Size | bool:
    """Read a size, or what stands for the flag alone."""
    if text == "input":
        return True
    return parse_size(text)


def _word(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise refused(name, value, "a name")
    return value.strip().lower()


def _as_given(name: str, value: object) -> object:
    return value


_SOURCES = ValueKind(_as_given, str, "SOURCE", repeats=True, is_path=True)
_IMAGE_SIZE = Option[Size | None](None, SIZE, "The size of images that are not on disk.")
_RESIZE = Option[Resize | None](
    None, one_of(get_args(Resize)), "How an image is brought to the input's size. Default: as the trainer does."
)
_HEADS = Option[tuple[int, ...] | None](
    None,
    ValueKind(_head_strides, parse_numbers, "S,S,S"),
    "The strides that the heads should have. Heads are added and removed to match.",
)


class ConfigOptions(Options):
    """What the caller says about a config. None takes what the file specifies."""

    trainer = Option[TrainerName | None](
        None,
        one_of(get_args(TrainerName), "NAME"),
        f"One of {', '.join(get_args(TrainerName))}. Default: alexeyab for a cfg, "
        "and ultralytics without anchors. A yaml's layers tell which.",
    )
    size = Option[Size | None](
        None,
        ValueKind(size_of, _input_size, "N|WxH"),
        "The network's input. Default: the file's own, or 640 for a yaml.",
    )
    strides = Option[tuple[float, ...] | None](
        None,
        ValueKind(_strides, parse_numbers, "S,S,S"),
        "The stride of each head, in file order. It is needed only when it cannot be detected.",
    )
    units = Option[Units | None](
        None, one_of(get_args(Units)), "The unit of the anchors in source code. Default: what its numbers suggest."
    )
    selector = Option("", ValueKind(_as_given))  # the LINE or NAME of FILE:LINE, which has no flag


class LabelOptions(Options):
    """How labels are read."""

    images = Option[str | None](
        None, path("FOLDER")._replace(check=_folder), "Where the images are, if they are not near the labels."
    )
    skip_difficult = Option(False, SWITCH, "Leave out Pascal VOC's difficult objects.")
    skip_bad = Option(False, SWITCH, "Skip malformed rows and files, and count them.")
    image_size = _IMAGE_SIZE


class FitOptions(Options):
    """What counts as a good fit. None takes what the trainer does."""

    resize = _RESIZE
    image_size = _IMAGE_SIZE
    # AutoAnchor leaves out the same boxes.
    min_size = Option(2.0, real(0, metavar="PX"), "Leave out boxes with both sides under this.")
    metric = Option[MetricName | None](
        None, one_of(get_args(MetricName)), "The score to maximise. Default: fitness for a yaml, else iou."
    )
    anchor_t = Option(4.0, real(1, above=True, metavar="T"), "YOLOv5's anchor_t.")
    decimals = Option(0, whole(0, 6), "Decimals of anchors in pixels. Grid cells get 4.")
    assign = Option[Assign]("stride", one_of(get_args(Assign)), "Fit each head to its own sizes, or assign by area.")
    tolerance = Option[float | None](
        None,
        real(0),
        "Anchors are stale if a new fit scores this much more. Default: 0.02, but a yaml's stay while they match.",
    )


class SearchOptions(Options):
    """How anchors are searched."""

    method = Option[Method]("best", one_of(get_args(Method), "NAME"), f"One of {', '.join(get_args(Method))}.")
    seed = Option(0, whole(0, 2**32 - 1), "Seed of the search's random choices.")
    generations = Option(1000, whole(0, 10**9), "How many mutations the genetic method tries.")
    tol = Option(0.005, real(0, metavar="PX"), "k-means stops when its centres move less than this.")


class UpdateOptions(Options):
    """What `update` is to change."""

    force = Option(False, SWITCH, "Refit even if the anchors are not stale.")
    num = Option[int | None](None, whole(1, limits.ANCHORS, "K"), "Change the total number of anchors.")
    classes = Option[int | None](None, whole(1, limits.CLASSES), "Set the number of classes, and the filters with it.")
    heads = _HEADS


class WeightsOptions(Options):
    """The weights that training is to start from."""

    weights = Option[str | None](
        None, path(), "Darknet weights for the config as it is. NAME-start.weights is made of them for the new one."
    )
    weights_names = Option[str | None](None, path(), "Their class names, so that classes are kept by name.")


class NamesOptions(Options):
    """The classes of a model."""

    names = Option[str | None](None, path(), "A file with the class names, in the order of their ids.")


class ExportOptions(Options):
    """What `export` writes."""

    raw = Option(False, SWITCH, "Give an output for each head, for devices that decode outside the network.")


class PredictOptions(Options):
    """What `predict` writes."""

    draw = Option[str | None](None, path("FOLDER"), "Write the photos with their boxes into a new folder.")


class TileOptions(Options):
    """How photos are cut into tiles."""

    tile = Option[Size | bool | None](
        None,
        ValueKind(_tile, _parse_tile, "N|WxH"),
        "Cut photos into tiles of the input's size, or of this size.",
    )
    overlap = Option[float | None](None, real(0, 0.9), "The share by which tiles overlap. Default: 0.2.")


class PrepareOptions(Options):
    """What `prepare` is to do with the data set."""

    val = Option[Any](None, _SOURCES, "The validation split, in place of the source's own.")
    val_share = Option(0.2, real(0, 1, above=True), "The share to validate on, where there is no such split.")
    group_by = Option[re.Pattern[str] | None](
        None, ValueKind(_pattern, str, "REGEX"), "Images whose paths have the same match of this stay in one split."
    )
    rename = Option[Mapping[str, str]](
        {}, ValueKind(_renames, str, "OLD=NEW", repeats=True), "Rename a class, or merge it into NEW."
    )
    drop = Option[Sequence[str]](
        (),
        ValueKind(lambda name, value: [str(item).strip() for item in items_of(value)], str, "NAME", repeats=True),
        "Leave out a class and its boxes.",
    )
    heads = _HEADS


class ProblemOptions(Options):
    """Which problems count."""

    ignore = Option[frozenset[str]](
        frozenset(), ValueKind(_codes, str, "CODE", repeats=True), "Accept the problems that have this code."
    )
    strict = Option(False, SWITCH, "Fail on warnings too.")


class AuditOptions(Options):
    """What `audit` reads and writes."""

    decode_images = Option(False, SWITCH, "Decode every image, to find damage inside it. This is slow.")
    report = Option[str | None](None, path(), "Write an HTML page that shows the images with their boxes.")
    allow_missing_data = Option(False, SWITCH, "Pass with a warning if the data is not on this machine.")
    start = Option("", ValueKind(_as_given))  # the folder that training starts in, which the project file may tell


class EvaluateOptions(Options):
    """What `evaluate` scores, and what it accepts."""

    split = Option[str | None](
        None, ValueKind(_word, str, "NAME"), "train, val, test or all. Default: val, or all of a source without splits."
    )
    numbering = Option[Numbering | None](
        None,
        one_of(get_args(Numbering), "HOW"),
        f"How the results count their classes: {', '.join(get_args(Numbering))}. Default: as their boxes show.",
    )
    max_drop = Option[float | None](None, real(0, 1), "Fail if mAP, from 0 to 1, is lower by more than this.")


class DecodeOptions(Options):
    """How tensors were dumped, and which image they are of."""

    image_size = _IMAGE_SIZE
    resize = _RESIZE
    activated = Option[bool | None](None, SWITCH, "Whether the values have passed the logistic function.")
    layout = Option[Layout | None](
        None, one_of(get_args(Layout)), "The order of the axes. Default: nchw, or ahwe for five axes."
    )
    scale = Option[list[float] | None](
        None,
        ValueKind(
            lambda name, value: [number(name, item, 0, above=True) for item in items_of(value)], parse_numbers, "X"
        ),
        "The scale of quantised values: one, or one for each head with commas.",
    )
    zero_point = Option[list[float] | None](
        None,
        ValueKind(lambda name, value: [number(name, item, -(2**31)) for item in items_of(value)], parse_numbers, "N"),
        "Their zero point, likewise. Default: 0.",
    )

    def quantisation(self, heads: int) -> list[tuple[float, float] | None]:
        """Return each head's scale and zero point."""
        if self.scale is None:
            if self.zero_point is not None:
                raise OptionError(f"A zero point needs its scale. Pass {option('scale')} too.")
            return [None] * heads
        columns = {"scale": self.scale, "zero_point": self.zero_point or [0]}
        for name, values in columns.items():
            if len(values) not in (1, heads):
                raise refused(name, values, f"one number, or one for each of the {heads} heads")
        scales, zeros = (values * (heads // len(values)) for values in columns.values())
        return list(zip(scales, zeros, strict=True))


class Thresholds(Options):
    """Which decoded boxes are kept."""

    threshold = Option(0.25, real(0, 1), "The lowest score.")
    nms = Option(0.45, real(0, 1), "The IoU above which a box is suppressed.")


class DumpOptions(Options):
    """The files that `decode` reads."""

    dtype = Option("float32", one_of(DTYPES, "TYPE"), f"The type of raw bytes: {', '.join(DTYPES)}.")
    against = Option[str | None](None, path(), "A file of your own boxes. The command says why they differ.")
    box_format = Option[BoxFormat | None](
        None,
        one_of(get_args(BoxFormat)),
        "Its columns: the box in pixels, score and class, or detect.py's rows for yolo. Default: cxcywh.",
    )
    require_nms = Option(False, SWITCH, "Fail if your boxes are not suppressed.")


class CommandLineOptions(Options):
    """What only the command line has a flag for. In Python these are arguments, or methods of a result."""

    labels = Option[Any](None, _SOURCES, "An image list, .data file, data yaml, or a labelling tool's export.")
    reference = Option[str | None](None, path("REFERENCE"), "Copy this file's anchors instead of fitting any.")
    diff = Option(False, SWITCH, "Print a unified diff, and write nothing.")
    plot = Option[str | None](None, path(), "Draw the fit as a png, svg or pdf file.")
    stride = Option[float | None](None, real(1, metavar="S"), "Print grid cells of this many pixels, for [region].")
    format = Option("table", one_of(("table", "json", "c")), "c is a header for a post-processor.")
    json = Option(False, SWITCH, "Print one JSON object per line instead of the report.")
    output_format = Option("text", one_of(("text", "github")), "github prints problems as workflow annotations.")
    quiet = Option(False, SWITCH, "Hide progress bars and warnings.")


# By the flag without its dashes, which is also the key in a project file.
FLAGS = {
    "from" if name == "reference" else name.replace("_", "-"): field
    for group in Options.__subclasses__()
    for name, field in group.fields().items()
    if field.help_text
}
