"""`explain`: why a post-processor's boxes differ from the reference's.

Each usual mistake is made on purpose, alone and with others. One is named only if it gives all of the user's boxes.
"""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...core import codes
from ...core.errors import TensorError
from ...core.options import DecodeOptions, Layout, Thresholds
from ...core.problems import Problem
from ...core.types import Floats, PathArgument, Resize, SizeArgument
from ...models import as_config
from ...models.model import Config
from ..decoding import HeadValues, head_values
from .evidence import Evidence
from .mistakes import Mistake, usual_mistakes
from .scene import Scene, Sigmoids, Variant
from .scores import wrong_scores
from .selection import Selection
from .sizes import anchor_finding, implied_anchors
from .unexplained import unexplained


class Findings(NamedTuple):
    """The mistakes, and apart from them whether the boxes are not suppressed."""

    mistakes: list[Problem]
    unsuppressed: list[Problem]


class _Account(NamedTuple):
    """Mistakes that together give the user's boxes."""

    problems: list[Problem]
    variant: Variant
    selection: Selection


def explain(
    boxes: ArrayLike,
    outputs: Sequence[ArrayLike] | Floats,
    config: Config | PathArgument,
    *,
    image_size: SizeArgument | None = None,
    resize: Resize | None = None,
    activated: bool | None = None,
    layout: Layout | None = None,
    scale: float | Sequence[float] | None = None,
    zero_point: float | Sequence[float] | None = None,
    threshold: float = Thresholds.threshold,
    nms: float = Thresholds.nms,
    require_nms: bool = False,
) -> list[Problem]:
    """Say why the boxes of your post-processor differ from those of the reference decoder.

    Args:
        boxes: What your code made of `outputs`: rows of centre x, centre y, width, height, score and class.
        outputs: One array per head, in file order, as `probe` makes them or a device dumps them.
        config: The config or trained model, as a path or loaded.
        image_size: The size of the image that your boxes are in. By default the network's input.
        resize: How that image was brought to the input size. By default as the trainer does.
        activated: Whether the values have passed the logistic function. By default as the head gets them.
        layout: The order of the axes, as for `decode`.
        scale: The scale of quantised values: one number, or one per head.
        zero_point: Their zero point, likewise.
        threshold: The lowest score that your code keeps.
        nms: The IoU above which your code suppresses a box.
        require_nms: Report boxes that are not suppressed. Use it with `probe(config, overlaps=True)`.

    Returns:
        The mistakes. The list is empty if the boxes are right.

    Raises:
        TensorError: The boxes or the arrays do not have the right shape.
    """
    options = DecodeOptions(
        image_size=image_size, resize=resize, activated=activated, layout=layout, scale=scale, zero_point=zero_point
    )
    config = as_config(config)
    cuts = Thresholds(threshold=threshold, nms=nms)
    found = findings_in(boxes, head_values(outputs, config, options, wary=True), config, options, cuts)
    return found.mistakes + (found.unsuppressed if require_nms else [])


def findings_in(
    boxes: ArrayLike, values: Sequence[HeadValues], config: Config, options: DecodeOptions, cuts: Thresholds
) -> Findings:
    """Find the mistakes behind some boxes."""
    with np.errstate(all="ignore"):  # a wrong formula may overflow
        evidence = Evidence(_checked(boxes), Scene.of(values, config, options), cuts)
        mistakes = usual_mistakes(evidence)
        account = _simplest_account(mistakes, evidence)
        if account is None:
            return Findings([wrong_scores(evidence) or unexplained(evidence)], [])
        # Faults that move each edge by less than half precision may, and still show in the centres or the sizes.
        account = _with_closest_centres(account, mistakes, evidence)
        resized = _account((), True, account.variant, evidence) if account.variant.anchors is None else None
        problems = list(
            {problem.code: problem for problem in account.problems + (resized.problems if resized else [])}.values()
        )
        unsuppressed = account.selection.unsuppressed()
    is_told = any(problem.is_of(codes.NMS) for problem in problems)
    return Findings(problems, [unsuppressed] if unsuppressed and not is_told else [])


def _simplest_account(mistakes: Sequence[Mistake], evidence: Evidence) -> _Account | None:
    """Try the fewest mistakes first. Other anchors can make up for much, so they come after any two others."""
    right = Variant(evidence.scene.placement)
    for count, refit in ((0, False), (1, False), (2, False), (0, True), (1, True), (2, True)):
        groups = (group for group in combinations(mistakes, count) if _go_together(group))
        accounts = [account for group in groups if (account := _account(group, refit, right, evidence))]
        if accounts:
            # A second mistake can hide behind the first of two different accounts.
            kinds = {frozenset(problem.code for problem in account.problems) for account in accounts}
            return accounts[0] if len(kinds) == 1 else None
    return None


def _go_together(mistakes: Sequence[Mistake]) -> bool:
    fields = {field for mistake in mistakes for field in mistake.change}
    kinds = {mistake.problem.code for mistake in mistakes}
    return len(fields) == len(kinds) == len(mistakes)


def _account(mistakes: Sequence[Mistake], refit: bool, variant: Variant, evidence: Evidence) -> _Account | None:
    problems = [mistake.problem for mistake in mistakes]
    for mistake in mistakes:
        variant = variant._replace(**mistake.change)
    if refit:
        implied = implied_anchors(evidence, variant)
        problem = implied and anchor_finding(implied, evidence.scene)
        if not (implied and problem):
            return None
        variant = variant._replace(anchors=implied.anchors)
        problems.append(problem)
    matches = evidence.all_matches(variant)
    if matches is None:
        return None
    selection = Selection(evidence, variant, matches)
    if variant.sigmoids == Sigmoids() and len(missing := selection.missing_rows()):
        loss = selection.loss(missing)
        if loss is None:
            return None
        problems.append(loss)
    return _Account(problems, variant, selection)


def _with_closest_centres(account: _Account, mistakes: Sequence[Mistake], evidence: Evidence) -> _Account:
    others = [problem for problem in account.problems if not problem.is_of(codes.SCALE_X_Y)]
    spread, count = evidence.centre_spread(account.variant)
    share = 0.7 if count >= 24 else 0.05 if count >= 6 else 0  # the fewer boxes, the more chance may do
    if spread > 0.02:
        for mistake in mistakes:
            if mistake.problem.is_of(codes.SCALE_X_Y):
                variant = account.variant._replace(**mistake.change)
                rival_spread = evidence.centre_spread(variant)[0]
                if rival_spread < spread * share and evidence.all_matches(variant):
                    account = account._replace(problems=[*others, mistake.problem], variant=variant)
                    spread = rival_spread
                    share = 1
    return account


def _checked(boxes: ArrayLike) -> Floats:
    hint = "Give rows of centre x, centre y, width, height, score and class."
    try:
        rows = np.asarray(boxes, dtype=float)
    except (TypeError, ValueError):
        raise TensorError(f"The boxes are not an array of numbers. {hint}") from None
    if rows.size and (rows.ndim > 2 or rows.shape[-1:] != (6,)):
        raise TensorError(f"The boxes have shape {rows.shape}. {hint}")
    return rows.reshape(-1, 6)
