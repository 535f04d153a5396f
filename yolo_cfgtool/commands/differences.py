"""What differs between a reference and another file, and what could be checked at all."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from ..core import codes
from ..core.errors import ConfigError
from ..core.head_order import finest_first, name_of, scales_of
from ..core.model import Head
from ..core.problems import Code, Problem
from ..core.types import Floats
from ..core.wording import counted, excerpt, format_number, format_pairs, format_size
from ..models.model import Config

FACTS = ("anchors", "masks", "strides", "classes", "names", "size", "weights")
_EXPORT_AGAIN = "Export or convert it again from the reference, or name the right reference."
_PIXEL_SLACK = 0.5  # AutoAnchor prints whole pixels
_SHARE_SLACK = 2**-10  # half precision, on either side
_SHIFTED = "outputs are read at the wrong offsets"


def differences(truth: Config, config: Config, have_strides: bool) -> tuple[list[Problem], tuple[str, ...]]:
    """Compare each fact that both files state. Return the differences, and those facts.

    Args:
        truth: The reference.
        config: The other file.
        have_strides: Each file had strides of its own, before the other completed it.

    Raises:
        ConfigError: The files have no fact in common.
    """
    if truth.heads and config.heads and not counterparts(truth, config):
        if have_strides:
            return [_other_heads(truth, config)], ("strides",)
        return [_other_heads(truth, config)], ("anchors",)
    shared = _shared_facts(truth, config, have_strides)
    if not shared:
        raise config.refusal or truth.refusal or ConfigError("The files have nothing to compare.", config.path)
    problems = [*_own_problems(truth), *_own_problems(config)]
    for fact, find in _FINDERS.items():
        if fact in shared or fact == "names":  # which must also suit the file's own class count
            problems += find(truth, config)
    return problems, shared


def _shared_facts(truth: Config, config: Config, have_strides: bool) -> tuple[str, ...]:
    shared = _facts_of(truth) & _facts_of(config)
    if have_strides:
        shared.add("strides")
    if len(truth.names or ()) != len(config.names or ()) and not config.needs_all_names:
        shared.discard("names")  # they are only for show, and cannot be paired
    return tuple(fact for fact in FACTS if fact in shared)


def _facts_of(config: Config) -> set[str]:
    is_stated = {
        "anchors": has_anchors(config),
        "masks": has_anchors(config) and config.tells_masks,
        "classes": config.class_count is not None and not config.is_provisional,
        "names": config.names,
        "size": config.stated_size,
    }
    return {fact for fact, stated in is_stated.items() if stated}


def lacking_facts(truth: Config, config: Config) -> list[str]:
    """Return the anchors and classes that the reference states, if the other file is of a kind that could too."""
    if config.purpose == "names" or config.is_provisional:
        return []
    return [fact for fact in ("anchors", "classes") if fact in _facts_of(truth)]


def _own_problems(config: Config) -> list[Problem]:
    """Return what is wrong with a deployment file. That of a config is for `lint` to report."""
    return [problem.located(config.path) for problem in config.problems] if config.purpose == "setting" else []


def has_anchors(config: Config) -> bool:
    """Tell whether a file is meant to hold anchors. Raw heads and lists of names are not."""
    return bool(config.heads) and config.refusal is None


def counterparts(truth: Config, config: Config) -> list[Head]:
    """Return the reference's head for each of the config's, at the same stride. Empty unless they all correspond."""
    if len(truth.heads) != len(config.heads):
        return []
    ours = scales_of(truth.heads)
    theirs = scales_of(config.heads)
    if ours and theirs and not np.allclose(sorted(ours), sorted(theirs), 0.1):
        return []
    by_index = dict(zip(finest_first(config.heads), finest_first(truth.heads), strict=True))
    heads = [truth.heads[by_index[index]] for index in range(len(config.heads))]
    slots_differ = [len(head.mask) for head in heads] != [len(head.mask) for head in config.heads]
    are_slots_known = all(head.mask for head in (*heads, *config.heads))
    if not (slots_differ and are_slots_known):
        return heads
    has_fixed_slots = config.editor is not None and config.editor.fixed_slots
    both_have_anchors = has_anchors(truth) and has_anchors(config)
    if has_fixed_slots or not both_have_anchors:
        return []
    return heads


def _other_heads(truth: Config, config: Config) -> Problem:
    what = f"This has {_described(config.heads)}, but {truth.path} has {_described(truth.heads)}."
    hint = "These are different networks, so start from a file for the right one."
    return codes.OTHER_HEADS.on_line(None, what, hint)


def _described(heads: Sequence[Head]) -> str:
    scales = ", ".join(format_number(scale, 2) for scale in sorted(scales_of(heads) or ()))
    text = f"{counted(sum(len(head.mask) for head in heads), 'anchor')} on {counted(len(heads), 'head')}"
    return f"{text} at strides {scales}" if scales else text


def _other_anchors(truth: Config, config: Config) -> Iterator[Problem]:
    """Compare the anchors of each head, slot by slot."""
    heads = counterparts(truth, config)
    for rank, index in enumerate(finest_first(config.heads)):
        head = config.heads[index]
        right = heads[index]
        name = f"Head {rank + 1} from the finest"
        if head.stride:
            name = name_of(head).capitalize()
        elif right.stride:
            name = name_of(right).capitalize()
        theirs = f"{truth.path} has {format_pairs(right.anchors or (), 2)}"
        if head.fault or not head.anchors:
            what = f"{name} has no usable anchors, but {theirs}. {head.fault or ''}".strip()
        elif effect := _effect(np.array(head.anchors), np.array(right.anchors)):
            what = f"{name} has {format_pairs(head.anchors, 2)}, but {theirs}, so {effect}."
        elif config.editor and config.editor.whole_anchors and (np.array(head.anchors) % 1).any():
            what = f"{name} has {format_pairs(head.anchors, 2)}, but its runtime stores only whole numbers."
        else:
            continue
        yield codes.OTHER_ANCHORS.on_line(head.line_of("anchors"), what, _advice(codes.OTHER_ANCHORS, truth, config))


def _effect(used: Floats, trained: Floats) -> str | None:
    """Say what decoding with `used` does to boxes, at worst."""
    if used.shape != trained.shape:
        return _SHIFTED
    is_off = np.abs(used - trained) > _PIXEL_SLACK + _SHARE_SLACK * np.maximum(used, trained)
    logs = np.log(used / trained) * is_off
    effects = []
    for side, (more, less) in zip(logs.T, (("wide", "narrow"), ("tall", "short")), strict=True):
        worst = side[np.abs(side).argmax()]
        factor = math.exp(abs(worst))
        amount = f"{abs(math.exp(worst) - 1):.1%}"
        if factor >= 1.25:
            amount = f"{factor:.1f} times"
        if worst > 0:
            effects.append(f"{amount} too {more}")
        elif worst < 0:
            effects.append(f"{amount} too {less}")
    if not effects:
        return None
    return f"boxes come out up to {' and '.join(effects)}"


def _other_classes(truth: Config, config: Config) -> Iterator[Problem]:
    if config.purpose == "names" and truth.names:  # the names say more
        return
    counts = [(head.classes, head.line_of("classes")) for head in config.heads if "classes" in head.key_lines]
    for count, line in counts or [config.stated_classes or (config.class_count, config.heads[0].line)]:
        if count is not None and count != truth.class_count:
            effect = "boxes get the wrong names" if config.purpose == "names" else _SHIFTED
            what = f"This has {counted(count, 'class')}, but {truth.path} has {truth.class_count}, so {effect}."
            yield codes.OTHER_CLASSES.on_line(line, what, _advice(codes.OTHER_CLASSES, truth, config))
            return


def _other_names(truth: Config, config: Config) -> Iterator[Problem]:
    """Compare the class names in order. Where names are only for show, another number of them is a warning."""
    if config.names is None:
        return
    names = config.names
    right = truth.names or names
    hint = _advice(codes.OTHER_NAMES, truth, config)
    for count in (config.class_count, len(right)):
        if count is not None and count != len(names):
            kind = codes.OTHER_NAMES if config.needs_all_names or truth.needs_all_names else codes.SHOWN_NAMES
            what = f"This lists {counted(len(names), 'class name')} for {counted(count, 'class')}."
            yield kind.on_line(None, what, hint)
            return
    for index, (name, wanted) in enumerate(zip(names, right, strict=True)):
        if name != wanted:
            what = f"Class {index} is {excerpt(name)} here, but {excerpt(wanted)} in {truth.path}."
            yield codes.OTHER_NAMES.on_line(None, what, hint)
            return


def _other_size(truth: Config, config: Config) -> Iterator[Problem]:
    """Compare the input sizes. A cfg or a checkpoint runs at any size, and an export may not."""
    if truth.size != config.size:
        what = f"This is for an input of {format_size(config.size)}, but {truth.path} is for {format_size(truth.size)}."
        if (truth.is_size_fixed and config.purpose == "setting") or (
            config.is_size_fixed and truth.purpose == "setting"
        ):
            yield codes.OTHER_SIZE.on_line(None, what, "Correct this file by hand, or export the model at its size.")
        else:
            yield codes.FREE_SIZE.on_line(None, what, "That is fine if the model is meant to run at both sizes.")


_FINDERS = {"anchors": _other_anchors, "classes": _other_classes, "names": _other_names, "size": _other_size}


def has_other_layers(truth: Config, config: Config) -> bool:
    """Tell whether a file's layers are for another number of classes than the reference has."""
    is_fixed = config.editor is not None and config.editor.classes == "in layers"
    return is_fixed and "classes" in _facts_of(truth) and truth.class_count != config.class_count


def copied_kinds(truth: Config, config: Config) -> list[Code]:
    """Return the kinds of difference that `update --from` removes from this file."""
    if config.editor is None or has_other_layers(truth, config):
        return []
    kinds = [codes.OTHER_ANCHORS]
    if config.editor.classes == "written":
        kinds.append(codes.OTHER_CLASSES)
    if truth.names and config.editor.with_names(config, truth.names):
        kinds.append(codes.OTHER_NAMES)
    return kinds


def _advice(kind: Code, truth: Config, config: Config) -> str:
    if kind in copied_kinds(truth, config):
        return "`update --from` fixes that."
    if kind is codes.OTHER_NAMES or config.purpose == "names":
        return "Put in the names that the model was trained with."
    if has_other_layers(truth, config):
        return f"Its layers fix the class count. {_EXPORT_AGAIN}"
    return "Change it by hand, together with every number that depends on it." if config.editor else _EXPORT_AGAIN
