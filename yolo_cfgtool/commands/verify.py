"""Proof, before anything is written, that the new text holds the intended heads."""

from collections.abc import Sequence

import numpy as np

from ..core import codes
from ..core.errors import WriteError
from ..core.model import Head
from ..core.types import Floats, Size
from ..decoding.formulas import decode_boxes, size_logits
from ..models.model import Config

_PROBE = np.array([1.5, 0.75])


def verify(before: Config, after: Config, anchors: Sequence[Floats] | None, classes: int | None) -> None:
    """Raise WriteError unless `after` holds the anchors and classes that the rewrite was asked for."""
    if len(after.heads) != len(before.heads):
        raise _failure(before, None, "the number of heads changed")
    if [place.line for place in after.places] != [place.line for place in before.places]:
        raise _failure(before, None, "the anchors were found at other lines")
    for index, (old, new) in enumerate(zip(before.heads, after.heads, strict=True)):
        intended = np.array(old.anchors)
        if anchors is not None:
            intended = anchors[index]
        if fault := _fault(old, new, intended, old.classes if classes is None else classes, after.size):
            raise _failure(before, old.line, fault)
    if classes is not None and after.class_count != classes:
        raise _failure(before, None, "the class count is not the intended one")
    if _filter_faults(after) > _filter_faults(before):
        raise _failure(before, None, "filters no longer match a head")


def _fault(old: Head, new: Head, intended: Floats, classes: int | None, size: Size) -> str | None:
    if (new.layer, new.kind, new.grid, new.decoding) != (old.layer, old.kind, old.grid, old.decoding):
        return "this head became another"
    if new.classes != classes:
        return f"this head has {new.classes} classes, not {classes}"
    if new.fault or len(new.mask) != len(intended):
        return new.fault or f"this head has {len(new.mask)} anchors, not {len(intended)}"
    if not np.allclose(_probe(new, intended, size), _PROBE, rtol=1e-6):
        return "this head would decode boxes of another size"
    return None


def _probe(head: Head, intended: Floats, size: Size) -> Floats:
    """Decode entries that should give `_PROBE` times each anchor, and return the ratios that they really give.

    The entries come from the intended pixels alone, and the decoder reads the file's own numbers, so a wrong unit in
    the rewriter cannot cancel out.
    """
    entries = np.zeros((len(intended), 1, 1, 4))
    entries[..., 2:] = size_logits(head, _PROBE)
    return decode_boxes(head, entries, size, head.grid or size, activated=False)[:, 0, 0, 2:] / intended


def _filter_faults(config: Config) -> int:
    return sum(problem.is_of(codes.FILTERS) for problem in config.problems)


def _failure(config: Config, line: int | None, fault: str) -> WriteError:
    message = f"The new text failed verification ({fault}), so nothing was written. Please report this, with the file."
    return WriteError(message, config.path, line)
