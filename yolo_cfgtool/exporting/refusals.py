"""What a cfg may hold that no graph here computes as darknet does. Each is refused by name, with its line."""

from collections.abc import Iterator, Sequence

from ..core import codes
from ..core.errors import ConfigError
from ..core.head_kinds import CFG_HEADS
from ..core.model import Head
from ..core.wording import excerpt, format_size, option
from ..models.darknet.config import DarknetConfig
from ..models.darknet.layers import Layer
from ..models.darknet.operations import (
    WEIGHTINGS,
    ChannelPool,
    Constant,
    Convolution,
    Other,
    Pool,
    Product,
    Recurrent,
    Reorg,
    Route,
    Shortcut,
    Upsample,
)
from ..models.darknet.syntax import Section
from ..trainers.darknet import PJREDDIE

Refusal = tuple[str, str]  # the key, or "" for the whole layer, and why

_KEYS = {
    "binary": "it rounds the weights to one bit",
    "xnor": "it rounds the weights and the inputs to one bit",
    "coordconv": "darknet computes it only on a GPU, over some of the layer's own outputs",
    "maxpool_zero_nonmax": "darknet computes it only on a GPU",
    "flatten": "it reorders the values for a classifier",
}
_FAULTS_OF_SHAPE = (codes.SHAPE, codes.DOUBTFUL_SHAPE, codes.FILTERS, codes.DOUBTFUL_FILTERS, codes.UNKNOWN_HEAD)
_KEYS_OF_PJREDDIE = {"alpha": 1, "beta": 1, "flatten": 0, "extra": 0, "background": 0}  # with their defaults
_ONLY_IN_CONVOLUTIONS = ("hard_mish", "normalize_channels")  # how the names of such activations start


def list_needed_layers(config: DarknetConfig) -> list[Layer]:
    """Return the layers that the heads' values come from. Others, such as those for tracking, are left out."""
    needed = {(head.layer or 0) - 1 for head in config.heads}
    for layer in reversed(config.layers):
        if layer.number in needed:
            needed.update(layer.sources)
            if not isinstance(layer.operation, Route | Constant):
                needed.add(layer.number - 1)
    return [layer for layer in config.layers if layer.number in needed]


def require_computable(config: DarknetConfig) -> None:
    """Raise ConfigError unless a graph can compute all that the cfg's trainer computes."""
    channels = config.cfg.net.integer("channels", 0)
    if channels not in (1, 3):
        what = f"The network takes {channels} channels, and an image has 1 or 3."
        raise ConfigError(f"{what} Correct `channels`.", config.path, config.cfg.net.line_of("channels"))
    needed = list_needed_layers(config)
    for layer in needed:
        _refuse(config, layer, _check_kind(layer, config))
    for head in config.heads:
        _refuse(config, config.layers[head.layer or 0], _check_head(head, config))
    for problem in config.problems:
        if problem.is_of(*_FAULTS_OF_SHAPE):
            raise ConfigError(problem.message, config.path, problem.line)
    for layer in needed:
        _refuse(config, layer, _check_settings(layer, config.layers))


def _refuse(config: DarknetConfig, layer: Layer, refusals: Iterator[Refusal]) -> None:
    for key, why in refusals:
        subject = f"[{layer.name}]"
        if key:
            subject = f"`{key}` of this {subject}"
        raise ConfigError(f"{subject} cannot be run or exported: {why}.", config.path, layer.section.line_of(key))


def _check_kind(layer: Layer, config: DarknetConfig) -> Iterator[Refusal]:
    if layer.name not in layer.section.dialect.keys:
        yield (
            "",
            f"{config.trainer_record.title} has no such layer. If another fork trained it, pass {option('trainer')}",
        )
    if layer.name in CFG_HEADS:
        yield "", "a later layer reads what this head puts out. Put a [route] to an earlier layer after it"
    if isinstance(layer.operation, Recurrent) or layer.name in ("lstm", "gru", "rnn", "history"):
        yield "", "its output depends on earlier frames"
    if isinstance(layer.operation, Other):
        yield "", "it is a layer of classifiers, which no detector with anchors needs"
    if layer.name == "deconvolutional":
        yield "", "darknet itself crashes when it loads the weights of one"
    for key, why in _KEYS.items():
        if layer.section.flag(key):
            yield key, why
    yield from _check_keys_of_other_fork(layer, config)
    yield from _check_activation(layer, config)


