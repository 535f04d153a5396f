"""The kinds of box that a page draws."""

from enum import IntEnum
from typing import NamedTuple


class BoxKind(IntEnum):
    """What a box is. The kinds of prediction are named as the `Outcome` that each stands for."""

    LABEL = 0
    NOT_LOADED = 1
    CROWD = 2
    MISSED = 3
    RIGHT = 4
    BACKGROUND = 5
    CLASS = 6
    PLACE = 7
    BOTH = 8
    DUPLICATE = 9
    UNLABELLED = 10  # a sure prediction of the background that touches no label


class Look(NamedTuple):
    """How a page shows one kind of box."""

    tags: tuple[str, ...]  # that it is counted and filtered by
    colour: str  # in an evaluation
    words: str = ""  # that follow the box's name. {label} is the class of the label that it means
    is_mistake: bool = True


LOOKS = {
    BoxKind.LABEL: Look((), "#ffffff", is_mistake=False),
    BoxKind.NOT_LOADED: Look((), "#ffffff", "not loaded", is_mistake=False),
    BoxKind.CROWD: Look((), "#9aa5b1", "not scored", is_mistake=False),
    BoxKind.MISSED: Look(("missed",), "#f0e442", "missed"),
    BoxKind.RIGHT: Look(("right",), "#2fd6a0", is_mistake=False),
    BoxKind.BACKGROUND: Look(("background",), "#ff5c47", "on the background"),
    BoxKind.CLASS: Look(("wrong class",), "#f08cff", "should be {label}"),
    BoxKind.PLACE: Look(("loose box",), "#56b4ff", "too loose"),
    BoxKind.BOTH: Look(("loose and wrong class",), "#a58cff", "too loose, and should be {label}"),
    BoxKind.DUPLICATE: Look(("duplicate",), "#ffa630", "a second box"),
    BoxKind.UNLABELLED: Look(("background", "likely label error"), "#ff5c47", "and no label touches it"),
}
