"""Boxes that are right in all but their scores."""

import numpy as np

from ...core import codes
from ...core.boxes import to_corners
from ...core.problems import Problem
from ...core.types import Floats, Ints
from ..formulas import sigmoid, softmax
from .evidence import Evidence
from .scene import Scene, Variant

_MOST_BOXES = 100
_FEWEST_BOXES = 2
_LEAST_OBJECTNESS = 0.01


def wrong_scores(evidence: Evidence) -> Problem | None:
    """Say how the scores differ, if each of the user's boxes has the place, size and class of one of the reference."""
    scene = evidence.scene
    right = Variant(scene.placement)
    boxes = evidence.boxes[:: len(evidence.boxes) // _MOST_BOXES + 1]
    candidates = np.flatnonzero(scene.objectness > _LEAST_OBJECTNESS)
    if len(evidence.not_finite) or len(boxes) < _FEWEST_BOXES or not len(candidates):
        return None
    expected = scene.edges(candidates, right)
    edges = to_corners(boxes[:, :4])
    inside = expected.clip(0, np.tile(scene.image, 2))
    rows = []
    for own, slack in zip(edges, np.tile(evidence.slack(edges, right), 2), strict=True):
        excess = (np.minimum(np.abs(expected - own), np.abs(inside - own)) - slack).max(axis=1)
        if not excess.min() <= 0:
            return None
        rows.append(candidates[excess.argmin()])
    if not np.array_equal(scene.best_classes[rows], boxes[:, 5]):
        return None
    return _finding(boxes[:, 4], np.array(rows), evidence)


def _finding(scores: Floats, rows: Ints, evidence: Evidence) -> Problem | None:
    scene = evidence.scene
    right = scene.best_scores[rows]
    objectness = scene.objectness[rows]
    if (np.abs(scores - right) <= evidence.score_slack).mean() > 0.5:
        return None
    is_softmax = scene.config.heads[0].decoding.softmax
    used, needed = ("the logistic function", "softmax") if is_softmax else ("softmax", "the logistic function")
    causes = {
        "Objectness is applied twice.": right * objectness,
        "They are objectness alone.": objectness,
        f"The classes pass {used}, but need {needed}.": objectness * _other_activation(scene, rows, is_softmax),
    }
    worst = np.abs(scores - right).argmax()
    example = f"At worst you have {scores[worst]:.3f} for {right[worst]:.3f}."
    cause = next(
        (text for text, made in causes.items() if (np.abs(scores - made) <= evidence.score_slack).all()), example
    )
    what = f"Your boxes are right, but their scores differ. {cause}"
    return codes.SCORES.on_line(None, what, "A score is objectness times the class's own, each activated once.")


def _other_activation(scene: Scene, rows: Ints, is_softmax: bool) -> Floats:
    by_head = [np.moveaxis(head.given_scores[:, 1:], 1, -1).reshape(len(head.objectness), -1) for head in scene.values]
    logits = np.concatenate(by_head)[rows].astype(float)
    shares: Floats = (sigmoid(logits) if is_softmax else softmax(logits, axis=1)).max(axis=1, initial=0)
    return shares
