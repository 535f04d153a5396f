"""`--heads`: gives a config the heads that the caller lists, one checked step at a time."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..anchors.assign import present_anchors
from ..anchors.bands import bands_of
from ..core.errors import ConfigError
from ..core.head_order import scales_of
from ..core.types import Floats
from ..core.wording import option
from ..models import read_config
from ..models.branches import NoSoundWayError, branch_from, removal_of
from ..models.graph import Branch, Graph, Removal
from ..models.model import Config, TrainableConfig, require_trainable
from ..rules.deep_layers import deep_layers

# After one of these, the layers that we see may not be those that the trainer builds.
_HIDING_CODES = ("header-comment", "shape")


def strides_of(config: Config) -> list[int]:
    """Return the strides of the heads as whole numbers, finest first. The list is empty if they are unknown."""
    return sorted(round(scale) for scale in scales_of(config.heads) or ())


class Reshaped(NamedTuple):
    """A config with other heads."""

    config: TrainableConfig
    origins: list[int | None]  # for each layer, the index that it had, or None if it is new


def with_heads(config: TrainableConfig, strides: Sequence[int]) -> Reshaped:
    """Return the config with heads at exactly these strides. A new head's anchors are only a first guess.

    Raises:
        ConfigError: The structure gives no sound way to do it.
    """
    old_count = len(config.graph.nodes)
    if strides_of(config) == sorted(strides):
        return Reshaped(config, list(range(old_count)))
    try:
        _require_reachable(config, strides)
        grown = _with_finer_heads(config, strides)
        kept, layers = _with_only_heads(grown, strides)
    except NoSoundWayError as error:
        raise ConfigError(f"The heads cannot be changed as {option('heads')} asks. {error}", config.path) from None
    return Reshaped(kept, [index if index < old_count else None for index in layers])


def _with_finer_heads(config: TrainableConfig, strides: Sequence[int]) -> TrainableConfig:
    """Add heads, each with half the stride of another, until there is one at each of these."""
    for stride in sorted(strides, reverse=True):
        while stride not in (present := _head_strides(config.graph)):
            base = present.index(min(other for other in present if other > stride))
            config = _changed(config, branch_from(config.graph, base))
    return config


def _with_only_heads(config: TrainableConfig, strides: Sequence[int]) -> tuple[TrainableConfig, list[int]]:
    """Remove the heads at other strides. Return the indices that the remaining layers had, too."""
    layers = list(range(len(config.graph.nodes)))
    unwanted = {head for head, stride in enumerate(_head_strides(config.graph)) if stride not in strides}
    if not unwanted:
        return config, layers
    removal = removal_of(config.graph, unwanted)
    return _changed(config, removal), [index for index in layers if index not in removal.layers]


def _head_strides(graph: Graph) -> list[int]:
    return [round(stride or 0) for stride in graph.head_strides]


def _require_reachable(config: TrainableConfig, strides: Sequence[int]) -> None:
    config.require_changeable_heads()
    for problem in config.problems:
        if problem.code in _HIDING_CODES:
            raise NoSoundWayError(f"Line {problem.line} must be corrected first. {problem.message}")
    present = _head_strides(config.graph)
    if not all(present):
        raise NoSoundWayError("The strides cannot be traced through the layers. `yolo-cfgtool lint` says where.")
    if len(set(present)) < len(present):
        raise NoSoundWayError("Two of the heads have the same stride.")
    if len(strides) > config.trainer_record.most_heads:
        raise NoSoundWayError(
            f"The loss of {config.trainer_record.title} takes at most {config.trainer_record.most_heads} heads."
        )
    for stride in strides:
        if stride > max(present):
            raise NoSoundWayError(f"Stride {stride} is coarser than the coarsest head, which has {max(present)}.")
        if not math.log2(min(other for other in present if other >= stride) / stride).is_integer():
            raise NoSoundWayError(f"Halving the stride of a present head never gives {stride}.")


def _changed(config: TrainableConfig, change: Branch | Removal) -> TrainableConfig:
    """Apply a change to the text, and confirm by reading it again that it gives the planned graph."""
    graph = config.graph
    options = config.options.but(strides=None)
    try:
        after = require_trainable(read_config(config.path, options, config.with_layers(change)))
    except ConfigError:
        raise NoSoundWayError("Its layers cannot be edited in place. Write each as a plain list.") from None
    new_graph = after.graph
    if [node.inputs for node in new_graph.nodes] != _planned_inputs(graph, change):
        raise NoSoundWayError("Its layers cannot be edited in place, because they name each other in an unusual way.")
    anchors = dict(zip(_head_strides(graph), present_anchors(config.heads), strict=True))
    if isinstance(change, Branch):
        base = anchors[2 * change.stride]
        anchors[change.stride] = None if base is None else np.ceil(base / 2)
    else:
        anchors = {stride: row for head, (stride, row) in enumerate(anchors.items()) if head not in change.heads}
    for problem in after.problems:
        if problem.code in _HIDING_CODES:
            raise NoSoundWayError(f"The new layers would not fit. {problem.what}")
    if sorted(_head_strides(new_graph)) != sorted(anchors):
        raise NoSoundWayError("The new layers would not give that stride at this input size.")
    rows = [row for stride in _head_strides(new_graph) if (row := anchors[stride]) is not None]
    if len(rows) < len(anchors):
        return after
    return require_trainable(read_config(config.path, options, after.rewrite(rows, None)))


def _planned_inputs(graph: Graph, change: Branch | Removal) -> list[tuple[int, ...]]:
    if isinstance(change, Branch):
        return [*(node.inputs for node in graph.nodes), *(layer.inputs for layer in change.layers)]
    kept = (node for index, node in enumerate(graph.nodes) if index not in change.layers)
    return [tuple(map(change.new_index, node.inputs)) for node in kept]


def needed_strides(config: Config, sizes: Floats) -> list[int] | None:
    """Return the strides of the heads that have boxes of their size, if there are others and those can be removed."""
    strides = [round(scale) for scale in scales_of(config.heads) or ()]
    if not strides or not isinstance(config, TrainableConfig):
        return None
    bands = [band for band in bands_of(config.heads, "stride") if band.holds(sizes).any()]
    needed = sorted(strides[head] for band in bands for head in band.heads)
    return needed if 0 < len(needed) < len(strides) and attempt(config, needed) else None


def attempt(config: TrainableConfig, strides: Sequence[int]) -> TrainableConfig | None:
    """Return the config with heads at these strides, if that can be done."""
    try:
        changed = with_heads(config, strides).config
    except ConfigError:
        return None
    return None if any(deep_layers(changed)) else changed
