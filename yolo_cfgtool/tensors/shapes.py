"""Brings each head's tensor into one layout, or says what is wrong with it."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ..core.errors import TensorError
from ..core.model import Config, Head
from ..core.types import Floats
from ..core.wording import counted, format_size

_DECODED = "these look like rows that are already decoded, so export the model without its decoding step"


def per_head(outputs: Sequence[ArrayLike] | Floats, config: Config) -> list[Floats]:
    """One (slots, entries, rows, cols) float32 array per head."""
    try:
        given = [outputs] if isinstance(outputs, np.ndarray) else outputs
        with np.errstate(over="ignore"):
            arrays = [np.asarray(output, dtype=np.float32) for output in given]
    except (TypeError, ValueError):
        raise TensorError("the outputs are not arrays of numbers; give a list with one array per head") from None
    if len(arrays) != len(config.heads):
        got, wanted = [array.shape for array in arrays], ", ".join(map(_expected, config.heads))
        decoded = any(_is_decoded(shape, config.heads[0]) for shape in got)
        cause = _DECODED if decoded else "give one array per head, in file order"
        what = f"got {counted(len(got), 'array')} ({', '.join(map(str, got))}), expected {wanted}"
        raise TensorError(f"{what}; {cause}", config.path)
    return [_in_layout(array, index, config) for index, array in enumerate(arrays)]


def _slots_and_entries(head: Head) -> tuple[int, int]:
    return len(head.mask), head.decoding.entries(head.class_count)


def _expected(head: Head) -> str:
    slots, entries = _slots_and_entries(head)
    width, height = head.grid or ("W", "H")
    return f"({slots * entries}, {height}, {width})"


def _fits(shape: tuple[int, ...], head: Head) -> bool:
    """For a (C, H, W) shape. A grid that cannot be traced is taken from the tensor."""
    slots, entries = _slots_and_entries(head)
    return len(shape) == 3 and shape[0] == slots * entries and min(shape) > 0 and head.grid in (None, shape[:0:-1])


def _in_layout(given: Floats, index: int, config: Config) -> Floats:
    head = config.heads[index]
    slots, entries = _slots_and_entries(head)
    array = given[0] if given.ndim in (4, 5) and len(given) == 1 else given
    if given.ndim == 5 and array.ndim == 4 and (array.shape[0], array.shape[3]) == (slots, entries):
        array = array.transpose(0, 3, 1, 2).reshape(slots * entries, *array.shape[1:3])
    if not _fits(array.shape, head):
        what = f"output {index} has shape {given.shape}, expected {_expected(head)}"
        raise TensorError(f"{what}; {_likely_cause(array.shape, head, config)}", config.path, head.line)
    if np.isnan(array.min()):
        raise TensorError(f"output {index} holds NaN; check the weights and the input's scale", config.path, head.line)
    return array.reshape(slots, entries, *array.shape[1:])


def _is_decoded(shape: tuple[int, ...], head: Head) -> bool:
    return (len(shape) == 2 or (len(shape) == 3 and shape[0] == 1)) and shape[-1] in (
        head.decoding.entries(head.class_count),
        5 + head.class_count,
    )


def _likely_cause(shape: tuple[int, ...], head: Head, config: Config) -> str:
    slots, entries = _slots_and_entries(head)
    if len(shape) > 3 and shape[0] > 1 and _fits(shape[1:], head):
        return "this is a batch, so decode one image at a time"
    if len(shape) == 3 and _fits((shape[2], *shape[:2]), head):
        return "it looks like NHWC, so move the channels first"
    if _is_decoded(shape, head):
        return _DECODED
    if len(shape) != 3:
        return "give (C, H, W), (1, C, H, W) or YOLOv5's (1, A, H, W, E), one image at a time"
    if shape[0] != slots * entries:
        return (
            f"the config has {slots} anchors x {entries} entries ({head.class_count} classes): check classes and mask"
        )
    cause = "the grid is empty"
    if head.stride:
        size = round(shape[2] * head.stride[0]), round(shape[1] * head.stride[1])
        cause = f"that suits an input of {format_size(size)}, so load the config with size={size}"
    if any(other.grid and _fits(shape, other) for other in config.heads):
        return f"the heads may be swapped, so give them in file order; or {cause}"
    return cause
