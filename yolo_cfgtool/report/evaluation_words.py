"""The words for an evaluation that the page and the console share."""

from collections.abc import Sequence

import numpy as np

from ..core.types import Floats
from ..core.wording import counted
from ..evaluation.summary import FEWEST_IMAGES, ClassScore, Difference, Evaluation
from ..evaluation.thresholds import FEWEST_BOXES

ERRORS = {
    "missed": "objects with no prediction near them",
    "background": "predictions where no object is labelled",
    "class": "boxes in the right place, with the wrong class",
    "place": "boxes of the right class that fit too loosely",
    "both": "loose boxes with the wrong class",
    "duplicate": "second boxes on one object",
}


def headline(result: Evaluation) -> str:
    """Give the two scores that sum a model up."""
    return f"mAP50:95 {result.map:.3f}, mAP50 {result.map50:.3f}"


def what_was_scored(result: Evaluation) -> str:
    """Count the predictions, boxes and images."""
    labels = f"{counted(result.boxes, 'box')} in {counted(result.images, 'image')}"
    split = "all that the labels have" if result.split == "all" else f"the {result.split} split"
    sentence = f"Scored {counted(result.predictions, 'prediction')} against {labels}: {split}."
    if result.covered < result.images:
        sentence += f" The results name {result.covered:,} of them."
    return sentence


def class_rows(result: Evaluation, classes: Sequence[ClassScore]) -> list[list[str]]:
    """Lay out a row for each of some classes."""
    rows = [["class", "boxes", "AP50:95", "AP50", "threshold", "precision", "recall"]]
    if result.against:
        rows[0].append("difference")
    for entry in classes:
        threshold = describe_threshold(entry.threshold, entry.threshold_range)
        scores = [_share(entry.ap), _share(entry.ap50), threshold, _share(entry.precision), _share(entry.recall)]
        rows.append([entry.name, f"{entry.boxes:,}", *scores])
        if result.against:
            rows[-1].append(f"{result.against.classes[entry.name] or 0:+.3f}")
    return rows


def _share(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


def round_down(scores: Floats | float) -> Floats:
    """Keep three decimals, so that a prediction still reaches a threshold that was written from its score."""
    return np.asarray(np.floor(np.asarray(scores, float) * 1000 + 1e-4) / 1000)


def describe_threshold(best: float | None, near: tuple[float, float] | None) -> str:
    """Write a threshold with its range."""
    if best is None or near is None:
        return "-"
    low, high = near
    return f"{round_down(best):.3f} ({round_down(low):.3f} to {round_down(high):.3f})"


def explain_thresholds(result: Evaluation) -> list[str]:
    """Say what the thresholds in the table of classes are."""
    lines = []
    empty = sum(not entry.boxes for entry in result.classes)
    if empty:
        lines.append(f"Not scored, for lack of boxes: {counted(empty, 'class')}.")
    if result.threshold is None:
        return lines
    lines.append("Each threshold gives the best F1 at IoU 0.5, and in its range F1 is within 2% of that.")
    lines.append(f"The best for all is {describe_threshold(result.threshold, result.threshold_range)}.")
    if any(0 < entry.boxes < FEWEST_BOXES for entry in result.classes):
        lines[-1] += f" It serves the classes with under {FEWEST_BOXES} boxes."
    return lines


def describe_sizes(result: Evaluation) -> list[str]:
    """Give the AP of small, medium and large boxes."""
    known = [f"{name} {value:.3f}" for name, value in result.sizes.items() if value is not None]
    return [f"AP by size: {', '.join(known)}. Small is under 32x32 pixels, and large over 96x96."] if known else []


def describe_heads(result: Evaluation) -> list[str]:
    """Give the recall of each head's boxes."""
    return [
        f"Stride {head['stride']}: {counted(head['boxes'], 'box')} of its size, with recall {_share(head['recall'])}."
        if head["boxes"]
        else f"Stride {head['stride']}: no boxes of its size."
        for head in result.heads or ()
    ]


def rank_errors(result: Evaluation) -> dict[str, float]:
    """Return the cost of each kind of error that has one, by its description."""
    ranked = sorted(result.errors.items(), key=lambda item: -item[1])
    return {ERRORS[kind]: cost for kind, cost in ranked if cost >= 0.0005}


def comparison(found: Difference) -> list[str]:
    """Give the verdict, and what it rests on."""
    low, high = found.interval
    if found.verdict == "unclear" and max(-low, high) < 0.0005:
        return [f"It scores the same as {found.results}, to three decimals. Which is better is unclear."]
    verdict = {"better": "Better than", "worse": "Worse than", "unclear": "It is unclear whether this is better than"}
    lines = [
        f"{verdict[found.verdict]} {found.results}, which has {found.map:.3f}.",
        f"The difference is {found.difference:+.3f}, with a 95% interval from {low:+.3f} to {high:+.3f}.",
        f"That covers the choice of images ({found.resamples:,} resamples), and not the luck of a training run.",
    ]
    if found.verdict == "unclear" and low * high > 1e-12:
        lines.append(f"A verdict needs at least {FEWEST_IMAGES} images with boxes, and two scores without an error.")
    return lines
