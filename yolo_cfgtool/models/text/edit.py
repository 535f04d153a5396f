"""New anchors, written into source code in the style that its numbers have."""

import re
from collections.abc import Sequence
from functools import partial

from ...core.errors import ConfigError
from ...core.problems import Edit
from ...core.spans import apply_edits
from ...core.text import split_lines
from ...core.types import Floats
from ...core.wording import format_number
from ..model import Config, Editor
from .choice import StoredSet
from .sets import AnchorSet
from .tokens import Token

_NARROW_TYPES = {"uint8|u8|unsigned\\s+char|uchar|ubyte": 255, "int8|i8|s8|sbyte|char|byte": 127}  # with their limits


def editor_of(held: Sequence[StoredSet]) -> Editor:
    """Make the editor that writes these sets. Other numbers in the code depend on its classes and slots."""
    return Editor(partial(_rewrite, held), storable=partial(_storable, held), classes="by hand", fixed_slots=True)


def _storable(held: Sequence[StoredSet], anchors: Sequence[Floats]) -> list[Floats]:
    # Sets that were equal stay equal, so one that holds integers decides for all.
    stored = [one.storable(anchors) for one in held]
    return next((rows for rows in stored if all((row % 1 == 0).all() for row in rows)), stored[0])


def _rewrite(held: Sequence[StoredSet], config: Config, anchors: Sequence[Floats] | None, classes: int | None) -> str:
    if anchors is None:
        return config.text
    _require_one_name(held, config.path)
    new: dict[Token, float] = {}
    for one in held:
        found, layout = one
        for mask, scale, row in zip(layout.masks, layout.scales, one.storable(anchors), strict=True):
            numbers = [found.numbers[2 * index + side] for index in mask for side in (0, 1)]
            new |= dict(zip(numbers, (row / scale).ravel().tolist(), strict=True))
        _require_room(config, found, max(new.get(number, 0) for number in found.numbers))
    edits = [
        Edit(number.start, number.start + len(number.digits), _spelled(value, number))
        for number, value in new.items()
        if abs(value - number.value) > 1e-9
    ]
    return apply_edits(config.text, edits)


def _require_one_name(held: Sequence[StoredSet], path: str) -> None:
    """Equal sets of different names may be those of two models, of which only one was trained again."""
    if len({found.name for found, _ in held}) > 1:
        listed = ", ".join(f"{path}:{found.line} ({found.name or 'no name'})" for found, _ in held)
        what = f"This has equal sets of anchors under different names: {listed}."
        raise ConfigError(f"{what} Pick each one that is meant, as FILE:LINE or FILE:NAME.", path)


def _require_room(config: Config, found: AnchorSet, largest: float) -> None:
    lines = split_lines(config.text)[min(found.first_line or found.line, found.line) - 1 : found.numbers[-1].line]
    statement = "\n".join(re.split(r"//|#(?!\s*define)", line)[0] for line in lines)
    for pattern, most in _NARROW_TYPES.items():
        if declared := re.search(rf"(?i)(?<![a-z])(?:{pattern})(?:_t|_?array(?:Of)?)?\b", statement):
            if largest > most:
                what = f"The anchor {largest:g} is too large for `{declared[0]}`, which holds up to {most}."
                raise ConfigError(f"{what} Declare a wider type first.", config.path, found.line)
            return


def _spelled(value: float, old: Token) -> str:
    """Write a number with a point if the old one had one, as `10f` is not a number in C."""
    text = format_number(value, 6)
    return text if old.digits.isdigit() or "." in text else f"{text}.0"
