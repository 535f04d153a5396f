"""`compare` and `update --from`: find whether two files decode alike, and make them do so."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..anchors.assign import CELL_DECIMALS
from ..core import codes
from ..core.errors import ConfigError, WriteError
from ..core.head_order import scales_of
from ..core.model import Head
from ..core.options import Units
from ..core.problems import Problem
from ..core.types import Floats, PathArgument, Record
from ..core.wording import option
from ..models import path_and_options, read_partly
from ..models.kinds import WEIGHTS, kind_of
from ..models.model import Config, ConfigOptions, EditableConfig, TrainableConfig, require_editable
from ..models.source import Source, split_selector
from ..trainers import TRAINERS, TrainerName
from . import differences
from .differences import counterparts, has_anchors
from .rewrite import Rewrite, rewritten

ASPECTS = ("anchors", "masks", "strides", "classes", "names", "size", "weights")
_DECIMALS = 3
_HARMLESS_ROUNDING = 0.02
_BY_UPDATE = "`update --from` fixes that."
_NAMES_BY_HAND = "Put in the names that the model was trained with."


@dataclass(frozen=True, eq=False)
class Comparison:
    """What `compare` found.

    Attributes:
        reference: The file that is taken to be right.
        path: The file that was compared with it.
        problems: The differences.
        warnings: What the user should know besides.
        checked: What both files tell, of anchors, masks, strides, classes, names, size and weights.
    """

    reference: str
    path: str
    problems: list[Problem]
    warnings: tuple[Problem, ...]
    is_fixable: bool = field(repr=False)  # by `update --from`
    checked: tuple[str, ...] = ()
    places: list[dict[str, object]] = field(default_factory=list, repr=False)  # of the anchors in a text file

    @property
    def agrees(self) -> bool:
        """Whether the files agree on all that was checked."""
        return not self.problems

    @property
    def unchecked(self) -> tuple[str, ...]:
        """What one of the files does not tell."""
        return tuple(aspect for aspect in ASPECTS if aspect not in self.checked)

    def to_dict(self) -> Record:
        """Return the record that `compare --json` prints."""
        return {
            "reference": self.reference,
            "config": self.path,
            "agrees": self.agrees,
            "checked": self.checked,
            "unchecked": self.unchecked,
            "places": self.places,
            "problems": [problem.to_dict() for problem in self.problems],
            "warnings": [warning.to_dict() for warning in self.warnings],
        }


def compare(
    reference: Config | PathArgument,
    path: Config | PathArgument,
    *,
    trainer: TrainerName | None = None,
    strides: Sequence[float] | None = None,
    units: Units | None = None,
) -> Comparison:
    """Compare the heads, anchors, classes, names and input size of a file with those of a reference.

    Args:
        reference: The file that is right, usually a trained model.
        path: A config, model, weights file, deployment setting, source file or list of names.
            `FILE:LINE` or `FILE:NAME` picks one of several sets of anchors in it.
        trainer: The program that reads the configs. By default each tells.
        strides: The stride of each head in file order, where neither file tells them.
        units: Whether a text file's anchors are "pixels" or "cells". By default its numbers tell.

    Returns:
        The differences, and what could and could not be checked.

    Raises:
        ConfigError: A file cannot be read, is ambiguous, or has nothing to compare.
    """
    return compare_files(*_arguments(reference, path, ConfigOptions(None, trainer, strides, units)))


def update_from(
    path: Config | PathArgument,
    reference: Config | PathArgument,
    *,
    trainer: TrainerName | None = None,
    strides: Sequence[float] | None = None,
    units: Units | None = None,
) -> Rewrite:
    """Give a file the anchors and classes of a reference, where they differ. Nothing is written until `Rewrite.write`.

    Args:
        path: A config, deployment setting, source file or list of names, as for `compare`.
        reference: The file that is right, usually a trained model.
        trainer: The program that reads the configs. By default each tells.
        strides: The stride of each head in file order, where neither file tells them.
        units: Whether a text file's anchors are "pixels" or "cells". By default its numbers tell.

    Returns:
        The file's new text.

    Raises:
        ConfigError: The files are for different networks, or the result would not work in its runtime.
    """
    return copy_anchors(*_arguments(reference, path, ConfigOptions(None, trainer, strides, units)))


def _arguments(
    reference: Config | PathArgument, path: Config | PathArgument, options: ConfigOptions
) -> tuple[str, str, ConfigOptions]:
    first, options = path_and_options("reference", reference, options)
    return first, *path_and_options("path", path, options)


def compare_files(reference: str, path: str, options: ConfigOptions) -> Comparison:
    """Compare two files by their paths."""
    for config_path, other in ((reference, path), (path, reference)):
        if kind_of(Source(split_selector(other)[0], options)) is WEIGHTS:
            from ..models.darknet.weights import measure

            problems = [problem.located(other) for problem in measure(_read(config_path, options), other)]
            return Comparison(reference, path, problems, (), is_fixable=False, checked=("weights",))
    truth, config, have_strides = _read_both(reference, path, options)
    found, checked = _differences(truth, config, have_strides)
    problems = [problem.located(config.path) for problem in found if problem.severity == "error"]
    warnings = [problem.located(config.path).as_notice() for problem in found if problem.severity != "error"]
    is_fixable = any(problem.hint == _BY_UPDATE for problem in problems)
    everything = (*truth.warnings, *config.warnings, *warnings)
    return Comparison(reference, path, problems, everything, is_fixable, checked, config.places())


def _differences(truth: Config, config: Config, have_strides: bool) -> tuple[list[Problem], tuple[str, ...]]:
    """Return the differences, and what was checked."""
    if truth.heads and config.heads and not counterparts(truth, config):
        return [differences.other_heads(truth, config)], ("strides",) if have_strides else ("anchors",)
    have_anchors = has_anchors(truth) and has_anchors(config)
    is_told = {
        "anchors": have_anchors,
        "masks": have_anchors and truth.tells_masks and config.tells_masks,
        "strides": have_strides,
        "classes": differences.tell_classes(truth, config),
        "names": bool(
            truth.names and config.names and (len(truth.names) == len(config.names) or config.needs_all_names)
        ),
        "size": differences.tell_sizes(truth, config),
    }
    if not any(is_told.values()):
        raise config.refusal or truth.refusal or ConfigError("The files have nothing to compare.", config.path)
    again = "Export or convert it again from the reference, or name the right reference."
    editable = config if isinstance(config, EditableConfig) else None
    hint = _BY_UPDATE if editable else again
    if editable and editable.fixed_classes and is_told["classes"] and truth.class_count != config.class_count:
        hint = f"Its layers fix the class count. {again}"
    renames = editable and truth.names and editable.with_names(truth.names)
    problems = [problem for file in (truth, config) if file.stated_trainer is None for problem in _own_problems(file)]
    if have_anchors:
        problems += differences.anchor_differences(truth, config, hint)
    if is_told["classes"] and not (config.format == "names" and truth.names):
        problems += differences.class_differences(truth, config, _NAMES_BY_HAND if config.format == "names" else hint)
    problems += differences.name_differences(truth, config, _BY_UPDATE if renames else _NAMES_BY_HAND)
    if is_told["size"]:
        problems += differences.size_differences(truth, config)
    return problems, tuple(aspect for aspect, told in is_told.items() if told)


def _own_problems(config: Config) -> list[Problem]:
    return [problem.located(config.path) for problem in config.problems]


def copy_anchors(reference: str, path: str, options: ConfigOptions) -> Rewrite:
    """Return the file at `path` with the reference's values. What must be corrected by hand becomes a warning."""
    truth, config, have_strides = _read_both(reference, path, options)
    editable = require_editable(config)
    problems, _ = _differences(truth, config, have_strides)
    if config.heads and not has_anchors(truth):
        raise truth.refusal or ConfigError("This has no anchors to copy.", truth.path)
    found = {problem.code for problem in problems}
    for problem in problems:
        if problem.is_of(codes.OTHER_HEADS) or (problem.is_of(codes.OTHER_CLASSES) and problem.hint != _BY_UPDATE):
            raise ConfigError(f"{problem.message} Nothing was written.", config.path, problem.line)
    wanted = [
        np.round(np.array(head.anchors), _DECIMALS)
        for head in counterparts(truth, config)
        if codes.OTHER_ANCHORS.name in found
    ]
    stored = (
        [_in_whole_steps(head, row) for head, row in zip(config.heads, editable.storable(wanted), strict=True)]
        if wanted
        else None
    )
    classes = truth.class_count if codes.OTHER_CLASSES.name in found else None
    after = rewritten(config, stored, classes) if stored or classes else config
    if truth.names and after.names != truth.names and (text := require_editable(after).with_names(truth.names)):
        after = read_partly(config.path, config.options, text)
    remaining, _ = _differences(truth, after, have_strides)
    for problem in remaining:
        if problem.is_of(codes.OTHER_ANCHORS, codes.OTHER_CLASSES, codes.OTHER_HEADS):
            raise WriteError(f"The new text would still differ, so nothing was written. {problem.what}", config.path)
        if (
            problem.is_of(codes.OTHER_NAMES)
            and after.needs_all_names
            and (after.format == "names" or len(after.names or ()) != after.class_count)
        ):
            raise ConfigError(f"{problem.message} Nothing was written.", config.path)
    notices = [problem.located(config.path).as_notice() for problem in remaining]
    return Rewrite(
        config,
        after,
        (*truth.warnings, *after.warnings, *notices, *_rounding(config, wanted, stored or [])),
        reference=reference,
    )


