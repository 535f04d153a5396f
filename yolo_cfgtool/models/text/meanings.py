"""What the name of a variable or key says about its numbers."""

import functools
import re
from typing import Literal

Meaning = Literal["anchors", "masks", "classes", "names", "other", "neutral"]


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_NOT_ANCHORS = _words(
    "stride strides num count index indices idx ids thresh threshold ratio ratios color colors colour colours palette "
    "mean means std shape shapes conv fc bn weight weights point points"
)
_CLASS_WORDS = frozenset({"class", "classes", "cls", "categories"})
_COUNT_WORDS = frozenset({"num", "number", "count", "cnt", "n", "nb"})
_NOT_CLASS_COUNT = frozenset({"max", "min", "per", "id", "idx", "index", "mask", "seg", "top", "imagenet"})
_HEAD_WORDS = _words("s m l x p small medium middle mid large big fine coarse w h width height")
_WITH_BIASES = _HEAD_WORDS | _words("yolo yolov v tiny k g")  # darknet calls its anchors `biases`
_SIDES = {**dict.fromkeys(("w", "ws", "width", "widths"), 0), **dict.fromkeys(("h", "hs", "height", "heights"), 1)}


@functools.lru_cache(4096)
def words_of(name: str) -> tuple[str, ...]:
    """Split kNumClasses, OBJ_CLASS_NUM and anchor-masks into lower-case words. Digits are left out."""
    return tuple(word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name[:200]))


@functools.lru_cache(4096)
def meaning_of(name: str) -> Meaning:
    """Tell what a name is for. A neutral one, such as `sizes`, leaves that to the name around it."""
    words = set(words_of(name))
    lower = name.lower()
    is_count = words & _CLASS_WORDS and words & _COUNT_WORDS and not words & _NOT_CLASS_COUNT
    if is_count or lower.strip("_") in ("nc", "classes", "nclass", "nclasses", "numclass", "numclasses", "classnum"):
        return "classes"
    if words & {"mask", "masks"} or "anchormask" in lower:
        return "masks"
    if words & _NOT_ANCHORS:
        return "other"
    if "anchor" in lower or words - _WITH_BIASES == {"biases"}:
        return "anchors"
    return "names" if words & {"names", "labels", "classes", "classnames"} else "neutral"


def stem_of(name: str) -> tuple[str, ...]:
    """Return what the names of one set's parts have in common, as anchors_small and anchors_large do."""
    return tuple(word for word in words_of(name) if word not in _HEAD_WORDS)


def side_of(name: str) -> int | None:
    """Return 0 for a name of widths, and 1 for a name of heights."""
    return next((_SIDES[word] for word in words_of(name) if word in _SIDES), None)
