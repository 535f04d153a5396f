"""`--size auto`: chooses the input's shape for a config and its labels, and puts it into the config."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..anchors.shape import Sample, best_shape, draw_boxes
from ..core import codes
from ..core.errors import ConfigError, WriteError
from ..core.options import FitOptions
from ..core.problems import Problem
from ..core.spans import apply_edits
from ..core.types import Floats, Pair, Record, Size
from ..core.values import AutoSize
from ..core.wording import format_size, option
from ..dataset.labels import Labels
from ..models import read_config
from ..models.darknet.config import DarknetConfig
from ..models.darknet.edit import setting
from ..models.model import Config, Cost, TrainableConfig, require_trainable
from ..trainers import Trainer
from .heads import strides_of
from .scaling import image_sizes


class Input(NamedTuple):
    """One input size, with what it costs and how large it shows the boxes."""

    size: Size
    cost: Cost
    median_box: Pair


class Shaping(NamedTuple):
    """What `--size auto` chose."""

    before: Input
    after: Input
    fixes_random: bool  # the trainer's `random` would have undone the shape, and was switched off


def choose_size(config: Config, labels: Labels, fit: FitOptions, asked: AutoSize) -> Size:
    """Return the input that shows the boxes best, within the pixels that are allowed."""
    strides = strides_of(config)
    if not strides:
        raise ConfigError(f"{option('size', 'auto')} needs the strides. Pass {option('strides')}.", config.path)
    step = math.lcm(32, strides[-1])
    pixels = asked.side**2 if asked.side else math.prod(config.size)
    if pixels < step**2:
        what = f"{pixels:,} pixels are too few, since each side must be a multiple of {step}."
        raise ConfigError(f"{what} Pass {option('size', f'auto:{step}')} or more.", config.path)
    resize = fit.resize or config.resize
    rows, weights = draw_boxes(labels.class_of_box)
    images = image_sizes(labels, labels.image_of_box[rows], fit.image_size, config.trainer_record)
    is_usable = ~np.isnan(images[:, 0]) | (resize == "stretch")
    if not is_usable.any():
        return config.size
    sample = Sample(labels.sizes[rows][is_usable], images[is_usable], weights[is_usable])
    return best_shape(sample, config.size, pixels, resize, strides[0], step)


def better_size(config: Config, labels: Labels, fit: FitOptions) -> Size | None:
    """Return the size that `--size auto` would take, if that is another than the present one."""
    try:
        size = choose_size(config, labels, fit, AutoSize(None))
        return None if size == config.size else with_size(require_trainable(config), size).size
    except ConfigError:  # the layers allow no other size
        return None


def shape_advice(config: Config, labels: Labels, fit: FitOptions) -> Iterator[Problem]:
    """Offer a better shape, if there is one."""
    if size := better_size(config, labels, fit):
        what = f"An input of {format_size(size)} shows these boxes better than {format_size(config.size)}"
        hint = f"If your device can take another size, pass {option('size', auto_for(config))}."
        yield codes.INPUT_SHAPE.notice(f"{what}, with no more pixels.", hint)


def auto_for(config: Config) -> str:
    """Spell `auto` so that it allows a config's present pixels, also where the caller gave its size."""
    return f"auto:{math.ceil(math.sqrt(math.prod(config.size)))}" if config.options.size else "auto"


def with_size(config: TrainableConfig, size: Size) -> TrainableConfig:
    """Return the config at another input size, read again and verified. A yaml's text holds no size."""
    if not isinstance(config, DarknetConfig):
        return require_trainable(read_config(config.path, config.options.but(size=size), config.text))
    net = config.cfg.net
    last = config.cfg.layers[-1]
    edits = setting(config.text, [net], {"width": [size[0]], "height": [size[1]]}).edits
    if random_undoes(config, size):
        edits += setting(config.text, [last], {"random": [0]}).edits
    text = apply_edits(config.text, edits)
    after = require_trainable(read_config(config.path, config.options.but(size=None), text))
    if after.size != size:
        raise WriteError("The new text failed verification, so nothing was written. Please report this.", config.path)
    known = {problem.code for problem in config.problems}
    if strides_of(after) != strides_of(config) or any(problem.code not in known for problem in after.problems):
        what = f"These boxes would suit {format_size(size)}, but the layers do not work at that size."
        raise ConfigError(f"{what} Leave out {option('size', 'auto')}.", config.path)
    return after


def random_undoes(config: Config, size: Size) -> bool:
    """Tell whether training would take squares, whatever shape the cfg has."""
    if not isinstance(config, DarknetConfig) or size[0] == size[1]:
        return False
    return config.trainer_record.random_is_square and bool(config.cfg.layers[-1].integer("random", 0))


def input_of(config: Config, sizes: Floats) -> Input:
    """Describe a config's input, given the sizes of the boxes there."""
    width, height = np.median(sizes, axis=0).tolist()
    return Input(config.size, config.cost(), (width, height))


def size_record(size: Size, trainer: Trainer, shaping: Shaping | None) -> Record:
    """Return the JSON keys for the size to train at, and for that of a yaml's export if one was chosen."""
    if shaping and trainer.trains_on_squares:
        return {"size": (max(size), max(size)), "export_size": size}
    return {"size": size, "export_size": None}
