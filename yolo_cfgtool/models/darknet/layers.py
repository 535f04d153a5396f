"""A cfg's layers, each with its operation, its inputs and its shapes. Lint, heads, weights and export read these."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ...core import codes
from ...core.head_kinds import CFG_HEADS
from ...core.wording import excerpt, format_size, option
from ..source import Source
from .operations import (
    Activation,
    ChannelPool,
    Connected,
    Convolution,
    Operation,
    Other,
    Pool,
    Product,
    Recurrent,
    Route,
    Shortcut,
    Window,
    read_operation,
)
from .shapes import UNKNOWN, Shape, find_misfit, join_shapes, slide, transform_shape
from .syntax import Item, Section

_HEADS_BY_LOWER_CASE = {kind.lower(): kind for kind in CFG_HEADS}


class Reference(NamedTuple):
    """A number in a section that names another layer."""

    key: str
    item: Item
    layer: int  # counted from the first


class Layer(NamedTuple):
    """One layer, as its fork builds it."""

    number: int  # from 0
    section: Section
    operation: Operation
    references: tuple[Reference, ...]
    input: Shape  # what the layer before it puts out
    unblurred: Shape  # the output before an antialiasing blur, which is what a route sees
    output: Shape

    @property
    def name(self) -> str:
        return self.section.name

    @property
    def sources(self) -> list[int]:
        """The layers whose outputs it joins, besides the one before it."""
        return [reference.layer for reference in self.references if reference.key in ("layers", "from")]

    @property
    def activation(self) -> str:
        """The name of its activation, which is linear for a layer that has none."""
        if isinstance(self.operation, Convolution | Shortcut | Product | Activation | Connected):
            return self.operation.activation
        return "linear"

    def find_named(self, key: str) -> int | None:
        """Return the earlier layer that a key names, if any."""
        for reference in self.references:
            if reference.key == key and 0 <= reference.layer < self.number:
                return reference.layer
        return None

    def find_weights_owner(self, layers: Sequence["Layer"]) -> int:
        """Return the layer whose weights it runs with. That is itself, unless it shares those of another."""
        shared = self.find_named("share_index")
        if shared is None:
            return self.number
        return layers[shared].find_weights_owner(layers)

    @property
    def cost(self) -> float | None:
        """Its operations for one image, as darknet counts them. None if that cannot be known."""
        if self.name in CFG_HEADS:
            return 0
        size = self.unblurred.known_size
        if size is None:
            return None
        cells = math.prod(size)
        channels = self.input.channels or 0
        match self.operation:
            case Recurrent():
                return None  # darknet adds up their inner layers
            case Convolution(is_transposed=False) as convolution:
                inputs = channels // convolution.groups * convolution.window.side**2
                operations = 2 * inputs * convolution.filters * cells
                if convolution.is_xnor:
                    return operations / 32 or None
                return operations or None
            case Pool(window=window) | ChannelPool(window=window):
                return window.side**2 * channels * cells
            case Shortcut(weighting="none"):
                return channels * cells * len(self.sources)
            case Shortcut():
                return 2 * channels * cells * len(self.sources)
        return 0


def build_layers(sections: Sequence[Section], image: Shape, source: Source) -> list[Layer]:
    """Build the layers of a cfg for an input, and report in `source` those that do not fit."""
    layers: list[Layer] = []
    before = image
    for number, section in enumerate(sections):
        _check_name(section, source)
        layer = Layer(
            number=number,
            section=section,
            operation=read_operation(section),
            references=_read_references(section, number),
            input=before,
            unblurred=UNKNOWN,
            output=UNKNOWN,
        )
        unblurred = _trace(layer, layers, source).drop_impossible()
        before = unblurred
        if isinstance(layer.operation, Convolution | Pool) and layer.operation.blur:
            before = _blur(unblurred, layer.operation.blur)
        layers.append(layer._replace(unblurred=unblurred, output=before))
    return layers


def _read_references(section: Section, number: int) -> tuple[Reference, ...]:
    # Darknet counts the commas of a comment in these two lists, and reads a number after each.
    if section.name == "route":
        named = [("layers", item) for item in section.items("layers", past_comment=True)]
    else:
        named = [("from", item) for item in section.items("from", past_comment=section.name == "shortcut")]
    for key in ("share_index", "embedding_layer", "yolo_layer"):
        named += [(key, item) for item in section.items(key)[:1]]
    references = []
    for key, item in named:
        target = item.integer
        if target < 0:
            target += number
        references.append(Reference(key, item, target))
    return tuple(references)


def _check_name(section: Section, source: Source) -> None:
    if section.name in section.dialect.keys and section.name != "net":
        return
    if section.name in CFG_HEADS:
        what = f"This fork has no [{section.name}]."
        source.report(codes.UNKNOWN_HEAD, section.line, what, f"Use another head, or another {option('trainer')}.")
    elif meant := _HEADS_BY_LOWER_CASE.get(section.name.lower()):
        source.refuse(codes.UNKNOWN_HEAD, section.line, f"Darknet has no [{section.name}].", f"Write [{meant}].")
    else:
        what = f"The fork has no layer {excerpt(section.header.strip())}."
        hint = f"Check its spelling and {option('trainer')}. The shapes of the layers behind it can only be guessed."
        source.report(codes.UNKNOWN_LAYER, section.line, what, hint)


def _trace(layer: Layer, earlier: Sequence[Layer], source: Source) -> Shape:
    """Return a layer's output, before any blur."""
    if isinstance(layer.operation, Route | Shortcut | Product):
        if not _check_sources(layer, earlier, source):
            return UNKNOWN
        return _trace_join(layer, [earlier[number] for number in layer.sources], source)
    if isinstance(layer.operation, Other) and layer.operation.shape == "guessed":
        guess = transform_shape(layer.operation, layer.input)
        return guess._replace(assumes=guess.assumes | {layer.section.line})
    try:
        shape = transform_shape(layer.operation, layer.input)
    except ZeroDivisionError:
        what = "The stride is 0, or is not a number."
        source.report(codes.SHAPE, layer.section.line_of("stride"), what, "Give a whole number above 0.")
        return Shape(None, None, layer.input.assumes)
    if shape.known_size and min(shape.known_size) < 1:
        what = f"Nothing is left of the {format_size(layer.input.size or (0, 0))} input after this layer."
        source.report(codes.SHAPE, layer.section.line, what, "Use a larger width and height, or padding.")
    return shape


