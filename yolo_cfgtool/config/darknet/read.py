"""Cfg text as a Config."""

from __future__ import annotations

from ... import limits
from ...errors import counted
from ...model import Config, Head, Notice, Size, format_size
from ..findings import Findings
from .heads import read_head
from .pitfalls import check_characters, check_text
from .shapes import Shape, trace
from .syntax import HEAD_KINDS, Cfg, Section, parse


def read(text: str, size: Size | None, findings: Findings) -> Config:
    cfg = parse(text)
    if not any(section.name.lower() in map(str.lower, HEAD_KINDS) for section in cfg.sections):
        check_characters(cfg, findings)
        message = "has no [region], [yolo] or [Gaussian_yolo] head; give the cfg of a detector that uses anchors"
        raise findings.unparsable(None, message)
    check_text(text, cfg, findings)
    net = cfg.sections[0]
    if net.name != "net":
        raise findings.unparsable(net.line, "the first section is not [net]; start the file with it")

    size, warnings = _input_size(net, size, findings)
    shapes = trace(cfg.layers, Shape(size, net.integer("channels", 0)), findings)
    heads = []
    for index, layer in enumerate(cfg.layers):
        if layer.name in HEAD_KINDS:
            heads.append(read_head(layer, index, shapes[index], size, findings))
            findings.limit_anchors(max(len(heads), sum(len(head.mask) for head in heads)), layer.line)
            _check_filters(heads[-1], cfg, shapes[index].channels, findings)
    resize = "letterbox" if net.integer("letter_box", 0) else "stretch"
    return Config(findings.path, "cfg", size, resize, tuple(heads), text, tuple(findings.problems), warnings)


def feeding_convolution(cfg: Cfg, head: Head) -> Section | None:
    before = cfg.sections[head.layer]  # sections run one ahead of layers, because of [net]
    return before if before.name == "convolutional" and not cfg.layers[head.layer].get("from") else None


def _input_size(net: Section, asked: Size | None, findings: Findings) -> tuple[Size, tuple[Notice, ...]]:
    declared = net.integer("width", 0), net.integer("height", 0)
    if not all(0 < side <= limits.PIXELS for side in declared):
        if asked is None:
            message = "[net] has no usable width and height; set them there, or pass --size"
            raise findings.unparsable(net.line, message)
    elif asked and asked != declared:
        message = f"--size is {format_size(asked)}, but [net] says {format_size(declared)} and is left as it is"
        return asked, (Notice("size", f"{message}; set width and height there if you train at this size"),)
    return asked or declared, ()


def _check_filters(head: Head, cfg: Cfg, channels: int | None, findings: Findings) -> None:
    needed = len(head.mask) * head.decoding.entries(head.classes)
    convolution = feeding_convolution(cfg, head)
    channels = convolution.integer("filters", 1) if convolution else channels
    if not head.mask or channels in (None, needed):
        return
    sum_ = f"{counted(len(head.mask), 'anchor')} x ({head.decoding.entries(0)} + {counted(head.classes, 'class')})"
    if convolution:
        message = f"filters={channels}, but the head at line {head.line} needs {sum_}; set filters={needed}"
        findings.error(convolution.line_of("filters"), "filters", message)
    else:
        message = f"this head gets {channels} channels, but needs {sum_}; feed it a convolution with filters={needed}"
        findings.error(head.line, "filters", message)
