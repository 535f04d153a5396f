"""The output shape of each layer, as darknet computes it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ...core import codes
from ...core.head_kinds import CFG_HEADS
from ...core.types import Size
from ...core.wording import excerpt, format_size, option
from ..source import Source
from .syntax import Section

_LARGEST = 2**31  # darknet's own integers end here


class Shape(NamedTuple):
    """None stands for what cannot be known."""

    size: Size | None
    channels: int | None
    assumes: frozenset[int] = frozenset()  # the lines of unknown layers before it, each taken to keep its input's size

    @property
    def known_size(self) -> Size | None:
        return None if self.assumes else self.size


_UNKNOWN = Shape(None, None)
_SAME_SHAPE = {"activation", "batchnorm", "dropout", "empty", "l2norm", "logistic", "normalization", *CFG_HEADS}
_HEADS_BY_LOWER_CASE = {kind.lower(): kind for kind in CFG_HEADS}
_NO_IMAGE = {"contrastive", "cost", "detection", "gru", "softmax"}


def trace(layers: Sequence[Section], image: Shape, source: Source) -> list[Shape]:
    """Return the output shape of each layer, and report layers that do not fit."""
    shapes: list[Shape] = []
    routed: list[Shape] = []  # as a route sees them: before an antialiasing blur
    for layer in layers:
        before = shapes[-1] if shapes else image
        _check_name(layer, source)
        if layer.name in _JOINS:
            inputs = _inputs(layer, routed if layer.name == "route" else shapes, source)
            shape = _JOINS[layer.name](layer, before, inputs, source) if inputs else _UNKNOWN
        else:
            shape = _transform(layer, before, source)
            shape = shape._replace(assumes=shape.assumes | before.assumes)
        if shape.size and min(shape.size) < 1 and not shape.assumes:
            what = f"Nothing is left of the {format_size(before.size or (0, 0))} input after this layer."
            source.report(codes.SHAPE, layer.line, what, "Use a larger width and height, or padding.")
        routed.append(_plausible(shape))
        shapes.append(_plausible(_blurred(layer, routed[-1])))
    return shapes


def _check_name(layer: Section, source: Source) -> None:
    if layer.name in layer.dialect.keys and layer.name != "net":
        return
    if layer.name in CFG_HEADS:
        what = f"This fork has no [{layer.name}]."
        hint = f"Use another head, or another {option('trainer')}."
        source.report(codes.UNKNOWN_HEAD, layer.line, what, hint)
    elif meant := _HEADS_BY_LOWER_CASE.get(layer.name.lower()):
        source.refuse(codes.UNKNOWN_HEAD, layer.line, f"Darknet has no [{layer.name}].", f"Write [{meant}].")
    else:
        hint = f"Check its spelling and {option('trainer')}. The shapes of the layers behind it can only be guessed."
        source.report(
            codes.UNKNOWN_LAYER,
            layer.line,
            f"The fork has no layer {excerpt(layer.header.strip())}.",
            hint,
        )


def _transform(layer: Section, before: Shape, source: Source) -> Shape:
    if layer.name in _SAME_SHAPE:
        # Some forks' heads mix several layers, named by `from`.
        return _UNKNOWN if layer.name in CFG_HEADS and layer.place_of("from") else before
    if layer.name in _NO_IMAGE:
        return _UNKNOWN
    if layer.name not in _TRANSFORMS:
        return Shape(before.size, layer.integer("filters", before.channels or 0), frozenset([layer.line]))
    try:
        return _TRANSFORMS[layer.name](layer, before)
    except ZeroDivisionError:
        what = "The stride is 0, or is not a number."
        source.report(codes.SHAPE, layer.line_of("stride"), what, "Give a whole number above 0.")
        return _UNKNOWN


def _plausible(shape: Shape) -> Shape:
    size = shape.size if shape.size and all(0 < side < _LARGEST for side in shape.size) else None
    return shape._replace(
        size=size, channels=shape.channels if shape.channels and 0 < shape.channels < _LARGEST else None
    )


def _resized(size: Size | None, side: Callable[[int, int], int], strides: Size) -> Size | None:
    return (side(size[0], strides[0]), side(size[1], strides[1])) if size else None


def _strides(layer: Section) -> Size:
    x, y = (max(layer.integer(key, 0), 0) or layer.integer("stride", 1) for key in ("stride_x", "stride_y"))
    return x, y


def _antialiasing(layer: Section) -> int:
    return layer.integer("antialiasing", 0) if layer.name in ("convolutional", "maxpool") else 0


def _blurred(layer: Section, shape: Shape) -> Shape:
    if not _antialiasing(layer):
        return shape
    lost = 2 if _antialiasing(layer) == 2 else 1
    return shape._replace(size=_resized(shape.size, lambda side, s: (side - lost) // max(s, 1) + 1, _strides(layer)))


def _window(layer: Section, before: Shape, window: int, padding: int) -> Size | None:
    strides = (1, 1) if _antialiasing(layer) else _strides(layer)
    return _resized(before.size, lambda side, stride: (side + padding - window) // stride + 1, strides)


def _padding(layer: Section, window: int) -> int:
    """Return the padding of both sides together. `pad` is a flag, and not an amount."""
    return 2 * (window // 2 if layer.integer("pad", 0) else layer.integer("padding", 0))


def _convolution(layer: Section, before: Shape) -> Shape:
    window, channels = (1, "filters") if layer.name == "convolutional" else (3, "output")
    window = layer.integer("size", window)
    return Shape(_window(layer, before, window, _padding(layer, window)), layer.integer(channels, 1))


def _deconvolution(layer: Section, before: Shape) -> Shape:
    window = layer.integer("size", 1)
    size = _resized(before.size, lambda side, s: (side - 1) * s + window - _padding(layer, window), _strides(layer))
    return Shape(size, layer.integer("filters", 1))


def _local(layer: Section, before: Shape) -> Shape:
    window = 1 if layer.integer("pad", 0) else layer.integer("size", 1)
    return Shape(_window(layer, before, window, 0), layer.integer("filters", 1))


def _pool(layer: Section, before: Shape) -> Shape:
    if layer.integer("maxpool_depth", 0):
        return Shape(before.size, layer.integer("out_channels", 1))
    window = layer.integer("size", layer.integer("stride", 1))
    return Shape(_window(layer, before, window, layer.integer("padding", window - 1)), before.channels)


def _upsample(layer: Section, before: Shape) -> Shape:
    stride = layer.integer("stride", 2)
    size = _resized(before.size, lambda side, s: side * s if s > 0 else side // -s, (stride, stride))
    return Shape(size, before.channels)


def _reorg(layer: Section, before: Shape) -> Shape:
    stride = layer.integer("stride", 1)
    channels = before.channels or 0
    if layer.integer("extra", 0):
        return _UNKNOWN
    if layer.integer("reverse", 0):
        return Shape(_resized(before.size, lambda side, s: side * s, (stride, stride)), channels // stride**2)
    return Shape(_resized(before.size, lambda side, s: side // s, (stride, stride)), channels * stride**2)


def _vector(layer: Section, before: Shape) -> Shape:
    return Shape((1, 1), layer.integer("output", 1))


_TRANSFORMS: dict[str, Callable[[Section, Shape], Shape]] = {
    "avgpool": lambda layer, before: Shape((1, 1), before.channels),
    "connected": _vector,
    "conv_lstm": _convolution,
    "convolutional": _convolution,
    "crnn": _convolution,
    "crop": lambda layer, before: Shape(
        (layer.integer("crop_width", 1), layer.integer("crop_height", 1)), before.channels
    ),
    "deconvolutional": _deconvolution,
    "history": lambda layer, before: Shape(before.size, (before.channels or 0) * layer.integer("history_size", 4)),
    "implicit": lambda layer, before: Shape((1, layer.integer("atoms", 1)), layer.integer("filters", 128)),
    "local": _local,
    "local_avgpool": _pool,
    "lstm": _vector,
    "maxpool": _pool,
    "reorg": _reorg,
    "reorg3d": _reorg,
    "rnn": _vector,
    "upsample": _upsample,
}


def _input_key(layer: Section) -> str:
    return "layers" if layer.name == "route" else "from"


def _inputs(layer: Section, earlier: Sequence[Shape], source: Source) -> list[Shape]:
    key = _input_key(layer)
    if not (items := layer.items(key, past_comment=True)):
        source.report(codes.SHAPE, layer.line, f"[{layer.name}] has no `{key}`.", "Name the layers that it reads.")
        return []
    indices = [item.integer + len(earlier) * (item.integer < 0) for item in items]
    for index in indices:
        if not 0 <= index < len(earlier):
            # A fork with layers of its own may number them otherwise.
            kind = codes.DOUBTFUL_SHAPE if any(shape.assumes for shape in earlier) else codes.SHAPE
            what = f"Layer {len(earlier)} reads layer {index}, which is not before it."
            source.report(kind, layer.line_of(key), what, f"Correct `{key}`.")
            return []
    return [earlier[index] for index in indices]


def _joined(layer: Section, shapes: Sequence[Shape], channels: int | None, source: Source) -> Shape:
    """Return the shape of layers that are joined. They must have one size, so the best known one stands for all."""
    sized = sorted((shape for shape in shapes if shape.size), key=lambda shape: len(shape.assumes))
    for shape in sized:
        sizes = list(dict.fromkeys(other.size for other in sized if other.size and other.assumes == shape.assumes))
        if len(sizes) > 1:
            key = _input_key(layer)
            what = f"[{layer.name}] cannot join layers of {' and '.join(map(format_size, sizes))}."
            hint = f"Correct `{key}`, or the input's width and height."
            source.report(codes.DOUBTFUL_SHAPE if shape.assumes else codes.SHAPE, layer.line_of(key), what, hint)
            return Shape(None, channels)
    return sized[0]._replace(channels=channels) if sized else Shape(None, channels)


def _route(layer: Section, before: Shape, inputs: Sequence[Shape], source: Source) -> Shape:
    sure = all(shape.channels and shape.assumes == inputs[0].assumes for shape in inputs)
    channels = sum(shape.channels or 0 for shape in inputs) // max(layer.integer("groups", 1), 1)
    return _joined(layer, inputs, channels if sure else None, source)


def _shortcut(layer: Section, before: Shape, inputs: Sequence[Shape], source: Source) -> Shape:
    if not layer.dialect.strided_shortcuts:
        _joined(layer, [before, *inputs], None, source)
    return before


def _sam(layer: Section, before: Shape, inputs: Sequence[Shape], source: Source) -> Shape:
    return _joined(layer, [before, inputs[0]], inputs[0].channels, source)


_JOINS: dict[str, Callable[[Section, Shape, Sequence[Shape], Source], Shape]] = {
    "route": _route,
    "sam": _sam,
    "scale_channels": lambda layer, before, inputs, source: inputs[0],
    "shortcut": _shortcut,
}
