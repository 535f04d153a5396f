"""What a larger input or a finer head would do for boxes that are smaller than the finest stride."""

from collections.abc import Callable, Iterator
from contextlib import suppress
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


def small_objects(share: float, stride: float) -> Problem:
    """Report that many boxes are too small for the config as it is."""
    what = f"{share:.0%} of the boxes are smaller than the finest stride, {stride:.0f} pixels."
    hint = "A finer head or a larger input may help. Check the result with `yolo-cfgtool evaluate`."
    return codes.SMALL_OBJECTS.on_line(None, what, hint)


def alternatives(
    config: TrainableConfig, shape: Size | None, images: Size, sizes_at: Callable[[Size], Floats]
) -> Iterator[Alternative]:
    """Yield a better shape, the config as it is, and then what a finer head and larger inputs do for small boxes.

    Args:
        config: A config whose strides are known.
        shape: A better input with no more pixels, if there is one. The larger inputs keep its shape.
        images: The usual size of the images. A larger input would add no detail.
        sizes_at: Gives the sizes of the boxes in pixels, for an input size.
    """
    strides = strides_of(config)
    base = shape or config.size
    if shape:
        yield from _alternative(config, shape, sizes_at(shape))
    yield from _alternative(config, config.size, sizes_at(config.size))
    finer = attempt(config, [strides[0] // 2, *strides]) if strides[0] > 1 else None
    for size in dict.fromkeys(_enlarged(base, factor, images, max(32, *strides)) for factor in _ENLARGEMENTS):
        sizes = sizes_at(size)
        are_few_small = share_under(sizes, strides[0]) <= TOLERABLE_SHARE
        if size != base:
            yield from _alternative(config, size, sizes)
        if finer and not (are_few_small and size == base):
            yield from _alternative(finer, size, sizes)
        if are_few_small:
            return


def _alternative(config: TrainableConfig, size: Size, sizes: Floats) -> Iterator[Alternative]:
    with suppress(ConfigError):  # the caller's strides do not hold at this size
        resized = read_config(config.path, config.options.but(size=size), config.text)
        heads = strides_of(config)
        yield Alternative(size, heads, share_under(sizes, heads[0]), resized.cost())


def _enlarged(size: Size, factor: float, images: Size, step: int) -> Size:
    factor = min(factor, max(images[0] / size[0], images[1] / size[1]))
    width, height = (max(side, int(side * factor + 1e-6) // step * step) for side in size)
    return width, height
