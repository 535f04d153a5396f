"""What `export` writes into a model's metadata, so that the file needs no cfg to be run or compared."""

import math
from collections.abc import Mapping, Sequence
from typing import Annotated, Literal

import msgspec

from ...core import limits
from ...core.errors import ConfigError
from ...core.head_kinds import FORMULAS, Decoding
from ...core.model import Head
from ...core.options import ConfigOptions
from ...core.tiles import Tiling
from ...core.types import Resize
from ...trainers import TRAINERS
from ..model import Config
from . import class_names

KEY = "yolo-cfgtool"

_FORMULAS = {formula.name: formula for formula in FORMULAS}

_Side = Annotated[int, msgspec.Meta(ge=1, le=limits.PIXELS)]


class _StoredHead(msgspec.Struct):
    layer: int
    kind: str
    grid: tuple[_Side, _Side]
    mask: tuple[int, ...]
    anchors: tuple[tuple[float, float], ...]  # the cfg's whole list
    in_cells: bool
    formula: Literal["region", "yolo", "new_coords", "gaussian"]
    scale_x_y: float
    softmax: bool
    centre_shift: float
    box_entries: Literal[4, 8]
    nms_power: float | None


class ExportRecord(msgspec.Struct):
    """The JSON under the key `yolo-cfgtool`. Users keep these files, so each version must stay readable."""

    version: Literal[1]
    trainer: Literal["alexeyab", "hank-ai", "pjreddie"]
    size: tuple[_Side, _Side]
    resize: Resize
    classes: Annotated[int, msgspec.Meta(ge=1, le=limits.CLASSES)]
    raw: bool
    heads: Annotated[list[_StoredHead], msgspec.Meta(min_length=1, max_length=limits.ANCHORS)]
    tiles: tuple[tuple[_Side, _Side], Annotated[float, msgspec.Meta(ge=0, lt=1)]] | None = None  # size and overlap

    @property
    def tiling(self) -> Tiling | None:
        """The tiles that the model was trained on, if any."""
        if self.tiles is None:
            return None
        return Tiling(*self.tiles)

    def to_config(self, path: str, names: object) -> Config:
        """Return the heads as they were in the cfg. `names` is what the model stores as its class names."""
        heads = tuple(self._restore(head) for head in self.heads)
        if any(head.anchors is None for head in heads):
            raise _damaged(path)
        return Config(
            path=path,
            format="onnx",
            purpose="model",
            trainer_record=TRAINERS[self.trainer],
            options=ConfigOptions(),
            heads=heads,
            stated_size=self.size,
            stated_resize=self.resize,
            names=class_names(names),
            is_size_fixed=True,
        )

    def _restore(self, head: _StoredHead) -> Head:
        decoding = Decoding(
            formula=_FORMULAS[head.formula],
            scale_x_y=head.scale_x_y,
            softmax=head.softmax,
            centre_shift=head.centre_shift,
            box_entries=head.box_entries,
            nms_power=head.nms_power,
        )
        return Head(
            layer=head.layer,
            kind=head.kind,
            grid=head.grid,
            stride=(self.size[0] / head.grid[0], self.size[1] / head.grid[1]),
            classes=self.classes,
            mask=head.mask,
            listed=head.anchors,
            decoding=decoding,
            in_cells=head.in_cells,
        )


def write_metadata(config: Config, names: Sequence[str] | None, tiling: Tiling | None, raw: bool) -> dict[str, str]:
    """Return the metadata of an export. `names` and `stride` are Python literals, as YOLOv5 writes and reads them."""
    classes = config.heads[0].class_count
    record = {
        "version": 1,
        "trainer": config.trainer,
        "size": config.size,
        "resize": config.resize,
        "classes": classes,
        "raw": raw,
        "tiles": tiling,
        "heads": [_store(head) for head in config.heads],
    }
    strides = [side for head in config.heads for side in head.stride or ()]
    return {
        "names": repr(dict(enumerate(names or (f"class{index}" for index in range(classes))))),
        "stride": str(math.ceil(max(strides))),
        KEY: msgspec.json.encode(record).decode(),
    }


def _store(head: Head) -> dict[str, object]:
    decoding = head.decoding
    return {
        "layer": head.layer,
        "kind": head.kind,
        "grid": head.grid,
        "mask": head.mask,
        "anchors": head.listed,
        "in_cells": head.in_cells,
        "formula": decoding.formula.name,
        "scale_x_y": decoding.scale_x_y,
        "softmax": decoding.softmax,
        "centre_shift": decoding.centre_shift,
        "box_entries": decoding.box_entries,
        "nms_power": decoding.nms_power,
    }


def read_record(metadata: Mapping[str, str], path: str) -> ExportRecord | None:
    """Return what `export` wrote about a model, or None if another program made it."""
    if KEY not in metadata:
        return None
    try:
        return msgspec.json.decode(metadata[KEY], type=ExportRecord)
    except (msgspec.DecodeError, TypeError):
        raise _damaged(path) from None


def _damaged(path: str) -> ConfigError:
    return ConfigError("Its metadata is damaged, or from a newer yolo-cfgtool. Upgrade, or export it again.", path)
