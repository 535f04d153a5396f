"""Finds a low score that is not the model's fault, by trying other readings of the same predictions."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple, get_args

import numpy as np

from ..core import codes
from ..core.problems import Code, Problem
from ..core.types import Floats, Size
from ..core.wording import counted, excerpt, format_size, option, shortened
from ..dataset.model import Dataset
from .predictions import Columns, Predictions
from .scores import Scores

_SAMPLE = 6000  # boxes
_FEWEST_VOTES = 5  # boxes, before a class is taken for another
_CUT_FROM = 0.04  # a lowest score above this shows a threshold. Trainers validate from 0.001 or 0.005
_USUAL_SIDES = (320, 416, 512, 608, 640, 1024, 1280)
_COCO_GAPS = (12, 26, 29, 30, 45, 66, 68, 69, 71, 83)  # the ids from 1 to 90 that COCO does not use


class _Interpretation(NamedTuple):
    """Another way to understand some predictions."""

    kind: Code
    condition: str  # completes "if ..."
    hint: str
    predictions: Predictions


def problems_of(predictions: Predictions, scores: Scores, size: Size | None) -> list[Problem]:
    """Say what keeps a score from being the model's own. `size` is the model's input, if it is known."""
    path = predictions.path
    problems = list(predictions.problems)
    if not predictions.scores.any():
        what = "No box has a usable score, so there is nothing to match."
        hint = (
            "Check the threshold. Quantising a whole export to int8 does this too, since its boxes and scores then "
            f"share one scale. Quantise without the decoding, or export raw heads and pass {option('config')}."
        )
        return [*problems, codes.ZERO_SCORES.at(path, None, what, hint)]
    if mistake := _mistake(predictions, scores, size):
        return [*problems, mistake]
    dataset = scores.dataset
    lowest = float(predictions.scores.min())
    others = predictions.class_id[(predictions.class_id < 0) | (predictions.class_id >= dataset.class_count)]
    if len(others):
        what = f"The labels lack the class of {counted(len(others), 'prediction')}, so those are not scored."
        problems.append(codes.UNKNOWN_CLASSES.at(path, None, what, "Check that these are the model's own labels."))
    if lowest > _CUT_FROM and not predictions.is_uncut:
        what = f"No prediction scores under {lowest:.2f}, so they were cut at a threshold, and mAP is too low."
        hint = "Save them from 0.001: `--conf-thres 0.001`, `conf=0.001`, or darknet's `-thresh 0.005`."
        problems.append(codes.CUT_SCORES.at(path, None, what, hint))
    return problems


def _is_far_higher(other: float, own: float) -> bool:
    return other > min(2 * own + 0.03, own + 0.15)


def _mistake(predictions: Predictions, scores: Scores, size: Size | None) -> Problem | None:
    """Try each reading on a sample of the images, and the best one on all."""
    dataset = scores.dataset
    if not _is_far_higher(1, scores.map):
        return None
    step = (len(predictions.scores) + len(dataset.boxes.class_id)) // _SAMPLE + 1
    is_sampled = np.zeros(len(dataset), bool)
    is_sampled[np.flatnonzero(dataset.box_counts)[::step]] = True
    labels = replace(dataset, boxes=dataset.boxes.take(is_sampled[dataset.boxes.image_index]))

    def sampled(some: Predictions) -> Predictions:
        other = some.by_stems and sampled(some.by_stems)
        return replace(some.take(np.flatnonzero(is_sampled[some.image_index])), by_stems=other)

    sample = sampled(predictions)
    new_ids = _classes_by_place(sample, labels)

    def readings(some: Predictions) -> Iterator[_Interpretation]:
        yield from _readings(some, dataset, size)
        yield _renumbered(some, dataset, new_ids)

    tried = [_map(reading.predictions, labels) for reading in readings(sample)]
    tried[-1] -= 0.05  # that reading is fitted to the sample, so a simple offset comes first
    if max(tried) <= _map(sample, labels):
        return None
    best = next(islice(readings(predictions), tried.index(max(tried)), None))
    if not _is_far_higher(other := _map(best.predictions, dataset), scores.map):
        return None
    what = f"mAP is {scores.map:.3f}, but would be {other:.3f} if {best.condition}."
    return best.kind.at(predictions.path, None, f"{what} So the low score is not the model's fault.", best.hint)


def _classes_by_place(found: Predictions, dataset: Dataset) -> dict[int, int]:
    """Pair each predicted class with the labelled one that its boxes lie on most, one to one."""
    boxes = found.boxes(dataset)
    one_class = replace(dataset.with_boxes(class_id=np.zeros_like(dataset.boxes.class_id)), names=None)
    label = Scores(one_class, boxes._replace(class_id=np.zeros_like(boxes.class_id)), found.scores).matches.label
    votes = Counter(
        zip(found.class_id[label >= 0].tolist(), dataset.boxes.class_id[label[label >= 0]].tolist(), strict=True)
    )
    new_ids: dict[int, int] = {}
    for (predicted, labelled), count in votes.most_common():
        if count >= _FEWEST_VOTES and predicted not in new_ids and labelled not in new_ids.values():
            new_ids[predicted] = labelled
    return {old: new for old, new in new_ids.items() if old != new}


def _renumbered(found: Predictions, dataset: Dataset, new_ids: dict[int, int]) -> _Interpretation:
    class_id = np.where(np.isin(found.class_id, list(new_ids.values())), -1, found.class_id)
    for old, new in new_ids.items():
        class_id[found.class_id == old] = new
    pairs = shortened([f"{old} were {excerpt(dataset.class_names[new])}" for old, new in sorted(new_ids.items())])
    hint = "Give labels with a names file in the model's own order."
    return _Interpretation(codes.CLASS_IDS, f"class {pairs}", hint, replace(found, class_id=class_id))


def _map(predictions: Predictions, dataset: Dataset) -> float:
    boxes = predictions.boxes(dataset)
    return Scores(dataset, boxes._replace(xywh=np.nan_to_num(boxes.xywh)), predictions.scores).map


def _readings(found: Predictions, dataset: Dataset, size: Size | None) -> Iterator[_Interpretation]:
    hint = "Correct the ids where they are written, or give labels that number the classes as the model does."
    for step, word in (-1, "lower"), (1, "higher"):
        moved = replace(found, class_id=found.class_id + step)
        yield _Interpretation(codes.CLASS_OFFSET, f"every class id were 1 {word}", hint, moved)
    closed_up = replace(found, class_id=found.class_id - 1 - np.searchsorted(_COCO_GAPS, found.class_id))
    yield _Interpretation(codes.CLASS_OFFSET, "the class ids were COCO's, from 1 to 90", hint, closed_up)
    if found.by_stems:
        hint = "Give the labels that the trainer read, or save the predictions as txt files."
        yield _Interpretation(
            codes.IMAGE_IDS, "the image ids were file names, not the labels' ids", hint, found.by_stems
        )

    hint = f"Write each box as its {found.columns}, in {_unit(found.in_pixels)}."
    for columns in get_args(Columns):
        for in_pixels in (found.in_pixels, not found.in_pixels):
            if (columns, in_pixels) != (found.columns, found.in_pixels):
                condition = f"each box were read as its {columns}, in {_unit(in_pixels)}"
                yield _Interpretation(
                    codes.BOX_LAYOUT_OF_RESULTS, condition, hint, replace(found, columns=columns, in_pixels=in_pixels)
                )

    hint = "Take the padding off, and scale the boxes back to the image, before they are written."
    for condition, xywh in _out_of_inputs(found, dataset, size):
        moved = replace(found, numbers=xywh, columns="centre and size", in_pixels=False)
        yield _Interpretation(codes.PADDING, f"the boxes were read as {condition}", hint, moved)


def _unit(in_pixels: bool) -> str:
    return "pixels" if in_pixels else "shares of the image"


def _out_of_inputs(found: Predictions, dataset: Dataset, size: Size | None) -> Iterator[tuple[str, Floats]]:
    """Yield the boxes as they would be if they still lay in the network's input."""
    images = dataset.images.sizes[found.image_index].astype(float)
    xywh = found.boxes(dataset).xywh
    shape = size or (1, 1)
    yield "shares of the padded input", _unpadded(xywh, images, shape)
    yield "shares of an input that is padded below or at the right", _unpadded(xywh, images, shape, is_centred=False)
    if found.in_pixels:
        pixels = xywh * np.tile(images, 2)
        for each in [size] if size else [(side, side) for side in _USUAL_SIDES]:
            shares = pixels / np.tile(each, 2)
            yield f"pixels of a padded input of {format_size(each)}", _unpadded(shares, images, each)
            yield f"pixels of a stretched input of {format_size(each)}", shares


def _unpadded(xywh: Floats, images: Floats, size: Size, is_centred: bool = True) -> Floats:
    filled = images / size
    filled /= filled.max(axis=1, keepdims=True)
    padding = (1 - filled) / 2 if is_centred else 0
    return np.column_stack([(xywh[:, :2] - padding) / filled, xywh[:, 2:] / filled])
