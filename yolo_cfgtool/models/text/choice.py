"""Chooses the sets of a text that are its anchors, or refuses if that is not clear."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core.errors import ConfigError
from ...core.options import ConfigOptions
from ...core.types import Floats
from ...core.wording import counted, excerpt, format_pairs, option
from ..deployment import whole_pixels
from .layout import Layout, Target, is_plausible, layout_of, same_rows, stock_marks
from .lists import Scan
from .sets import AnchorSet, class_counts, known_sets, named_sets, plain_set, shaped_sets

_DECIMALS = {"pixels": 3, "cells": 5}
_LEAST_RANGE = 8  # in area
MOST_LISTED = 10


class StoredSet(NamedTuple):
    """A set of anchors, and how the file holds it."""

    found: AnchorSet
    layout: Layout

    @property
    def rows(self) -> list[Floats]:
        return self.layout.rows(self.found.values)

    def storable(self, rows: Sequence[Floats]) -> list[Floats]:
        """Return anchors in pixels as this set can hold them."""
        if all(number.is_integer for number in self.found.numbers) and self.layout.units == "pixels":
            return whole_pixels(rows)
        decimals = _DECIMALS[self.layout.units]
        return [np.round(row / scale, decimals) * scale for row, scale in zip(rows, self.layout.scales, strict=True)]


class SearchedText(NamedTuple):
    """A file that is searched for anchors."""

    path: str
    scan: Scan
    options: ConfigOptions
    alone: Sequence[StoredSet] = ()  # what it seemed to hold when it was read without a reference


def sets_alone(text: SearchedText) -> list[AnchorSet]:
    """Find the sets of a text that is read without a reference, the longest first."""
    scan = text.scan
    selector = text.options.selector
    if scan.is_plain and not selector:
        found = plain_set(scan)
        if len(found.numbers) % 2:
            message = "The anchors are not pairs of sizes. Give a width and a height for each."
            raise ConfigError(message, text.path, found.line)
        return [found]
    named = [found for found in named_sets(scan, None) if selector or not found.is_doubtful or _has_range(found)]
    sets = _joined(named, known_sets(scan, list(stock_marks())))
    return sorted(
        (found for found in sets if not selector or found.is_called(selector)), key=lambda found: -len(found.numbers)
    )


def _has_range(found: AnchorSet) -> bool:
    """Tell whether the first and the last pair differ in size as much as anchors do."""
    first, last = found.values[[0, -1]].prod(axis=1)
    return bool(max(first / last, last / first) > _LEAST_RANGE)


def _joined(named: Sequence[AnchorSet], known: Sequence[AnchorSet]) -> list[AnchorSet]:
    """Return the sets in the order of the file. One that is known by its values counts only if no name covers it."""
    sets = list(named)
    taken = {number for found in named for number in found.numbers}
    for found in known:
        if taken.isdisjoint(found.numbers):
            sets.append(found)
            taken.update(found.numbers)
    return sorted(sets, key=lambda found: found.numbers[0].start)


def _candidates(text: SearchedText, target: Target) -> list[AnchorSet]:
    """Find the sets that have as many anchors as the target."""
    scan = text.scan
    selector = text.options.selector
    row_length = 2 * max(target.slots)

    def suits(found: AnchorSet) -> bool:
        has_rows = found.row_length is None or len(target.slots) == 1 or {found.row_length // 2} == set(target.slots)
        return len(found.numbers) in target.counts and has_rows and (not selector or found.is_called(selector))

    def is_likely(found: AnchorSet) -> bool:
        return bool(selector) or is_plausible(found, layout_of(found, target, text.options.units))

    if scan.is_plain and not selector:
        return list(filter(suits, [plain_set(scan)]))
    named = [
        found
        for count in target.counts
        for found in named_sets(scan, count, row_length)
        if not found.is_doubtful or not suits(found) or is_likely(found)
    ]
    sets = list(filter(suits, dict.fromkeys(_joined(named, known_sets(scan, list(target.marks()))))))
    if sets or text.alone:
        return sets
    shaped = (found for count in target.counts for found in shaped_sets(scan, count, row_length) if suits(found))
    return _picked(list(itertools.islice(filter(is_likely, shaped), MOST_LISTED)), text)


def _picked(sets: list[AnchorSet], text: SearchedText) -> list[AnchorSet]:
    """Sets that have only the shape of anchors count only if the user has picked them."""
    if sets and not text.options.selector:
        places = ", ".join(f"{text.path}:{found.line}" for found in sets)
        what = "Some numbers here have the shape of anchors, but no name says so."
        raise ConfigError(f"{what} If they are, pick them as {places}, or put `anchor` into their name.", text.path)
    return sets[-1:]


def stored_sets(text: SearchedText, target: Target) -> list[StoredSet]:
    """Find the sets for these heads. They must be equal, and their unit must be clear."""
    sets = _candidates(text, target)
    selector = text.options.selector
    units = text.options.units
    picks_count = any(selector in (name, str(number.line)) for number, name in class_counts(text.scan))
    if selector and not (sets or picks_count or text.alone):
        what = f"No set of {counted(sum(target.slots), 'anchor')} is at {excerpt(selector)}."
        raise ConfigError(f"{what} Give the line or the name of one.", text.path)
    held = []
    for found in sets:
        layout = layout_of(found, target, units)
        if layout is None:
            what = "It is not clear whether these anchors are in pixels or in grid cells."
            hint = f"Pass {option('units')}. Cells need strides, and shares of the input size cannot be read."
            raise ConfigError(f"{what} {hint}", text.path, found.line)
        held.append(StoredSet(found, layout))
    if not all(same_rows(one.rows, held[0].rows) for one in held):
        raise ambiguity(text.path, sets)
    if not held and any(len(one.found.numbers) in target.counts and not one.found.row_length for one in text.alone):
        what = "These numbers may be anchors, but they do not grow from head to head."
        raise ConfigError(f"{what} If they are, give {text.path}:{text.alone[0].found.line}.", text.path)
    return held


def ambiguity(path: str, sets: Sequence[AnchorSet]) -> ConfigError:
    """Make the error that lists sets for the user to pick from."""
    listed = "; ".join(
        f"{path}:{found.line} ({found.name or 'no name'}, starting {format_pairs(found.values[:2])})"
        for found in sets[:MOST_LISTED]
    )
    return ConfigError(
        f"This has {len(sets)} sets of anchors that differ: {listed}. Pick one, as FILE:LINE or FILE:NAME.", path
    )
