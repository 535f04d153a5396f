"""`compare` and `update --from`: do two files decode alike, and if not, making them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..anchors.assign import writable
from ..core.errors import ConfigError
from ..core.head_order import finest_first, name_of, scales_of
from ..core.model import Head
from ..core.options import path_of
from ..core.problems import Problem, Rule
from ..core.types import Floats, PathArgument
from ..core.wording import counted, format_number, format_pairs, option
from ..dataset.reading import NO_NAMES
from ..models import read_config
from ..models.kinds import WEIGHTS, kind_of
from ..models.model import Config, ConfigOptions, EditableConfig, TrainableConfig, require_editable
from ..models.source import Source
from ..trainers import TRAINERS, TrainerName
from .rewrite import Rewrite, rewritten

HEADS = Rule(
    "heads",
    "compare",
    "error",
    "The files have different numbers of heads, or different strides.",
    bad="A setting with 3 heads for a model with 4",
    good="A setting with 4 heads",
)
ANCHORS = Rule(
    "anchors",
    "compare",
    "error",
    "A head has other anchors, or has them in other slots.",
    bad="The stock anchors, after AutoAnchor replaced them",
    good="update FILE --from best.pt",
)
CLASSES = Rule(
    "classes",
    "compare",
    "error",
    "The class counts differ.",
    bad="OBJ_CLASS_NUM 80",
    good="OBJ_CLASS_NUM 2",
)

_PIXEL_SLACK = 0.5  # AutoAnchor prints whole pixels
_SHARE_SLACK = 2**-10  # half precision, on either side
_DECIMALS = 3
_SHIFTED = "outputs are read at the wrong offsets"


@dataclass(frozen=True, eq=False)
class Comparison:
    reference: str
    path: str
    problems: list[Problem]
    warnings: tuple[Problem, ...]
    mendable: bool = field(repr=False)  # by `update --from`

    @property
    def agrees(self) -> bool:
        return not self.problems


def compare(
    reference: PathArgument,
    path: PathArgument,
    *,
    trainer: TrainerName | None = None,
    strides: Sequence[float] | None = None,
) -> Comparison:
    """Has the file at `path` the reference's heads, anchors and classes?"""
    return compare_files(path_of("reference", reference), path_of("path", path), ConfigOptions(None, trainer, strides))


def update_from(
    path: PathArgument,
    reference: PathArgument,
    *,
    trainer: TrainerName | None = None,
    strides: Sequence[float] | None = None,
) -> Rewrite:
    """The file at `path` with the reference's anchors and classes, where those differ. Writes nothing."""
    return copy_anchors(path_of("reference", reference), path_of("path", path), ConfigOptions(None, trainer, strides))


def compare_files(reference: str, path: str, options: ConfigOptions) -> Comparison:
    for config_path, other in ((reference, path), (path, reference)):
        if kind_of(Source(other, options)) is WEIGHTS:
            from ..models.darknet.weights import measure

            problems = [problem.located(other) for problem in measure(_read(config_path, options), other)]
            return Comparison(reference, path, problems, (), mendable=False)
    truth, config = _read_both(reference, path, options)
    heads = _counterparts(truth, config)
    mendable = bool(heads and isinstance(config, EditableConfig))
    fix = "`update --from` mends that" if mendable else "export it again from the reference, or name the right one"
    problems = list(_differences(truth, config, heads, fix)) if heads else [_other_heads(truth, config)]
    return Comparison(
        reference, path, [each.located(path) for each in problems], truth.warnings + config.warnings, mendable
    )


def copy_anchors(reference: str, path: str, options: ConfigOptions) -> Rewrite:
    truth, config = _read_both(reference, path, options)
    require_editable(config)
    if not (heads := _counterparts(truth, config)):
        raise ConfigError(_other_heads(truth, config).message, path)
    rules = {problem.code for problem in _differences(truth, config, heads, "")}
    anchors = [
        writable(own, np.round(np.array(head.anchors), _DECIMALS))
        for head, own in zip(heads, config.heads, strict=True)
    ]
    classes = heads[0].classes if CLASSES.code in rules else None
    after = rewritten(config, anchors if ANCHORS.code in rules else None, classes) if rules else config
    warnings = [*truth.warnings, *after.warnings]
    if after.names is not None and after.heads[0].classes not in (None, len(after.names)):
        what = (
            f"{path} lists {counted(len(after.names), 'class name')} for {counted(after.heads[0].class_count, 'class')}"
        )
        warnings.append(NO_NAMES.notice(what, "put in those that the model was trained with"))
    return Rewrite(config, after, tuple(warnings))


