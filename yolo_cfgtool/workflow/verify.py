"""Proof, before anything is written, that the new text holds the intended heads."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..errors import WriteError
from ..model import Config, Floats, Head


def verify(before: Config, after: Config, anchors: Sequence[Floats] | None, classes: int | None) -> None:
    """`anchors` and `classes` are what was asked of the rewriter."""
    if len(after.heads) != len(before.heads):
        raise _failure(before, None, "the number of heads changed")
    for index, (old, new) in enumerate(zip(before.heads, after.heads, strict=True)):
        intended = np.array(old.anchors) if anchors is None else anchors[index]
        if fault := _fault(old, new, intended, old.classes if classes is None else classes):
            raise _failure(before, old.line, fault)
    if _filter_faults(after) > _filter_faults(before):
        raise _failure(before, None, "filters no longer match a head")


def _fault(old: Head, new: Head, intended: Floats, classes: int) -> str | None:
    if (new.layer, new.kind, new.grid, new.decoding) != (old.layer, old.kind, old.grid, old.decoding):
        return "this head became another"
    if new.classes != classes:
        return f"this head has {new.classes} classes, not {classes}"
    if new.fault or len(new.mask) != len(intended):
        return new.fault or f"this head has {len(new.mask)} anchors, not {len(intended)}"
    if not np.allclose(np.array(new.anchors), intended, rtol=1e-6):
        return "this head has other anchors than intended"
    return None


def _filter_faults(config: Config) -> int:
    return sum(problem.code == "filters" for problem in config.problems)


def _failure(config: Config, line: int | None, fault: str) -> WriteError:
    message = f"the new text failed verification ({fault}), so nothing was written; please report this with the config"
    return WriteError(message, config.path, line)
