"""Settings of a cfg's layers that darknet stops at, while it builds the network or first resizes it."""

from collections.abc import Iterator, Sequence

from ..core import codes
from ..core.problems import Problem
from ..core.wording import counted
from ..models.darknet.config import DarknetConfig
from ..models.darknet.layers import Layer
from ..models.darknet.operations import Convolution, Product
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
    layers = config.layers
    last = layers[-1].section
    is_resized = last.real("random", 0) != 0
    for layer in layers:
        section = layer.section
        if is_resized and layer.name in config.trainer_record.fixed_layers and layer.name in section.dialect.keys:
            what = f"`random` in the last layer changes the input's size, and [{layer.name}] cannot be resized."
            yield codes.LAYER_SETTINGS.on_line(section.line, what, f"Set random=0 at line {last.line_of('random')}.")
        before = config.cfg.sections[layer.number]
        if layer.name in _NEED_AN_IMAGE and before.name in _GIVE_NO_IMAGE:
            what = f"[{layer.name}] needs an image, and [{before.name}] gives none."
            yield codes.LAYER_SETTINGS.on_line(section.line, what, "Put a [route] to an earlier layer before it.")
        if isinstance(layer.operation, Product) and layer.operation.activation in ("swish", "mish"):
            what = f"[{layer.name}] cannot have this activation."
            yield codes.UNSUITED_LAYER.on_line(section.line_of("activation"), what, "Use linear or leaky.")
        if layer.name == "convolutional":
            yield from _convolution(layer, _find_named(layer, "share_index", layers))
        if layer.name == "contrastive":
            yield from _contrastive(section, _find_named(layer, "yolo_layer", layers), config.cfg.net)
    yield from _embeddings(config)


def _embeddings(config: DarknetConfig) -> Iterator[Problem]:
    for head in config.heads:
        embedding = _find_named(config.layers[head.layer or 0], "embedding_layer", config.layers)
        if embedding and head.mask and (embedding.output.channels or 0) % len(head.mask):
            what = f"The filters of the embedding layer cannot be shared among {counted(len(head.mask), 'anchor')}."
            hint = f"Use a multiple of {len(head.mask)}."
            yield codes.UNSUITED_LAYER.on_line(embedding.section.line_of("filters"), what, hint)


def _find_named(layer: Layer, key: str, layers: Sequence[Layer]) -> Layer | None:
    number = layer.find_named(key)
    if number is None:
        return None
    return layers[number]


def _convolution(layer: Layer, shared: Layer | None) -> Iterator[Problem]:
    section = layer.section
    convolution = layer.operation
    assert isinstance(convolution, Convolution)
    used = [key for key in _DEFORMATIONS if section.flag(key)]
    if len(used) > 1 or (used and convolution.window.side == 1):
        what = f"`{used[0]}` needs a size of 3 or more, and goes with no other of {', '.join(_DEFORMATIONS)}."
        yield codes.LAYER_SETTINGS.on_line(section.line_of(used[0]), what, "Delete it.")
    if shared and not (isinstance(shared.operation, Convolution) and convolution.has_kernel_of(shared.operation)):
        what = f"This shares the weights of the layer at line {shared.section.line}, which has another shape."
        yield codes.LAYER_SETTINGS.on_line(section.line_of("share_index"), what, "Give both the same size and filters.")


def _contrastive(layer: Section, head: Layer | None, net: Section) -> Iterator[Problem]:
    if head and head.name != "yolo":
        yield codes.LAYER_SETTINGS.on_line(layer.line_of("yolo_layer"), "This names no [yolo] layer.", "Correct it.")
    if net.integer("contrastive", 0) and net.integer("batch", 1) < 2 * net.integer("subdivisions", 1):
        what = "A contrastive loss needs two images or more in each subdivision."
        yield codes.LAYER_SETTINGS.on_line(net.line_of("subdivisions"), what, "Lower `subdivisions`.")
