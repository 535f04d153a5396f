"""Whether the fork reads each key of a cfg as it is meant."""

import difflib
import re
from collections.abc import Iterable, Iterator

from ..core import codes
from ..core.problems import Problem
from ..core.wording import counted, excerpt, format_size, option
from ..models.darknet.config import DarknetConfig
from ..models.darknet.operations import WEIGHTINGS, Shortcut
from ..models.darknet.syntax import LIST_KEYS, squeeze
from ..trainers.darknet import FORKS

_LOOSE_LINE = re.compile(r"\s*(?:(?P<remark>;.*=)|\[[^\]]*[ \t][^\]]*\]|\w+[ \t]+\w[^=#]*=)")
_SIZING_KEYS = ("anchors", "classes", "coords", "mask", "num")
_OWN_LINE = "Move the comment to a line of its own."


def check(config: DarknetConfig) -> Iterator[Problem]:
    """Run all checks of this module."""
    finders = (
        _inline_comments,
        _activations,
        _head_activations,
        _shortcut_weights,
        unknown_keys,
        _counts,
        _strict_syntax,
        _input_size,
    )
    for find in finders:
        yield from find(config)


def _shortcut_weights(config: DarknetConfig) -> Iterator[Problem]:
    title = config.trainer_record.title
    for layer in config.layers:
        shortcut = layer.operation
        if not isinstance(shortcut, Shortcut) or shortcut.weighting == "none":
            continue
        line = layer.section.line_of("weights_type")
        if shortcut.weighting not in WEIGHTINGS:
            what = f"{title} stops at this `weights_type`."
            yield codes.SHORTCUT_WEIGHTS.on_line(line, what, "Write per_feature, per_channel or none.")
        elif shortcut.normalisation not in layer.section.dialect.shortcut_normalisations:
            what = f"{title} stops at a [shortcut] with `weights_type` and no `weights_normalization` that it takes."
            yield codes.SHORTCUT_WEIGHTS.on_line(line, what, "Add weights_normalization=relu or softmax.")


def _inline_comments(config: DarknetConfig) -> Iterator[Problem]:
    for head in config.heads:
        convolution = config.cfg.feeding_convolution(head)
        sizing = [
            *map(config.cfg.section_of(head).get, _SIZING_KEYS),
            convolution.get("filters") if convolution else None,
        ]
        for entry in sizing:
            if entry and entry.comment:
                what = f"Darknet has no inline comments, and converters misread the one after `{entry.key}`."
                yield codes.INLINE_COMMENT.on_line(entry.line, what, _OWN_LINE)


def _activations(config: DarknetConfig) -> Iterator[Problem]:
    known = config.trainer_record.dialect.activations
    for layer in config.cfg.layers:
        for key in ("activation", "lstm_activation"):
            entry = layer.get(key)
            if not entry or layer.name not in layer.dialect.keys or layer.word(key) in known:
                continue
            if squeeze(entry.value) in known:
                yield codes.ACTIVATION.on_line(
                    entry.line, "The comment becomes part of the activation's name.", _OWN_LINE
                )
            else:
                hint = _did_you_mean(entry.value, known) or "Use one that the fork has, such as leaky."
                yield codes.ACTIVATION.on_line(entry.line, f"The activation {excerpt(entry.value)} is unknown.", hint)


def _head_activations(config: DarknetConfig) -> Iterator[Problem]:
    cfg = config.cfg
    for head in config.heads:
        before = cfg.before(head)
        activation = config.layers[(head.layer or 0) - 1].activation
        if head.decoding.formula.activated:
            if activation != "logistic":
                what = "new_coords=1 applies no logistic itself."
                hint = "Set activation=logistic in the layer before it."
                yield codes.NEW_COORDS.on_line(cfg.section_of(head).line_of("new_coords"), what, hint)
        elif activation != "linear" and activation in before.dialect.activations and cfg.feeding_convolution(head):
            default = "" if before.get("activation") else " by default"
            what = (
                f"The head at line {head.line} needs raw values, but this layer's activation is {activation}{default}."
            )
            yield codes.HEAD_ACTIVATION.on_line(before.line_of("activation"), what, "Set activation=linear.")


