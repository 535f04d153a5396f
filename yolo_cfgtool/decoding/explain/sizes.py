"""Works out which anchors the user's boxes imply, and what mistake that is."""

from itertools import product
from typing import NamedTuple

import numpy as np

from ...core import codes
from ...core.problems import Problem
from ...core.stock import STOCK
from ...core.types import Floats
from ...core.wording import format_pairs, format_size
from .evidence import HALF, Evidence, letterbox_rounding
from .scene import Scene, Variant

_MOST_BOXES = 2048


class Implied(NamedTuple):
    """The anchors that the user's boxes imply. NaN where no box tells."""

    anchors: Floats
    errors: Floats
    is_tested: bool  # some slot has boxes of unlike sizes, so a wrong formula would not fit as well


def implied_anchors(evidence: Evidence, variant: Variant) -> Implied | None:
    """Estimate the anchors from the boxes that their score, class and centre tie to one row."""
    scene = evidence.scene
    if evidence.sample_matches(8, variant._replace(anchors=np.full(scene.anchors.shape, np.nan))) is None:
        return None  # even the centres are wrong
    boxes, rows = evidence.sample_pairs(_MOST_BOXES, variant.scoring)[1]
    is_tied = evidence.lie_at_their_points(evidence.edges(variant.columns)[boxes], rows, variant)
    is_tied &= np.bincount(boxes[is_tied], minlength=len(evidence.boxes))[boxes] == 1
    edges = evidence.edges(variant.columns)[boxes[is_tied]]
    rows = rows[is_tied]

    # A box that is clipped on one side still tells its size by the other.
    low = edges[:, :2]
    high = edges[:, 2:]
    points = scene.points(rows, variant)
    shift = scene.decodings[rows, 1:2]
    cut_low, cut_high = np.split(evidence.are_clipped(edges, variant), 2, axis=1)
    is_whole = ~(cut_low | cut_high)
    reach = np.where(is_whole, 1, np.where(cut_low, 0.5 + shift, 0.5 - shift)) * ~(cut_low & cut_high)
    lengths = np.where(is_whole, high - low, np.where(cut_low, high - points, points - low))
    factors = scene.factors(rows, variant) * reach
    drift = HALF + letterbox_rounding(variant) / scene.image
    whole_noise = 2 * evidence.rounding(variant) + HALF * np.abs(high) + drift * lengths + 1e-3
    noise = np.where(is_whole, whole_noise, evidence.slack(edges, variant))

    anchors, errors = np.full((2, *scene.anchors.shape), np.nan)
    is_tested = False
    for slot, side in product(np.unique(scene.slots[rows]), (0, 1)):
        in_slot = (scene.slots[rows] == slot) & (factors[:, side] > 0)
        if in_slot.any():
            seen = factors[in_slot, side]
            weights = seen / noise[in_slot, side] ** 2
            anchors[slot, side] = weights @ lengths[in_slot, side] / (weights @ seen)
            errors[slot, side] = (noise[in_slot, side] / seen).min()
            is_tested |= seen.max() > 1.2 * seen.min()
    return Implied(anchors, errors, is_tested) if (anchors > 0).any() and not (anchors <= 0).any() else None


def anchor_finding(implied: Implied, scene: Scene) -> Problem | None:
    """Name the mistake. None if the anchors may be right, or the boxes are too few to tell it from another."""
    if not (np.abs(implied.anchors - scene.anchors) > implied.errors).any():
        return None
    used = _by_head(implied.anchors, scene, decimals=int(np.nanmedian(implied.errors) < 0.5))
    hint = f"Use {_by_head(scene.anchors, scene, 2)}, head by head in the order of the outputs."
    if _are_among(implied, scene.anchors):
        return codes.SWAPPED_HEADS.on_line(None, f"Your code has the right anchors in the wrong places: {used}.", hint)
    for stock in STOCK:
        if _are_among(implied, stock.rows.reshape(-1, 2), 0.01):
            what = f"Your boxes imply the anchors {used}, which are the stock ones of {stock.name}."
            return codes.WRONG_ANCHORS.on_line(None, what, hint)
    if factor := _common_factor(implied, scene.anchors):
        return wrong_input_size("size", factor, 1 / factor, scene)
    return (
        codes.WRONG_ANCHORS.on_line(None, f"Your boxes imply the anchors {used}.", hint) if implied.is_tested else None
    )


def wrong_input_size(scaled: str, factor: float, size_factor: float, scene: Scene) -> Problem:
    """Report that something is scaled by one factor, as if the input were `size_factor` times as large."""
    sides = np.multiply(scene.config.size, size_factor)
    usual = (sides / 32).round() * 32
    width, height = (usual if np.allclose(usual, sides, rtol=0.01) else sides.round()).astype(int).tolist()
    what = f"Every {scaled} is {factor:.4g} times the right one, as if your code took the input for {width}x{height}."
    return codes.SCALED_BOXES.on_line(
        None, what, f"The input is {format_size(scene.config.size)}, and anchors count in its pixels."
    )


def _common_factor(implied: Implied, anchors: Floats) -> float | None:
    is_known = ~np.isnan(implied.anchors)
    ratios = (implied.anchors / anchors)[is_known]
    errors = (implied.errors / anchors)[is_known]
    is_common = is_known.all(1).sum() > 1 and (ratios - errors).max() <= (ratios + errors).min()
    return float(np.average(ratios, weights=errors**-2)) if is_common else None


def _by_head(anchors: Floats, scene: Scene, decimals: int) -> str:
    ends = np.cumsum([len(head.mask) for head in scene.config.heads])[:-1]
    rows = []
    for head, row in zip(scene.config.heads, np.split(anchors, ends), strict=True):
        cell = head.stride if head.in_cells else None
        rows.append(f"{format_pairs(row / cell, decimals + 2)} in grid cells" if cell else format_pairs(row, decimals))
    return " | ".join(rows).replace("nan", "?")


def _are_among(implied: Implied, anchors: Floats, slack: float = 0) -> bool:
    differs = np.abs(implied.anchors[:, None] - anchors) > implied.errors[:, None] + slack
    return not np.any(differs, axis=2).all(axis=1).any()
