"""What can still be said where no usual mistake gives the user's boxes."""

import numpy as np

from ...core import codes
from ...core.problems import Problem
from ...core.types import Floats, Ints
from ...core.wording import counted
from .evidence import Evidence
from .scene import Scene, Variant
from .selection import Selection
from .sizes import implied_anchors

_MOST_EXAMINED = 200
_MOST = 0.8  # of the wrong boxes
_FEWEST_ALIKE = 3
_COLUMNS = ("x", "y", "width", "height", "score")


def unexplained(evidence: Evidence) -> Problem:
    """Say what most wrong boxes have in common, and show the worst."""
    scene = evidence.scene
    boxes = evidence.boxes
    right = Variant(scene.placement)
    if len(evidence.not_finite):
        return codes.UNEXPLAINED.on_line(
            None, f"Your box {_described(evidence.not_finite[0])} is not finite.", "Look for an overflow."
        )
    matches = evidence.matches(np.arange(len(boxes)), right)
    strays = np.setdiff1d(np.arange(len(boxes)), matches.boxes)
    if not len(strays):
        lacking = scene.reference_boxes(Selection(evidence, right, matches).missing_rows()[:1])[0]
        what = f"You have {counted(len(boxes), 'box')}, but not the reference's {_described(lacking)}."
        return codes.UNEXPLAINED.on_line(
            None, what, "Give your threshold and nms here too, and check that every cell is read."
        )
    rows = np.flatnonzero(scene.best_scores >= evidence.cuts.threshold)
    if not len(rows):
        what = f"You have {_described(boxes[strays[0]])}, but the reference has no box."
        return codes.UNEXPLAINED.on_line(None, what, "Check the threshold.")

    examined = boxes[strays[:: len(strays) // _MOST_EXAMINED + 1]]
    reference = scene.reference_boxes(rows)
    distances = np.array([_distances(box, reference) for box in examined])
    nearest = distances.argmin(1)
    worst = distances.min(1).argmax()
    facts = _in_common(scene, examined, rows[nearest]) if len(examined) >= _FEWEST_ALIKE else []
    what = " ".join([f"{len(strays):,} of your {counted(len(boxes), 'box')} differ.", *facts])
    what += f" At worst you have {_described(examined[worst])},"
    what += f" and the nearest of the reference is {_described(reference[nearest[worst]])}."
    implied = implied_anchors(evidence, right)
    if implied and evidence.all_matches(right._replace(anchors=implied.anchors)):
        return codes.UNEXPLAINED.on_line(
            None,
            what,
            "Only the sizes differ, and too few to tell why. Check the anchors, or run your code on `probe`.",
        )
    return codes.UNEXPLAINED.on_line(None, what, "No usual mistake gives all of your boxes, so step through this one.")


def _distances(box: Floats, reference: Floats) -> Floats:
    """A row with the box's very score and class is its origin, however far away it lies."""
    differences = np.abs(reference - box)
    is_other = (differences[:, 4] > 2e-3) | (differences[:, 5] > 0)
    distances: Floats = differences @ (1, 1, 1, 1, 100, 0.1) + 1e4 * is_other
    return distances


def _in_common(scene: Scene, boxes: Floats, rows: Ints) -> list[str]:
    facts = []
    reference = scene.reference_boxes(rows)
    head = np.bincount(scene.heads[rows]).argmax()
    slot = np.bincount(scene.slots[rows]).argmax()
    all_rows = scene.best_scores >= reference[:, 4].min()
    if (scene.slots[rows] == slot).mean() >= _MOST > (scene.slots[all_rows] == slot).mean():
        facts.append(
            f"Most are in slot {slot - scene.slots[scene.heads == head].min()} of {scene.head_name(int(head))}."
        )
    elif (scene.heads[rows] == head).mean() >= _MOST > (scene.heads[all_rows] == head).mean():
        facts.append(f"Most are in {scene.head_name(int(head))}.")
    cell_sizes = scene.strides[rows] * scene.placement.scale
    for column, name in enumerate(_COLUMNS):
        given = boxes[:, column]
        right = reference[:, column]
        slack = 0.005 if name == "score" else 0.3
        if offset := _constant(given - right, slack):
            facts.append(f"In most, the {name} is off by a constant offset of {offset:+.3g}.")
        elif column < 2 and (offset := _constant((given - right) / cell_sizes[:, column], 0.03)):
            facts.append(f"In most, the {name} is off by a constant offset of {offset:+.2g} cells.")
        elif factor := _constant(given / np.where(right == 0, np.nan, right) - 1, 0.005):
            facts.append(f"In most, the {name} is off by a constant factor of {1 + factor:.3g}.")
    return facts


def _constant(values: Floats, slack: float) -> float | None:
    """Return the value that most have, unless it is 0."""
    usual = float(np.median(values))
    return usual if abs(usual) > 2 * slack and (np.abs(values - usual) <= slack).mean() >= _MOST else None


def _described(box: Floats) -> str:
    return f"[{', '.join(f'{value:.5g}' for value in box[:4])}] of class {box[5]:g} at {box[4]:.3f}"
