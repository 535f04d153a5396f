"""The lint rules that need a cfg's own sections."""

from collections.abc import Iterator

from ...core.model import Config
from ...core.rules import Finding, Lint
from ...core.wording import format_size
from .read import feeding_convolution
from .syntax import Cfg, parse

_SIZING_KEYS = ("anchors", "classes", "coords", "mask", "num")


def _inline_comments(cfg: Cfg, config: Config) -> Iterator[Finding]:
    for head in config.heads:
        convolution = feeding_convolution(cfg, head)
        sizing = [*map(cfg.layers[head.layer].get, _SIZING_KEYS), convolution.get("filters") if convolution else None]
        for option in sizing:
            if option and option.comment:
                what = f"darknet has no inline comments, and converters misread the one after `{option.key}`"
                yield Finding(Lint.INLINE_COMMENT, what, "move it to a line of its own", option.line)


def _new_coords(cfg: Cfg, config: Config) -> Iterator[Finding]:
    for head in config.heads:
        before = cfg.sections[head.layer]
        default = "logistic" if before.name in ("convolutional", "logistic") else "linear"
        if head.decoding.formula.activated and before.word("activation", default) != "logistic":
            what, line = "new_coords=1 applies no logistic itself", cfg.layers[head.layer].line_of("new_coords")
            yield Finding(Lint.NEW_COORDS, what, "set activation=logistic in the layer before this head", line)


def _input_size(cfg: Cfg, config: Config) -> Iterator[Finding]:
    for axis, key in enumerate(("width", "height")):
        uneven = [head for head in config.heads if head.stride and head.stride[axis] % 1]
        if uneven and (grid := uneven[0].grid):
            what = f"{key}={config.size[axis]} gives no whole stride on the {format_size(grid)} grid"
            fix = "use a multiple of the largest stride, usually 32"
            yield Finding(Lint.INPUT_SIZE, what, fix, cfg.sections[0].line_of(key))


_CHECKS = (_inline_comments, _new_coords, _input_size)


def check_sections(config: Config) -> list[Finding]:
    return [finding for check in _CHECKS for finding in check(parse(config.text), config)]
