"""The kinds of file that hold anchors. A kind's reader is imported only when such a file is met."""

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
    marker: str  # a pattern in the text, for files under other names
    read: Callable[[Source], Config]
    trainer: Trainer | None = None  # the usual one, where only one family has such files
    is_binary: bool = False
    has_head: Callable[[list[str]], bool] | None = None  # of its lines, so that `lint` does not skip a broken config


def _read_cfg(source: Source) -> Config:
    from .darknet.config import read

    return read(source)


def _read_yaml(source: Source) -> Config:
    from .yolov5.config import read

    return read(source)


def _read_checkpoint(source: Source) -> Config:
    from .trained.checkpoint import read

    return read(source)


def _read_onnx(source: Source) -> Config:
    from .trained import read_onnx

    return read_onnx(source)


def _read_engine(source: Source) -> Config:
    from .trained import refuse_engine

    return refuse_engine(source)


def _read_weights(source: Source) -> Config:
    from .darknet.weights import read

    return read(source)


def _read_archive(source: Source) -> Config:
    from .deployment.nn_archive import read_packed

    return read_packed(source)


def _read_json(source: Source) -> Config:
    from .deployment import depthai, hailo, nn_archive

    for marker, read in (
        ('"nn_config"', depthai.read),
        (r'"heads"\s*:', nn_archive.read),
        ('"bbox_decoders"', hailo.read),
    ):
        if re.search(marker, source.text):
            return read(source)
    return source.not_one_of("DepthAI's JSON, an NN archive's config.json or Hailo's NMS JSON")


def _read_ncnn(source: Source) -> Config:
    from .deployment.ncnn import read

    return read(source)


def _read_anchor_list(source: Source) -> Config:
    from .deployment.anchor_list import read

    return read(source)


def _cfg_has_head(lines: list[str]) -> bool:
    headers = {"".join(line.split()).partition("]")[0] for line in lines if "[" in line}
    heads = {f"[{name}" for name in CFG_HEADS}
    if headers & {"[net", "[network"}:  # then a head in the wrong case is a mistake to report
        headers, heads = set(map(str.lower, headers)), set(map(str.lower, heads))
    return bool(headers & heads)


def _yaml_has_head(lines: list[str]) -> bool:
    keys = {line.partition(":")[0].rstrip().strip("\"'") for line in lines if ":" in line}
    return {"anchors", "backbone", "head"} <= keys


WEIGHTS = FileKind((".weights", ".backup"), r"\A\0{4}[\x01\x02]\0{3}", _read_weights, is_binary=True)

# A file under another name is of the first kind whose marker it holds.
KINDS = (
    FileKind((".pt", ".pth", ".torchscript"), r"\A(PK\x03\x04|\udc80\x02\udc8a)", _read_checkpoint, YOLOV5, True),
    FileKind((".onnx",), r"(?s)\A\x08.\x12", _read_onnx, YOLOV5, is_binary=True),
    FileKind((".engine", ".plan", ".trt"), r"\A[fp]trt", _read_engine, is_binary=True),
    WEIGHTS,
    FileKind((".tar.xz",), r"\A\udcfd7zXZ", _read_archive, is_binary=True),
    FileKind((".json",), r'"nn_config"|"heads"\s*:|"bbox_decoders"', _read_json),
    FileKind((".param",), r"\A\ufeff?7767517\s", _read_ncnn),
    FileKind((), r"\A\ufeff?(\s*anchors\s*[=:])?[\s\[(]*[0-9][^A-DF-Za-df-z]*\Z", _read_anchor_list),
    FileKind((".yaml", ".yml"), r"(?m)^backbone *:", _read_yaml, YOLOV5, has_head=_yaml_has_head),
    FileKind((".cfg",), "", _read_cfg, ALEXEYAB, has_head=_cfg_has_head),
)


def kind_by_name(path: str) -> FileKind | None:
    """Return the kind of file that a path's suffix stands for."""
    return next((kind for kind in KINDS if path.lower().endswith(kind.suffixes)), None)


def kind_of(source: Source) -> FileKind:
    """Return a file's kind, by its suffix or else by its content."""
    return kind_by_name(source.path) or next(kind for kind in KINDS if re.search(kind.marker, source.text))
