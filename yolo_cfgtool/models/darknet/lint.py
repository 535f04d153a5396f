"""The lint rules that need a cfg's own sections."""

import difflib
import re
from collections.abc import Iterable, Iterator

from ...core.rules import Finding, Lint
from ...core.wording import counted, excerpt, format_size
from ...trainers.darknet import FORKS
from ..model import Config
from .syntax import Cfg, squeeze

_LOOSE_LINE = re.compile(r"\s*(?:(?P<remark>;.*=)|\[[^\]]*[ \t][^\]]*\]|\w+[ \t]+\w[^=#]*=)")
_NO_NUMBERS = (
    "anchors",
    "counters_per_class",
    "from",
    "layers",
    "map",
    "mask",
    "scales",
    "seq_scales",
    "steps",
    "tree",
)
_SIZING_KEYS = ("anchors", "classes", "coords", "mask", "num")


def _inline_comments(cfg: Cfg, config: Config) -> Iterator[Finding]:
    for head in config.heads:
        convolution = cfg.feeding_convolution(head)
        sizing = [*map(cfg.section_of(head).get, _SIZING_KEYS), convolution.get("filters") if convolution else None]
        for option in sizing:
            if option and option.comment:
                what = f"darknet has no inline comments, and converters misread the one after `{option.key}`"
                yield Finding(Lint.INLINE_COMMENT, what, "move it to a line of its own", option.line)


def _activations(cfg: Cfg, config: Config) -> Iterator[Finding]:
    known = cfg.sections[0].dialect.activations
    for layer in cfg.layers:
        for key in ("activation", "lstm_activation") if layer.name in layer.dialect.keys else ():
            if (option := layer.get(key)) and layer.word(key) not in known:
                what, fix = f"the activation {excerpt(option.value)} is unknown", _did_you_mean(option.value, known)
                if squeeze(option.value) in known:
                    what, fix = "the comment becomes part of the activation's name", "move it to a line of its own"
                yield Finding(Lint.ACTIVATION, what, fix or "use one that the fork has, such as leaky", option.line)


def _head_activations(cfg: Cfg, config: Config) -> Iterator[Finding]:
    for head in config.heads:
        before = cfg.before(head)
        activation = before.word("activation", "logistic" if before.name in ("convolutional", "logistic") else "linear")
        if head.decoding.formula.activated:
            if activation != "logistic":
                what, line = "new_coords=1 applies no logistic itself", cfg.section_of(head).line_of("new_coords")
                fix = "set activation=logistic in the layer before this head"
                yield Finding(Lint.NEW_COORDS, what, fix, line, spoils_training=True)
        elif activation != "linear" and activation in before.dialect.activations and cfg.feeding_convolution(head):
            what = f"the head at line {head.line} needs raw values, but this layer's activation is {activation}"
            what += "" if before.get("activation") else " by default"
            yield Finding(Lint.HEAD_ACTIVATION, what, "set activation=linear", before.line_of("activation"))


def _unknown_keys(cfg: Cfg, config: Config) -> Iterator[Finding]:
    for section in cfg.sections:
        for option in section.options:
            if not (option.bare or option.empty or section.reads(option.key)):
                forks = [fork.name for fork in FORKS if option.key in fork.dialect.keys.get(section.name, ())]
                is_typo = not any(option.key in keys for keys in section.dialect.keys.values())
                unset = {key for key in section.dialect.keys[section.name] if is_typo and not section.get(key)}
                fix = (
                    f"delete it, or name a trainer that reads it: {' or '.join(forks)}"
                    if forks
                    else _did_you_mean(option.key, unset)
                )
                what = f"{excerpt(option.key)} is no key of [{section.name}]"
                yield Finding(Lint.UNKNOWN_KEY, what, fix or "delete it", option.line, spoils_training=bool(fix))


def _did_you_mean(word: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(word.lower(), sorted(known), 1, 0.82)
    return f"write {close[0]}, if that is meant" if close else ""


def _counts(cfg: Cfg, config: Config) -> Iterator[Finding]:
    net = cfg.sections[0]
    if net.integer("channels", 0) < 1:
        yield Finding(
            Lint.CHANNELS, "`channels` has no default", "set channels=3 for colour images", net.line_of("channels")
        )
    for head in config.heads:
        section = cfg.section_of(head)
        if (count := len(section.items("counters_per_class"))) not in (0, head.class_count):
            what = f"`counters_per_class` has {counted(count, 'number')} for {counted(head.class_count, 'class')}"
            yield Finding(
                Lint.CLASS_COUNTERS, what, "give one per class, or delete it", section.line_of("counters_per_class")
            )


def _strict_syntax(cfg: Cfg, config: Config) -> Iterator[Finding]:
    """What the older forks pass over, and a strict one stops at."""
    if not cfg.sections[0].dialect.strict:
        return
    stops, lines = f"{config.program.title} stops at", config.text.split("\n")
    for number, line in enumerate(lines, 1):
        if match := _LOOSE_LINE.match(line):
            what, fix = (
                ("a comment that starts with ;", "use #") if match["remark"] else ("blanks in a name", "delete them")
            )
            yield Finding(Lint.SYNTAX, f"{stops} {what}", fix, number)
    for section in cfg.sections:
        for option in section.options:
            if not option.bare and option.key not in _NO_NUMBERS and option.items()[0].number:
                value = lines[min(option.line, len(lines)) - 1].partition("=")[2].partition("#")[0].strip()
                if not re.fullmatch(r"[-.0-9]+", value):
                    yield Finding(Lint.SYNTAX, f"{stops} {excerpt(value)}", "write one plain number", option.line)
    for key, side in zip(("width", "height"), config.size, strict=True):
        if side % 32:
            yield Finding(
                Lint.INPUT_SIZE,
                f"{stops} {key}={side}",
                "use a multiple of 32",
                cfg.sections[0].line_of(key),
                severity="error",
            )


def _input_size(cfg: Cfg, config: Config) -> Iterator[Finding]:
    for axis, key in enumerate(("width", "height")):
        uneven = [head for head in config.heads if head.stride and head.stride[axis] % 1]
        if uneven and (grid := uneven[0].grid):
            what = f"{key}={config.size[axis]} gives no whole stride on the {format_size(grid)} grid"
            fix = "use a multiple of the largest stride, usually 32"
            yield Finding(Lint.INPUT_SIZE, what, fix, cfg.sections[0].line_of(key))


_CHECKS = (_inline_comments, _activations, _head_activations, _unknown_keys, _counts, _strict_syntax, _input_size)


def check_sections(config: Config, cfg: Cfg) -> list[Finding]:
    return [finding for check in _CHECKS for finding in check(cfg, config)]
