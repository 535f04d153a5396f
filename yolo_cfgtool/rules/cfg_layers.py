"""Settings of a cfg's layers that darknet stops at, while it builds the network or first resizes it."""

from collections.abc import Iterator

from ..core import codes
from ..core.problems import Problem
from ..core.wording import counted
from ..models.darknet.config import DarknetConfig
from ..models.darknet.syntax import Section

_DEFORMATIONS = ("sway", "rotate", "stretch", "stretch_sway")
_NEED_AN_IMAGE = (
    "avgpool",
    "convolutional",
    "crop",
    "deconvolutional",
    "local",
    "local_avgpool",
    "maxpool",
    "reorg",
    "reorg3d",
)
_GIVE_NO_IMAGE = ("contrastive", "cost", "detection", "gru", "softmax")


def check(config: DarknetConfig) -> Iterator[Problem]:
    """Run all checks of this module."""
    layers = config.cfg.layers
    is_resized = layers[-1].real("random", 0) != 0
    for index, layer in enumerate(layers):
        if is_resized and layer.name in config.trainer_record.fixed_layers and layer.name in layer.dialect.keys:
            what = f"`random` in the last layer changes the input's size, and [{layer.name}] cannot be resized."
            yield codes.LAYER_SETTINGS.on_line(
                layer.line, what, f"Set random=0 at line {layers[-1].line_of('random')}."
            )
        if index and layer.name in _NEED_AN_IMAGE and layers[index - 1].name in _GIVE_NO_IMAGE:
            what = f"[{layer.name}] needs an image, and [{layers[index - 1].name}] gives none."
            yield codes.LAYER_SETTINGS.on_line(layer.line, what, "Put a [route] to an earlier layer before it.")
        if layer.name in ("sam", "scale_channels") and layer.word("activation") in ("swish", "mish"):
            what = f"[{layer.name}] cannot have this activation."
            yield codes.UNSUITED_LAYER.on_line(layer.line_of("activation"), what, "Use linear or leaky.")
        if layer.name == "convolutional":
            yield from _convolution(layer, _named(layer, "share_index", index, layers))
        if layer.name == "contrastive":
            yield from _contrastive(layer, _named(layer, "yolo_layer", index, layers), config.cfg.net)
    yield from _embeddings(config)


def _embeddings(config: DarknetConfig) -> Iterator[Problem]:
    layers = config.cfg.layers
    for head in config.heads:
        section = config.cfg.section_of(head)
        embedding = _named(section, "embedding_layer", head.layer or 0, layers)
        if embedding and head.mask and embedding.integer("filters", 1) % len(head.mask):
            what = f"The filters of the embedding layer cannot be shared among {counted(len(head.mask), 'anchor')}."
            yield codes.UNSUITED_LAYER.on_line(
                embedding.line_of("filters"), what, f"Use a multiple of {len(head.mask)}."
            )


def _named(layer: Section, key: str, index: int, layers: list[Section]) -> Section | None:
    """Return the earlier layer that a key names."""
    number = layer.integer(key, index)
    number += index if number < 0 else 0
    return layers[number] if 0 <= number < index else None


def _convolution(layer: Section, shared: Section | None) -> Iterator[Problem]:
    used = [key for key in _DEFORMATIONS if layer.integer(key, 0)]
    if len(used) > 1 or (used and layer.integer("size", 1) == 1):
        what = f"`{used[0]}` needs a size of 3 or more, and goes with no other of {', '.join(_DEFORMATIONS)}."
        yield codes.LAYER_SETTINGS.on_line(layer.line_of(used[0]), what, "Delete it.")
    if shared and any(layer.integer(key, 1) != shared.integer(key, 1) for key in ("size", "filters", "groups")):
        what = f"This shares the weights of the layer at line {shared.line}, which has another shape."
        yield codes.LAYER_SETTINGS.on_line(layer.line_of("share_index"), what, "Give both the same size and filters.")


def _contrastive(layer: Section, head: Section | None, net: Section) -> Iterator[Problem]:
    if head and head.name != "yolo":
        yield codes.LAYER_SETTINGS.on_line(layer.line_of("yolo_layer"), "This names no [yolo] layer.", "Correct it.")
    if net.integer("contrastive", 0) and net.integer("batch", 1) < 2 * net.integer("subdivisions", 1):
        what = "A contrastive loss needs two images or more in each subdivision."
        yield codes.LAYER_SETTINGS.on_line(net.line_of("subdivisions"), what, "Lower `subdivisions`.")
