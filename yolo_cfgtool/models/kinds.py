"""The kinds of file that hold anchors. A kind's code is imported only when such a file is met."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from ..core.extras import lazy
from ..core.head_kinds import CFG_HEADS
from ..core.model import Config
from ..core.rules import Finding
from ..core.trainers.darknet import ALEXEYAB
from ..core.trainers.trainer import Trainer
from ..core.trainers.yolov5 import YOLOV5
from ..core.types import Floats
from .source import Needs, Source

_lazy = partial(lazy, __package__)


class FileKind(NamedTuple):
    suffixes: tuple[str, ...]
    marker: str  # a pattern in the text, for files under other names
    read: Callable[[Source], Config]
    rewrite: Callable[[Config, Sequence[Floats] | None, int | None], str] | None = None
    trainer: Trainer | None = None  # the usual one, where only one family has such files
    is_detector: Callable[[list[str]], bool] = lambda lines: False  # so that `lint` does not pass over a broken one
    lint: Callable[[Config], Iterable[Finding]] = lambda config: ()
    audit: Callable[[Config], Iterable[Finding]] = lambda config: ()  # what spoils only training
    most_boxes: Callable[[Config], int | None] = lambda config: None  # per image
    set_up: Callable[[Config, Needs], tuple[str, list[str]]] = lambda config, needs: (config.text, [])  # for training
    dealt_like: Callable[[Config, Config], Config] = lambda config, other: config  # where it tells no heads
    measure: Callable[[Config, str], Iterable[Finding]] | None = None  # compares a file without anchors


def _cfg_has_head(lines: list[str]) -> bool:
    headers = {"".join(line.split()).partition("]")[0] for line in lines if "[" in line}
    spell = str.lower if headers & {"[net", "[network"} else str
    return not {spell(f"[{name}") for name in CFG_HEADS}.isdisjoint(map(spell, headers))


def _yaml_has_head(lines: list[str]) -> bool:
    keys = {line.partition(":")[0].rstrip().strip("\"'") for line in lines if ":" in line}
    return {"anchors", "backbone", "head"} <= keys


def _setting(suffixes: tuple[str, ...], marker: str, module: str) -> FileKind:
    return FileKind(suffixes, marker, _lazy(f"deployment.{module}:read"), _lazy(f"deployment.{module}:rewrite"))


# A file under another name is of the first kind whose marker it holds.
KINDS = {
    "checkpoint": FileKind(
        (".pt", ".pth", ".torchscript"),
        r"\A(PK\x03\x04|\udc80\x02\udc8a)",
        _lazy("trained.checkpoint:read"),
        trainer=YOLOV5,
    ),
    "onnx": FileKind((".onnx",), r"(?s)\A\x08.\x12", _lazy("trained:read_onnx"), trainer=YOLOV5),
    "engine": FileKind((".engine", ".plan", ".trt"), r"\A[fp]trt", _lazy("trained:refuse_engine")),
    "weights": FileKind(
        (".weights", ".backup"),
        r"\A\0{4}[\x01\x02]\0{3}",
        _lazy("darknet.weights:read"),
        measure=_lazy("darknet.weights:measure"),
    ),
    "nn-archive": FileKind((".tar.xz",), r"\A\udcfd7zXZ", _lazy("deployment.nn_archive:read_packed")),
    "depthai": _setting((".json",), '"nn_config"', "depthai"),
    "nn-archive-config": _setting((".json",), r'"heads"\s*:', "nn_archive"),
    "hailo": _setting((".json",), '"bbox_decoders"', "hailo"),
    "ncnn": _setting((".param",), r"\A\ufeff?7767517\s", "ncnn"),
    "anchor-list": _setting(
        (), r"\A\ufeff?(\s*anchors\s*[=:])?[\s\[(]*[0-9][^A-DF-Za-df-z]*\Z", "anchor_list"
    )._replace(dealt_like=_lazy("deployment.anchor_list:dealt_like")),
    "yaml": FileKind(
        (".yaml", ".yml"),
        r"(?m)^backbone *:",
        _lazy("yolov5.read:read"),
        _lazy("yolov5.edit:rewrite"),
        YOLOV5,
        _yaml_has_head,
    ),
    "cfg": FileKind(
        (".cfg",),
        "",
        _lazy("darknet.read:read"),
        _lazy("darknet.edit:rewrite"),
        ALEXEYAB,
        _cfg_has_head,
        _lazy("darknet.lint:check_sections"),
        _lazy("darknet.training:check_training"),
        _lazy("darknet.training:most_boxes"),
        _lazy("darknet.set_up:set_up"),
    ),
}
_UNKNOWN_JSON = FileKind(
    (), "", lambda source: source.not_one_of("DepthAI's JSON, an NN archive's config.json or Hailo's NMS JSON")
)


def kind_of(source: Source) -> FileKind:
    named = [kind for kind in KINDS.values() if source.path.lower().endswith(kind.suffixes)]
    if len(named) == 1:
        return named[0]
    return next((kind for kind in named or KINDS.values() if re.search(kind.marker, source.text)), _UNKNOWN_JSON)
