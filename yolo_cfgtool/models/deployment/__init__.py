"""The settings that vendors' runtimes decode with. Each reader finds its numbers, with their places in the text."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from ...core import limits
from ...core.errors import ConfigError
from ...core.head_order import finest_first
from ...core.model import Head
from ...core.types import Floats, Pair
from ..model import Config, Editor
from ..sizes import grid_at
from ..source import AnchorFreeError, Source


class SettingHead(NamedTuple):
    """What a deployment file says of one head."""

    mask: Sequence[float]
    stride: float | None
    line: int


def whole_pixels(anchors: Sequence[Floats]) -> list[Floats]:
    """Round each head's anchors for a file that holds integers."""
    return [row.round().clip(1) for row in anchors]


def setting_config(
    source: Source,
    name: str,
    editor: Editor,
    values: Sequence[float],
    heads: Sequence[SettingHead],
    classes: float | None = None,
    size: Sequence[float] | None = None,
    names: Sequence[str] | None = None,
) -> Config:
    """Check a file's numbers, and make a Config of them. Heads without strides must come finest first."""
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
    return Config(
        path=source.path,
        format=name,
        purpose="setting",
        trainer_record=source.any_trainer(),
        options=source.options,
        text=source.text,
        heads=built,
        stated_size=known,
        names=None if names is None else tuple(names),
        editor=editor,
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
    listed = list(heads[0].listed)
    masks = [list(head.mask) for head in heads]
    wanted = [list(map(tuple, head_anchors.tolist())) for head_anchors in anchors]
    if len(set(listed)) == len(listed) and set(chain(*wanted)) <= set(listed):
        masks = [list(map(listed.index, own)) for own in wanted]
    elif by_index := _anchor_of_each_index(masks, wanted):
        listed = [by_index.get(index, anchor) for index, anchor in enumerate(listed)]
    else:
        listed = []
        for index in finest_first(heads):
            masks[index] = list(range(len(listed), len(listed) + len(wanted[index])))
            listed += wanted[index]
    return list(chain(*listed)), masks


def _anchor_of_each_index(masks: Sequence[Sequence[int]], wanted: Sequence[Sequence[Pair]]) -> dict[int, Pair] | None:
    """Return what the list must hold for the masks to stay, or None if they cannot."""
    if list(map(len, masks)) != list(map(len, wanted)):
        return None
    slots = set(zip(chain(*masks), chain(*wanted), strict=True))
    by_index = dict(slots)
    return by_index if len(by_index) == len(slots) else None
