"""The output shape of an operation, as darknet computes it."""

from collections.abc import Sequence
from typing import NamedTuple

from ...core.types import Size
from .operations import (
    ChannelPool,
    Connected,
    Constant,
    Convolution,
    GlobalPool,
    Operation,
    Other,
    Pool,
    Recurrent,
    Reorg,
    Upsample,
    Window,
)

_LARGEST = 2**31  # darknet's own integers end here


class Shape(NamedTuple):
    """None stands for what cannot be known."""

    size: Size | None
    channels: int | None
    assumes: frozenset[int] = frozenset()  # the lines of unknown layers before it, each taken to keep its input's size

    @property
    def known_size(self) -> Size | None:
        """The size, unless it rests on a guess."""
        if self.assumes:
            return None
        return self.size

    @property
    def dimensions(self) -> tuple[int, int, int]:
        """Its channels, rows and columns, with 0 for what is not known."""
        width, height = self.size or (0, 0)
        return self.channels or 0, height, width

    def drop_impossible(self) -> "Shape":
        """Return the shape with None for each number that darknet cannot hold."""
        shape = self
        if self.size and not all(0 < side < _LARGEST for side in self.size):
            shape = shape._replace(size=None)
        if not 0 < (self.channels or 0) < _LARGEST:
            shape = shape._replace(channels=None)
        return shape


UNKNOWN = Shape(None, None)


def transform_shape(operation: Operation, before: Shape) -> Shape:  # noqa: C901 - one flat case for each kind
    """Return the output of an operation that reads only the layer before it. A stride of 0 raises ZeroDivisionError."""
    size = before.size
    channels = before.channels
    match operation:
        case Convolution(is_transposed=True):
            size = _spread(size, operation.window)
            channels = operation.filters
        case Convolution():
            size = slide(size, operation.window)
            channels = operation.filters
        case Recurrent():
            return transform_shape(operation.gate, before)
        case Pool():
            size = slide(size, operation.window)
        case ChannelPool():
            channels = operation.channels
        case GlobalPool():
            size = (1, 1)
        case Upsample():
            size = _scale(size, operation.stride)
        case Reorg(is_reversed=True):
            size = _scale(size, operation.stride)
            channels = (channels or 0) // operation.stride**2
        case Reorg():
            size = _scale(size, -operation.stride)
            channels = (channels or 0) * operation.stride**2
        case Constant():
            size = (1, operation.atoms)
            channels = operation.filters
        case Connected():
            size = (1, 1)
            channels = operation.outputs
        case Other(shape="unknown"):
            size = None
            channels = None
        case Other():
            size = operation.size or size
            if operation.window:
                size = slide(size, operation.window)
            channels = operation.channels or (channels or 0) * operation.copies
    return Shape(size, channels, before.assumes)


def slide(size: Size | None, window: Window) -> Size | None:
    """Count the places that a window takes in an input, across and down."""
    if size is None:
        return None
    across = (size[0] + window.padding - window.side) // window.strides[0] + 1
    down = (size[1] + window.padding - window.side) // window.strides[1] + 1
    return across, down


def find_misfit(shapes: Sequence[Shape]) -> list[Shape]:
    """Return layers that should have one size and do not. Only sizes that rest on the same guesses are compared."""
    sized = _sort_by_certainty(shapes)
    for shape in sized:
        by_size = {other.size: other for other in sized if other.assumes == shape.assumes}
        if len(by_size) > 1:
            return list(by_size.values())
    return []


def join_shapes(shapes: Sequence[Shape], channels: int | None) -> Shape:
    """Return the shape of layers that are joined. They must have one size, so the best known one stands for all."""
    sized = _sort_by_certainty(shapes)
    if not sized or find_misfit(sized):
        return Shape(None, channels)
    return sized[0]._replace(channels=channels)


def _sort_by_certainty(shapes: Sequence[Shape]) -> list[Shape]:
    sized = [shape for shape in shapes if shape.size]
    return sorted(sized, key=lambda shape: len(shape.assumes))


def _spread(size: Size | None, window: Window) -> Size | None:
    if size is None:
        return None
    width = (size[0] - 1) * window.strides[0] + window.side - window.padding
    height = (size[1] - 1) * window.strides[1] + window.side - window.padding
    return width, height


def _scale(size: Size | None, factor: int) -> Size | None:
    """Multiply a size, or divide it if the factor is below 0."""
    if size is None:
        return None
    if factor > 0:
        return size[0] * factor, size[1] * factor
    return size[0] // -factor, size[1] // -factor
