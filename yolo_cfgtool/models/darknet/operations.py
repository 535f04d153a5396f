"""What a layer computes, read from its section with darknet's defaults. No other module reads these keys."""

from typing import Literal, NamedTuple

from ...core.head_kinds import CFG_HEADS
from ...core.types import Size
from .syntax import Section


class Window(NamedTuple):
    """A square that slides over a layer's input."""

    side: int
    strides: Size
    padding: int  # of both ends together
    dilation: int = 1  # it spreads the padding too, so the output keeps its size


class Convolution(NamedTuple):
    """[convolutional] or [deconvolutional]."""

    filters: int
    window: Window
    groups: int
    activation: str
    is_normalised: bool
    is_transposed: bool = False
    is_xnor: bool = False
    shares_weights: bool = False  # with the layer that `share_index` names
    blur: Window | None = None  # antialiasing, which takes over the stride

    def has_kernel_of(self, other: "Convolution") -> bool:
        """Tell whether the two can share their weights."""
        return (self.filters, self.groups, self.window.side) == (other.filters, other.groups, other.window.side)


class Pool(NamedTuple):
    """[maxpool] or [local_avgpool]."""

    takes: Literal["max", "mean"]
    window: Window
    blur: Window | None = None


class ChannelPool(NamedTuple):
    """[maxpool] with `maxpool_depth`. Output channel n is the largest of the inputs n, n + `channels`, and so on."""

    channels: int
    window: Window  # it counts only in the cost


class GlobalPool(NamedTuple):
    """[avgpool]: the mean of each channel."""


class Upsample(NamedTuple):
    """[upsample]. With a stride below 0, it adds up blocks of cells instead."""

    stride: int
    scale: float


class Reorg(NamedTuple):
    """[reorg] or [reorg3d], which trade cells for channels."""

    stride: int
    is_reversed: bool
    is_3d: bool  # it shuffles the values by the shape of its output. [reorg] takes that of its input


class Route(NamedTuple):
    """[route]: one of `groups` equal parts of each layer that it names, side by side."""

    groups: int
    group: int


class Shortcut(NamedTuple):
    """[shortcut]: the sum of the layer before it and those that it names."""

    activation: str
    weighting: str  # as `weights_type` gives it
    normalisation: str  # of those weights
    factors: tuple[float, float]  # of the layer before it, and of the named one


class Product(NamedTuple):
    """[sam] or [scale_channels]: the named layer, times the layer before this one."""

    factor_per: Literal["value", "channel", "cell"]
    activation: str


class Activation(NamedTuple):
    """A layer that does nothing but apply an activation, which is linear for [dropout]."""

    activation: str


class BatchNorm(NamedTuple):
    """[batchnorm]."""

    has_biases: bool


class Constant(NamedTuple):
    """[implicit], which puts out its own weights."""

    filters: int
    atoms: int
    mean: float
    spread: float


class Connected(NamedTuple):
    """[connected]."""

    outputs: int
    activation: str
    is_normalised: bool


class Recurrent(NamedTuple):
    """[crnn] or [conv_lstm], which are made of several convolutions."""

    gate: Convolution  # what those have in common
    hidden: int | None  # the channels of the state of a [crnn]
    has_peepholes: bool
    has_bottleneck: bool


class Other(NamedTuple):
    """A head, or a layer of which no more than its output's shape is known."""

    shape: Literal["same", "given", "guessed", "unknown"]
    size: Size | None = None  # if it does not follow from the input's
    window: Window | None = None
    channels: int | None = None  # if they do not follow from the input's
    copies: int = 1  # of the input's channels
    has_weights: bool = False


Operation = (
    Convolution
    | Pool
    | ChannelPool
    | GlobalPool
    | Upsample
    | Reorg
    | Route
    | Shortcut
    | Product
    | Activation
    | BatchNorm
    | Constant
    | Connected
    | Recurrent
    | Other
)

WEIGHTINGS = ("per_feature", "per_layer", "per_channel")


