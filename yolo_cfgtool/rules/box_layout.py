"""Rows whose four numbers are in range, but are not a centre and a size."""

from collections.abc import Iterator

import numpy as np

from ..core import codes
from ..core.problems import Problem
from ..core.types import Bools
from ..models.model import Config
from ..trainers.loading import Loaded

_OVERHANG = 0.02  # of the image. Labelling tools keep a box inside it
_FEWEST_BOXES = 4


def check(loaded: Loaded, config: Config | None) -> Iterator[Problem]:
    """Find sets and files whose boxes often leave the image as they are read, and never would if read otherwise."""
    boxes, images = loaded.dataset.boxes, loaded.dataset.images
    x, y, width, height = boxes.xywh.T
    overhangs = np.maximum(np.abs(x - 0.5) + width / 2, np.abs(y - 0.5) + height / 2) > 0.5 + _OVERHANG
    if not overhangs.any():
        return

    def per_image(marked: Bools) -> np.ndarray:
        return np.bincount(boxes.image_index[marked], minlength=len(images.paths))

    counts, overhanging = np.bincount(boxes.image_index, minlength=len(images.paths)), per_image(overhangs)
    layouts = {
        "two corners": (width > x) & (height > y),
        "the top left corner and the size": (x + width <= 1.001) & (y + height <= 1.001),
    }
    hint = "Write `class cx cy w h`, with the box's centre."
    for layout, fits in layouts.items():
        if len(fits) >= _FEWEST_BOXES and fits.mean() >= 0.99 and overhangs.sum() >= max(0.1 * len(fits), 2):
            what = (
                f"The rows seem to hold {layout}: as centre and size, "
                f"{overhangs.mean():.0%} of the boxes leave the image."
            )
            # Real boxes that are cut off at the top and left can look like the second layout.
            kind = codes.BOX_LAYOUT if layout == "two corners" else codes.DOUBTFUL_LAYOUT
            yield kind.at(images.label_paths[int(overhanging.argmax())], None, what, hint)
            return
    are_corners = (per_image(layouts["two corners"]) == counts) & (counts >= _FEWEST_BOXES) & (overhanging > 0)
    for row in np.flatnonzero(are_corners).tolist():
        what = "The rows of this label seem to hold two corners: as centre and size, some boxes leave the image."
        yield codes.DOUBTFUL_LAYOUT.at(images.label_paths[row], None, what, hint)
