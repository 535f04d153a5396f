"""Model yaml text as a Config."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import yaml

from ...core import codes, limits
from ...core.head_kinds import YAML_HEADS, Decoding, module_kind
from ...core.model import Head
from ...core.safe_yaml import line_of
from ...core.types import Floats, Size
from ...core.wording import excerpt, option
from ...trainers.yolov5 import YoloV5, likely_trainer, module_owner
from ..graph import Branch, Graph, Removal
from ..model import Editor, TrainableConfig
from ..sizes import DEFAULT_SIZE, grid_at, rounded_size
from ..source import AnchorFreeError, Source
from .model_file import Layer, ModelFile, ModelValue
from .rows import builder_reverses, read_rows
from .strides import layer_strides


@dataclass(frozen=True, kw_only=True, repr=False)
class YamlConfig(TrainableConfig):
    """A model yaml with its parsed layers."""

    trainer_record: YoloV5
    model: ModelFile = field(compare=False)
    strides: Sequence[float | None] = field(compare=False)  # of each layer

    @cached_property
    def graph(self) -> Graph:
        from .graph import graph_of

        return graph_of(self.model, self.strides)

    def require_changeable_heads(self) -> None:
        from .layer_edits import require_changeable

        require_changeable(self.model)

    def with_layers(self, change: Branch | Removal) -> str:
        from .layer_edits import with_branch, without_layers

        if isinstance(change, Branch):
            return with_branch(self.text, self.model, self.graph, change)
        return without_layers(self.text, self.model, self.graph, change)

    def why_unfittable(self) -> str | None:
        module = self.model.head.module
        anchors = self.model.anchors
        if module in YAML_HEADS or self.options.strides or (anchors and _row_count(anchors)):
            return None
        what = f"Only its rows of anchors could tell how many heads {excerpt(module)} has, and there are none."
        return f"{what} Pass {option('strides')} with one stride for each."


def _rewrite(config: YamlConfig, anchors: Sequence[Floats] | None, classes: int | None) -> str:
    from .edit import rewrite

    return rewrite(config, config.trainer_record, anchors, classes)


def read(source: Source) -> YamlConfig:
    """Read a model yaml as its trainer does, and note what is wrong with it in `source`."""
    model = ModelFile(source.plain_text(), source.path)
    anchors = _anchors_of(model, source.path)
    trainer = source.trainer(likely_trainer([layer.module for layer in model.layers]))
    _check_modules(model, trainer, source)
    _check_duplicate_keys(model, source)
    traced = layer_strides(model.layers, model.data.get("depth_multiple"), trainer, source)
    strides = _head_strides(model, anchors, traced, source)
    size, warnings = rounded_size(source.options.size or DEFAULT_SIZE, strides)
    heads = _read_heads(model, anchors, strides, size, trainer, source)
    return YamlConfig(
        path=source.path,
        format="yaml",
        purpose="config",
        trainer_record=trainer,
        options=source.options,
        text=source.text,
        problems=tuple(source.problems),
        warnings=warnings,
        heads=heads,
        stated_size=size if source.options.size else None,
        is_provisional=True,
        editor=Editor(_rewrite),
        model=model,
        strides=traced,
    )


def _anchors_of(model: ModelFile, path: str) -> ModelValue:
    """Return the entry with the anchors, or raise AnchorFreeError."""
    entry = model.anchors
    module = model.head.module
    if entry is None:
        raise AnchorFreeError(
            "This has no `anchors`, so it is anchor-free. There is nothing to fit.", path, head=module
        )
    if not model.takes_anchors:
        what = "A head that takes no `anchors` makes an anchor-free model."
    elif module not in YAML_HEADS and type(entry.value) is int and entry.value == 1:
        what = "`anchors: 1` marks an anchor-free model."
    else:
        return entry
    raise AnchorFreeError(f"{what} There is nothing to fit.", path, entry.line, module)


def _read_heads(
    model: ModelFile, anchors: ModelValue, strides: Sequence[float | None], size: Size, trainer: YoloV5, source: Source
) -> tuple[Head, ...]:
    rows = read_rows(anchors, len(strides), source)
    source.limit_anchors(rows.per_head * len(strides), anchors.line)
    order = list(range(len(strides)))
    if builder_reverses(rows.pairs, strides, trainer):
        order.reverse()
    classes = _read_classes(model, source)
    lines = [line_of(anchors.node.value[row]) if rows.pairs else anchors.line for row in order]
    return tuple(
        Head(
            layer=len(model.layers) - 1,
            kind=model.head.module,
            line=line,
            grid=grid_at(size, (stride, stride) if stride else None),
            stride=(stride, stride) if stride else None,
            classes=classes,
            mask=tuple(range(row * rows.per_head, (row + 1) * rows.per_head)),
            listed=tuple(pair for pairs in rows.pairs for pair in pairs),
            decoding=_decoding(model.head),
            fault=rows.fault,
            key_lines={"anchors": lines[0]},
        )
        for row, line, stride in zip(order, lines, strides, strict=True)
    )


def _check_modules(model: ModelFile, trainer: YoloV5, source: Source) -> None:
    for layer in {row.module: row for row in reversed(model.layers)}.values():
        if (owner := module_owner(layer.module)) not in (None, trainer) and owner:
            what = f"{trainer.title} has no module {excerpt(layer.module)}."
            hint = f"Pass {option('trainer', owner.name)}, unless you use a fork that has it."
            source.report(codes.UNKNOWN_LAYER, line_of(layer.node), what, hint)
    if model.head.module not in YAML_HEADS:
        what = f"{excerpt(model.head.module)} is not a head of YOLOv5 or YOLOv7."
        hint = "Check its spelling, unless it is a fork's own."
        source.report(codes.UNKNOWN_LAYER, line_of(model.head.node), what, hint)


def _row_count(anchors: ModelValue) -> int:
    return (
        len(anchors.value)
        if anchors.value and isinstance(anchors.value, list) and isinstance(anchors.value[0], list)
        else 0
    )


def _head_strides(
    model: ModelFile, anchors: ModelValue, traced: Sequence[float | None], source: Source
) -> list[float | None]:
    """Return each head's stride. A fork's last layer need not have one head for each input."""
    module = model.head.module
    strides = traced[len(model.layers) - 1 :]
    strides = strides[: max(len(strides) // module_kind(module).inputs_per_head, 1)]
    count = _row_count(anchors) or len(source.options.strides or strides)
    if module not in YAML_HEADS and (count != len(strides) or source.options.strides):
        strides = [None] * count
    return [pair and pair[0] for pair in source.strides([stride or None for stride in strides])]


def _read_classes(model: ModelFile, source: Source) -> int:
    classes = model.classes[0].value if model.classes else None
    if type(classes) is int and 0 <= classes <= limits.CLASSES:
        return classes
    line, found = (model.classes[0].line, excerpt(classes)) if model.classes else (1, "missing")
    source.refuse(codes.SYNTAX, line, f"`nc` is {found}.", "Write the number of classes, without quotes.")
    return 0


def _decoding(head: Layer) -> Decoding:
    decoding = module_kind(head.module).decoding
    if decoding.extra_entries and len(head.args) > 2 and type(head.args[2]) is int:
        return decoding._replace(extra_entries=head.args[2])
    return decoding


def _check_duplicate_keys(model: ModelFile, source: Source) -> None:
    keys = [key for key, _ in (model.root.value if model.root else []) if isinstance(key, yaml.ScalarNode)]
    last = {key.value: key for key in keys}
    for key in keys:
        if last[key.value] is not key:
            what = f"{excerpt(key.value)} is set again at line {line_of(last[key.value])}, and YOLOv5 uses that one."
            source.report(codes.DUPLICATE_KEY, line_of(key), what, "Delete one of them.")
