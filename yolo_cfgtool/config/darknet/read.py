"""Cfg text as a Config."""

from __future__ import annotations

import re

from ... import limits
from ...errors import counted, excerpt
from ...model import Config, Head, Notice, Size, format_size
from ..findings import Findings
from .heads import read_head
from .shapes import Shape, trace
from .syntax import HEAD_KINDS, LONE_CR, Cfg, Option, Section, leading_integer, parse, squeeze

_VITAL_KEYS = {"anchors", "classes", "filters", "height", "letter_box", "mask", "num", "stride", "width"}
_UNUSUAL_BLANK = re.compile(r"[^\S \t]|[\u200b\ufeff]")


def read(text: str, size: Size | None, findings: Findings) -> Config:
    cfg = parse(text)
    if not any(section.name.lower() in map(str.lower, HEAD_KINDS) for section in cfg.sections):
        _check_characters(cfg, findings)
        message = "has no [region], [yolo] or [Gaussian_yolo] head; give the cfg of a detector that uses anchors"
        raise findings.unparsable(None, message)
    _check_text(text, cfg, findings)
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


def _check_text(text: str, cfg: Cfg, findings: Findings) -> None:
    """What darknet would read otherwise than it is meant."""
    if text.startswith("\ufeff"):
        findings.error(1, "bom", "darknet crashes on a byte order mark; save the file as UTF-8 without one")
    if match := LONE_CR.search(text.rstrip()):
        line = text.count("\n", 0, match.start()) + 1
        findings.error(line, "syntax", "darknet does not end a line at a lone CR; save the file with LF line endings")
    _check_characters(cfg, findings)
    for option in cfg.preamble[:1]:
        message = f"{excerpt(option.key)} stands before the first section; move it under [net], or put # before it"
        findings.error(option.line, "syntax", message)
    for section in cfg.sections:
        if squeeze(section.header).partition("]")[2]:
            message = "darknet loses a layer that has text after its header; move that text to a line of its own"
            findings.error(section.line, "header-comment", message)
        _check_options(section, findings)


def _check_characters(cfg: Cfg, findings: Findings) -> None:
    """Faults that can hide a whole head."""
    for section in cfg.sections:
        if "]" not in section.header:
            findings.refuse(section.line, "syntax", f"{excerpt(section.header)} lacks its closing bracket; add it")
    lines = [(section.line, section.header.partition("]")[0]) for section in cfg.sections]
    for options in (cfg.preamble, *(section.options for section in cfg.sections)):
        lines += [(option.line, option.key + option.value) for option in options]
    for line, content in sorted(lines):
        if not content.isascii() and (blank := _UNUSUAL_BLANK.search(content)):
            message = f"darknet does not skip the invisible character U+{ord(blank[0]):04X}; delete it"
            findings.refuse(line, "syntax", message)
        elif content.startswith("<<<<<<<"):
            findings.refuse(line, "syntax", "a merge conflict starts here; resolve it first")


def _check_options(section: Section, findings: Findings) -> None:
    first_lines: dict[str, int] = {}
    previous = None
    for option in section.options:
        if option.rest is None and previous in ("anchors", "mask") and option.key[0] in "0123456789.,":
            message = f"a value cannot continue on the next line; join this line to `{previous}`"
            findings.refuse(option.line, "syntax", message)
        elif option.rest is None:
            findings.error(
                option.line, "syntax", f"{excerpt(option.key)} is no key=value; correct it, or put # before it"
            )
        elif (
            option.key not in _VITAL_KEYS and option.key.lower() in _VITAL_KEYS and not section.get(option.key.lower())
        ):
            message = f"darknet ignores {excerpt(option.key)}, as keys are lower case; write {option.key.lower()}"
            findings.refuse(option.line, "syntax", message)
        elif option is section.get(option.key) and _lacks_its_number(section, option):
            message = f"darknet reads {option.key}={excerpt(option.value)} as 0; write a plain number, without quotes"
            findings.refuse(option.line, "syntax", message)
        elif squeeze(option.rest) and first_lines.setdefault(option.key, option.line) != option.line:
            message = f"{excerpt(option.key)} is set at line {first_lines[option.key]} too, and darknet uses that one"
            findings.warn(option.line, "duplicate-key", f"{message}; delete one of them")
        previous = option.key


def _lacks_its_number(section: Section, option: Option) -> bool:
    keys = ("width", "height") if section.name == "net" else ("classes", "num") if section.name in HEAD_KINDS else ()
    return option.key in keys and leading_integer(option.value) is None
