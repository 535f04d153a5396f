"""What a post-processor makes of some tensors, for any variant of its formulas."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from ...core.options import DecodeOptions
from ...core.placement import Placement
from ...core.types import Floats, Ints
from ...models.model import Config
from ..decoding import HeadValues, detections_of
from ..formulas import logit, sigmoid

Columns = Literal["centre", "corners", "top-left", "bottom-right"]  # the last two are followed by the size


class Sigmoids(NamedTuple):
    """How often the logistic function is applied to each part of a row."""

    centre: int = 1
    size: int = 1  # only where sizes pass it at all
    objectness: int = 1
    classes: int = 1


class Scoring(NamedTuple):
    """The part of a variant that decides a box's score and class."""

    has_objectness: bool
    objectness_sigmoids: int
    class_sigmoids: int
    class_offset: int


class Variant(NamedTuple):
    """One way to decode. The defaults are right."""

    placement: Placement
    scale_x_y: float | None = None
    recentres: bool = True
    other_size_formula: bool = False
    transposed: bool = False
    swapped_grid: bool = False  # its width and height
    columns: Columns = "centre"
    objectness: bool = True
    sigmoids: Sigmoids = Sigmoids()
    class_offset: int = 0
    anchors: Floats | None = None  # NaN for a side that is not known

    @property
    def scoring(self) -> Scoring:
        return Scoring(self.objectness, self.sigmoids.objectness, self.sigmoids.classes, self.class_offset)


class Scene(NamedTuple):
    """One row per slot and cell, in the order of `decode`. Lengths are input pixels."""

    config: Config
    values: Sequence[HeadValues]
    image: Floats
    placement: Placement
    anchors: Floats  # of all heads
    heads: Ints  # each row's head
    slots: Ints  # each row's index in `anchors`
    cells: Floats  # col and row
    strides: Floats
    shares: Floats  # the logistic of x, y, w and h
    logits: Floats  # of the same
    decodings: Floats  # scale_x_y, centre_shift, and whether sizes are squared
    objectness: Floats
    scores: Floats  # (rows, classes), as the reference has them
    best_scores: Floats
    best_classes: Ints

    @classmethod
    def of(cls, values: Sequence[HeadValues], config: Config, options: DecodeOptions) -> Scene:
        found = detections_of(values, config, options)
        image = options.image_size or config.size
        heads = found.index[:, 0]
        entries = [(head.entries.astype(float).reshape(-1, 4), head.activated) for head in values]
        strides = np.array([np.divide(config.size, head.entries.shape[2:0:-1]) for head in values])
        anchors = [
            np.array(head.listed)[list(head.mask)] * (stride if head.in_cells else 1)
            for head, stride in zip(config.heads, strides, strict=True)
        ]
        decodings = [
            (head.decoding.scale_x_y, head.decoding.centre_shift, head.decoding.formula.squared)
            for head in config.heads
        ]
        return cls(
            config=config,
            values=values,
            image=np.array(image, float),
            placement=config.place(image, options.resize),
            anchors=np.concatenate(anchors),
            heads=heads,
            slots=np.cumsum([0, *map(len, anchors)])[heads] + found.index[:, 1],
            cells=found.index[:, :1:-1].astype(float),
            strides=strides[heads],
            shares=np.concatenate([rows if activated else sigmoid(rows) for rows, activated in entries]),
            logits=np.concatenate([logit(rows) if activated else rows for rows, activated in entries]),
            decodings=np.array(decodings)[heads],
            objectness=found.objectness,
            scores=found.scores if found.scores.shape[1] else found.objectness[:, None],
            best_scores=found.best_scores,
            best_classes=found.class_ids,
        )

    def class_scores(self, class_id: int, scoring: Scoring) -> Floats:
        """Return every row's score for one class."""
        if scoring[:3] == (True, 1, 1) or not self.config.heads[0].class_count:
            return self.scores[:, class_id]
        shares = np.concatenate([head.classes[:, class_id] for head in self.values])
        scores = self._with_sigmoids(shares, 1 + class_id, scoring.class_sigmoids)
        if scoring.has_objectness:
            return scores * self._with_sigmoids(self.objectness, 0, scoring.objectness_sigmoids)
        return scores

    def _with_sigmoids(self, shares: Floats, entry: int, count: int) -> Floats:
        if count:
            return shares if count == 1 else sigmoid(shares)
        return np.concatenate([head.given_scores[:, entry].ravel() for head in self.values])

    def _box_shares(self, rows: Ints, entries: slice, sigmoids: int) -> Floats:
        if sigmoids == 0:
            return self.logits[rows, entries]
        return self.shares[rows, entries] if sigmoids == 1 else sigmoid(self.shares[rows, entries])

    def points(self, rows: Ints, variant: Variant) -> Floats:
        """Return what x and y give, in the image. It is the centre, unless the head shifts that."""
        spread = variant.scale_x_y or self.decodings[rows, :1]
        cells = self.cells[rows]
        if variant.swapped_grid:
            cols, height = (np.divide(self.config.size, self.strides[rows]).round()).T
            cells = np.column_stack(np.divmod(cells[:, 1] * cols + cells[:, 0], height)[::-1])
        cells = cells[:, ::-1] if variant.transposed else cells
        shares = self._box_shares(rows, slice(0, 2), variant.sigmoids.centre)
        points: Floats = (cells + spread * shares - (spread - 1) / 2 * variant.recentres) * self.strides[rows]
        return (points - variant.placement.padding) * variant.placement.scale

    def factors(self, rows: Ints, variant: Variant) -> Floats:
        """Return the sizes in the image, for anchors of 1."""
        is_squared = (self.decodings[rows, 2:] > 0) != variant.other_size_formula
        shares = self._box_shares(rows, slice(2, 4), variant.sigmoids.size)
        factors: Floats = np.where(is_squared, (2 * shares) ** 2, np.exp(self.logits[rows, 2:].clip(-80, 80)))
        return factors * variant.placement.scale

    def edges(self, rows: Ints, variant: Variant) -> Floats:
        """Return left, top, right and bottom, in the image."""
        anchors = self.anchors if variant.anchors is None else variant.anchors
        sizes = self.factors(rows, variant) * anchors[self.slots[rows]]
        centres = self.points(rows, variant) + self.decodings[rows, 1:2] * sizes
        return np.concatenate([centres - sizes / 2, centres + sizes / 2], axis=1)

    def reference_boxes(self, rows: Ints) -> Floats:
        """Return the right centre, size, score and class of some rows."""
        low, high = np.split(self.edges(rows, Variant(self.placement)), 2, axis=1)
        return np.column_stack([(low + high) / 2, high - low, self.best_scores[rows], self.best_classes[rows]])

    def head_name(self, head: int) -> str:
        stride = self.strides[np.searchsorted(self.heads, head), 0]
        return f"output {head} (stride {stride:g})"
