"""The lint warnings that need a cfg's own sections."""

from __future__ import annotations

from ...model import Config, format_size
from ..findings import Findings
from .read import feeding_convolution
from .syntax import Cfg, Section, squeeze

_SIZING_KEYS = ("anchors", "classes", "coords", "mask", "num")


def check_sections(cfg: Cfg, config: Config, findings: Findings) -> None:
    for head in config.heads:
        section, convolution = cfg.layers[head.layer], feeding_convolution(cfg, head)
        sizing = [*map(section.get, _SIZING_KEYS), convolution.get("filters") if convolution else None]
        for option in filter(None, sizing):
            if option.comment:
                what = f"darknet has no inline comments, and converters misread the one after `{option.key}`"
                findings.warn(option.line, "inline-comment", f"{what}; move it to a line of its own")
        if head.decoding.variant == "new_coords" and not _is_logistic(cfg.sections[head.layer]):
            message = "new_coords=1 applies no logistic itself; set activation=logistic in the layer before this head"
            findings.warn(section.line_of("new_coords"), "new-coords", message)
    _check_input_size(cfg.sections[0], config, findings)


def _is_logistic(layer: Section) -> bool:
    activation = layer.get("activation")
    if activation is None:
        return layer.name in ("convolutional", "logistic")  # darknet's default activation
    return squeeze(activation.rest or "") == "logistic"


def _check_input_size(net: Section, config: Config, findings: Findings) -> None:
    for axis, key in enumerate(("width", "height")):
        uneven = [head for head in config.heads if head.stride and head.stride[axis] % 1]
        if uneven and (grid := uneven[0].grid):
            what = f"{key}={config.size[axis]} gives no whole stride on the {format_size(grid)} grid"
            findings.warn(net.line_of(key), "input-size", f"{what}; use a multiple of the largest stride, usually 32")
