"""Holds labels against their images, and puts every box into the frame in which its photo is shown.

A photo with an EXIF orientation has two frames: as it is stored, and as it is shown. Labelling tools use either.
"""

import numpy as np

from ..core import codes
from ..core.boxes import to_corners, turned, turned_sizes
from ..core.errors import MissingDataError
from ..core.problems import Problem
from ..core.types import Bools, Floats
from ..core.wording import counted, option
from .context import ReadContext
from .headers import read_headers, sizes_in, stored_sizes, unreadable_image
from .model import Dataset, are_mostly_gone

_PIXEL_SLACK = 1.5
_SHAPE_SLACK = 0.02


def measure_images(dataset: Dataset, *, is_stored: bool = False) -> Dataset:
    """Read each image's header, and give it its size as it is shown. A label that does not fit its image is bad.

    Args:
        dataset: Labels that are paired with their images.
        is_stored: Labels that do not show their frame are known to be for the stored photos.
    """
    images = dataset.images
    headers = read_headers(images.paths)
    shown = sizes_in(headers)
    stored = sizes_in(headers, is_turned=False)
    is_turned = headers["orientation"] > 1
    broken = [row for row in np.flatnonzero(headers["format"] == b"").tolist() if images.paths[row]]
    dataset = dataset.mark_bad(broken, [unreadable_image(images.paths[row], headers["errno"][row]) for row in broken])
    if is_turned.any() or images.in_pixels.any() or not np.isnan(images.sizes).all():
        reach = _reach(dataset)
        fits_shown = _fits(dataset, reach, shown)
        fits_stored = _fits(dataset, reach, stored)
        is_judged = (dataset.box_counts > 0) & (headers["format"] != b"")
        misfits = np.flatnonzero(is_judged & ~fits_shown & ~fits_stored & ~np.isnan(images.sizes[:, 0])).tolist()
        dataset = dataset.mark_bad(misfits, [_misfit(dataset, row, shown[row]) for row in misfits])

        only_stored = is_judged & fits_stored & ~fits_shown
        only_shown = is_judged & fits_shown & ~fits_stored
        unclear = is_judged & is_turned & ~only_stored & ~only_shown
        if only_stored.any() and only_shown.any():
            rows = np.flatnonzero(unclear).tolist()
            dataset = dataset.mark_bad(rows, [_unclear_frame(dataset, row) for row in rows])
        on_stored = only_stored | (unclear & (is_stored or only_stored.any()))  # one tool drew them all
        dataset = _normalised(dataset, np.where(on_stored[:, None], stored, shown))
        orientations = np.where(on_stored, headers["orientation"], 1)
        if on_stored.any():
            dataset = dataset.with_boxes(xywh=turned(dataset.boxes.xywh, orientations[dataset.boxes.image_index]))
    sizes = np.where(np.isnan(shown), images.sizes, shown)
    if dataset.boxes.area is not None:  # a photo may have been resized since it was labelled
        growth = np.nan_to_num(sizes.prod(axis=1, dtype=float) / images.sizes.prod(axis=1, dtype=float), nan=1)
        dataset = dataset.with_boxes(area=dataset.boxes.area * growth[dataset.boxes.image_index])
    return dataset.with_images(sizes=sizes, stated_sizes=images.sizes, headers=headers)


def lacks_size(dataset: Dataset) -> Bools:
    """Mark the images whose boxes are still in pixels."""
    marked: Bools = dataset.images.in_pixels & np.isnan(dataset.images.sizes[:, 0])
    return marked


