"""Finds a low score that is not the model's fault, by trying other readings of the same predictions."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple, get_args

import numpy as np

from ..core import codes
from ..core.placement import Placement, fit_inside, place, stretch
from ..core.problems import Code, Problem
from ..core.types import Floats, Ints, Size
from ..core.wording import excerpt, format_size, shortened
from ..dataset.model import Dataset
from .evidence import find_placed, is_clearly_better
from .matching import NOTHING
from .numbering import renumber
from .results import Columns, Results
from .scores import Scores

_SAMPLE = 6000  # boxes
_SIGMAS = 3  # since many readings are tried
_FEWEST_VOTES = 5  # boxes, before a class is taken for another
_NO_CHANCE = 0.5  # a mAP that no wrong boxes reach by luck, however few the labels
_USUAL_SIDES = (320, 416, 512, 608, 640, 1024, 1280)


class _Reading(NamedTuple):
    """Another way to understand some predictions."""

    kind: Code
    condition: str  # completes "if ..."
    hint: str
    apply: Callable[[Results], Results]


def find_misreading(results: Results, scores: Scores, size: Size | None) -> Problem | None:
    """Report a reading that scores far higher, by more than chance. `size` is the model's input, if it is known."""
    if not _is_far_higher(1, scores.map):
        return None
    dataset = scores.dataset
    placed = find_placed(results.to_boxes(dataset), dataset)
    reading = _find_other_classes(results, dataset, placed) or _find_other_boxes(results, dataset, size)
    if reading is None:
        return None
    other_results = reading.apply(results)
    other = _map(other_results, dataset)
    if not _is_far_higher(other, scores.map):
        return None
    is_about_classes = reading.kind in (codes.CLASS_IDS, codes.CLASS_OFFSET)
    if not (is_about_classes or other > _NO_CHANCE or _places_more(other_results, placed, dataset)):
        return None
    what = f"mAP is {scores.map:.3f}, but would be {other:.3f} if {reading.condition}."
    return reading.kind.at(results.path, None, f"{what} So the low score is not the model's fault.", reading.hint)


def _is_far_higher(other: float, own: float) -> bool:
    return other > min(2 * own + 0.03, own + 0.15)


def _map(results: Results, dataset: Dataset) -> float:
    return Scores(dataset, results.to_boxes(dataset)).map


def _find_other_classes(results: Results, dataset: Dataset, placed: Ints) -> _Reading | None:
    """Find ids under which most well-placed boxes have their labels' class, and clearly more than have it now."""
    predicted = results.class_id[placed[placed != NOTHING]]
    labelled = dataset.boxes.class_id[placed != NOTHING]
    votes = replace(results, class_id=predicted)
    best = None
    most = 0.0
    for reading in _class_readings(predicted, labelled, dataset):
        classes = reading.apply(votes).class_id
        is_right = classes == labelled
        differs = classes != predicted
        is_mostly_right = 2 * is_right[differs].sum() > differs.sum()
        if is_mostly_right and is_clearly_better(is_right, predicted == labelled, _SIGMAS) and is_right.sum() > most:
            best = reading
            most = 1.05 * is_right.sum()  # a later reading is less simple, so it must do better
    return best


def _class_readings(predicted: Ints, labelled: Ints, dataset: Dataset) -> Iterator[_Reading]:
    def changing(change: Callable[[Ints], Ints]) -> Callable[[Results], Results]:
        return lambda results: replace(results, class_id=change(results.class_id))

    hint = "Correct the ids where they are written, or give labels that number the classes as the model does."
    yield _Reading(codes.CLASS_OFFSET, "every class id were 1 lower", hint, changing(lambda ids: ids - 1))
    yield _Reading(codes.CLASS_OFFSET, "every class id were 1 higher", hint, changing(lambda ids: ids + 1))
    as_coco = changing(partial(renumber, numbering="coco-91", dataset=dataset))
    yield _Reading(codes.CLASS_OFFSET, "the class ids were COCO's, from 1 to 90", hint, as_coco)

    new_ids = _pair_classes(predicted, labelled)
    pairs = shortened([f"{old} were {excerpt(dataset.class_names[new])}" for old, new in sorted(new_ids.items())])
    hint = "Give labels with a names file in the model's own order."
    yield _Reading(codes.CLASS_IDS, f"class {pairs}", hint, changing(partial(_swap_ids, new_ids=new_ids)))


def _pair_classes(predicted: Ints, labelled: Ints) -> dict[int, int]:
    """Pair each predicted class with the labelled one that its boxes lie on most, one to one."""
    new_ids: dict[int, int] = {}
    taken = set()
    for (old, new), count in Counter(zip(predicted.tolist(), labelled.tolist(), strict=True)).most_common():
        if count >= _FEWEST_VOTES and old not in new_ids and new not in taken:
            new_ids[old] = new
            taken.add(new)
    return {old: new for old, new in new_ids.items() if old != new}