def _read(path: str, options: ConfigOptions) -> Config:
    """Each option serves the files that it suits."""
    usual, asked = kind_of(Source(path, options)).trainer, TRAINERS.get(options.trainer or "")
    own = ConfigOptions(trainer=options.trainer if usual and asked and usual.family == asked.family else None)
    config = read_config(path, own)
    return (
        read_config(path, replace(own, strides=options.strides))
        if usual and options.strides and not scales_of(config.heads)
        else config
    )


def _read_both(reference: str, path: str, options: ConfigOptions) -> tuple[Config, Config]:
    truth, config = _read(reference, options), _read(path, options)
    truth, config = _completed(truth, config), _completed(config, truth)
    for head in truth.heads:
        if head.fault:
            raise ConfigError(f"{head.fault} Give a reference with the anchors that were trained", reference, head.line)
    for each in (truth, config):
        if any(head.unit is None for head in each.heads):
            raise ConfigError(
                f"its anchors are in grid cells, and no file tells the strides; pass {option('strides')}", each.path
            )
    return truth, config


def _completed(config: Config, other: Config) -> Config:
    """A plain list takes its heads from the other file, and a state dict its strides."""
    config = config.like(other)
    if (
        len(config.heads) != len(other.heads)
        or isinstance(config, TrainableConfig)
        or all(head.unit for head in config.heads)
    ):
        return config
    return replace(
        config,
        heads=tuple(replace(head, stride=like.stride) for head, like in zip(config.heads, other.heads, strict=True)),
    )


def _counterparts(truth: Config, config: Config) -> list[Head]:
    """For each of the config's heads, the reference's at the same stride. None, unless they all correspond."""
    scales = scales_of(truth.heads), scales_of(config.heads)
    if len(truth.heads) != len(config.heads) or (
        scales[0] and scales[1] and not np.allclose(sorted(scales[0]), sorted(scales[1]), 0.1)
    ):
        return []
    by_index = dict(zip(finest_first(config.heads), finest_first(truth.heads), strict=True))
    return [truth.heads[by_index[index]] for index in range(len(config.heads))]


def _other_heads(truth: Config, config: Config) -> Problem:
    def described(heads: Sequence[Head]) -> str:
        scales = ", ".join(format_number(scale, 2) for scale in sorted(scales_of(heads) or ()))
        return f"{counted(sum(len(head.mask) for head in heads), 'anchor')} on {counted(len(heads), 'head')}" + (
            scales and f" at strides {scales}"
        )

    what = f"has {described(config.heads)}, but {truth.path} has {described(truth.heads)}"
    return HEADS.on_line(None, what, "these are different networks, so start from a file for the right one")


def _differences(truth: Config, config: Config, heads: Sequence[Head], fix: str) -> Iterator[Problem]:
    for rank, index in enumerate(finest_first(config.heads)):
        head, right = config.heads[index], heads[index]
        name = (
            name_of(head if head.stride else right)
            if head.stride or right.stride
            else f"head {rank + 1} from the finest"
        )
        theirs, line = f"{truth.path} has {format_pairs(right.anchors or (), 2)}", head.line_of("anchors")
        if head.fault or not head.anchors:
            yield ANCHORS.on_line(line, f"{name} has no usable anchors ({head.fault}), but {theirs}", fix)
        elif effect := _effect(np.array(head.anchors), np.array(right.anchors)):
            yield ANCHORS.on_line(line, f"{name} has {format_pairs(head.anchors, 2)}, but {theirs}, so {effect}", fix)
    # A yaml's count is only a default.
    for head, right in zip(config.heads, heads, strict=True) if not (truth.provisional or config.provisional) else ():
        if head.classes is not None and right.classes not in (None, head.classes):
            what = f"has {counted(head.classes, 'class')}, but {truth.path} has {right.classes}, so {_SHIFTED}"
            yield CLASSES.on_line(head.line_of("classes"), what, fix)
            break


def _effect(used: Floats, trained: Floats) -> str | None:
    """What decoding with `used` does to boxes, at worst."""
    if used.shape != trained.shape:
        return _SHIFTED
    off = np.abs(used - trained) > _PIXEL_SLACK + _SHARE_SLACK * np.maximum(used, trained)
    logs, effects = np.log(used / trained) * off, []
    for side, (more, less) in zip(logs.T, (("wide", "narrow"), ("tall", "short")), strict=True):
        if worst := side[np.abs(side).argmax()]:
            factor = math.exp(abs(worst))
            amount = f"{factor:.1f} times" if factor >= 1.25 else f"{abs(math.exp(worst) - 1):.1%}"
            effects.append(f"{amount} too {more if worst > 0 else less}")
    return f"boxes come out up to {' and '.join(effects)}" if effects else None
