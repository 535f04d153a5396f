"""Finds related images on both sides of a split that was given, and not drawn."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

import numpy as np

from ..core import codes
from ..core.problems import Problem
from ..core.wording import counted, excerpt, quoted
from .model import SPLITS, TRAIN, Dataset
from .name_groups import VIDEO_WORDS
from .paths import folder_and_name, parts_of, split_mentioned, stem_of, subject_of
from .tiled_folder import find_tiles

# Names that only begin alike are reason enough to draw them together, but not to doubt a split that someone chose.
_MAY_NAME_ORIGIN = re.compile(rf"(?i)\.rf\.|{VIDEO_WORDS}")
_VARIANT = re.compile(r"(.+)\.rf\.[0-9a-zA-Z]{16,}")  # Roboflow's name for each augmented copy of a photo
_FRAME = re.compile(rf"(?i)(.*?)[ _.-]*(?:frame|(?<=[_.])(?:{VIDEO_WORDS})(?:#t=)?)[ _-]*\d")


def find_split_groups(dataset: Dataset) -> Iterator[Problem]:
    """Find names that state one video, or the variants of one photo, in train and in another split."""
    images = dataset.images
    clip_of_folder = cache(_name_clip_of_folder)
    origins: dict[str, dict[int, int]] = defaultdict(dict)
    for row, path in enumerate(images.paths):
        if not _MAY_NAME_ORIGIN.search(path, path.rfind(os.sep) + 1):
            continue
        folder, name = folder_and_name(stem_of(path))
        variant = _VARIANT.match(name)
        frame = _FRAME.match(variant[1] if variant else name)
        if frame:
            origin = frame[1] or clip_of_folder(folder)
        else:
            origin = variant[1] if variant else ""
        origins[origin].setdefault(int(images.splits[row]), row)
    for origin, rows in origins.items():
        if origin and TRAIN in rows and len(rows) > 1:
            split = min(rows.keys() - {TRAIN})
            what = (
                f"This image of {SPLITS[split]} and {quoted(images.paths[rows[TRAIN]])} of train both come from "
                f"{excerpt(origin)}. They may be nearly the same, which flatters the score."
            )
            yield codes.SPLIT_GROUPS.at(images.paths[rows[split]], None, what, "Keep all its images in one split.")


def _name_clip_of_folder(folder: str) -> str:
    """Return the name of the video whose frames a folder holds: its own, or that above a folder such as `images`."""
    for name in parts_of(os.path.abspath(folder))[:-3:-1]:
        if split_mentioned(name) or name in ("data", "default"):
            break
        if subject_of(name):
            return name
    return ""


def find_split_look_alikes(dataset: Dataset) -> Iterator[Problem]:
    """Find held-out images that look like one in train. Copies with the same bytes have a problem of their own."""
    from .look_alikes import ALIKE, describe_images, find_nearest

    images = dataset.images
    assert images.headers is not None
    is_train = images.splits == TRAIN
    # Tiles of plain ground look alike everywhere. Their photos are in the set too, and speak for them.
    is_judged = ~(images.is_bad | find_tiles(dataset))
    trained = np.flatnonzero(is_train & is_judged).tolist()
    held_out = np.flatnonzero(~is_train & is_judged).tolist()
    if not trained or not held_out:
        return
    nearest, correlations = find_nearest(describe_images(images, held_out), describe_images(images, trained))
    fingerprints = images.headers["fingerprint"]
    alike = np.flatnonzero(correlations > ALIKE).tolist()
    for index in alike:
        row = held_out[index]
        other = trained[nearest[index]]
        if fingerprints[row] != fingerprints[other]:
            what = f"This image of {SPLITS[images.splits[row]]} looks like {quoted(images.paths[other])} of train,"
            what += f" which flatters the score. In all, {counted(len(alike), 'held-out image')} look like one there."
            yield codes.SPLIT_GROUPS.at(images.paths[row], None, what, "Keep such images in one split.")
