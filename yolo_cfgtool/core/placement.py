"""Where an image, or a crop of it, lies in a network's input.

A rule gives the size that images have inside an input. Trainers use other rules for training than for inference.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .types import Floats, Ints, Size

Rule = Callable[[Floats, Floats], Floats]  # takes the sizes of some images, and the input's


class Placement(NamedTuple):
    """A crop of an image, and its place in the input. Each field holds x and y, for one image or for many.

    Attributes:
        origin: The crop's top left corner, in pixels of the image.
        extent: The crop's size there.
        padding: Its top left corner in the input.
        inner: Its size there.
    """

    origin: Floats
    extent: Floats
    padding: Floats
    inner: Floats

    @property
    def scale(self) -> Floats:
        """Pixels of the image for each pixel of the input."""
        return self.extent / self.inner

    def to_image(self, xywh: Floats) -> Floats:
        """Move boxes from pixels of the input to pixels of the image."""
        centres = (xywh[:, :2] - self.padding) * self.scale + self.origin
        return np.hstack([centres, xywh[:, 2:] * self.scale])

    def to_input(self, xywh: Floats) -> Floats:
        """Move boxes from pixels of the image to pixels of the input."""
        centres = (xywh[:, :2] - self.origin) / self.scale + self.padding
        return np.hstack([centres, xywh[:, 2:] / self.scale])

    def take(self, rows: Ints) -> Placement:
        """Return the placements of some of many images."""
        origin = np.broadcast_to(self.origin, self.extent.shape)
        return Placement(origin[rows], self.extent[rows], self.padding[rows], self.inner[rows])

    def in_whole_pixels(self) -> Placement:
        """Return the placement as pixels are really copied into an input."""
        size = (self.inner + 2 * self.padding).round()
        inner = self.inner.round().clip(1)
        return self._replace(padding=(size - inner) // 2, inner=inner)


def place(images: ArrayLike, size: Size, rule: Rule, origin: ArrayLike = (0, 0)) -> Placement:
    """Put images of some sizes in the middle of an input. With an `origin`, they are crops that start there."""
    extent = np.asarray(images, float)
    sides = np.array(size, float)
    inner = rule(extent, sides)
    return Placement(origin=np.asarray(origin, float), extent=extent, padding=(sides - inner) / 2, inner=inner)


def stretch(images: Floats, size: Floats) -> Floats:
    """Fill the whole input."""
    return np.broadcast_to(size, images.shape)


def fit_inside(images: Floats, size: Floats) -> Floats:
    """Keep the shape, as large as the input allows."""
    scales: Floats = (size / images).min(axis=-1, keepdims=True)
    return images * scales


def fit_inside_floored(images: Floats, size: Floats) -> Floats:
    """Do as `fit_inside` does, and round down to whole pixels. This is darknet's letterbox at inference."""
    inner: Floats = np.floor(fit_inside(images, size) + 1e-9)
    return inner.clip(1)


def fit_longer_side(images: Floats, size: Floats) -> Floats:
    """Keep the shape, and make the longer side as long as that side of the input. pjreddie's darknet trains so."""
    scales: Floats = size[images.argmax(axis=-1)] / images.max(axis=-1)
    return images * scales[..., None]


def fit_square(images: Floats, size: Floats) -> Floats:
    """Keep the shape, inside a square with the input's longer side. YOLOv5 trains so, whatever it is exported at."""
    scales: Floats = size.max() / images.max(axis=-1, keepdims=True)
    return images * scales
