"""`--weights`: carries darknet weights over from a cfg as it was to the cfg as it will be."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..core.errors import ConfigError, OptionError, WriteError
from ..core.model import Head
from ..core.options import WeightsOptions
from ..core.types import Floats, Record
from ..core.wording import counted, option
from ..core.writing import FileChange
from ..dataset.sources.descriptions import read_class_names
from ..decoding.formulas import box_rows, decode_boxes
from ..models.darknet.arrays import Arrays, Layout, count_floats, list_layouts, split_arrays
from ..models.darknet.config import DarknetConfig
from ..models.darknet.operations import Convolution
from ..models.darknet.weights import NEW_HEADER, read_layers
from ..models.model import Config

_SILENT = -6  # the bias of a new objectness or class, which is a score of 0.0025


class OldWeights(NamedTuple):
    """Weights as they were given, with the cfg that they suit."""

    config: DarknetConfig
    layers: list[Floats]  # as far as the file goes
    names: Sequence[str] | None


@dataclass(frozen=True, eq=False)
class Weights:
    """Darknet weights for a new cfg.

    Attributes:
        path: Where they are written, beside the cfg.
        kept_layers: How many layers keep what they have learnt.
        new_layers: How many layers start afresh.
        same_boxes: Whether the new cfg with these weights gives every box that the old pair gave.
    """

    path: str
    kept_layers: int
    new_layers: int
    same_boxes: bool
    kept_classes: int = field(repr=False)
    remarks: tuple[str, ...] = field(repr=False)  # why the boxes change
    layers: list[Floats] = field(repr=False)

    def to_dict(self) -> Record:
        """Return the JSON record."""
        return {key: getattr(self, key) for key in ("path", "kept_layers", "new_layers", "same_boxes")}

    def beside(self, config: str) -> FileChange:
        """Return the file to write for a cfg at some path. It never replaces another."""
        path = start_path(config)
        if os.path.exists(config) and not os.path.isfile(config):
            raise WriteError("Weights go beside their cfg, and this is no plain file. Write to one.", config)
        if os.path.lexists(path):
            raise WriteError("This exists already, and weights are never replaced. Move it away first.", path)
        return FileChange(path, [NEW_HEADER, *(layer.data for layer in self.layers)])


def start_path(config: str) -> str:
    """Return the name of a cfg's starting weights."""
    return f"{os.path.splitext(config)[0]}-start.weights"


def read_weights(config: Config, options: WeightsOptions) -> OldWeights | None:
    """Read the weights that the options name, if any, and refuse those of another network."""
    if options.weights is None:
        if options.weights_names is not None:
            raise OptionError(f"{option('weights_names')} names the classes of {option('weights')}. Pass that too.")
        return None
    if not isinstance(config, DarknetConfig):
        what = f"{config.trainer_record.title} carries weights over itself, so nothing was written."
        raise OptionError(f"{what} Leave out {option('weights')} here, and give them to its train.py.", config.path)
    layers = read_layers(config, options.weights)
    if options.weights_names is None:
        return OldWeights(config, layers, None)
    names = read_class_names(options.weights_names)
    if len(names) != config.class_count:
        what = f"This names {counted(len(names), 'class')}, but the weights have {config.class_count}."
        raise ConfigError(f"{what} Give the names that they were trained with.", options.weights_names)
    return OldWeights(config, layers, names)


