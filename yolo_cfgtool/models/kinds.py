"""The kinds of file that hold anchors. A kind's reader is imported only when such a file is met."""

import importlib
import re
from collections.abc import Callable
from typing import NamedTuple

from ..core.head_kinds import CFG_HEADS
from ..trainers import ALEXEYAB, YOLOV5, Trainer
from .model import Config
from .source import Source


class FileKind(NamedTuple):
    """What can be told of a file before it is read."""

    suffixes: tuple[str, ...]
    marker: str  # a pattern in the text. A text file without it goes to the general reader
    read: Callable[[Source], Config]
    trainer: Trainer | None = None  # the usual one, where only one family has such files
    is_binary: bool = False
    has_head: Callable[[list[str]], bool] | None = None  # of its lines, so that `lint` does not skip a broken config


def _reader(module: str, function: str = "read") -> Callable[[Source], Config]:
    """Stand in for a function in this package, which is imported when it is first called."""

    def read(source: Source) -> Config:
        config: Config = getattr(importlib.import_module(f".{module}", __package__), function)(source)
        return config

    return read


def _unreadable(name: str, suffixes: tuple[str, ...], marker: str = "(?!)") -> FileKind:
    """Make a kind of model that is recognised only in order to say so."""

    def refuse(source: Source) -> Config:
        from .trained import unreadable_model

        raise unreadable_model(name, source.path)

    return FileKind(suffixes, marker, refuse, is_binary=True)


def _read_json(source: Source) -> Config:
    from .deployment import depthai, hailo, nn_archive

    if '"nn_config"' in source.text:
        return depthai.read(source)
    return hailo.read(source) if '"bbox_decoders"' in source.text else nn_archive.read(source)


def _cfg_has_head(lines: list[str]) -> bool:
    headers = {"".join(line.split()).partition("]")[0] for line in lines if "[" in line}
    heads = {f"[{name}" for name in CFG_HEADS}
    if headers & {"[net", "[network"}:  # then a head in the wrong case is a mistake to report
        headers = set(map(str.lower, headers))
        heads = set(map(str.lower, heads))
    return bool(headers & heads)


def _yaml_has_head(lines: list[str]) -> bool:
    keys = {line.partition(":")[0].rstrip().strip("\"'") for line in lines if ":" in line}
    return {"anchors", "backbone", "head"} <= keys


WEIGHTS = FileKind((".weights", ".backup"), r"\A\0{4}[\x01\x02]\0{3}", _reader("darknet.weights"), is_binary=True)

_CFG = FileKind(
    (".cfg",),
    r"(?mi)(?:^\ufeff?|\r)[ \t]*\[ *(net|network|yolo|region|gaussian_yolo) *\]",
    _reader("darknet.config"),
    ALEXEYAB,
    has_head=_cfg_has_head,
)
# A file under another name is of the first kind whose marker it holds.
KINDS = (
    FileKind((".pt", ".pth"), r"\A(PK\x03\x04|\udc80\x02\udc8a)", _reader("trained.checkpoint"), YOLOV5, True),
    FileKind((".onnx",), r"(?s)\A\x08.\x12", _reader("trained", "read_onnx"), YOLOV5, is_binary=True),
    _unreadable("a TensorRT engine", (".engine", ".plan", ".trt"), r"\A[fp]trt"),
    _unreadable("a TFLite model", (".tflite",), r"(?s)\A.{4}TFL3"),
    _unreadable("a TorchScript model", (".torchscript", ".ptl")),
    _unreadable("an MNN model", (".mnn",)),
    _unreadable("an OpenVINO model", (".blob",), r"\A(<\?xml[^>]*>)?\s*<net\s[^>]*>\s*<layers>"),
    _unreadable("a model that is compiled for a device", (".rknn", ".hef", ".mlmodel")),
    WEIGHTS,
    FileKind((".tar.xz",), r"\A\udcfd7zXZ", _reader("deployment.nn_archive", "read_packed"), is_binary=True),
    FileKind(
        (".json",), r'(?s)\A\ufeff?\s*\{(?=.*("nn_config"|"bbox_decoders")|(?=.*"model"\s*:).*"heads"\s*:)', _read_json
    ),
    FileKind((".param",), r"\A\ufeff?7767517\s", _reader("deployment.ncnn")),
    FileKind(
        (".yaml", ".yml"),
        r"(?ms)\A(?=.*^backbone *:)(?=.*^head *:)",
        _reader("yolov5.config"),
        YOLOV5,
        has_head=_yaml_has_head,
    ),
    _CFG,
)


def kind_by_name(path: str) -> FileKind | None:
    """Return the kind of file that a path's suffix stands for."""
    return next((kind for kind in KINDS if path.lower().endswith(kind.suffixes)), None)


def kind_of(source: Source) -> FileKind:
    """Return a file's kind, by its suffix or else by its content. Any other text counts as a cfg."""
    return kind_by_name(source.path) or next((kind for kind in KINDS if re.search(kind.marker, source.text)), _CFG)