def _blur(shape: Shape, blur: Window) -> Shape:
    return shape._replace(size=slide(shape.size, blur)).drop_impossible()


def _name_source_key(layer: Layer) -> str:
    if layer.name == "route":
        return "layers"
    return "from"


def _check_sources(layer: Layer, earlier: Sequence[Layer], source: Source) -> bool:
    """Tell whether a join names layers that exist, and report it if not."""
    key = _name_source_key(layer)
    if not layer.sources:
        what = f"[{layer.name}] has no `{key}`."
        source.report(codes.SHAPE, layer.section.line, what, "Name the layers that it reads.")
        return False
    for number in layer.sources:
        if not 0 <= number < layer.number:
            code = codes.SHAPE
            if any(other.output.assumes for other in earlier):
                code = codes.DOUBTFUL_SHAPE  # a fork with layers of its own may number them otherwise
            what = f"Layer {layer.number} reads layer {number}, which is not before it."
            source.report(code, layer.section.line_of(key), what, f"Correct `{key}`.")
            return False
    return True


def _trace_join(layer: Layer, named: Sequence[Layer], source: Source) -> Shape:
    match layer.operation:
        case Route(groups=groups):
            shapes = [other.unblurred for other in named]
            _check_sizes(layer, shapes, source)
            are_known = all(shape.channels and shape.assumes == shapes[0].assumes for shape in shapes)
            if not are_known:
                return join_shapes(shapes, None)
            return join_shapes(shapes, sum(shape.channels or 0 for shape in shapes) // groups)
        case Shortcut():
            if not layer.section.dialect.strided_shortcuts:
                _check_sizes(layer, [layer.input, *(other.output for other in named)], source)
            return layer.input
        case Product(factor_per="value"):
            shapes = [layer.input, named[0].output]
            _check_sizes(layer, shapes, source)
            return join_shapes(shapes, named[0].output.channels)
    return named[0].output


def _check_sizes(layer: Layer, shapes: Sequence[Shape], source: Source) -> None:
    misfit = find_misfit(shapes)
    if not misfit:
        return
    key = _name_source_key(layer)
    sizes = " and ".join(format_size(shape.size) for shape in misfit if shape.size)
    code = codes.SHAPE
    if misfit[0].assumes:
        code = codes.DOUBTFUL_SHAPE
    what = f"[{layer.name}] cannot join layers of {sizes}."
    source.report(code, layer.section.line_of(key), what, f"Correct `{key}`, or the input's width and height.")
