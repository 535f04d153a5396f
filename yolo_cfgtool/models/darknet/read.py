"""Cfg text as a Config."""

from ...core import limits
from ...core.head_kinds import CFG_HEADS
from ...core.model import Config, Head
from ...core.rules import Lint, Notice, Warn
from ...core.trainers.darknet import ALEXEYAB
from ...core.types import Resize, Size
from ...core.wording import counted, format_size, option
from ..source import Source
from .heads import read_head
from .pitfalls import check_characters, check_text
from .shapes import Shape, trace
from .syntax import Cfg, Section, parse


def read(source: Source) -> Config:
    trainer = source.trainer(ALEXEYAB)
    cfg = parse(source.plain_text(), trainer.dialect)
    if not any(section.name.lower() in map(str.lower, CFG_HEADS) for section in cfg.sections):
        check_characters(cfg, source)
        *others, last = (f"[{name}]" for name in CFG_HEADS)
        what = f"has no {', '.join(others)} or {last} head"
        raise source.unparsable(None, f"{what}; give the cfg of a detector that uses anchors")
    check_text(cfg, trainer.dialect, source)
    net = cfg.sections[0]
    if net.name != "net":
        raise source.unparsable(net.line, "the first section is not [net]; start the file with it")

    size, warnings = _input_size(net, source.options.size, source)
    shapes = trace(cfg.layers, Shape(size, net.integer("channels", 0)), source)
    indices = [index for index, layer in enumerate(cfg.layers) if layer.name in CFG_HEADS]
    grids = [shapes[index].known_size for index in indices]
    heads = []
    for index, stride in zip(
        indices, source.strides([grid and (size[0] / grid[0], size[1] / grid[1]) for grid in grids]), strict=True
    ):
        heads.append(read_head(cfg.layers[index], index, shapes[index], stride, size, source))
        source.limit_anchors(max(len(heads), sum(len(head.mask) for head in heads)), heads[-1].line)
        _check_filters(heads[-1], cfg, shapes[index], source)
    resize: Resize = "letterbox" if net.integer("letter_box", 0) else trainer.resize
    findings = tuple(source.findings)
    return Config(
        source.path, "cfg", size, resize, tuple(heads), source.text, findings, warnings, trainer, options=source.options
    )


def feeding_convolution(cfg: Cfg, head: Head) -> Section | None:
    before = cfg.before(head)
    return before if before.name == "convolutional" and not cfg.section_of(head).place_of("from") else None


def _input_size(net: Section, asked: Size | None, source: Source) -> tuple[Size, tuple[Notice, ...]]:
    declared = net.integer("width", 0), net.integer("height", 0)
    if not all(0 < side <= limits.PIXELS for side in declared):
        if asked is None:
            message = "[net] has no usable width and height; set them there, or pass " + option("size")
            raise source.unparsable(net.line, message)
    elif asked and asked != declared:
        what = f"{option('size')} is {format_size(asked)}, but [net] says {format_size(declared)} and is left as it is"
        return asked, (Warn.SIZE.notice(what, "set width and height there if you train at this size"),)
    return asked or declared, ()


def _check_filters(head: Head, cfg: Cfg, shape: Shape, source: Source) -> None:
    needed = len(head.mask) * head.decoding.entries(head.class_count)
    convolution = feeding_convolution(cfg, head)
    channels = convolution.integer("filters", 1) if convolution else shape.channels
    if not head.mask or channels in (None, needed):
        return
    sum_ = f"{counted(len(head.mask), 'anchor')} x ({head.decoding.entries(0)} + {counted(head.class_count, 'class')})"
    if convolution:
        what = f"filters={channels}, but the head at line {head.line} needs {sum_}"
        source.report(Lint.FILTERS, convolution.line_of("filters"), what, f"set filters={needed}")
    else:
        what = f"this head gets {channels} channels, but needs {sum_}"
        source.report(
            Lint.FILTERS, head.line, what, f"feed it a convolution with filters={needed}", severity=shape.doubt
        )
