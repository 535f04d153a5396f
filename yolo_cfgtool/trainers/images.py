"""Which images a trainer can load."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..core import codes
from ..core.problems import Problem
from ..core.types import Bools
from ..dataset.headers import Headers, decodes_as_it_is, unreadable_image
from .trainer import Damage, Trainer

_REPLACE = "Replace it, or remove it from the set."


class ImageProblem(NamedTuple):
    """What is wrong with the image in one row."""

    row: int
    problem: Problem
    damage: Damage | None  # None if the image itself is sound


def has_unsure_turn(headers: Headers, trainer: Trainer) -> Bools:
    """Mark the photos whose rotation the trainer may or may not apply, depending on its version and its OpenCV."""
    marked: Bools = headers["has_unsure_turn"] & trainer.turns_photos
    return marked


def image_problems(paths: Sequence[str], headers: Headers, trainer: Trainer) -> Iterator[ImageProblem]:
    """Yield a problem for each image that the trainer cannot use as it is."""
    is_known = np.isin(headers["format"], [name.encode() for name in trainer.image_formats])
    is_small = np.minimum(headers["width"], headers["height"]) < trainer.smallest_image
    is_unturned = (headers["orientation"] > 1) & (not trainer.turns_photos) | has_unsure_turn(headers, trainer)
    is_huge = headers["width"].astype(float) * headers["height"] > trainer.most_pixels
    is_cut = ~headers["is_whole"]
    if trainer.resaves_jpegs:
        for row in np.flatnonzero(headers["has_trailer"] & ~is_cut).tolist():
            is_cut[row] = not decodes_as_it_is(paths[row])
    for row in np.flatnonzero(~is_known | is_small | is_huge | is_cut | headers["is_32_bit"] | is_unturned).tolist():
        path = paths[row]
        kind = headers["format"][row].decode()
        if not kind:
            yield ImageProblem(row, unreadable_image(path, int(headers["errno"][row])), "unreadable")
        elif not is_known[row]:
            problem = codes.BAD_IMAGE.at(path, None, f"The image's format is {kind}.", "Save it as JPEG or PNG.")
            yield ImageProblem(row, problem, "unreadable")
        elif is_small[row]:
            what = f"The image has a side under {trainer.smallest_image} pixels."
            yield ImageProblem(row, codes.BAD_IMAGE.at(path, None, what, _REPLACE), "unreadable")
        elif is_huge[row]:
            what = f"The image has over {trainer.most_pixels:,} pixels, which is Pillow's limit."
            yield ImageProblem(row, codes.BAD_IMAGE.at(path, None, what, "Cut it into tiles."), "unreadable")
        elif headers["is_32_bit"][row]:
            what = "The image has 32 bits per channel, which OpenCV does not load as a colour image."
            yield ImageProblem(row, codes.BAD_IMAGE.at(path, None, what, "Save it with 8 or 16 bits."), "undecodable")
        elif is_cut[row]:
            yield ImageProblem(row, codes.TRUNCATED_IMAGE.at(path, None, "The image is cut off.", _REPLACE), "cut")
        else:
            yield ImageProblem(row, _rotation_problem(path, trainer), None)


def _rotation_problem(path: str, trainer: Trainer) -> Problem:
    if not trainer.turns_photos:
        what = f"The image is stored rotated, and {trainer.title} does not turn it."
        return codes.EXIF_ROTATION.at(path, None, what, "If it was labelled upright, save it upright.")
    what = f"The image states a rotation in a way that only some programs read, so {trainer.title} may not turn it."
    return codes.EXIF_ROTATION.at(path, None, what, "Save it upright, as `yolo-cfgtool prepare` does.")