def read_operation(section: Section) -> Operation:  # noqa: C901 - one flat case for each kind
    """Read what a section computes, as its fork does."""
    match section.name:
        case "convolutional":
            return _read_convolution(section, section.integer("filters", 1), usual_side=1)
        case "deconvolutional":
            convolution = _read_convolution(section, section.integer("filters", 1), usual_side=1)
            return convolution._replace(is_transposed=True)
        case "maxpool" | "local_avgpool":
            return _read_pool(section)
        case "avgpool":
            return GlobalPool()
        case "upsample":
            return Upsample(section.integer("stride", 2), section.real("scale", 1))
        case "reorg" | "reorg3d" if not section.integer("extra", 0):
            return Reorg(section.integer("stride", 1), section.flag("reverse"), is_3d=section.name == "reorg3d")
        case "route":
            return Route(max(section.integer("groups", 1), 1), section.integer("group_id", 0))
        case "shortcut":
            return Shortcut(
                activation=section.word("activation", "linear"),
                weighting=section.word("weights_type", "none"),
                normalisation=section.word("weights_normalization", "none"),
                factors=(section.real("alpha", 1), section.real("beta", 1)),
            )
        case "sam":
            return Product("value", section.word("activation", "linear"))
        case "scale_channels" if section.flag("scale_wh"):
            return Product("cell", section.word("activation", "linear"))
        case "scale_channels":
            return Product("channel", section.word("activation", "linear"))
        case "activation":
            return Activation(section.word("activation", "linear"))
        case "logistic":
            return Activation("logistic")
        case "dropout" | "empty":
            return Activation("linear")
        case "batchnorm":
            return BatchNorm(section.dialect.batchnorm_biases)
        case "implicit":
            return Constant(
                filters=section.integer("filters", 128),
                atoms=section.integer("atoms", 1),
                mean=section.real("mean", 0),
                spread=section.real("std", 0.2),
            )
        case "connected":
            activation = section.word("activation", "logistic")
            return Connected(section.integer("output", 1), activation, section.flag("batch_normalize"))
        case "crnn" | "conv_lstm":
            return _read_recurrent(section)
    return _read_other(section)


def _read_strides(section: Section) -> Size:
    stride = section.integer("stride", 1)
    across = max(section.integer("stride_x", 0), 0)
    down = max(section.integer("stride_y", 0), 0)
    return across or stride, down or stride


def _split_off_blur(section: Section, window: Window) -> tuple[Window, Window | None]:
    """Return a layer's own window, and that of its antialiasing blur, if it has one."""
    antialiasing = section.integer("antialiasing", 0)
    if not antialiasing:
        return window, None
    strides = max(window.strides[0], 1), max(window.strides[1], 1)
    blur = Window(3, strides, padding=2)
    if antialiasing == 2:
        blur = Window(2, strides, padding=0)
    return window._replace(strides=(1, 1)), blur


def _read_convolution(section: Section, filters: int, usual_side: int) -> Convolution:
    side = section.integer("size", usual_side)
    padding = section.integer("padding", 0)
    if section.flag("pad"):  # a flag, and not an amount
        padding = side // 2
    dilation = section.integer("dilation", 1)
    if side == 1:
        dilation = 1
    window, blur = _split_off_blur(section, Window(side, _read_strides(section), 2 * padding, dilation))
    return Convolution(
        filters=filters,
        window=window,
        groups=max(section.integer("groups", 1), 1),
        activation=section.word("activation", "logistic"),
        is_normalised=section.flag("batch_normalize") or section.flag("cbn"),
        is_xnor=section.flag("xnor"),
        shares_weights=section.get("share_index") is not None,
        blur=blur,
    )


def _read_pool(section: Section) -> Pool | ChannelPool:
    side = section.integer("size", section.integer("stride", 1))
    window = Window(side, _read_strides(section), section.integer("padding", side - 1))
    if section.flag("maxpool_depth"):
        return ChannelPool(section.integer("out_channels", 1), window)
    if section.name == "local_avgpool":
        return Pool("mean", window)
    return Pool("max", *_split_off_blur(section, window))


def _read_recurrent(section: Section) -> Recurrent:
    outputs = section.integer("output", section.integer("output_filters", 1))
    hidden = None
    if section.name == "crnn":
        hidden = section.integer("hidden", section.integer("hidden_filters", 1))
    return Recurrent(
        gate=_read_convolution(section, outputs, usual_side=3),
        hidden=hidden,
        has_peepholes=section.flag("peephole"),
        has_bottleneck=section.flag("bottleneck"),
    )


def _read_other(section: Section) -> Other:
    match section.name:
        case name if name in CFG_HEADS and section.place_of("from"):
            return Other("unknown")  # some forks' heads mix several layers
        case name if name in CFG_HEADS or name in ("l2norm", "normalization"):
            return Other("same")
        case "contrastive" | "cost" | "detection" | "softmax" | "reorg":
            return Other("unknown")
        case "gru":
            return Other("unknown", has_weights=True)
        case "crop":
            return Other("given", size=(section.integer("crop_width", 1), section.integer("crop_height", 1)))
        case "history":
            return Other("given", copies=section.integer("history_size", 4))
        case "lstm" | "rnn":
            return Other("given", size=(1, 1), channels=section.integer("output", 1), has_weights=True)
        case "local":
            side = section.integer("size", 1)
            if section.flag("pad"):
                side = 1
            window = Window(side, _read_strides(section), padding=0)
            return Other("given", window=window, channels=section.integer("filters", 1), has_weights=True)
    return Other("guessed", channels=section.integer("filters", 0) or None, has_weights=True)
