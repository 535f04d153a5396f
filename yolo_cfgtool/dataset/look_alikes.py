"""Finds images that show the same photo or scene, by the gradients of their thumbnails."""

from collections.abc import Sequence

import numpy as np

from ..core.threads import map_in_threads
from ..core.types import Floats, Ints
from .model import ImageTable
from .photos import UNDECODABLE, open_thumbnail, unlimited_pixels

MOST_IMAGES = 20_000  # since every pair is compared
ALIKE = 0.8  # the correlation from which the pairs of public sets showed one photo or scene
COPIES = 0.97  # and from which they showed one photo

_SIDE = 17
_LENGTH = 2 * _SIDE * (_SIDE - 1)
_MOST_PIXELS = 200_000_000
_FLAT = 8  # the length of gradients that are only rounding and noise
_BATCH = 32  # images for a thread
_BLOCK = 512  # images that are compared with all others at once


def describe_images(images: ImageTable, rows: Sequence[int]) -> Floats:
    """Return the gradients of some images, scaled to a length of 1. They are 0 for a flat or damaged image."""
    assert images.headers is not None
    orientations = images.headers["orientation"].tolist()

    def describe(batch: Sequence[int]) -> Floats:
        return np.array([_describe(images.paths[row], orientations[row]) for row in batch])

    batches = [rows[start : start + _BATCH] for start in range(0, len(rows), _BATCH)]
    with unlimited_pixels():
        parts = list(map_in_threads(describe, batches, "Comparing images"))
    return np.concatenate([np.empty((0, _LENGTH), np.float32), *parts])


def _describe(path: str, orientation: int) -> Floats:
    try:
        grey = np.asarray(open_thumbnail(path, orientation, _SIDE, _MOST_PIXELS), np.float32)
    except UNDECODABLE:
        return np.zeros(_LENGTH, np.float32)
    across = grey[:, 1:] - grey[:, :-1]
    down = grey[1:] - grey[:-1]
    gradients: Floats = np.concatenate([(across - across.mean()).ravel(), (down - down.mean()).ravel()])
    length = np.linalg.norm(gradients)
    return gradients / length if length > _FLAT else np.zeros(_LENGTH, np.float32)


def find_look_alikes(gradients: Floats, most: float) -> tuple[list[Ints], int]:
    """Return the groups of images that look alike, and how many images were in groups of more than `most`.

    Such a group is a fixed camera's. Only the copies of one photo stay together in it.
    """
    groups = _connect(gradients, np.flatnonzero(gradients.any(axis=1)), ALIKE)
    too_large = [group for group in groups if len(group) > most]
    groups += [copies for group in too_large for copies in _connect(gradients, group, COPIES)]
    return [group for group in groups if len(group) <= most], sum(map(len, too_large))


def _connect(gradients: Floats, rows: Ints, least: float) -> list[Ints]:
    """Group the rows that a chain of correlations above `least` connects."""
    gradients = gradients[rows]
    group = np.arange(len(rows))
    for start in range(0, len(rows), _BLOCK):
        end = start + _BLOCK
        is_alike = gradients[start:end] @ gradients[:end].T > least
        for marks in is_alike[is_alike.sum(axis=1) > 1]:
            joined = group[:end][marks]
            if joined.min() < joined.max():
                group[np.isin(group, joined)] = joined.min()
    order = np.argsort(group, kind="stable")
    parts = np.split(rows[order], np.flatnonzero(np.diff(group[order])) + 1)
    return [part for part in parts if len(part) > 1]


def find_nearest(gradients: Floats, others: Floats) -> tuple[Ints, Floats]:
    """Return for each image the most alike of some others, and its correlation."""
    nearest = np.zeros(len(gradients), int)
    correlations = np.zeros(len(gradients))
    for start in range(0, len(gradients) if len(others) else 0, _BLOCK):
        block = slice(start, start + _BLOCK)
        table = gradients[block] @ others.T
        nearest[block] = table.argmax(axis=1)
        correlations[block] = table.max(axis=1)
    return nearest, correlations
