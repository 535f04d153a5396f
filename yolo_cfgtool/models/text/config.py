"""A source file or any other text, as a Config. It says little alone, and more beside a reference."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ...core import codes
from ...core.errors import ConfigError
from ...core.model import Head
from ...core.problems import Problem
from ...core.types import Pair
from ...core.wording import option
from ..model import AnchorPlace, ClassCount, Config, HeadOrder
from ..sizes import grid_at
from ..source import Source
from .choice import MOST_LISTED, SearchedText, StoredSet, ambiguity, sets_alone, stored_sets
from .edit import editor_of
from .layout import Target, layout_of
from .lists import Scan
from .sets import AnchorSet, class_counts, mask_sets

_USUAL_SLOTS = 3


def read(source: Source) -> Config:
    """Read a text alone. If it does not hold exactly one set of anchors, the result has a `refusal`."""
    scan = Scan(source.plain_text())
    classes, warnings = _class_count(scan, source)
    lists = [[item.text.strip() for item in found.items] for found in scan.strings if len(found.items) > 1]
    config = Config(
        path=source.path,
        format="anchor-list" if scan.is_plain else "text",
        purpose="setting",
        trainer_record=source.any_trainer(),
        options=source.options,
        text=source.text,
        warnings=warnings,
        stated_size=source.options.size,
        stated_classes=classes,
        names=tuple(lists[0]) if len(lists) == 1 else None,
        tells_masks=False,
        editor=editor_of(()),
    )
    text = SearchedText(source.path, scan, source.options)
    if sets := sets_alone(text):
        held, strides = _held_alone(sets[0], source)
        config = replace(_holding(config, [held], strides), refusal=_doubt(sets, held, source))
        text = text._replace(alone=[held])
    else:
        message = "No anchors were found here. They need a name with `anchor`, or else FILE:LINE to pick them."
        config = replace(config, refusal=ConfigError(message, source.path))
    return replace(config, read_beside=partial(_read_beside, text))


def _held_alone(found: AnchorSet, source: Source) -> tuple[StoredSet, list[Pair | None]]:
    """Share a set out among heads as its rows suggest, or else three to a head. Return their strides too."""
    total = len(found.values)
    per_head = (found.row_length or 0) // 2 or _USUAL_SLOTS
    slots = [per_head] * (total // per_head) if total % per_head == 0 else [total]
    source.limit_anchors(total, found.line)
    strides = source.strides([None] * len(slots))
    target = Target([Head(stride=stride, mask=tuple(range(size))) for size, stride in zip(slots, strides, strict=True)])
    layout = layout_of(found, target, source.options.units) or layout_of(found, target, "pixels")
    assert layout is not None
    return StoredSet(found, layout), strides


def _doubt(sets: Sequence[AnchorSet], first: StoredSet, source: Source) -> ConfigError | None:
    """Say why the first set of a text cannot stand for its anchors, if it cannot."""
    if source.options.units == "cells" and first.layout.units != "cells":
        message = f"Anchors in grid cells need strides. Pass {option('strides')}."
        return ConfigError(message, source.path, first.found.line)
    if any(not np.array_equal(other.values, first.found.values) for other in sets):
        return ambiguity(source.path, sets)
    return None


def _read_beside(text: SearchedText, config: Config, other: Config) -> Config:
    """Read a text again, now that another file tells how many anchors to look for."""
    if not other.heads:
        return config
    target = Target(other.heads)
    held = stored_sets(text, target)
    if not held:
        return config  # with the heads of another network, if any
    masks = mask_sets(text.scan, target.slots)
    return replace(
        _holding(config, held, [None] * len(other.heads)),
        refusal=None,
        tells_masks=bool(masks or held[0].found.row_length),
        warnings=(*config.warnings, *_keras_warnings(text, held[0])),
        problems=tuple(_mask_problems(masks, held[0], other)),
    )


def _holding(config: Config, held: Sequence[StoredSet], strides: Sequence[Pair | None]) -> Config:
    """Give a config the heads of some equal sets, and the editor that writes them all."""
    found, layout = held[0]
    pixels = found.values
    for mask, row in zip(layout.masks, held[0].rows, strict=True):
        pixels[list(mask)] = row
    listed = tuple(map(tuple, pixels.tolist()))
    fault = None if pixels.min() > 0 else "An anchor has a side of 0."
    heads = tuple(
        Head(
            kind=config.format,
            line=found.numbers[2 * mask[0]].line,
            grid=config.stated_size and grid_at(config.stated_size, stride),
            stride=stride,
            classes=config.class_count,
            mask=mask,
            listed=listed,
            fault=fault,
        )
        for mask, stride in zip(layout.masks, strides, strict=True)
    )
    return replace(config, heads=heads, places=tuple(map(_place_of, held)), editor=editor_of(held))


def _place_of(held: StoredSet) -> AnchorPlace:
    found, layout = held
    order: HeadOrder = "finest-first" if layout.is_finest_first else "coarsest-first"
    return AnchorPlace(found.line, found.name, order, layout.units)


def _class_count(scan: Scan, source: Source) -> tuple[ClassCount | None, tuple[Problem, ...]]:
    counts = class_counts(scan)
    picked = [number for number, name in counts if source.options.selector in (name, str(number.line))]
    numbers = picked or [number for number, _ in counts]
    if not numbers:
        return None, ()
    if len({number.value for number in numbers}) == 1:
        return ClassCount(int(numbers[0].value), numbers[0].line), ()
    listed = ", ".join(f"{number.digits} at {source.path}:{number.line}" for number in numbers[:MOST_LISTED])
    what = f"The class counts differ ({listed}), so none is compared."
    return None, (codes.UNSURE_CLASSES.notice(what, "Pick one as FILE:LINE."),)


def _mask_problems(
    masks: Sequence[tuple[int, frozenset[tuple[int, ...]]]], held: StoredSet, other: Config
) -> list[Problem]:
    right = frozenset(held.layout.masks)
    wanted = " and ".join(",".join(map(str, mask)) for mask in held.layout.masks)
    problems = []
    for line, rows in masks:
        if rows != right:
            written = " and ".join(",".join(map(str, row)) for row in sorted(rows))
            what = f"The masks are {written}, but {other.path} needs {wanted}, finest head first."
            problems.append(codes.MASKS.on_line(line, what, "Correct them by hand."))
    return problems


def _keras_warnings(text: SearchedText, held: StoredSet) -> list[Problem]:
    is_one_line = text.scan.is_plain and held.found.numbers[-1].line == 1
    if not is_one_line or list(held.layout.masks) != [(0, 1, 2), (3, 4, 5)]:
        return []
    what = f"If {text.path} is for keras-yolo3, that gives its finer head the anchors 1,2,3, and not 0,1,2."
    return [codes.FIXED_MASKS.notice(what, "Change `anchor_mask` in its code.")]
