"""Brings each head's tensor into one layout and into real numbers, or says what is wrong with it."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..core.errors import TensorError
from ..core.model import Head
from ..core.options import DecodeOptions, Layout
from ..core.types import Floats
from ..core.wording import counted, format_size, option, sentence
from ..models.model import Config

_DECODED = (
    "These look like rows that are already decoded, but not by this model at this input size. Check the size, "
    "or export without the decoding step."
)

Shape = tuple[int, ...]


def as_arrays(outputs: Sequence[ArrayLike] | Floats) -> list[NDArray[Any]]:
    """Return the outputs as a list of arrays of numbers."""
    try:
        arrays = [np.asarray(output) for output in ([outputs] if isinstance(outputs, np.ndarray) else outputs)]
    except (TypeError, ValueError):
        arrays = None
    if arrays is None or any(array.dtype.kind not in "biuf" for array in arrays):
        raise TensorError("The outputs are not arrays of numbers. Give a list with one array per head.")
    return arrays


def decoded_rows(arrays: Sequence[NDArray[Any]], config: Config, options: DecodeOptions) -> Floats | None:
    """Return the rows of a YOLOv5 or YOLOv7 export that has decoded its heads, if that is what the arrays are."""
    entries = _dimensions(config.heads[0])[1]
    values = sum(value_count(head) or 0 for head in config.heads)
    shapes = [(values // entries, entries), (1, values // entries, entries), *([(values,)] * (len(config.heads) > 1))]
    if len(arrays) != 1 or not config.trainer_record.exports_rows or arrays[0].shape not in shapes:
        return None
    rows = _real_numbers(arrays[0], 0, options.quantisation(1)[0], config).reshape(-1, entries)
    scores = rows[:, 4 : 5 + config.heads[0].class_count]
    if scores.min() < -0.02 or scores.max() > 1.02 or rows[:, :4].max() <= 2:
        what = "This one array is not decoded rows, which hold boxes in pixels and scores in 0..1."
        raise TensorError(f"{what} Give one array per head, in file order.", config.path)
    return rows


def _real_numbers(array: NDArray[Any], index: int, quantised: tuple[float, float] | None, config: Config) -> Floats:
    if quantised is None and array.dtype.kind != "f":
        hint = f"Pass its {option('scale')} and {option('zero_point')}."
        raise TensorError(f"Output {index} holds integers, so it is quantised. {hint}", config.path)
    with np.errstate(over="ignore"):
        values: Floats = array.astype(np.float32, copy=False)
        if np.isnan(values.min()):
            hint = "Check the weights, the input's scale and the dump's type."
            raise TensorError(f"Output {index} holds NaN. {hint}", config.path)
        return (values - np.float32(quantised[1])) * np.float32(quantised[0]) if quantised else values


def per_head(arrays: Sequence[NDArray[Any]], config: Config, options: DecodeOptions) -> list[Floats]:
    """Return one (slots, entries, rows, cols) float32 array per head."""
    if len(arrays) != len(config.heads):
        shapes = [array.shape for array in arrays]
        wanted = ", ".join(_expected(head, options.layout) for head in config.heads)
        are_decoded = any(_is_decoded(shape, config.heads[0]) for shape in shapes)
        hint = "Give one array per head, in file order."
        if are_decoded and config.trainer_record.exports_rows:
            hint = _DECODED
        elif are_decoded:
            hint = "These look like rows that are already decoded. `yolo-cfgtool export --raw` gives the heads."
        what = f"Got {counted(len(shapes), 'array')} ({', '.join(map(str, shapes))}), but expected {wanted}."
        raise TensorError(f"{what} {hint}", config.path)
    return [
        _real_numbers(_in_layout(array, index, config, options.layout), index, quantised, config)
        for index, (array, quantised) in enumerate(zip(arrays, options.quantisation(len(arrays)), strict=True))
    ]


def _dimensions(head: Head) -> tuple[int, int]:
    return len(head.mask), head.decoding.entries(head.class_count)


def value_count(head: Head) -> int | None:
    """Return how many values a head puts out, if its grid is known."""
    return math.prod((*_dimensions(head), *head.grid)) if head.grid else None


def _expected(head: Head, layout: Layout | None) -> str:
    slots, entries = _dimensions(head)
    cols, rows = head.grid or ("W", "H")
    shapes = {"nhwc": (rows, cols, slots * entries), "ahwe": (slots, rows, cols, entries)}
    return f"({', '.join(map(str, shapes.get(layout or '', (slots * entries, rows, cols))))})"


def _arranged(array: Floats, head: Head, layout: Layout | None) -> Floats | None:
    """Reorder an array's axes, if it has the head's shape in this layout. An unknown grid is taken from the array."""
    slots, entries = _dimensions(head)
    shape = array.shape
    layout = layout or ("ahwe" if len(shape) == 5 else "nchw")
    grids = [head.grid[::-1]] if head.grid else list(pairwise(shape))
    if array.size:
        for rows, cols in grids:
            forms: dict[Layout, tuple[Shape, Shape, list[Shape]]] = {
                "nchw": ((slots, entries, rows, cols), (0, 1, 2, 3), [(slots * entries, rows, cols)]),
                "nhwc": ((rows, cols, slots, entries), (2, 3, 0, 1), [(rows, cols, slots * entries)]),
                "ahwe": (
                    (slots, rows, cols, entries),
                    (0, 3, 1, 2),
                    [(slots, rows, cols, entries), (slots, rows * cols, entries)],
                ),
            }
            axes, order, accepted = forms[layout]
            if any(shape in (form, (1, *form)) for form in (*accepted, (math.prod(axes),))):
                return array.reshape(axes).transpose(order)
    return None


def _in_layout(array: Floats, index: int, config: Config, layout: Layout | None) -> Floats:
    head = config.heads[index]
    if (tensor := _arranged(array, head, layout)) is None:
        what = f"Output {index} has shape {array.shape}, but {_expected(head, layout)} is expected."
        raise TensorError(f"{what} {sentence(_likely_cause(array, head, config, layout))}", config.path, head.line)
    return tensor


def _is_decoded(shape: Shape, head: Head) -> bool:
    is_table = len(shape) == 2 or (len(shape) == 3 and shape[0] == 1)
    return is_table and shape[-1] in (_dimensions(head)[1], 5 + head.class_count)


_LAYOUT_NAMES: dict[Layout, str] = {"nchw": "NCHW", "nhwc": "NHWC", "ahwe": "(A, H, W, E), or ncnn's (A, H*W, E)"}


def _likely_cause(array: Floats, head: Head, config: Config, layout: Layout | None) -> str:
    for other, name in _LAYOUT_NAMES.items():
        if _arranged(array, head, other) is not None:
            return f"it looks like {name}, so pass {option('layout', other)}"
    if array.ndim > 3 and len(array) > 1 and _arranged(array[:1], head, layout) is not None:
        return "this is a batch, so decode one image at a time"
    if _is_decoded(array.shape, head):
        return _DECODED
    swapped = any(other.grid and _arranged(array, other, layout) is not None for other in config.heads)
    cause = _other_model(array.shape, head, layout)
    return f"the heads may be swapped, so give them in file order. Otherwise {cause}" if swapped else cause


def _other_model(shape: Shape, head: Head, layout: Layout | None) -> str:
    """Say which class count or input size would give this shape."""
    shape = shape[1:] if len(shape) > 3 and shape[0] == 1 else shape
    if len(shape) == 1:
        return _other_flat_model(shape[0], head)
    if len(shape) not in (3, 4):
        return "give (C, H, W), (1, C, H, W) or YOLOv5's (1, A, H, W, E), one image at a time"
    channels, grid = _channels_and_grid(shape, head, layout)
    if channels != math.prod(_dimensions(head)):
        return _other_classes(channels, head)
    if len(grid) != 2 or not head.stride or not all(grid):
        return "its grid is another, so check the input size"
    size = round(grid[1] * head.stride[0]), round(grid[0] * head.stride[1])
    return f"that suits an input of {format_size(size)}, so load the config with {option('size', size)}"


def _other_flat_model(values: int, head: Head) -> str:
    if not head.grid:
        return f"a flat dump needs the head's grid, so pass {option('strides')}"
    channels = values / math.prod(head.grid)
    if (times := channels / math.prod(_dimensions(head))) in (0.25, 0.5, 2, 4):
        return f"that is {times:g} times the values, so check {option('dtype')}, the input size and the head order"
    return f"{_other_classes(channels, head)} and the input size"


def _channels_and_grid(shape: Shape, head: Head, layout: Layout | None) -> tuple[int, Shape]:
    slots, entries = _dimensions(head)
    if len(shape) == 4 or layout == "ahwe" or (layout is None and shape[0] == slots):
        return shape[0] * shape[-1], shape[1:-1]
    starts_with_grid = shape[0] != slots * entries and shape[:2] == (head.grid or ())[::-1]
    if layout == "nhwc" or (layout is None and starts_with_grid):
        return shape[2], shape[:2]
    return shape[0], shape[1:]


def _other_classes(channels: float, head: Head) -> str:
    slots, entries = _dimensions(head)
    classes = channels / slots - head.decoding.entries(0)
    suits = f"that suits {counted(int(classes), 'class')}, but " if classes > 0 and classes.is_integer() else ""
    return f"{suits}the config has {slots} anchors x {entries} entries ({head.classes} classes): check classes, mask"