def _check_keys_of_other_fork(layer: Layer, config: DarknetConfig) -> Iterator[Refusal]:
    """A key that only pjreddie's darknet reads casts doubt on the trainer, unless the user has named that."""
    if config.options.trainer:
        return
    for entry in layer.section.options:
        is_pjreddies = entry.key in _KEYS_OF_PJREDDIE and entry.key in PJREDDIE.dialect.keys.get(layer.name, ())
        if is_pjreddies and not entry.bare and entry.items()[0].real != _KEYS_OF_PJREDDIE[entry.key]:
            yield entry.key, f"only {PJREDDIE.title} reads it. Name the fork that trained this with {option('trainer')}"


def _check_activation(layer: Layer, config: DarknetConfig) -> Iterator[Refusal]:
    name = layer.activation
    if name not in layer.section.dialect.activations:
        what = f"{config.trainer_record.title} has none called {excerpt(name)}"
        yield "activation", f"{what}. If darknet trained this, it took relu instead, so write that"
    if isinstance(layer.operation, Convolution):
        return
    is_gated = name in ("swish", "mish") and not isinstance(layer.operation, Shortcut)
    if is_gated or name.startswith(_ONLY_IN_CONVOLUTIONS):
        yield "activation", f"darknet does not compute {name} in such a layer"


def _check_head(head: Head, config: DarknetConfig) -> Iterator[Refusal]:
    layer = config.layers[head.layer or 0]
    section = layer.section
    if head.decoding.refusal:
        keys = [key for key in ("tree", "background", "coords", "scale_x_y") if key in head.decoding.refusal]
        yield keys[0], head.decoding.refusal.replace(f"`{keys[0]}`", "it")
    yield from _check_keys_of_other_fork(layer, config)
    if section.place_of("from"):
        yield "from", "no fork here mixes several layers in a head"
    if head.class_count != config.heads[0].class_count or not head.class_count:
        yield "classes", "all heads must have the same classes, and one at least"
    if not _has_usable_anchors(head, section):
        yield "anchors", (head.fault or "it has no usable anchors").rstrip(".")
    if head.decoding.formula.activated and config.layers[layer.number - 1].activation != "logistic":
        yield "new_coords", "the layer before it lacks activation=logistic, so its scores are no probabilities"
    if head.kind == "region":
        if head.decoding.box_entries != 4:
            yield "coords", "a box has four"
        if section.integer("classfix", 0) == -1:
            yield "classfix", "it drops every box with an objectness under 0.5"
        if not head.decoding.softmax and config.trainer_record is not PJREDDIE:
            yield "softmax", "without softmax=1, this fork gives class scores that are no probabilities"


def _has_usable_anchors(head: Head, section: Section) -> bool:
    """A list that is longer or shorter than `num` says does no harm while the mask stays within both."""
    if head.anchors is None or max(head.mask) >= section.integer("num", 1):
        return False
    return min(map(min, head.anchors)) > 0


def _check_settings(layer: Layer, layers: Sequence[Layer]) -> Iterator[Refusal]:
    """Find settings with which darknet reads values that are not there, or are in other places than it assumes."""
    operation = layer.operation
    named = [layers[number] for number in layer.sources]
    if layer.output.known_size is None or layer.output.channels is None:
        yield "", "its output has no usable shape"
    match operation:
        case Convolution():
            yield from _check_convolution(operation, layer, layers)
        case Pool(window=window) if not 0 <= window.padding <= 2 * (window.side - 1):
            yield "padding", "a window would lie outside the input"
        case ChannelPool() if layer.input.dimensions[0] % operation.channels or layer.section.flag("antialiasing"):
            yield "out_channels", "it must divide the channels of the input, and goes without antialiasing"
        case Upsample(stride=stride) if stride < 0 and not _divides(-stride, layer):
            yield "stride", "it does not divide the size of the input"
        case Reorg():
            yield from _check_reorg(operation, layer)
        case Route():
            yield from _check_route(operation, named)
        case Shortcut():
            yield from _check_shortcut(operation, layer, named)
        case Product():
            yield from _check_product(operation, layer, named[0])


