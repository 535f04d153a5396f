"""Where the tiles of a photo lie. Training and inference cut alike."""

import math
from typing import NamedTuple

import numpy as np

from .errors import OptionError
from .types import Ints, Size
from .wording import format_size, option

USUAL_OVERLAP = 0.2

_MOST_TILES = 100_000  # of one photo


class Tiling(NamedTuple):
    """A way to cut photos.

    Attributes:
        size: A tile's width and height, in pixels of the photo.
        overlap: The least share of that by which neighbours overlap.
    """

    size: Size
    overlap: float = USUAL_OVERLAP

    def cut(self, photo: Size) -> Ints:
        """Return the left, top, right and bottom of each tile, row by row. A photo that fits in one tile has none."""
        lefts, tops = (self._spread(photo[axis], self.size[axis]) for axis in (0, 1))
        count = len(lefts) * len(tops)
        if count == 1:
            return np.empty((0, 4), int)
        if count > _MOST_TILES:
            what = f"A photo of {format_size(photo)} would give {count:,} tiles, and the limit is {_MOST_TILES:,}."
            raise OptionError(f"{what} Give a larger {option('tile')}, or a smaller {option('overlap')}.")
        origins = np.stack(np.meshgrid(lefts, tops), axis=-1).reshape(-1, 2)
        return np.hstack([origins, origins + np.minimum(photo, self.size)])

    def _spread(self, length: int, side: int) -> Ints:
        """Return where the fewest tiles start that cover a length. They are spread evenly, so none overhangs."""
        if length <= side:
            return np.zeros(1, int)
        step = max(math.floor(side * (1 - self.overlap) + 1e-9), 1)
        gaps = math.ceil((length - side) / step)
        return np.arange(gaps + 1) * (length - side) // gaps

    def describe(self) -> str:
        """Put it in words."""
        return f"tiles of {format_size(self.size)} that overlap by {self.overlap:.0%}"


def choose_tiling(
    tile: Size | bool | None, overlap: float | None, *, input_size: Size, trained: Tiling | None = None
) -> Tiling | None:
    """Return the tiling that some options ask for, or None for whole photos.

    Args:
        tile: A size, True for the usual one, False for no tiles, or None to do as in training.
        overlap: Its overlap, or None for that of training.
        input_size: The network's input, which is the usual size of a tile.
        trained: The tiling that the model was trained on, if any.
    """
    if tile is False or not (tile or trained):
        if overlap is not None and tile is None:
            raise OptionError(f"{option('overlap')} is that of tiles. Pass {option('tile', True)} too.")
        return None
    tiling = trained or Tiling(input_size)
    if isinstance(tile, tuple):
        tiling = tiling._replace(size=tile)
    if overlap is not None:
        tiling = tiling._replace(overlap=overlap)
    return tiling
