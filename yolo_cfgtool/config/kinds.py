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
from .source import Source

_lazy = partial(lazy, __package__)


class FileKind(NamedTuple):
    suffixes: tuple[str, ...]
    marker: str  # a pattern in the text, for files under other names
    read: Callable[[Source], Config]
    rewrite: Callable[[Config, Sequence[Floats] | None, int | None], str]
    is_detector: Callable[[list[str]], bool]  # by its lines, so that `lint` does not pass over a broken config
    lint: Callable[[Config], Iterable[Finding]] = lambda config: ()
    audit: Callable[[Config], Iterable[Finding]] = lambda config: ()  # what spoils only training
    most_boxes: Callable[[Config], int | None] = lambda config: None  # per image
    trainer: Trainer = YOLOV5  # for a file that cannot be read


def _cfg_has_head(lines: list[str]) -> bool:
    headers = {"".join(line.split()).partition("]")[0] for line in lines if "[" in line}
    spell = str.lower if headers & {"[net", "[network"} else str
    return not {spell(f"[{name}") for name in CFG_HEADS}.isdisjoint(map(spell, headers))


def _yaml_has_head(lines: list[str]) -> bool:
    keys = {line.partition(":")[0].rstrip().strip("\"'") for line in lines if ":" in line}
    return {"anchors", "backbone", "head"} <= keys


KINDS = {
    "yaml": FileKind(
        (".yaml", ".yml"), r"(?m)^backbone *:", _lazy("yolov5.read:read"), _lazy("yolov5.edit:rewrite"), _yaml_has_head
    ),
    "cfg": FileKind(
        (".cfg",),
        "",
        _lazy("darknet.read:read"),
        _lazy("darknet.edit:rewrite"),
        _cfg_has_head,
        _lazy("darknet.lint:check_sections"),
        _lazy("darknet.training:check_training"),
        _lazy("darknet.training:most_boxes"),
        ALEXEYAB,
    ),
}


def kind_of(source: Source) -> FileKind:
    named = [kind for kind in KINDS.values() if source.path.lower().endswith(kind.suffixes)]
    return named[0] if named else next(kind for kind in KINDS.values() if re.search(kind.marker, source.text))