def measure_unsized_images(dataset: Dataset, context: ReadContext) -> Dataset:
    """Measure only the images whose boxes are still in pixels. Boxes are left out where that fails."""
    has_boxes = dataset.box_counts > 0
    rows = np.flatnonzero(has_boxes & lacks_size(dataset))
    if not len(rows):
        return dataset
    dataset = context.resolver.resolve(dataset)
    images = dataset.images
    stored = stored_sizes([images.paths[row] for row in rows.tolist()])
    sizes = images.sizes.copy()
    sizes[rows] = turned_sizes(stored[:, :2], stored[:, 2])
    unknown = rows[np.isnan(stored[:, 0])]
    if context.options.image_size:
        sizes[unknown] = context.options.image_size
    elif len(unknown):
        label = images.label_paths[unknown[0]]
        first = images.stated_paths[unknown[0]] or label
        what = f"The boxes are in pixels, and there is no size for {counted(len(unknown), 'image')} (first: {first})."
        hint = context.resolver.advice(images, int(unknown[0]))
        if are_mostly_gone(len(unknown), has_boxes.sum()):
            hint += f" To fit anchors without the images, pass {option('image_size', 'WxH')}."
            raise MissingDataError(f"{what} {hint}", label)
        context.warn(codes.MISSING_IMAGES.notice(f"{what} Their boxes are left out.", hint))
    dataset = set_sizes(dataset, sizes)
    return dataset.without_boxes(np.isnan(sizes[dataset.boxes.image_index, 0]), "no-image")


def set_sizes(dataset: Dataset, sizes: Floats) -> Dataset:
    """Give the images these sizes, where they are not NaN, and turn boxes that waited for them into shares."""
    is_new = lacks_size(dataset) & ~np.isnan(sizes[:, 0])
    divisors = np.where(is_new[:, None], sizes, 1)[dataset.boxes.image_index]
    return dataset.with_boxes(xywh=dataset.boxes.xywh / np.tile(divisors, 2)).with_images(sizes=sizes)


def _normalised(dataset: Dataset, sizes: Floats) -> Dataset:
    lacking = lacks_size(dataset)
    if not lacking.any():
        return dataset
    divisors = np.where(lacking[:, None], np.nan_to_num(sizes, nan=np.inf), 1)[dataset.boxes.image_index]
    return dataset.with_boxes(xywh=dataset.boxes.xywh / np.tile(divisors, 2))


def _reach(dataset: Dataset) -> Floats:
    """Return how far to the right and down each image's boxes reach, in the label's pixels. It is 0 without pixels."""
    images = dataset.images
    reach = np.zeros((len(dataset), 2))
    np.maximum.at(reach, dataset.boxes.image_index, to_corners(dataset.boxes.xywh)[:, 2:])
    scaled: Floats = reach * np.nan_to_num(images.sizes, nan=1) * images.in_pixels[:, None]
    return scaled


def _fits(dataset: Dataset, reach: Floats, sizes: Floats) -> Bools:
    """Tell which labels can have been drawn on images of these sizes."""
    stated = dataset.images.sizes
    is_inside: Bools = np.asarray((reach <= sizes * (1 + _SHAPE_SLACK) + _PIXEL_SLACK).all(axis=1))
    is_equal = (np.abs(stated - sizes) < _PIXEL_SLACK).all(axis=1)
    fits: Bools = np.where(np.isnan(stated[:, 0]), is_inside, is_equal)
    # An image may have been resized since it was labelled. The boxes must show that, as the size may just be wrong.
    has_shape = np.abs(np.log(stated[:, 0] / stated[:, 1] * sizes[:, 1] / sizes[:, 0])) <= _SHAPE_SLACK
    resized = np.flatnonzero(has_shape & ~is_equal)
    is_larger = stated[resized, 0] > sizes[resized, 0]
    overflows_stated = reach[resized] > stated[resized] * (1 + _SHAPE_SLACK) + _PIXEL_SLACK
    is_borne_out = np.where(is_larger, (is_larger & ~is_inside[resized]).any(), not overflows_stated[~is_larger].any())
    fits[resized] = is_borne_out | ~dataset.images.in_pixels[resized]
    return fits


def _misfit(dataset: Dataset, row: int, size: Floats) -> Problem:
    images = dataset.images
    stated, actual = ("{:g}x{:g}".format(*sides) for sides in (images.sizes[row], size))
    what = f"The label states a size of {stated}, but {images.paths[row]} is {actual}, so its boxes may lie elsewhere."
    return codes.IMAGE_SIZE.at(images.label_paths[row], None, what, "Correct the size, or use the labelled image.")


def _unclear_frame(dataset: Dataset, row: int) -> Problem:
    what = (
        f"{dataset.images.paths[row]} has an EXIF rotation. Some labels of this source are for turned photos and some "
        "for stored ones, and this one does not show which."
    )
    hint = "Give the labels of each tool as a source of their own."
    return codes.IMAGE_SIZE.at(dataset.images.label_paths[row], None, what, hint)