def carry_over(old: OldWeights, config: Config, origins: Sequence[int | None], names: Sequence[str]) -> Weights:
    """Make whole weights for the new cfg.

    Args:
        old: The weights as they were.
        config: The cfg as it will be.
        origins: For each of its layers, the index that it had, or None if it is new.
        names: Its classes, if the labels list them.
    """
    assert isinstance(config, DarknetConfig)
    layouts = list_layouts(config)
    old_layouts = list_layouts(old.config)
    old_heads = _fed_heads(old.config)
    heads = _fed_heads(config)
    classes = _class_origins(old, config.heads[0].class_count, names)
    random = np.random.default_rng(0)
    layers = []
    kept_layers = 0
    for index, (layout, origin) in enumerate(zip(layouts, origins, strict=True)):
        if origin is not None and origin >= len(old.layers):
            origin = None  # the old weights are cut before it
        if layout and origin is not None:
            kept_layers += 1
        if layout and index in heads:
            floats = _draw_floats(layout, random)
            arrays = split_arrays(floats, layout)
            _silence(arrays, heads[index])
            if origin is not None:
                learnt = split_arrays(old.layers[origin], old_layouts[origin])
                _copy_rows(learnt, arrays, was=old_heads[origin], head=heads[index], classes=classes, old=old)
        elif origin is None:
            floats = _draw_floats(layout, random)
        else:
            floats = old.layers[origin]
        if len(floats) != count_floats(layout):
            raise _cannot_follow(config, index)
        layers.append(floats)

    remarks = tuple(dict.fromkeys(_why_boxes_change(old, config, origins, classes)))
    if not remarks:
        _verify(old, config, origins, layers)
    if len(old.layers) < len(old_layouts):
        classes = {}
    return Weights(
        path=start_path(config.path),
        kept_layers=kept_layers,
        new_layers=sum(1 for layout in layouts if layout) - kept_layers,
        same_boxes=not remarks,
        kept_classes=len(classes),
        remarks=remarks,
        layers=layers,
    )


def _fed_heads(config: DarknetConfig) -> dict[int, Head]:
    """Return the heads by the index of the convolution that makes their values."""
    return {(head.layer or 0) - 1: head for head in config.heads if config.cfg.feeding_convolution(head)}


def _class_origins(old: OldWeights, classes: int, names: Sequence[str]) -> dict[int, int]:
    """Return the old id of each class that has one."""
    if old.names is None:
        return {index: index for index in range(classes)} if classes == old.config.class_count else {}
    if not names:
        what = f"{option('weights_names')} matches classes by name, but the labels list no names."
        raise OptionError(f"{what} Give a .data file or a data yaml that has them.")
    names = names[:classes]
    exact = {name: index for index, name in reversed(list(enumerate(old.names)))}
    # Another letter case will do, unless either list has several names that differ only in that.
    spellings = Counter(name.casefold() for name in old.names) | Counter(name.casefold() for name in names)
    alike = {name.casefold(): index for name, index in exact.items() if spellings[name.casefold()] == 1}
    origins = {index: exact.get(name, alike.get(name.casefold())) for index, name in enumerate(names)}
    return {index: origin for index, origin in origins.items() if origin is not None}


def _draw_floats(layout: Layout, random: np.random.Generator) -> Floats:
    """Return a layer's floats as training starts them."""
    floats = np.empty(count_floats(layout), "<f4")
    for name, values in split_arrays(floats, layout).items():
        noise = 2 * random.random(values.shape, np.float32) - 1
        values[:] = layout[name].start + layout[name].spread * noise
    return floats


def _by_slot(array: Floats, head: Head) -> Floats:
    return array.reshape(len(head.mask), head.decoding.entries(head.class_count), -1)


def _suits(arrays: Arrays, head: Head) -> bool:
    """Tell whether a convolution has the filters that its head needs."""
    return len(arrays["biases"]) == len(head.mask) * head.decoding.entries(head.class_count)


def _silence(arrays: Arrays, head: Head) -> None:
    """Make a head's convolution give low scores, whatever it is shown."""
    if _suits(arrays, head):
        _by_slot(arrays["biases"], head)[:, head.decoding.box_entries :] = _SILENT
        _by_slot(arrays["weights"], head)[:, head.decoding.box_entries :] = 0


def _copy_rows(
    learnt: Arrays, arrays: Arrays, *, was: Head, head: Head, classes: dict[int, int], old: OldWeights
) -> None:
    """Put what a head's convolution has learnt into the rows where it now belongs."""
    if not (_suits(learnt, was) and _suits(arrays, head)):
        what = "The filters before this head do not match its classes, so its rows cannot be told apart."
        raise ConfigError(f"{what} Give the cfg that the weights were trained with.", old.config.path, was.line)
    first_class = head.decoding.box_entries + 1
    entries = [*range(first_class), *(first_class + index for index in classes)]
    old_entries = [*range(first_class), *(first_class + index for index in classes.values())]
    for old_slot, slot in _slot_pairs(was, head):
        for name, array in arrays.items():
            _by_slot(array, head)[slot, entries] = _by_slot(learnt[name], was)[old_slot, old_entries]
        if _can_shift(old.config, was) and was.anchors and head.anchors:
            box_biases = _by_slot(arrays["biases"], head)[slot, box_rows(head), 0]
            box_biases[2:] += np.log(np.divide(was.anchors[old_slot], head.anchors[slot]))


