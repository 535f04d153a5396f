"""Copies a photo into a network's input, with the sampling that its trainer uses."""

from typing import NamedTuple

import numpy as np
from PIL import Image

from ..core.placement import Placement
from ..core.types import Floats, Size
from ..trainers import Trainer

_NUDGE = 1e-6  # pixels. It keeps a position that is a whole number from being rounded down to the one before


class _Axis(NamedTuple):
    """Where the new pixels lie among the old ones, along one side."""

    start: float  # of the first, in the whole photo
    step: float
    shares: Floats  # of the way from the old pixel before each to the one after it


def fill_input(photo: Image.Image, placement: Placement, size: Size, trainer: Trainer) -> Floats:
    """Return the input as channels, rows and columns, with values from 0 to 1."""
    placement = placement.in_whole_pixels()
    left, top = placement.origin.astype(int).tolist()
    width, height = placement.extent.astype(int).tolist()
    inner_width, inner_height = placement.inner.astype(int).tolist()
    if (width, height) == (inner_width, inner_height):
        pixels = np.atleast_3d(np.asarray(photo.crop((left, top, left + width, top + height))))
    else:
        across = _sample(left, width, inner_width, trainer.aligns_corners)
        down = _sample(top, height, inner_height, trainer.aligns_corners)
        pixels = _resize(photo, across, down)
        if trainer.aligns_corners and _loses_last_row(height, inner_height):
            pixels[-1] = 0
    planes = np.empty((pixels.shape[2], size[1], size[0]), np.float32)
    if (inner_width, inner_height) != size:
        planes[:] = trainer.padding_grey
    x, y = placement.padding.astype(int).tolist()
    inner = planes[:, y : y + inner_height, x : x + inner_width]
    np.multiply(pixels.transpose(2, 0, 1), np.float32(1 / 255), out=inner)
    return planes


def _sample(origin: int, length: int, new_length: int, aligns_corners: bool) -> _Axis:
    if aligns_corners:
        step = (length - 1) / max(new_length - 1, 1)
        start = _NUDGE
    else:
        step = length / new_length
        start = (step - 1) / 2 + _NUDGE
    positions = start + step * np.arange(new_length)
    shares = positions % 1
    # Past an edge, only the pixel inside it counts.
    shares[positions < 0] = 1
    shares[positions >= length - 1] = 0
    return _Axis(origin + start, step, shares.astype(np.float32))


def _loses_last_row(height: int, new_height: int) -> bool:
    """Darknet's last row is black if rounding puts it just short of the photo's. That moves scores by up to 0.04."""
    step = np.float32(height - 1) / np.float32(max(new_height - 1, 1))
    return new_height > 1 and bool(step * np.float32(new_height - 1) < height - 1)


def _resize(photo: Image.Image, across: _Axis, down: _Axis) -> Floats:
    """Sample bilinearly. Pillow's `resize` antialiases and its own blend cuts off fractions: both move the scores.

    Pillow only picks the four neighbours of each new pixel, so the time does not grow with the photo.
    """
    shares = across.shares.repeat(len(photo.getbands()))
    above, below = (_blend(_pick(photo, across, down, 0, y), _pick(photo, across, down, 1, y), shares) for y in (0, 1))
    return _blend(above, below, down.shares[:, None]).reshape(len(down.shares), len(across.shares), -1)


def _pick(photo: Image.Image, across: _Axis, down: _Axis, x: int, y: int) -> Floats:
    """Return one neighbour of each new pixel, with the channels of a row side by side."""
    # Pillow maps the middle of each new pixel.
    matrix = (across.step, 0, across.start + x - across.step / 2, 0, down.step, down.start + y - down.step / 2)
    picked = photo.transform((len(across.shares), len(down.shares)), Image.Transform.AFFINE, matrix)
    return np.asarray(picked).reshape(len(down.shares), -1).astype(np.float32)


def _blend(start: Floats, end: Floats, share: Floats) -> Floats:
    """Go a share of the way from `start` to `end`, in the memory of `end`."""
    end -= start
    end *= share
    end += start
    return end
