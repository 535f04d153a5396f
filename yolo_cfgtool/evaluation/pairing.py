"""Ties results to labels: which image, which frame and which class. Evidence settles each, or the run stops."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..core import codes
from ..core.errors import LabelError
from ..core.options import Numbering
from ..core.problems import Problem
from ..core.types import Bools, Ints
from ..core.wording import counted, option
from ..dataset.model import BoxTable, Dataset
from .evidence import find_placed, is_clearly_better
from .matching import NOTHING
from .naming import TITLES, describe_other_images, match_images
from .numbering import match_classes
from .results import NO_ROW, Frame, Results, frame_sizes

_FRAME_TITLES: dict[Frame, str] = {
    "shown": "the photos as they are shown",
    "stored": "the photos as they are stored, without their EXIF rotation",
    "stated": "the sizes that the labels state",
}


class Pairing(NamedTuple):
    """Results in the terms of a data set."""

    results: Results  # with the data set's rows and classes
    predictions: BoxTable
    is_covered: Bools  # the results name this image
    numbering: Numbering | None
    how: list[str]  # sentences that say what was settled
    problems: list[Problem]


def pair_written(results: Results, dataset: Dataset, numbering: Numbering | None) -> Pairing:
    """Find the image, the frame and the class of what a program wrote.

    Raises:
        ResultsError: The results are for other images, or could be read in two ways.
    """
    match = match_images(results, dataset)
    problems = []
    if NO_ROW in match.rows:
        what, hint = describe_other_images(match, results, dataset)
        problems.append(codes.OTHER_IMAGES.at(results.path, None, f"{what} Their predictions are left out.", hint))
    rows = match.rows[match.rows != NO_ROW]
    if results.in_pixels:
        _require_sizes(dataset, rows)
    results, how_framed = _choose_frame(results.on_rows(match.rows), dataset)
    paired = pair_classes(results, dataset, numbering)
    return paired._replace(
        is_covered=np.isin(np.arange(len(dataset)), rows),
        how=[f"Images are matched by {TITLES[match.naming]}.", *paired.how, *how_framed],
        problems=[*problems, *paired.problems],
    )


def pair_classes(results: Results, dataset: Dataset, numbering: Numbering | None) -> Pairing:
    """Find the classes of results that are tied to every image of a data set already."""
    boxes = results.to_boxes(dataset)
    classes = match_classes(results, boxes, dataset, numbering)
    return Pairing(
        results=replace(results, class_id=classes.class_id),
        predictions=boxes._replace(class_id=classes.class_id),
        is_covered=np.ones(len(dataset), bool),
        numbering=classes.numbering,
        how=[f"Classes are {classes.how}."],
        problems=list(classes.problems),
    )


def _require_sizes(dataset: Dataset, rows: Ints) -> None:
    unsized = rows[np.isnan(dataset.images.sizes[rows, 0])]
    if len(unsized):
        what = "The predictions are in pixels, but the image of this label is not here to be measured."
        hint = f"Pass {option('images')} or {option('image_size', 'WxH')}."
        raise LabelError(f"{what} {hint}", dataset.name_of(unsized[0]))


def _choose_frame(results: Results, dataset: Dataset) -> tuple[Results, list[str]]:
    """Programs read a photo as it is shown. Where it has other frames too, the boxes may show that this one did not."""
    others = _other_frames(results, dataset)
    if not others:
        return results, []
    best = results
    best_placed = find_placed(results.to_boxes(dataset), dataset) != NOTHING
    for frame in others:
        other = replace(results, frame=frame)
        placed = find_placed(other.to_boxes(dataset), dataset) != NOTHING
        if is_clearly_better(placed, best_placed):
            best = other
            best_placed = placed
    count = int(np.any(list(others.values()), axis=0).sum())
    how = f"For {counted(count, 'image')} with a rotation or a new size, boxes are read in {_FRAME_TITLES[best.frame]}."
    return best, [how]


def _other_frames(results: Results, dataset: Dataset) -> dict[Frame, Bools]:
    """Return the frames that differ from the shown one, each with the images for which it does."""
    images = dataset.images
    frames: dict[Frame, Bools] = {}
    if images.headers is not None:
        frames["stored"] = images.headers["orientation"] > 1
    if results.in_pixels:
        frames["stated"] = np.abs(frame_sizes(dataset, "stated") - images.sizes).max(axis=1) > 0
    return {frame: differs for frame, differs in frames.items() if differs.any()}