def _slot_pairs(was: Head, head: Head) -> list[tuple[int, int]]:
    """Pair old slots with new ones, the closest anchors first."""
    if was.fault or head.fault or not (was.anchors and head.anchors):
        return [(slot, slot) for slot in range(min(len(was.mask), len(head.mask)))]
    distances = np.square(np.log(was.anchors)[:, None] - np.log(head.anchors)).sum(axis=2)
    pairs = []
    for _ in range(min(distances.shape)):
        old_slot, slot = divmod(int(distances.argmin()), len(head.mask))
        distances[old_slot, :] = distances[:, slot] = np.inf
        pairs.append((old_slot, slot))
    return pairs


def _can_shift(config: DarknetConfig, head: Head) -> bool:
    """Tell whether a bias can make up for another anchor. That needs sizes of the form anchor * exp(bias + ...)."""
    if head.fault or head.decoding.formula.squared or not config.cfg.feeding_convolution(head):
        return False
    match config.layers[(head.layer or 0) - 1].operation:
        case Convolution(activation="linear", shares_weights=False):
            return True
    return False


def _why_boxes_change(
    old: OldWeights, config: DarknetConfig, origins: Sequence[int | None], classes: dict[int, int]
) -> Iterator[str]:
    if len(old.layers) < len(old.config.cfg.layers):
        yield f"The old weights end after layer {len(old.layers) - 1}, so the later layers must learn anew."
        return
    if config.written_size != old.config.written_size:
        yield "The boxes change until you train, since the network sees them at another size."
    has_softmax = any(head.decoding.softmax for head in config.heads)
    if len(set(classes.values())) < (old.config.class_count or 0):
        yield "The boxes of the classes that were not kept are gone."
    elif has_softmax and config.class_count != old.config.class_count:
        yield "The scores change until you train, since the classes share them by softmax."
    heads = {origins[head.layer or 0]: head for head in config.heads}
    for was in old.config.heads:
        head = heads.get(was.layer)
        if head is None or len(head.mask) < len(was.mask):
            yield "The boxes of the heads and slots that were removed are gone."
        elif head.anchors != was.anchors and not _can_shift(old.config, was):
            kind = "with new_coords=1" if was.decoding.formula.squared else "of this kind"
            yield f"The boxes change until you train, since no bias makes up for new anchors in a head {kind}."


def _verify(old: OldWeights, config: DarknetConfig, origins: Sequence[int | None], layers: list[Floats]) -> None:
    """Decode each head's biases with the old cfg and with the new one. Every old box must come out again."""
    before = _fed_heads(old.config)
    for index, head in _fed_heads(config).items():
        origin = origins[index]
        if origin is not None and len(layers[index]) and before[origin].anchors:
            old_boxes = _boxes_of_biases(old.layers[origin], before[origin], old.config)
            boxes = _boxes_of_biases(layers[index], head, config)
            if not all(any(np.allclose(box, new, rtol=1e-4) for new in boxes) for box in old_boxes):
                what = "The new weights failed verification, so nothing was written. Please report this."
                raise WriteError(what, config.path, head.line)


def _boxes_of_biases(floats: Floats, head: Head, config: Config) -> Floats:
    biases = _by_slot(floats[: len(head.mask) * head.decoding.entries(head.class_count)], head)
    entries = biases[:, None, None, box_rows(head), 0]
    return decode_boxes(head, entries, config.size, head.grid or config.size, activated=False)[:, 0, 0, 2:]


def _cannot_follow(config: DarknetConfig, index: int) -> ConfigError:
    what = f"Layer {index}, a [{config.cfg.layers[index].name}], changes its shape, so its weights cannot follow."
    return ConfigError(f"{what} Give weights that are cut before it.", config.path)