def unknown_keys(config: DarknetConfig) -> Iterator[Problem]:
    """Find keys that the fork does not read. They spoil training if another fork reads them, or they look misspelt."""
    for section in config.cfg.sections:
        for entry in section.options:
            if entry.bare or entry.empty or section.reads(entry.key):
                continue
            forks = [fork.name for fork in FORKS if entry.key in fork.dialect.keys.get(section.name, ())]
            hint = ""
            if forks:
                hint = f"Delete it, or give {option('trainer')} a fork that reads it: {' or '.join(forks)}."
            elif not any(entry.key in keys for keys in section.dialect.keys.values()):
                hint = _did_you_mean(
                    entry.key, (key for key in section.dialect.keys[section.name] if not section.get(key))
                )
            what = f"{excerpt(entry.key)} is not a key of [{section.name}]."
            yield (codes.MISSPELT_KEY if hint else codes.UNKNOWN_KEY).on_line(entry.line, what, hint or "Delete it.")


def _did_you_mean(word: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(word.lower(), sorted(known), 1, 0.82)
    return f"Did you mean {close[0]}?" if close else ""


def _counts(config: DarknetConfig) -> Iterator[Problem]:
    net = config.cfg.net
    if net.integer("channels", 0) < 1:
        yield codes.CHANNELS.on_line(
            net.line_of("channels"), "`channels` has no default.", "Set channels=3 for colour images."
        )
    for head in config.heads:
        section = config.cfg.section_of(head)
        if (count := len(section.items("counters_per_class"))) not in (0, head.class_count):
            what = f"`counters_per_class` has {counted(count, 'number')} for {counted(head.class_count, 'class')}."
            yield codes.CLASS_COUNTERS.on_line(
                section.line_of("counters_per_class"), what, "Give one for each, or delete it."
            )


def _strict_syntax(config: DarknetConfig) -> Iterator[Problem]:
    """Find what the older forks accept, and a strict one stops at."""
    if not config.trainer_record.dialect.strict:
        return
    stops = f"{config.trainer_record.title} stops at"
    lines = config.text.split("\n")
    for number, line in enumerate(lines, 1):
        if (match := _LOOSE_LINE.match(line)) and match["remark"]:
            yield codes.SYNTAX.on_line(number, f"{stops} a comment that starts with a semicolon.", "Start it with #.")
        elif match:
            yield codes.SYNTAX.on_line(number, f"{stops} blanks in a name.", "Delete them.")
    for entry in (entry for section in config.cfg.sections for entry in section.options):
        if not entry.bare and entry.key not in (*LIST_KEYS, "map", "tree") and entry.items()[0].number:
            value = lines[min(entry.line, len(lines)) - 1].partition("=")[2].partition("#")[0].strip()
            if not re.fullmatch(r"[-.0-9]+", value):
                yield codes.SYNTAX.on_line(entry.line, f"{stops} {excerpt(value)}.", "Write one plain number.")
    for key, side in zip(("width", "height"), config.size, strict=True):
        if side % 32:
            number = config.cfg.net.line_of(key)
            yield codes.REFUSED_INPUT_SIZE.on_line(number, f"{stops} {key}={side}.", "Use a multiple of 32.")


def _input_size(config: DarknetConfig) -> Iterator[Problem]:
    for axis, key in enumerate(("width", "height")):
        uneven = [head for head in config.heads if head.stride and head.stride[axis] % 1]
        if uneven and (grid := uneven[0].grid):
            what = f"{key}={config.size[axis]} gives no whole stride on the {format_size(grid)} grid."
            yield codes.INPUT_SIZE.on_line(
                config.cfg.net.line_of(key), what, "Use a multiple of the largest stride, usually 32."
            )
