"""Cfg text as a Config."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ...core import codes, limits
from ...core.head_kinds import CFG_HEADS
from ...core.model import Head
from ...core.problems import Problem
from ...core.types import Floats, Size
from ...core.wording import counted, format_size, option
from ...trainers.darknet import ALEXEYAB, Darknet
from ..graph import Branch, Graph, Removal
from ..model import Editor, TrainableConfig
from ..source import Source
from .heads import read_head
from .layers import Layer, build_layers
from .operations import Convolution
from .pitfalls import check_characters, check_text
from .shapes import Shape
from .syntax import Cfg, Section, parse


@dataclass(frozen=True, kw_only=True, repr=False)
class DarknetConfig(TrainableConfig):
    """A cfg with its parsed sections. What `check` never needs is imported late, because a hook pays for it."""

    trainer_record: Darknet
    cfg: Cfg = field(compare=False)
    layers: Sequence[Layer] = field(compare=False)

    @property
    def written_size(self) -> Size:
        """The input that [net] gives, whatever size the cfg is read for."""
        return self.cfg.net.integer("width", 0), self.cfg.net.integer("height", 0)

    @cached_property
    def graph(self) -> Graph:
        from .graph import make_graph

        return make_graph(self, self.cfg, self.layers)

    def require_changeable_heads(self) -> None:
        from .layer_edits import require_changeable

        require_changeable(self, self.cfg)

    def with_layers(self, change: Branch | Removal) -> str:
        from .layer_edits import with_branch, without_layers

        if isinstance(change, Branch):
            return with_branch(self.text, self.cfg, change)
        return without_layers(self.text, self.cfg, self.layers, change)

    def max_of_heads(self) -> list[int]:
        """Return each head's `max`, which has a default."""
        return [
            self.cfg.section_of(head).integer("max", self.trainer_record.most_boxes(head.kind)) for head in self.heads
        ]

    def most_boxes(self) -> int:
        return self.max_of_heads()[-1]


def _rewrite(config: DarknetConfig, anchors: Sequence[Floats] | None, classes: int | None) -> str:
    from .edit import rewrite

    return rewrite(config, config.cfg, anchors, classes)


def read(source: Source) -> DarknetConfig:
    """Read a cfg as its fork does, and note what is wrong with it in `source`."""
    trainer = source.trainer(ALEXEYAB)
    cfg = _parsed(source, trainer)
    size, warnings = _input_size(cfg.net, source.options.size, source)
    layers = build_layers(cfg.layers, Shape(size, cfg.net.integer("channels", 0)), source)
    heads = _read_heads(layers, size, source)
    classes_agree = len({head.classes for head in heads}) == 1
    for head in heads:
        _check_filters(head, cfg, layers, classes_agree, source)
    return DarknetConfig(
        path=source.path,
        format="cfg",
        purpose="config",
        trainer_record=trainer,
        options=source.options,
        text=source.text,
        problems=tuple(source.problems),
        warnings=warnings,
        heads=tuple(heads),
        stated_size=size,
        stated_resize="letterbox" if cfg.net.flag("letter_box") else None,
        editor=Editor(_rewrite),
        cfg=cfg,
        layers=layers,
    )


def _parsed(source: Source, trainer: Darknet) -> Cfg:
    cfg = parse(source.plain_text(), trainer.dialect)
    if not any(section.name.lower() in map(str.lower, CFG_HEADS) for section in cfg.sections):
        check_characters(cfg, source)
        *others, last = (f"[{name}]" for name in CFG_HEADS)
        what = f"This has no {', '.join(others)} or {last} head."
        raise source.unparsable(None, f"{what} Give the cfg of a detector that uses anchors.")
    check_text(cfg, trainer.dialect, source)
    first = cfg.sections[0]
    if first.name != "net":
        raise source.unparsable(first.line, "The first section is not [net]. Start the file with it.")
    return cfg


def _read_heads(layers: Sequence[Layer], size: Size, source: Source) -> list[Head]:
    head_layers = [layer for layer in layers if layer.name in CFG_HEADS]
    grids = [layer.output.known_size for layer in head_layers]
    strides = source.strides([grid and (size[0] / grid[0], size[1] / grid[1]) for grid in grids])
    heads = []
    for layer, stride in zip(head_layers, strides, strict=True):
        heads.append(read_head(layer, stride, size, source))
        source.limit_anchors(max(len(heads), sum(len(head.mask) for head in heads)), heads[-1].line)
    return heads


def _input_size(net: Section, asked: Size | None, source: Source) -> tuple[Size, tuple[Problem, ...]]:
    declared = net.integer("width", 0), net.integer("height", 0)
    if not all(0 < side <= limits.PIXELS for side in declared):
        if asked is None:
            message = f"[net] has no usable width and height. Set them there, or pass {option('size')}."
            raise source.unparsable(net.line, message)
    elif asked and asked != declared:
        what = f"{option('size')} is {format_size(asked)}, but [net] says {format_size(declared)} and is left as it is."
        return asked, (codes.SIZE.notice(what, "If you train at this size, set width and height there."),)
    return asked or declared, ()


def _check_filters(head: Head, cfg: Cfg, layers: Sequence[Layer], classes_agree: bool, source: Source) -> None:
    needed = len(head.mask) * head.decoding.entries(head.class_count)
    convolution = cfg.feeding_convolution(head)
    shape = layers[head.layer or 0].output
    channels = shape.channels
    feeder = layers[(head.layer or 0) - 1].operation
    if convolution and isinstance(feeder, Convolution):
        channels = feeder.filters
    if not head.mask or channels in (None, needed):
        return
    sum_ = f"{counted(len(head.mask), 'anchor')} x ({head.decoding.entries(0)} + {counted(head.class_count, 'class')})"
    if convolution is None:
        what = f"This head gets {channels} channels, but needs {sum_}."
        kind = codes.DOUBTFUL_FILTERS if shape.assumes else codes.FILTERS
        source.report(kind, head.line, what, f"Feed it a convolution with filters={needed}.")
        return
    from .edit import setting

    # A head without `classes` or `mask` has defaults, which are hardly what was meant.
    section = cfg.section_of(head)
    is_certain = classes_agree and not head.fault and section.get("classes") and (head.in_cells or section.get("mask"))
    fix = setting(source.text, [convolution], {"filters": [needed]}) if is_certain else None
    what = f"filters={channels}, but the head at line {head.line} needs {sum_}."
    source.report(codes.FILTERS, convolution.line_of("filters"), what, f"Set filters={needed}.", fix=fix)
