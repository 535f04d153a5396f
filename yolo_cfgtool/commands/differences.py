"""What differs between a reference and another file, and what could be checked at all."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from ..core import codes
from ..core.head_order import finest_first, name_of, scales_of
from ..core.model import Head
from ..core.problems import Problem
from ..core.types import Floats
from ..core.wording import counted, excerpt, format_number, format_pairs, format_size
from ..models.model import Config

_PIXEL_SLACK = 0.5  # AutoAnchor prints whole pixels
_SHARE_SLACK = 2**-10  # half precision, on either side
_SHIFTED = "outputs are read at the wrong offsets"


def has_anchors(config: Config) -> bool:
    """Tell whether a file is meant to hold anchors. Raw heads and lists of names are not."""
    return bool(config.heads) and config.refusal is None


def counterparts(truth: Config, config: Config) -> list[Head]:
    """Return the reference's head for each of the config's, at the same stride. Empty unless they all correspond."""
    ours, theirs = scales_of(truth.heads), scales_of(config.heads)
    if len(truth.heads) != len(config.heads) or (
        ours and theirs and not np.allclose(sorted(ours), sorted(theirs), 0.1)
    ):
        return []
    by_index = dict(zip(finest_first(config.heads), finest_first(truth.heads), strict=True))
    heads = [truth.heads[by_index[index]] for index in range(len(config.heads))]
    slots_differ = [len(head.mask) for head in heads] != [len(head.mask) for head in config.heads]
    is_fixed = config.fixed_slots or not (has_anchors(truth) and has_anchors(config))
    return [] if slots_differ and is_fixed and all(head.mask for head in (*heads, *config.heads)) else heads


def other_heads(truth: Config, config: Config) -> Problem:
    """Report that two files are for different networks."""

    def described(heads: Sequence[Head]) -> str:
        scales = ", ".join(format_number(scale, 2) for scale in sorted(scales_of(heads) or ()))
        text = f"{counted(sum(len(head.mask) for head in heads), 'anchor')} on {counted(len(heads), 'head')}"
        return f"{text} at strides {scales}" if scales else text

    what = f"This has {described(config.heads)}, but {truth.path} has {described(truth.heads)}."
    return codes.OTHER_HEADS.on_line(
        None, what, "These are different networks, so start from a file for the right one."
    )


def anchor_differences(truth: Config, config: Config, hint: str) -> Iterator[Problem]:
    """Compare the anchors of each head, slot by slot."""
    heads = counterparts(truth, config)
    for rank, index in enumerate(finest_first(config.heads)):
        head, right = config.heads[index], heads[index]
        with_stride = head if head.stride else right
        name = name_of(with_stride).capitalize() if with_stride.stride else f"Head {rank + 1} from the finest"
        theirs, line = f"{truth.path} has {format_pairs(right.anchors or (), 2)}", head.line_of("anchors")
        if head.fault or not head.anchors:
            yield codes.OTHER_ANCHORS.on_line(
                line, f"{name} has no usable anchors, but {theirs}. {head.fault or ''}".strip(), hint
            )
        elif effect := _effect(np.array(head.anchors), np.array(right.anchors)):
            yield codes.OTHER_ANCHORS.on_line(
                line, f"{name} has {format_pairs(head.anchors, 2)}, but {theirs}, so {effect}.", hint
            )
        elif config.whole_anchors and (np.array(head.anchors) % 1).any():
            what = f"{name} has {format_pairs(head.anchors, 2)}, but its runtime stores only whole numbers."
            yield codes.OTHER_ANCHORS.on_line(line, what, hint)


def _effect(used: Floats, trained: Floats) -> str | None:
    """Say what decoding with `used` does to boxes, at worst."""
    if used.shape != trained.shape:
        return _SHIFTED
    is_off = np.abs(used - trained) > _PIXEL_SLACK + _SHARE_SLACK * np.maximum(used, trained)
    logs, effects = np.log(used / trained) * is_off, []
    for side, (more, less) in zip(logs.T, (("wide", "narrow"), ("tall", "short")), strict=True):
        if worst := side[np.abs(side).argmax()]:
            factor = math.exp(abs(worst))
            amount = f"{factor:.1f} times" if factor >= 1.25 else f"{abs(math.exp(worst) - 1):.1%}"
            effects.append(f"{amount} too {more if worst > 0 else less}")
    return f"boxes come out up to {' and '.join(effects)}" if effects else None


def tell_classes(truth: Config, config: Config) -> bool:
    """Tell whether both files state a class count. A yaml's is only a default."""
    return all(file.class_count is not None and not file.provisional for file in (truth, config))


def class_differences(truth: Config, config: Config, hint: str) -> Iterator[Problem]:
    """Compare the class counts."""
    counts = [(head.classes, head.line_of("classes")) for head in config.heads if "classes" in head.key_lines]
    for count, line in counts or [(config.class_count, config.class_line)]:
        if count is not None and count != truth.class_count:
            effect = "boxes get the wrong names" if config.has_only_names else _SHIFTED
            what = f"This has {counted(count, 'class')}, but {truth.path} has {truth.class_count}, so {effect}."
            yield codes.OTHER_CLASSES.on_line(line, what, hint)
            return


def name_differences(truth: Config, config: Config, hint: str) -> Iterator[Problem]:
    """Compare the class names in order. Where names are only for show, another number of them is a warning."""
    names, right = config.names, truth.names
    if names is None:
        return
    is_strict = config.needs_all_names or truth.needs_all_names
    if config.class_count not in (None, len(names)) or (right and len(right) != len(names)):
        count = len(right) if right and config.class_count in (None, len(names)) else config.class_count
        what = f"This lists {counted(len(names), 'class name')} for {counted(count or 0, 'class')}."
        yield (codes.OTHER_NAMES if is_strict else codes.SHOWN_NAMES).on_line(None, what, hint)
    elif right and names != right:
        index = next(index for index, (name, wanted) in enumerate(zip(names, right, strict=True)) if name != wanted)
        what = f"Class {index} is {excerpt(names[index])} here, but {excerpt(right[index])} in {truth.path}."
        yield codes.OTHER_NAMES.on_line(None, what, hint)


def tell_sizes(truth: Config, config: Config) -> bool:
    """Tell whether both files state an input size."""
    return all(file.stated_size and not file.is_size_assumed for file in (truth, config))


def size_differences(truth: Config, config: Config) -> Iterator[Problem]:
    """Compare the input sizes. A cfg or a checkpoint runs at any size, and an export may not."""
    if truth.size != config.size:
        what = f"This is for an input of {format_size(config.size)}, but {truth.path} is for {format_size(truth.size)}."
        if (truth.is_size_fixed and config.is_setting) or (config.is_size_fixed and truth.is_setting):
            yield codes.OTHER_SIZE.on_line(None, what, "Correct the setting by hand, or export the model at its size.")
        else:
            yield codes.FREE_SIZE.on_line(None, what, "That is fine if the model is meant to run at both sizes.")


def told_by_both(truth: Config, config: Config, have_strides: bool) -> dict[str, bool]:
    """Tell for each fact whether both files state it."""
    have_anchors = has_anchors(truth) and has_anchors(config)
    names, right = config.names or (), truth.names or ()
    return {
        "anchors": have_anchors,
        "masks": have_anchors and truth.tells_masks and config.tells_masks,
        "strides": have_strides,
        "classes": tell_classes(truth, config),
        "names": bool(names and right) and (len(names) == len(right) or config.needs_all_names),
        "size": tell_sizes(truth, config),
    }
