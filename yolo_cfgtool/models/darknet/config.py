"""Cfg text as a Config."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from ...core import limits
from ...core.head_kinds import CFG_HEADS
from ...core.model import Head
from ...core.rules import Finding, Lint, Notice, Warn
from ...core.types import Floats, Resize, Size
from ...core.wording import counted, format_size, option
from ...trainers.darknet import ALEXEYAB, Darknet
from ..model import Needs, TrainableConfig
from ..source import Source
from .heads import read_head
from .pitfalls import check_characters, check_text
from .shapes import Shape, trace
from .syntax import Cfg, Section, parse


@dataclass(frozen=True, kw_only=True)
class DarknetConfig(TrainableConfig):
    """A cfg with its parsed sections. What `check` never needs is imported late, because a hook pays for it."""

    program: Darknet = field(repr=False)
    cfg: Cfg = field(repr=False, compare=False)

    def rewrite(self, anchors: Sequence[Floats] | None, classes: int | None) -> str:
        from .edit import rewrite

        return rewrite(self, self.cfg, anchors, classes)

    def lint(self) -> Iterable[Finding]:
        from .lint import check_sections

        return check_sections(self, self.cfg)

    def training_problems(self) -> Iterable[Finding]:
        from .training import check_training

        return check_training(self.cfg, self.program)

    def most_boxes(self) -> int:
        last = self.heads[-1]
        return self.cfg.section_of(last).integer("max", self.program.most_boxes(last.kind))

    def set_up(self, needs: Needs) -> tuple[str, list[str]]:
        from .set_up import set_up

        return set_up(self, self.cfg, needs)


def read(source: Source) -> DarknetConfig:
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
    return DarknetConfig(
        source.path,
        "cfg",
        size,
        resize,
        tuple(heads),
        source.text,
        findings,
        warnings,
        program=trainer,
        options=source.options,
        cfg=cfg,
    )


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
    convolution = cfg.feeding_convolution(head)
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
