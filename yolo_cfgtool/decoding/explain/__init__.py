"""`explain`: why a post-processor's boxes differ from the reference's.

Each usual mistake is made on purpose, alone and with others. One is named only if it gives all of the user's boxes.
"""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...core.errors import TensorError
from ...core.options import DecodeOptions, Layout, Thresholds, size_or_none
from ...core.problems import Problem
from ...core.types import Floats, Resize, SizeArgument
from ...models.model import Config
from ..decoding import HeadValues, head_values
from .evidence import Evidence
from .scene import Scene, Variant
from .slips import SCALE_X_Y, UNEXPLAINED, Slip, anchor_finding, usual_slips


def explain(
    boxes: ArrayLike,
    outputs: Sequence[ArrayLike] | Floats,
    config: Config,
    *,
    image_size: SizeArgument | None = None,
    resize: Resize | None = None,
    activated: bool | None = None,
    layout: Layout | None = None,
    scale: float | Sequence[float] | None = None,
    zero_point: float | Sequence[float] | None = None,
    threshold: float = Thresholds.threshold,
    nms: float = Thresholds.nms,
) -> list[Problem]:
    """`boxes` are rows of cx, cy, w, h, score and class that your code made of `outputs`. Empty if they are right."""
    options = DecodeOptions(size_or_none("image_size", image_size), resize, activated, layout, scale, zero_point)
    values = head_values(outputs, config, options, wary=True)
    return [each.as_notice() for each in mistakes_in(boxes, values, config, options, Thresholds(threshold, nms))]


def mistakes_in(
    boxes: ArrayLike, values: Sequence[HeadValues], config: Config, options: DecodeOptions, cuts: Thresholds
) -> list[Problem]:
    scene = Scene.of(values, config, options)
    evidence, right = Evidence(_checked(boxes), scene, cuts), Variant(scene.placement)
    slips, found = usual_slips(scene), None
    # Fewest mistakes first. Other anchors can make up for much, so they come after any two fixed mistakes.
    for count, refit in ((0, False), (1, False), (2, False), (0, True), (1, True), (2, True)):
        groups = [group for group in combinations(slips, count) if len({slip.problem.code for slip in group}) == count]
        accounts = [account for group in groups if (account := _account(group, refit, right, evidence))]
        if accounts:
            # With other anchors, a second mistake can hide behind the first of two different accounts.
            found = (
                accounts[0] if len({frozenset(each.code for each in own.problems) for own in accounts}) == 1 else None
            )
            break
    if found is None:
        return [UNEXPLAINED.on_line(None, *evidence.worst_difference(right))]
    # Faults that move each edge by less than half precision may, and still show in the centres or the sizes.
    found = _with_closest_centres(found, slips, evidence)
    resized = _account((), True, found.variant, evidence) if found.variant.anchors is None else None
    return found.problems + (resized.problems if resized else [])


class _Account(NamedTuple):
    problems: list[Problem]
    variant: Variant


def _account(slips: Sequence[Slip], refit: bool, variant: Variant, evidence: Evidence) -> _Account | None:
    problems = [slip.problem for slip in slips]
    for slip in slips:
        variant = variant._replace(**slip.change)
    if refit:
        if (implied := evidence.implied_anchors(variant)) is None:
            return None
        variant, problem = variant._replace(anchors=implied.anchors), anchor_finding(implied, evidence.scene)
        if problem is None:
            return None
        problems.append(problem)
    return _Account(problems, variant) if evidence.agrees_with(variant) else None


def _with_closest_centres(account: _Account, slips: Sequence[Slip], evidence: Evidence) -> _Account:
    others = [each for each in account.problems if not each.is_of(SCALE_X_Y)]
    rivals = [
        _Account([*others, slip.problem], account.variant._replace(**slip.change))
        for slip in slips
        if slip.problem.is_of(SCALE_X_Y)
    ]
    spread, count = evidence.centre_spread(account.variant)
    share = 0.7 if count >= 24 else 0.05 if count >= 6 else 0  # the fewer boxes, the more chance may do
    for rival in rivals if spread > 0.02 else ():
        if (own := evidence.centre_spread(rival.variant)[0]) < spread * share and evidence.agrees_with(rival.variant):
            account, spread, share = rival, own, 1
    return account


def _checked(boxes: ArrayLike) -> Floats:
    wanted = "give rows of centre x, centre y, width, height, score and class"
    try:
        rows = np.asarray(boxes, dtype=float)
    except (TypeError, ValueError):
        raise TensorError(f"the boxes are not an array of numbers; {wanted}") from None
    if rows.size and (rows.ndim > 2 or rows.shape[-1:] != (6,)):
        raise TensorError(f"the boxes have shape {rows.shape}; {wanted}")
    return rows.reshape(-1, 6)
