"""Tells from a set's numbers how its file holds them: in which order of heads, in which unit, and under which masks."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...core.head_order import finest_first
from ...core.model import Head
from ...core.options import Units
from ...core.stock import STOCK
from ...core.types import Floats
from .sets import AnchorSet, KnownRows

SLACK = 0.5 + 1e-6  # pixels, since a file may hold rounded anchors
_MOST_CELLS = 40  # no anchor is this many cells long
_NEAR = np.log(3)  # the two units are some 16 times apart
_LEAST_GROWTH = 1.25  # of a doubtful set's sides, from one head to the next


def stock_marks() -> Iterator[KnownRows]:
    """Yield the stock anchors in both orders of heads, for a file that is read alone. A single head is in cells."""
    for rows, strides in ((stock.rows, stock.strides) for stock in STOCK):
        scale = strides[0] if len(strides) == 1 else 1
        for step in (1, -1)[: len(rows)]:
            yield KnownRows(list(rows[::step] / scale), [SLACK / scale] * len(rows))


class Layout(NamedTuple):
    """How a set is held. Its lists have one item for each head, finest first."""

    masks: Sequence[tuple[int, ...]]
    scales: Sequence[Floats]  # pixels for each unit of the file
    units: Units
    is_finest_first: bool

    def rows(self, values: Floats) -> list[Floats]:
        """Return each head's anchors in pixels."""
        return [values[list(mask)] * scale for mask, scale in zip(self.masks, self.scales, strict=True)]


class Target:
    """The heads that a set is for, finest first. The other file of a comparison tells them."""

    def __init__(self, heads: Sequence[Head]) -> None:
        self.heads = [heads[index] for index in finest_first(heads)]
        self.slots = [len(head.mask) for head in self.heads]
        self.strides = [np.array(head.stride) for head in self.heads if head.stride]
        self.rows = [np.array(head.anchors) for head in self.heads if head.anchors and not head.fault]
        self.listed = np.array(self.heads[0].listed)
        self.masks = [head.mask for head in self.heads]
        indices = sorted(itertools.chain(*self.masks))
        is_sound = len(self.rows) == len(self.heads) and not self.heads[0].in_cells
        self.has_odd_masks = is_sound and indices != list(range(len(self.listed)))  # they skip or share an anchor
        self.used = sorted(set(indices))
        self.counts = {2 * sum(self.slots)}
        if self.has_odd_masks:  # a port may list all anchors, or only those that the masks use
            self.counts |= {self.listed.size, 2 * len(self.used)}

    def known_rows(self) -> list[list[Floats]]:
        """Return the target's own anchors and the stock ones for such heads, each as rows in pixels."""
        known = [self.rows] if len(self.rows) == len(self.heads) else []
        for values in (stock.rows for stock in STOCK):
            if [len(row) for row in values] == self.slots:
                known.append(list(values))
        return known

    def marks(self) -> Iterator[KnownRows]:
        """Yield the known anchors in every order and unit."""
        if self.has_odd_masks:
            yield KnownRows([self.listed], [SLACK])
        if sum(self.slots) > 2:
            for rows in self.known_rows():
                for layout in self.layouts(2 * sum(self.slots), None, follows_masks=False):
                    step = 1 if layout.is_finest_first else -1
                    scaled = [row / scale for row, scale in zip(rows, layout.scales, strict=True)]
                    yield KnownRows(scaled[::step], [SLACK / scale.max() for scale in layout.scales][::step])

    def layouts(self, count: int, units: Units | None, follows_masks: bool) -> Iterator[Layout]:
        """Yield the ways in which so many numbers can be held, the most usual first."""
        scales: dict[Units, Sequence[Floats]] = {"pixels": [np.ones(2)] * len(self.heads)}
        if len(self.strides) == len(self.heads):
            scales["cells"] = self.strides
        for unit in [unit for unit in scales if units in (None, unit)]:
            if follows_masks and unit == "pixels" and self.has_odd_masks and count == self.listed.size:
                yield Layout(self.masks, scales[unit], unit, True)
            elif follows_masks and unit == "pixels" and self.has_odd_masks and count == 2 * len(self.used):
                yield Layout([tuple(map(self.used.index, mask)) for mask in self.masks], scales[unit], unit, True)
            if count == 2 * sum(self.slots):
                for step in (1, -1)[: len(self.heads)]:
                    ends = itertools.accumulate(self.slots[::step])
                    masks = [tuple(range(end - size, end)) for end, size in zip(ends, self.slots[::step], strict=True)]
                    yield Layout(masks[::step], scales[unit], unit, step == 1)


def same_rows(one: Sequence[Floats], other: Sequence[Floats]) -> bool:
    """Tell whether two sets in pixels are equal, but for rounding."""
    return all(np.allclose(a, b, rtol=2**-10, atol=SLACK) for a, b in zip(one, other, strict=True))


def layout_of(found: AnchorSet, target: Target, units: Units | None) -> Layout | None:
    """Return how a set is held, or None if its numbers do not tell the unit."""
    values = found.values
    is_applied = found.row_length is not None or len(np.unique(values, axis=0)) < len(values)
    layouts = list(
        target.layouts(values.size, units, follows_masks=not is_applied or values.size != 2 * sum(target.slots))
    )
    if target.has_odd_masks:
        for rows in target.known_rows()[:1]:
            layouts.sort(key=lambda layout: not same_rows(layout.rows(values), rows))
    if not target.has_odd_masks:
        for rows, layout in itertools.product(target.known_rows(), layouts):
            if same_rows(layout.rows(values), rows):
                return layout
    unit = units or _unit_of(values, target, layouts)
    layouts = [layout for layout in layouts if layout.units == unit]
    rising = (layout for layout in layouts if _sides(layout.rows(values))[0] < _sides(layout.rows(values))[-1])
    return next(rising, next(iter(layouts), None))


def _sides(rows: Sequence[Floats]) -> Floats:
    """Return the logarithm of each row's usual side."""
    return np.array([np.log(np.maximum(row, 1e-9)).mean() for row in rows])


def _unit_of(values: Floats, target: Target, layouts: Sequence[Layout]) -> Units | None:
    if values.max() > _MOST_CELLS or (values % 1 == 0).all():
        return "pixels"
    if values.max() <= 1:  # shares of the input, or no anchors at all
        return None
    if target.heads[0].in_cells:
        return "cells"
    for rows, layout in itertools.product(target.known_rows()[:1], layouts):
        if abs(_sides(layout.rows(values)).mean() - _sides(rows).mean()) < _NEAR:
            return layout.units
    return None


def is_plausible(found: AnchorSet, layout: Layout | None) -> bool:
    """Tell whether a set whose name leaves doubt has the shape of anchors: they grow from head to head."""
    if layout is None or len(set(np.diff(found.values.ravel()).tolist())) == 1:
        return False
    rows = layout.rows(found.values)
    if len(rows) == 1:
        sides = _sides(list(rows[0]))
        return bool(sides[-1] - sides[0] > np.log(3) and np.median(found.values) > 1)
    return layout.units == "pixels" and bool((np.diff(_sides(rows)) > np.log(_LEAST_GROWTH)).all())
