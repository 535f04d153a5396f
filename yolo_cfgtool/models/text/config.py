"""A source file or a setting of any kind, as a Config. It says little alone, and more beside a reference."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ...core import codes
from ...core.errors import ConfigError
from ...core.model import Head
from ...core.problems import Edit, Problem
from ...core.spans import apply_edits
from ...core.text import split_lines
from ...core.types import Floats
from ...core.wording import format_number, option
from ...trainers import TRAINERS, YOLOV5
from ..deployment import Setting
from ..model import Config
from ..sizes import DEFAULT_SIZE, grid_at
from ..source import Source
from .choice import MOST_LISTED, Held, Text, ambiguity, held_sets, sets_alone
from .layout import Layout, Target, layout_of
from .lists import Scan
from .sets import AnchorSet, class_counts, mask_sets
from .tokens import Token

_USUAL_SLOTS = 3
_NARROW_TYPES = {"uint8|u8|unsigned\\s+char|uchar|ubyte": 255, "int8|i8|s8|sbyte|char|byte": 127}  # with their limits


@dataclass(frozen=True, kw_only=True)
class TextFile(Setting):
    """The sets of anchors and the class counts that were found in a text."""

    scan: Scan = field(repr=False, compare=False)
    held: tuple[Held, ...] = field(default=(), repr=False, compare=False)
    counts: tuple[Token, ...] = field(default=(), repr=False, compare=False)
    other: Config | None = field(default=None, repr=False, compare=False)  # that it was read beside
    states_masks: bool = field(default=False, repr=False)

    writes_classes = False  # other numbers in the code depend on the count

    @property
    def class_count(self) -> int | None:
        return int(self.counts[0].value) if self.counts else None

    @property
    def class_line(self) -> int | None:
        return self.counts[0].line if self.counts else None

    @property
    def fixed_slots(self) -> bool:
        return True

    @property
    def tells_masks(self) -> bool:
        return self.states_masks

    def places(self) -> list[dict[str, object]]:
        return [
            {
                "line": found.line,
                "name": found.name,
                "order": "finest-first" if layout.is_finest_first else "coarsest-first",
                "units": layout.units,
            }
            for found, layout in self.held
        ]

    def storable(self, anchors: Sequence[Floats]) -> list[Floats]:
        # Sets that were equal stay equal, so one that holds integers decides for all.
        stored = [held.storable(anchors) for held in self.held]
        return next((rows for rows in stored if all((row % 1 == 0).all() for row in rows)), stored[0])

    def rewrite(self, anchors: Sequence[Floats] | None, classes: int | None) -> str:
        new: dict[Token, float] = {}
        if anchors is not None:
            self._require_one_name()
            for held in self.held:
                layout = held.layout
                for mask, scale, row in zip(layout.masks, layout.scales, held.storable(anchors), strict=True):
                    numbers = [held.found.numbers[2 * index + side] for index in mask for side in (0, 1)]
                    new |= dict(zip(numbers, (row / scale).ravel().tolist(), strict=True))
                self._require_room(held.found, max(new[number] for number in held.found.numbers if number in new))
        edits = [
            Edit(number.start, number.start + len(number.digits), _spelled(value, number))
            for number, value in new.items()
            if abs(value - number.value) > 1e-9
        ]
        return apply_edits(self.text, edits)

    def _require_one_name(self) -> None:
        """Equal sets of different names may be those of two models, of which only one was trained again."""
        if len({held.found.name for held in self.held}) > 1:
            listed = ", ".join(f"{self.path}:{found.line} ({found.name or 'no name'})" for found, _ in self.held)
            what = f"This has equal sets of anchors under different names: {listed}."
            raise ConfigError(f"{what} Pick each one that is meant, as FILE:LINE or FILE:NAME.", self.path)

    def _require_room(self, found: AnchorSet, largest: float) -> None:
        lines = split_lines(self.text)[min(found.first_line or found.line, found.line) - 1 : found.numbers[-1].line]
        statement = "\n".join(re.split(r"//|#(?!\s*define)", line)[0] for line in lines)
        for pattern, most in _NARROW_TYPES.items():
            if declared := re.search(rf"(?i)(?<![a-z])(?:{pattern})(?:_t|_?array(?:Of)?)?\b", statement):
                if largest > most:
                    what = f"The anchor {largest:g} is too large for `{declared[0]}`, which holds up to {most}."
                    raise ConfigError(f"{what} Declare a wider type first.", self.path, found.line)
                return

    def like(self, other: Config) -> Config:
        """Read the file again, now that the other file tells how many anchors to look for."""
        if isinstance(other, TextFile) and other.other:
            other = other.other
        if not other.heads:
            return self
        target = Target(other.heads)
        held = held_sets(Text(self.path, self.scan, self.options, self.held), target)
        if not held:
            return self  # with the heads of another network, if any
        masks = mask_sets(self.scan, target.slots)
        bare = replace(
            self, held=tuple(held), other=other, refusal=None, states_masks=bool(masks or held[0].found.row_length)
        )
        heads = _heads(bare, held[0].found, held[0].layout)
        warnings = (*self.warnings, *_keras_warnings(self, held[0]))
        return replace(bare, heads=heads, warnings=warnings, problems=tuple(_mask_problems(masks, held[0], other)))


def read(source: Source) -> TextFile:
    """Read a text alone. If it does not hold exactly one set of anchors, the result has a `refusal`."""
    scan, options = Scan(source.plain_text()), source.options
    trainer = TRAINERS[options.trainer or YOLOV5.name]
    counts, warnings = _class_counts(scan, source)
    lists = [[item.text.strip() for item in found.items] for found in scan.strings if len(found.items) > 1]
    config = TextFile(
        source.path,
        "anchor-list" if scan.is_plain else "text",
        options.size or DEFAULT_SIZE,
        trainer.resize,
        (),
        source.text,
        warnings=warnings,
        program=trainer,
        options=options,
        names=tuple(lists[0]) if len(lists) == 1 else None,
        has_size=bool(options.size),
        scan=scan,
        counts=counts,
    )
    sets = sets_alone(Text(source.path, scan, options))
    if not sets:
        message = "No anchors were found here. They need a name with `anchor`, or else FILE:LINE to pick them."
        return replace(config, refusal=ConfigError(message, source.path))
    found = sets[0]
    total, per_head = len(found.values), (found.row_length or 0) // 2 or _USUAL_SLOTS
    slots = [per_head] * (total // per_head) if total % per_head == 0 else [total]
    source.limit_anchors(total, found.line)
    strides = source.strides([None] * len(slots))
    blank = [Head(stride=stride, mask=tuple(range(size))) for size, stride in zip(slots, strides, strict=True)]
    target = Target(blank)
    layout = layout_of(found, target, options.units) or layout_of(found, target, "pixels")
    assert layout is not None
    heads = tuple(
        replace(head, stride=stride, grid=options.size and grid_at(options.size, stride))
        for head, stride in zip(_heads(config, found, layout), strides, strict=True)
    )
    differ = any(not np.array_equal(other.values, found.values) for other in sets)
    refusal = ambiguity(source.path, sets) if differ else None
    if options.units == "cells" and layout.units != "cells":
        refusal = ConfigError(f"Anchors in grid cells need strides. Pass {option('strides')}.", source.path, found.line)
    return replace(config, heads=heads, held=(Held(found, layout),), refusal=refusal)


def _heads(config: TextFile, found: AnchorSet, layout: Layout) -> tuple[Head, ...]:
    pixels = found.values
    for mask, row in zip(layout.masks, layout.rows(found.values), strict=True):
        pixels[list(mask)] = row
    listed = tuple((width, height) for width, height in pixels.tolist())
    fault = None if pixels.min() > 0 else "An anchor has a side of 0."
    return tuple(
        Head(
            kind=config.format,
            line=found.numbers[2 * mask[0]].line,
            classes=config.class_count,
            mask=mask,
            listed=listed,
            fault=fault,
        )
        for mask in layout.masks
    )


def _class_counts(scan: Scan, source: Source) -> tuple[tuple[Token, ...], tuple[Problem, ...]]:
    counts, selector = class_counts(scan), source.options.selector
    picked = [number for number, name in counts if selector in (name, str(number.line))]
    numbers = picked or [number for number, _ in counts]
    if len({number.value for number in numbers}) <= 1:
        return tuple(numbers), ()
    listed = ", ".join(f"{number.digits} at {source.path}:{number.line}" for number in numbers[:MOST_LISTED])
    what = f"The class counts differ ({listed}), so none is compared."
    return (), (codes.UNSURE_CLASSES.notice(what, "Pick one as FILE:LINE."),)


def _spelled(value: float, old: Token) -> str:
    """Write a number with a point if the old one had one, as `10f` is not a number in C."""
    text = format_number(value, 6)
    return text if old.digits.isdigit() or "." in text else f"{text}.0"


def _mask_problems(masks: Sequence[tuple[int, frozenset[tuple[int, ...]]]], held: Held, other: Config) -> list[Problem]:
    right = frozenset(held.layout.masks)
    wanted = " and ".join(",".join(map(str, mask)) for mask in held.layout.masks)
    problems = []
    for line, rows in masks:
        if rows != right:
            written = " and ".join(",".join(map(str, row)) for row in sorted(rows))
            what = f"The masks are {written}, but {other.path} needs {wanted}, finest head first."
            problems.append(codes.MASKS.on_line(line, what, "Correct them by hand."))
    return problems


def _keras_warnings(config: TextFile, held: Held) -> list[Problem]:
    is_one_line = config.scan.is_plain and held.found.numbers[-1].line == 1
    if not is_one_line or list(held.layout.masks) != [(0, 1, 2), (3, 4, 5)]:
        return []
    what = f"If {config.path} is for keras-yolo3, that gives its finer head the anchors 1,2,3, and not 0,1,2."
    return [codes.FIXED_MASKS.notice(what, "Change `anchor_mask` in its code.")]
