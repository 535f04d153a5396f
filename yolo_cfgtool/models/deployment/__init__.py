"""The settings that vendors' runtimes decode with. Each reader finds its numbers, with their places in the text."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from ...core import limits
from ...core.errors import ConfigError
from ...core.head_order import finest_first
from ...core.model import Head
from ...core.types import Floats
from ...trainers import TRAINERS
from ...trainers.yolov5 import YOLOV5
from ..model import EditableConfig
from ..sizes import DEFAULT_SIZE, grid_at
from ..source import AnchorFreeError, Source


class SettingHead(NamedTuple):
    mask: Sequence[float]
    stride: float | None
    line: int


class Setting(EditableConfig):
    """A deployment setting, which serves any trainer."""

    is_setting = True

    def storable(self, anchors: Sequence[Floats]) -> list[Floats]:
        return whole_pixels(anchors) if self.whole_anchors else list(anchors)


def whole_pixels(anchors: Sequence[Floats]) -> list[Floats]:
    """Round each head's anchors for a file that holds integers."""
    return [row.round().clip(1) for row in anchors]


Kind = TypeVar("Kind", bound=Setting)


def setting_config(
    kind: type[Kind],
    source: Source,
    name: str,
    values: Sequence[float],
    heads: Sequence[SettingHead],
    classes: float | None = None,
    size: Sequence[float] | None = None,
    names: Sequence[str] | None = None,
) -> Kind:
    """Check a setting's numbers, and make a Config of them. Heads without strides must come finest first."""
    _require_anchors(source, values, heads)
    sides = [*(size or ()), *(head.stride for head in heads if head.stride is not None)]
    source.limit_shape(sides, [classes or 0], "Correct it.")
    known = source.options.size or ((int(size[0]), int(size[1])) if size else None)
    strides = source.strides([head.stride for head in heads])
    built = tuple(
        Head(
            kind=name,
            line=head.line,
            grid=known and grid_at(known, stride),
            stride=stride,
            classes=None if classes is None else int(classes),
            mask=tuple(map(int, head.mask)),
            listed=tuple(zip(values[::2], values[1::2], strict=True)),
            fault=None if min(values) else "An anchor has a side of 0.",
        )
        for head, stride in zip(heads, strides, strict=True)
    )
    trainer = TRAINERS[source.options.trainer or YOLOV5.name]
    return kind(
        source.path,
        name,
        known or DEFAULT_SIZE,
        trainer.resize,
        built,
        source.text,
        program=trainer,
        options=source.options,
        has_size=bool(known),
        names=None if names is None else tuple(names),
    )


def _require_anchors(source: Source, values: Sequence[float], heads: Sequence[SettingHead]) -> None:
    count = len(values) // 2
    source.limit_anchors(max(count, len(heads), sum(len(head.mask) for head in heads)), None)
    if not values:
        what = "This has no anchors, so it is for an anchor-free model. There is nothing to read."
        raise AnchorFreeError(what, source.path)
    line = heads[0].line if heads else None
    if len(values) % 2 or not all(0 <= value <= limits.PIXELS for value in values):
        raise ConfigError("The anchors are not pairs of sizes. Give a width and a height for each.", source.path, line)
    if not heads or not all(head.mask and set(head.mask) <= set(range(count)) for head in heads):
        raise ConfigError(f"The masks do not point at its {count} anchors. Correct them.", source.path, line)


def shared_list(heads: Sequence[Head], anchors: Sequence[Floats]) -> tuple[list[float], list[list[int]]]:
    """Return values and masks that give each head its `anchors`. If possible, only one of the two changes."""
    listed, masks = list(heads[0].listed), [list(head.mask) for head in heads]
    wanted = [[(w, h) for w, h in head_anchors.tolist()] for head_anchors in anchors]
    slots = [slot for mask, own in zip(masks, wanted, strict=True) for slot in zip(mask, own, strict=False)]
    if len(set(listed)) == len(listed) and all(anchor in listed for own in wanted for anchor in own):
        masks = [[listed.index(anchor) for anchor in own] for own in wanted]
    elif list(map(len, masks)) == list(map(len, wanted)) and len(set(slots)) == len(dict(slots)):
        listed = [dict(slots).get(index, anchor) for index, anchor in enumerate(listed)]
    else:
        listed = []
        for index in finest_first(heads):
            masks[index] = list(range(len(listed), len(listed) + len(wanted[index])))
            listed += wanted[index]
    return [value for anchor in listed for value in anchor], masks
