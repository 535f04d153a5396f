"""What a larger input or a finer head would do for boxes that are smaller than the finest stride."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..anchors.visibility import TOLERABLE_SHARE, Visibility, share_under
from ..core import codes
from ..core.boxes import clipped_sizes
from ..core.errors import ConfigError
from ..core.head_order import scales_of
from ..core.options import ConfigOptions
from ..core.placement import Placement
from ..core.problems import Problem
from ..core.tiles import Tiling
from ..core.types import Floats, Resize, Size
from ..core.wording import format_size, option
from ..dataset.model import Dataset
from ..models import read_config
from ..models.model import Config, Cost, TrainableConfig
from ..models.sizes import DEFAULT_SIZE
from ..rules.summary import Alternative
from ..trainers import Trainer
from .heads import attempt, strides_of

_USUAL_STRIDES = (8, 16, 32)
_ENLARGEMENTS = (1, 1.5, 2)


@dataclass(frozen=True)
class NetworkInput:
    """What a network sees an image through, with or without a config."""

    trainer: Trainer
    size: Size
    resize: Resize
    strides: Sequence[float]
    has_config: bool

    @classmethod
    def of(cls, config: Config, resize: Resize | None = None) -> "NetworkInput":
        """Take it from a config with anchors."""
        strides = scales_of(config.heads) or ()
        return cls(config.trainer_record, config.size, resize or config.resize, strides, has_config=True)

    @classmethod
    def usual(cls, trainer: Trainer, options: ConfigOptions) -> "NetworkInput":
        """Take that of a trainer's stock models, unless the caller knows better."""
        strides = options.strides or _USUAL_STRIDES
        return cls(trainer, options.size or DEFAULT_SIZE, trainer.resize, strides, has_config=False)

    def place(self, train: Dataset, size: Size | None = None) -> Placement:
        """Return where each image lies in the input, or in one of another size."""
        return self.trainer.place_for_training(train.images.sizes, size or self.size, self.resize)

    def box_sizes(self, train: Dataset, size: Size | None = None) -> Floats:
        """Return the sizes of the boxes there."""
        sizes = clipped_sizes(train.boxes.xywh)
        sizes *= self.place(train, size).inner[train.boxes.image_index]
        return sizes

    def try_tiles(self, train: Dataset) -> "TileOffer | None":
        """Measure what tiles of the input's size would do, and return that if it halves the small boxes at least."""
        photos = train.images.sizes
        tiling = Tiling(self.size)
        tiles = self.trainer.place_for_training(np.minimum(photos, self.size), self.size, self.resize)
        too_small_now = share_under(self.box_sizes(train), min(self.strides))
        sizes = clipped_sizes(train.boxes.xywh)
        sizes *= (photos / tiles.scale).astype(np.float32)[train.boxes.image_index]
        too_small = share_under(sizes, min(self.strides))
        if too_small > too_small_now / 2:
            return None
        width, height = np.nanmedian(photos, axis=0).astype(int).tolist()
        return TileOffer(too_small, runs=1 + len(tiling.cut((width, height))))


class TileOffer(NamedTuple):
    """What tiles would do."""

    too_small: float  # the share of the boxes that would still be smaller than the finest stride
    runs: int  # of the network, for a usual photo


def find_small_objects(train: Dataset, network: NetworkInput, seen: Visibility) -> Iterator[Problem]:
    """Report that many boxes are too small for the network as it is, with what would cure that."""
    if not (seen.stride and seen.under_stride and seen.enough_size):
        return
    whose = "the finest stride" if network.has_config else "the usual finest stride"
    what = f"At {format_size(network.size)}, {seen.under_stride:.0%} of the boxes are smaller than {whose},"
    what += f" {seen.stride:.0f} pixels."
    hints = []
    if offer := network.try_tiles(train):
        tiled = f"If you prepare them with {option('tile', True)}"
        hints.append(f"{tiled}, {offer.too_small:.0%} would be, at {offer.runs:,} runs of the network for a photo.")
    largest = np.nanmax(train.images.sizes)
    if max(seen.enough_size) <= largest + max(network.strides):
        size = max(seen.enough_size) if network.trainer.trains_on_squares else seen.enough_size
        times = math.prod(seen.enough_size) / math.prod(network.size)
        hints.append(f"Few would be with {option('size', size)}, at {times:.1f} times the cost.")
    hints.append("A finer head may help too." if hints else "A finer head may help.")
    yield codes.SMALL_OBJECTS.on_line(None, what, " ".join(hints))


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


def offer_tiles(config: TrainableConfig, offer: TileOffer) -> Alternative:
    """Return tiles as an alternative, with the cost of a whole photo."""
    predictions, bflops = config.cost()
    cost = Cost(predictions and predictions * offer.runs, bflops and bflops * offer.runs)
    return Alternative(config.size, strides_of(config), offer.too_small, cost, tiles=offer.runs - 1)


def _alternative(config: TrainableConfig, size: Size, sizes: Floats) -> Iterator[Alternative]:
    with suppress(ConfigError):  # the caller's strides do not hold at this size
        resized = read_config(config.path, config.options.but(size=size), config.text)
        heads = strides_of(config)
        yield Alternative(size, heads, share_under(sizes, heads[0]), resized.cost())


def _enlarged(size: Size, factor: float, images: Size, step: int) -> Size:
    factor = min(factor, max(images[0] / size[0], images[1] / size[1]))
    width, height = (max(side, int(side * factor + 1e-6) // step * step) for side in size)
    return width, height