def _in_whole_steps(head: Head, anchors: Floats) -> Floats:
    """Round anchors as a head that counts in grid cells writes them."""
    unit = np.array(head.unit)
    return np.round(anchors / unit, CELL_DECIMALS) * unit if head.in_cells else anchors


def _rounding(config: Config, wanted: Sequence[Floats], stored: Sequence[Floats]) -> list[Problem]:
    moved = [np.abs(new / old - 1).max() for old, new in zip(wanted, stored, strict=True)]
    if max(moved, default=0) <= _HARMLESS_ROUNDING:
        return []
    what = f"{config.path} holds whole numbers, so some boxes come out up to {max(moved):.0%} off in width or height."
    hint = (
        "Its runtime takes no others."
        if config.whole_anchors
        else "If it can hold fractions, write one number with a point."
    )
    return [codes.ROUNDED.notice(what, hint)]


def _read(path: str, options: ConfigOptions) -> Config:
    """Read a file with those of the options that suit it."""
    usual, asked = kind_of(Source(split_selector(path)[0], options)).trainer, TRAINERS.get(options.trainer or "")
    trainer = options.trainer if usual and asked and usual.family == asked.family else None
    suited = ConfigOptions(trainer=trainer, units=options.units)
    config = read_partly(path, suited)
    if options.strides and config.stated_trainer and config.heads and not scales_of(config.heads):
        return read_partly(path, replace(suited, strides=options.strides))
    return config


def _read_both(reference: str, path: str, options: ConfigOptions) -> tuple[Config, Config, bool]:
    """Read both files, each completed by the other. Also tell whether each had strides of its own."""
    truth, config = _read(reference, options), _read(path, options)
    have_strides = all(file.heads and scales_of(file.heads) for file in (truth, config))
    truth = _completed(truth, config)
    config = _completed(config, truth)
    for head in truth.heads:
        if head.fault:
            raise ConfigError(
                f"{head.fault} Give a reference with the anchors that were trained.", reference, head.line
            )
    for file in (truth, config):
        if any(head.unit is None for head in file.heads):
            message = f"Its anchors are in grid cells, and neither file tells the strides. Pass {option('strides')}."
            raise ConfigError(message, file.path)
    return truth, config, have_strides


def _completed(config: Config, other: Config) -> Config:
    """A text file takes its heads from the other file, and a state dict its strides."""
    config = config.like(other)
    if (
        len(config.heads) != len(other.heads)
        or isinstance(config, TrainableConfig)
        or all(head.unit for head in config.heads)
    ):
        return config
    pairs = zip(config.heads, other.heads, strict=True)
    return replace(config, heads=tuple(replace(head, stride=like.stride) for head, like in pairs))
