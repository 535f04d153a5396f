"""What a larger input or a finer head would do for boxes that are smaller than the finest stride."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from ..anchors.visibility import TOLERABLE_SHARE, share_under
from ..core import codes
from ..core.errors import ConfigError
from ..core.problems import Problem
from ..core.types import Floats, Size
from ..models import read_config
from ..models.model import Cost, TrainableConfig
from .heads import attempt, strides_of

_ENLARGEMENTS = (1, 1.5, 2)


class Alternative(NamedTuple):
    """One input size with one set of heads.

    Attributes:
        size: The network's input.
        heads: The strides of the heads.
        too_small: The share of the boxes that are smaller than the finest of them.
        cost: What one image costs.
    """

    size: Size
    heads: list[int]
    too_small: float
    cost: Cost


def small_objects(present: Alternative) -> Problem:
    """Report that many boxes are too small for the config as it is."""
    what = f"{present.too_small:.0%} of the boxes are smaller than the finest stride, {present.heads[0]} pixels."
    hint = "A finer head or a larger input may help. Compare the result with the present model, class by class."
    return codes.SMALL_OBJECTS.on_line(None, what, hint)


def alternatives(config: TrainableConfig, images: Size, sizes_at: Callable[[Size], Floats]) -> Iterator[Alternative]:
    """Yield the config as it is, and then with a finer head, with larger inputs, and with both.

    Args:
        config: A config whose strides are known.
        images: The usual size of the images. A larger input would add no detail.
        sizes_at: Gives the sizes of the boxes in pixels, for an input size.
    """
    strides = strides_of(config)
    finer = attempt(config, [strides[0] // 2, *strides]) if strides[0] > 1 else None
    for size in dict.fromkeys(_enlarged(config, factor, images) for factor in _ENLARGEMENTS):
        sizes = sizes_at(size)
        for variant in filter(None, (config, finer)):
            try:
                resized = read_config(variant.path, variant.options.but(size=size), variant.text)
            except ConfigError:  # the caller's strides do not hold at this size
                continue
            heads = strides_of(variant)
            yield Alternative(size, heads, share_under(sizes, heads[0]), resized.cost())
        if share_under(sizes, strides[0]) <= TOLERABLE_SHARE:
            return


def _enlarged(config: TrainableConfig, factor: float, images: Size) -> Size:
    step = max(32, *strides_of(config))
    limits = (max(images), max(images)) if config.program.trains_on_squares else images
    width, height = (
        max(side, int(min(side * factor, limit)) // step * step)
        for side, limit in zip(config.size, limits, strict=True)
    )
    return width, height