def _swap_ids(ids: Ints, new_ids: dict[int, int]) -> Ints:
    distinct, which = np.unique(ids, return_inverse=True)
    replaced = dict.fromkeys(new_ids.values(), -1) | new_ids
    return np.array([replaced.get(old, old) for old in distinct.tolist()], int)[which]


def _find_other_boxes(results: Results, dataset: Dataset, size: Size | None) -> _Reading | None:
    """Try each reading of the boxes on a sample of the images."""
    step = (len(results.scores) + len(dataset.boxes.line)) // _SAMPLE + 1
    is_sampled = np.zeros(len(dataset), bool)
    is_sampled[np.flatnonzero(dataset.box_counts)[::step]] = True
    sample = dataset.select(is_sampled)
    rows = np.where(is_sampled, np.cumsum(is_sampled) - 1, NOTHING)
    sampled = results.on_rows(rows)

    def count_placed(some: Results) -> int:
        return int((find_placed(some.to_boxes(sample), sample) != NOTHING).sum())

    # Readings that place about as many boxes are told apart by how well those fit.
    counts = [count_placed(reading.apply(sampled)) for reading in _box_readings(sampled, sample, size)]
    least = max(0.8 * max(counts), 1)
    tried = zip(_box_readings(sampled, sample, size), counts, strict=True)
    maps = [_map(reading.apply(sampled), sample) if count >= least else 0 for reading, count in tried]
    if max(maps) <= _map(sampled, sample):
        return None
    return list(_box_readings(results, dataset, size))[maps.index(max(maps))]


def _box_readings(results: Results, dataset: Dataset, size: Size | None) -> Iterator[_Reading]:
    hint = f"Write each box as its {results.columns}, in {_unit(results.in_pixels)}."
    if results.columns == "centre and size":
        hint = f"Write each row as class, centre and size in {_unit(results.in_pixels)}, and then the score."
    for columns in get_args(Columns):
        for in_pixels in (results.in_pixels, not results.in_pixels):
            if (columns, in_pixels) == (results.columns, results.in_pixels):
                continue
            condition = f"each box were read as its {columns}, in {_unit(in_pixels)}"
            if columns == "score first":
                condition = f"the score stood before the box, which is in {_unit(in_pixels)}"
            apply = partial(replace, columns=columns, in_pixels=in_pixels)
            yield _Reading(codes.BOX_LAYOUT_OF_RESULTS, condition, hint, apply)

    hint = "Take the padding off, and scale the boxes back to the image, before they are written."
    for condition, placement, unit in _input_placements(results, dataset, size):
        apply = partial(_move_out_of_input, dataset=dataset, placement=placement, unit=unit)
        yield _Reading(codes.PADDING, f"the boxes were read as {condition}", hint, apply)


def _unit(in_pixels: bool) -> str:
    return "pixels" if in_pixels else "shares of the image"


def _input_placements(results: Results, dataset: Dataset, size: Size | None) -> Iterator[tuple[str, Placement, Floats]]:
    """Yield the inputs that the boxes may still lie in. Each comes with what a share of an image is there."""
    images = np.nan_to_num(dataset.images.sizes, nan=1)
    shape = size or (1, 1)
    padded = place(images, shape, fit_inside)
    whole_input = np.broadcast_to(np.array(shape, float), images.shape)
    yield "shares of the padded input", padded, whole_input
    at_top_left = padded._replace(padding=np.zeros(images.shape))
    yield "shares of an input that is padded below or at the right", at_top_left, whole_input
    if results.in_pixels:
        for each in [size] if size else [(side, side) for side in _USUAL_SIDES]:
            yield f"pixels of a padded input of {format_size(each)}", place(images, each, fit_inside), images
            yield f"pixels of a stretched input of {format_size(each)}", place(images, each, stretch), images


def _move_out_of_input(results: Results, dataset: Dataset, placement: Placement, unit: Floats) -> Results:
    rows = results.image_index
    own = placement.take(rows)
    in_input = results.to_boxes(dataset).xywh * np.tile(unit[rows], 2)
    shares = own.to_image(in_input) / np.tile(own.extent, 2)
    return replace(results, numbers=shares, columns="centre and size", in_pixels=False, frame="shown")


def _places_more(other: Results, placed: Ints, dataset: Dataset) -> bool:
    """Tell whether a reading puts boxes on clearly more labels, and on more than it would on the wrong images."""
    is_placed = find_placed(other.to_boxes(dataset), dataset) != NOTHING
    boxes = other.to_boxes(dataset)
    astray = boxes._replace(image_index=(boxes.image_index + len(dataset) // 2) % len(dataset))
    is_placed_by_chance = find_placed(astray, dataset) != NOTHING
    if not is_clearly_better(is_placed, is_placed_by_chance, _SIGMAS):
        return False
    # Boxes that are a little off lie on their labels as they are.
    return bool(is_placed.sum() >= (placed != NOTHING).sum())
