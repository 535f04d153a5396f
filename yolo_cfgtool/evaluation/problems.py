"""What keeps a score from being the model's own."""

from collections.abc import Iterator

import numpy as np

from ..core import codes
from ..core.problems import Problem
from ..core.types import Size
from ..core.wording import counted, option
from .misreadings import find_misreading
from .pairing import Pairing
from .scores import Scores

_CUT_FROM = 0.04  # a lowest score above this shows a threshold. Trainers validate from 0.001 or 0.005
_COPY_IOU = 0.9


def find_problems(paired: Pairing, scores: Scores, size: Size | None) -> Iterator[Problem]:
    """Check the results of one model. `size` is its input, if that is known."""
    results = paired.results
    yield from paired.problems
    if not results.scores.any():
        what = "No box has a usable score, so there is nothing to match."
        hint = (
            "Check the threshold. Quantising a whole export to int8 does this too, since its boxes and scores then "
            f"share one scale. Quantise without the decoding, or export raw heads and pass {option('config')}."
        )
        yield codes.ZERO_SCORES.at(results.path, None, what, hint)
        return
    yield from _few_images(paired, scores)
    mistake = _labels_in_results(results.path, scores) or find_misreading(results, scores, size)
    if mistake:
        yield mistake
        return
    others = len(results.scores) - len(scores.predictions.line)
    if others:
        what = f"The labels lack the class of {counted(others, 'prediction')}, so those are not scored."
        yield codes.UNKNOWN_CLASSES.at(results.path, None, what, "Check that these are the model's own labels.")
    lowest = float(results.scores.min())
    if lowest > _CUT_FROM and not results.is_uncut:
        what = f"No prediction scores under {lowest:.2f}, so they were cut at a threshold, and mAP is too low."
        hint = "Save them from 0.001: `--conf-thres 0.001`, `conf=0.001`, or darknet's `-thresh 0.005`."
        yield codes.CUT_SCORES.at(results.path, None, what, hint)


def _few_images(paired: Pairing, scores: Scores) -> Iterator[Problem]:
    labels = scores.dataset.boxes
    with_boxes = np.unique(labels.image_index[labels.is_object])
    lacking = with_boxes[~paired.is_covered[with_boxes]]
    if 2 * len(lacking) > len(with_boxes):
        covered = len(with_boxes) - len(lacking)
        what = f"This names only {covered:,} of the {counted(len(with_boxes), 'image')} with boxes, so all others count"
        what += f" as missed (first: {scores.dataset.name_of(lacking[0])})."
        accept = option("ignore", [codes.FEW_IMAGES.name])
        hint = f"Run the model on the whole split. If it did, and found nothing there, pass {accept}."
        yield codes.FEW_IMAGES.at(paired.results.path, None, what, hint)


def _labels_in_results(path: str, scores: Scores) -> Problem | None:
    pairs = scores.overlaps
    is_copy = (pairs.iou >= _COPY_IOU) & (scores.predictions.scores[pairs.prediction] == 1)
    is_copy &= scores.predictions.class_id[pairs.prediction] == scores.dataset.boxes.class_id[pairs.label]
    copied = len(np.unique(pairs.label[is_copy]))
    wanted = int(scores.label_counts.sum())
    if 2 * copied <= wanted:
        return None
    what = f"This repeats {copied:,} of the {counted(wanted, 'label')} with a score of 1, so mAP is not the model's."
    return codes.LABELS_IN_RESULTS.at(path, None, what, "Run the model again without --save-hybrid or save_hybrid.")
