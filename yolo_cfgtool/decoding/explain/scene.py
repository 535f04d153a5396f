"""What a post-processor makes of some tensors, for any variant of its formulas."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core.options import DecodeOptions
from ...core.types import Floats, Ints
from ...models.model import Config
from ..decoding import HeadValues, Placement, detections_of, placement
from ..formulas import logit, sigmoid


class Variant(NamedTuple):
    """The defaults are right."""

    placement: Placement
    scale_x_y: float | None = None
    other_size_formula: bool = False
    transposed: bool = False
    columns: str = "centre"  # or corners, or corner: the top left one, and the size
    objectness: bool = True
    anchors: Floats | None = None  # NaN for a side that is not known


class Scene(NamedTuple):
    """One row per slot and cell, in the order of `decode`. Lengths are input pixels."""

    config: Config
    image: Floats
    placement: Placement
    anchors: Floats  # of all heads
    slots: Ints  # each row's index in those
    cells: Floats  # col and row
    strides: Floats
    shares: Floats  # the logistic of x, y, w and h
    logits: Floats  # of w and h
    decodings: Floats  # scale_x_y, centre_shift, and whether sizes are squared
    scores: dict[bool, Floats]  # (rows, classes), with objectness and without

    @classmethod
    def of(cls, values: Sequence[HeadValues], config: Config, options: DecodeOptions) -> Scene:
        found, image = detections_of(values, config, options), options.image_size or config.size
        heads = found.index[:, 0]
        raw = np.concatenate(
            [(logit(own.entries.astype(float)) if own.activated else own.entries).reshape(-1, 4) for own in values],
            dtype=float,
        )
        strides = np.array([np.divide(config.size, own.entries.shape[2:0:-1]) for own in values])
        anchors = [
            np.array(head.listed)[list(head.mask)] * (stride if head.in_cells else 1)
            for head, stride in zip(config.heads, strides, strict=True)
        ]
        decodings = [
            (head.decoding.scale_x_y, head.decoding.centre_shift, head.decoding.formula.squared)
            for head in config.heads
        ]
        scores = found.scores if found.scores.shape[1] else found.objectness[:, None]
        return cls(
            config,
            np.array(image, float),
            placement(config, image, options.resize or config.resize),
            np.concatenate(anchors),
            np.cumsum([0, *map(len, anchors)])[heads] + found.index[:, 1],
            found.index[:, :1:-1].astype(float),
            strides[heads],
            sigmoid(raw),
            raw[:, 2:],
            np.array(decodings)[heads],
            {True: scores, False: np.concatenate([own.classes for own in values])},
        )

    def points(self, rows: Ints, variant: Variant) -> Floats:
        """What x and y give, in the image. It is the centre, unless the head shifts that."""
        spread = variant.scale_x_y or self.decodings[rows, :1]
        cells = self.cells[rows, ::-1] if variant.transposed else self.cells[rows]
        points: Floats = (cells + spread * self.shares[rows, :2] - (spread - 1) / 2) * self.strides[rows]
        return (points - variant.placement.padding) * variant.placement.scale

    def factors(self, rows: Ints, variant: Variant) -> Floats:
        """Sizes in the image, for anchors of 1."""
        squared = (self.decodings[rows, 2:] > 0) != variant.other_size_formula
        factors: Floats = np.where(squared, (2 * self.shares[rows, 2:]) ** 2, np.exp(self.logits[rows].clip(-80, 80)))
        return factors * variant.placement.scale

    def edges(self, rows: Ints, variant: Variant) -> Floats:
        """Left, top, right and bottom, in the image."""
        sizes = (
            self.factors(rows, variant)
            * (self.anchors if variant.anchors is None else variant.anchors)[self.slots[rows]]
        )
        centres = self.points(rows, variant) + self.decodings[rows, 1:2] * sizes
        return np.concatenate([centres - sizes / 2, centres + sizes / 2], axis=1)