def _divides(stride: int, layer: Layer) -> bool:
    _, height, width = layer.input.dimensions
    return height % stride == 0 and width % stride == 0


def _check_convolution(convolution: Convolution, layer: Layer, layers: Sequence[Layer]) -> Iterator[Refusal]:
    window = convolution.window
    channels = layer.input.dimensions[0]
    if channels % convolution.groups or convolution.filters % convolution.groups:
        yield "groups", f"it does not divide both {channels} channels and {convolution.filters} filters"
    if window.padding < 0 or min(window.strides) < 1:
        yield "", "its stride or its padding is below 0"
    if window.dilation != 1 and (window.dilation < 1 or window.padding != window.side - 1):
        yield "dilation", "darknet sizes the output rightly only with an odd size and pad=1"
    if convolution.shares_weights:
        owner = layers[layer.find_weights_owner(layers)]
        is_alike = isinstance(owner.operation, Convolution) and convolution.has_kernel_of(owner.operation)
        if owner is layer or not is_alike or owner.input.channels != channels:
            yield "share_index", "it names no earlier convolution of the same shape"


def _check_reorg(reorg: Reorg, layer: Layer) -> Iterator[Refusal]:
    if reorg.stride < 1 or not (reorg.is_reversed or _divides(reorg.stride, layer)):
        yield "stride", f"it does not divide the input of {format_size(layer.input.size or (0, 0))}"
    channels = layer.input.dimensions[0]
    if reorg.is_3d and reorg.is_reversed and channels % reorg.stride**4:
        yield "reverse", "darknet needs the fourth power of the stride to divide the channels"
    if not reorg.is_3d and channels % reorg.stride**2:
        yield "stride", "its square does not divide the channels"


def _check_route(route: Route, named: Sequence[Layer]) -> Iterator[Refusal]:
    if not 0 <= route.group < route.groups:
        yield "group_id", f"there are {route.groups} groups, counted from 0"
    for other in named:
        if other.output.dimensions[0] % route.groups:
            yield "groups", f"it does not divide the channels of layer {other.number}"
        if other.output != other.unblurred:
            yield "layers", f"darknet takes layer {other.number} at its size before antialiasing"


def _check_shortcut(shortcut: Shortcut, layer: Layer, named: Sequence[Layer]) -> Iterator[Refusal]:
    dialect = layer.section.dialect
    if shortcut.weighting != "none":
        if shortcut.weighting not in WEIGHTINGS:
            yield "weights_type", "darknet has no such type"
        if shortcut.normalisation not in dialect.shortcut_normalisations:
            yield "weights_type", "darknet stops without a `weights_normalization` that it knows"
    if dialect.strided_shortcuts and len(named) > 1:
        yield "from", "this fork reads only the first layer of the list"
    _, height, width = layer.input.dimensions
    for other in named:
        _, other_height, other_width = other.output.dimensions
        if other_width < width or other_width // width != other_height // height:
            yield "from", f"layer {other.number} is smaller, or has another shape"
        if other.output != other.unblurred and other.output.dimensions[0] < layer.input.dimensions[0]:
            yield "from", f"darknet takes layer {other.number} at its size before antialiasing"


def _check_product(product: Product, layer: Layer, other: Layer) -> Iterator[Refusal]:
    channels, height, width = other.output.dimensions
    wanted = {
        "value": (channels, height, width),
        "channel": (channels, 1, 1),
        "cell": (layer.input.dimensions[0], height, width),
    }
    if layer.input.dimensions != wanted[product.factor_per] or other.output != other.unblurred:
        yield "from", f"the layer before it has no factor for each {product.factor_per} of layer {other.number}"
