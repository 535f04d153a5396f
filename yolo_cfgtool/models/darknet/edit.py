"""New anchors, masks, classes and filters, written into the text of a cfg."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from ...core.errors import ConfigError
from ...core.head_order import finest_first
from ...core.model import Head
from ...core.problems import Edit, Fix
from ...core.spans import apply_edits, join_numbers, line_ending, renumber
from ...core.types import Floats
from ...core.wording import option
from ..model import Config
from .syntax import Cfg, Section, squeeze

KEYS_TIED_TO_CLASSES = ("counters_per_class", "tree", "map")


def rewrite(config: Config, cfg: Cfg, anchors: Sequence[Floats] | None, classes: int | None) -> str:
    """Return the text with new anchors, given by head in pixels, and new classes. None leaves a value as it is."""
    edits = []
    lists = _lists_and_masks(config.heads, anchors) if anchors is not None else {}
    for index, head in enumerate(config.heads):
        section = cfg.section_of(head)
        count = len(head.mask)
        if index in lists:
            listed, mask = lists[index]
            count = len(mask)
            if not head.in_cells and (section.get("mask") or count != len(listed)):
                edits += assign(config.text, section, "mask", mask)
            edits += assign(config.text, section, "anchors", listed.ravel().tolist())
            edits += assign_integer(config.text, section, "num", len(listed), default=1)
        if classes is not None:
            _refuse_tied_classes(config, section)
            edits += assign_integer(config.text, section, "classes", classes, default=20)
        if classes is not None or count != len(head.mask):
            filters = count * head.decoding.entries(head.class_count if classes is None else classes)
            convolution = cfg.feeding_convolution(head)
            if convolution is None:
                what = "No convolution feeds this head, so its filters cannot be changed."
                raise ConfigError(f"{what} Leave out {option('num')} and {option('classes')}.", config.path, head.line)
            edits += assign_integer(config.text, convolution, "filters", filters, default=1)
    return apply_edits(config.text, edits)


def _lists_and_masks(heads: Sequence[Head], anchors: Sequence[Floats]) -> dict[int, tuple[Floats, Sequence[int]]]:
    """Return each head's list and mask. A [region] head has its own list in cells, and the others share one."""
    sharing = [index for index in finest_first(heads, anchors) if not heads[index].in_cells]
    shared = np.concatenate([np.empty((0, 2)), *(anchors[index] for index in sharing)])
    lists: dict[int, tuple[Floats, Sequence[int]]] = {}
    start = 0
    for index in sharing:
        lists[index] = shared, range(start, start + len(anchors[index]))
        start += len(anchors[index])
    # A trained model may use one anchor on two heads. If the list has it once, only the masks change.
    old = list(heads[sharing[0]].listed if sharing else ())
    wanted = [(w, h) for w, h in shared.tolist()]
    if len(set(wanted)) < len(wanted) and all(old.count(anchor) == 1 for anchor in wanted):
        lists = {
            index: (np.array(old), [old.index(wanted[slot]) for slot in mask]) for index, (_, mask) in lists.items()
        }
    for index, head in enumerate(heads):
        if index not in lists:
            lists[index] = anchors[index] / np.array(head.unit), range(len(anchors[index]))
    return lists


def _refuse_tied_classes(config: Config, section: Section) -> None:
    for key in KEYS_TIED_TO_CLASSES:
        if section.get(key):
            message = f"`{key}` is tied to the present classes. Remove it, or leave out {option('classes')}."
            raise ConfigError(message, config.path, section.line_of(key))


def setting(text: str, sections: Sequence[Section], values: Mapping[str, Sequence[float]]) -> Fix:
    """Make the fix that gives some keys their values in each section. Those that have them already stay as they are."""
    edits = []
    changed = {}
    for section in sections:
        for key, numbers in values.items():
            if [item.real for item in section.items(key)] != list(numbers):
                edits += assign(text, section, key, numbers)
                changed[key] = f"{key}={join_numbers(numbers, ',', ',')}"
    return Fix(", ".join(changed.values()), tuple(edits))


def assign_integer(text: str, section: Section, key: str, value: int, default: int) -> list[Edit]:
    """Make the edits that give a key a whole number, unless it has that already or by default."""
    return [] if section.integer(key, default) == value else assign(text, section, key, [value])


def assign(text: str, section: Section, key: str, values: Sequence[float]) -> list[Edit]:
    """Make the edits that give a key some values, in the style that the file has."""
    option = section.place_of(key)
    fresh = join_numbers(values, ",", ", " if key == "anchors" else ",")
    if option is None:
        return [Edit(section.end, section.end, f"{line_ending(text, section.end)}{key}={fresh}")]
    if option.bare:
        return [Edit(option.end, option.end, f"={fresh}")]
    items = section.items(key) or option.items()
    spans = [item.span for item in items]
    if len(items) == len(values) and all(item.is_number and item.text == squeeze(item.text) for item in items):
        return renumber(spans, [item.real for item in items], values)
    # The list's style: what stands inside its first pair, and after it.
    gaps = [text[before.end : after.start] for before, after in pairwise(spans[:3])]
    return [Edit(spans[0].start, spans[-1].end, join_numbers(values, gaps[0], gaps[-1]) if gaps else fresh)]
