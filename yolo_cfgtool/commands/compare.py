"""`compare` and `update --from`: find whether two files decode alike, and make them do so."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..anchors.assign import CELL_DECIMALS
from ..core import codes
from ..core.errors import ConfigError, WriteError
from ..core.head_order import scales_of
from ..core.model import Head
from ..core.options import ConfigOptions, Units
from ..core.problems import Problem
from ..core.types import Floats, PathArgument, Record, TrainerName
from ..core.wording import counted, option
from ..models import path_and_options, read_partly
from ..models.kinds import WEIGHTS, kind_of
from ..models.model import AnchorPlace, ClassCount, Config
from ..models.source import AnchorFreeError, Source, split_selector
from ..trainers import TRAINERS, ULTRALYTICS
from .differences import FACTS, copied_kinds, counterparts, differences, has_anchors, has_other_layers, lacking_facts
from .rewrite import Rewrite, rewritten

_DECIMALS = 3
_HARMLESS_ROUNDING = 0.02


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
    is_fixable: bool  # by `update --from`
    checked: tuple[str, ...] = ()
    lacking: tuple[str, ...] = ()  # what was not checked, though such a file can hold it
    places: tuple[AnchorPlace, ...] = ()  # of the anchors in a text file

    def __repr__(self) -> str:
        state = "agrees with" if self.agrees else "differs from"
        return f"<Comparison: {self.path} {state} {self.reference}, {counted(len(self.problems), 'problem')}>"

    @property
    def agrees(self) -> bool:
        """Whether the files agree on all that was checked."""
        return not self.problems

    @property
    def unchecked(self) -> tuple[str, ...]:
        """What one of the files does not tell."""
        return tuple(fact for fact in FACTS if fact not in self.checked)

    def to_dict(self) -> Record:
        """Return the record that `compare --json` prints."""
        return {
            "reference": self.reference,
            "config": self.path,
            "agrees": self.agrees,
            "checked": self.checked,
            "unchecked": self.unchecked,
            "places": [place._asdict() for place in self.places],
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
        path: A config, model, weights file, deployment file, source file or list of names.
            `FILE:LINE` or `FILE:NAME` picks one of several sets of anchors in it.
        trainer: The program that reads the configs. By default each tells.
        strides: The stride of each head in file order, where neither file tells them.
        units: Whether a text file's anchors are "pixels" or "cells". By default its numbers tell.

    Returns:
        The differences, and what could and could not be checked.

    Raises:
        ConfigError: A file cannot be read, is ambiguous, or has nothing to compare.
    """
    reference, path, options = _arguments(reference, path, ConfigOptions(trainer=trainer, strides=strides, units=units))
    if comparison := _compare_weights(reference, path, options):
        return comparison
    truth, config, have_strides = _read_both(reference, path, options)
    found, checked = differences(truth, config, have_strides)
    problems, warnings = _errors_and_notices(found, config)
    is_fixable = any(problem.is_of(*copied_kinds(truth, config)) for problem in problems)
    everything = (*truth.warnings, *config.warnings, *warnings)
    lacking = [fact for fact in lacking_facts(truth, config) if fact not in checked]
    return Comparison(
        reference=reference,
        path=path,
        problems=problems,
        warnings=everything,
        is_fixable=is_fixable,
        checked=checked,
        lacking=tuple(lacking),
        places=config.places,
    )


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
        path: A config, deployment file, source file or list of names, as for `compare`.
        reference: The file that is right, usually a trained model.
        trainer: The program that reads the configs. By default each tells.
        strides: The stride of each head in file order, where neither file tells them.
        units: Whether a text file's anchors are "pixels" or "cells". By default its numbers tell.

    Returns:
        The file's new text.

    Raises:
        ConfigError: The files are for different networks, or the result would not work in its runtime.
    """
    reference, path, options = _arguments(reference, path, ConfigOptions(trainer=trainer, strides=strides, units=units))
    truth, config, have_strides = _read_both(reference, path, options)
    config.require_editor()
    found, _ = differences(truth, config, have_strides)
    _require_copyable(truth, config, found)
    after, rounding = _with_values(truth, config, found)
    remaining, _ = differences(truth, after, have_strides)
    _require_working(after, remaining)
    problems, notices = _errors_and_notices(remaining, config)
    warnings = (*truth.warnings, *after.warnings, *notices, *rounding)
    return Rewrite(config, after, warnings, reference=reference, problems=problems)


def _arguments(
    reference: Config | PathArgument, path: Config | PathArgument, options: ConfigOptions
) -> tuple[str, str, ConfigOptions]:
    first, options = path_and_options("reference", reference, options)
    return first, *path_and_options("path", path, options)


def _compare_weights(reference: str, path: str, options: ConfigOptions) -> Comparison | None:
    """Hold darknet weights against a cfg, if one of the files is such."""
    for config_path, other in ((reference, path), (path, reference)):
        if kind_of(Source(split_selector(other)[0], options)) is WEIGHTS:
            from ..models.darknet.weights import measure

            problems = [problem.located(other) for problem in measure(_read(config_path, options), other)]
            return Comparison(
                reference, path, problems, (), is_fixable=False, checked=("weights",), lacking=("anchors",)
            )
    return None


def _errors_and_notices(found: Sequence[Problem], config: Config) -> tuple[list[Problem], list[Problem]]:
    located = [problem.located(config.path) for problem in found]
    errors = [problem for problem in located if problem.severity == "error"]
    return errors, [problem.as_notice() for problem in located if problem.severity != "error"]


def _require_copyable(truth: Config, config: Config, found: Sequence[Problem]) -> None:
    if config.heads and not has_anchors(truth):
        raise truth.refusal or ConfigError("This has no anchors to copy.", truth.path)
    has_fixed_count = has_other_layers(truth, config) or config.purpose == "names"
    for problem in found:
        if problem.is_of(codes.OTHER_HEADS) or (problem.is_of(codes.OTHER_CLASSES) and has_fixed_count):
            raise ConfigError(f"{problem.message} Nothing was written.", config.path, problem.line)


def _with_values(truth: Config, config: Config, found: Sequence[Problem]) -> tuple[Config, list[Problem]]:
    """Return the config with the reference's anchors, classes and names, and a warning if anchors had to be rounded."""
    editor = config.require_editor()
    stored = None
    rounding = []
    if any(problem.is_of(codes.OTHER_ANCHORS) for problem in found):
        wanted = [np.round(np.array(head.anchors), _DECIMALS) for head in counterparts(truth, config)]
        stored = list(map(_in_whole_steps, config.heads, editor.storable(wanted)))
        rounding = _rounding(config, wanted, stored)
    has_other_count = editor.classes == "written" and any(problem.is_of(codes.OTHER_CLASSES) for problem in found)
    classes = None
    if has_other_count:
        classes = truth.class_count
    after = config
    if stored or classes:
        after = rewritten(config, stored, classes, truth)
    if truth.names and after.names != truth.names:
        text = editor.with_names(after, truth.names)
        if text:
            after = read_partly(config.path, config.options, text)
    return after, rounding


def _require_working(after: Config, remaining: Sequence[Problem]) -> None:
    """Refuse a new text that still differs in what was to be written, or that its runtime would not load."""
    written = [codes.OTHER_ANCHORS, codes.OTHER_HEADS]
    if after.editor and after.editor.classes == "written":
        written.append(codes.OTHER_CLASSES)
    lacks_names = after.needs_all_names and (after.purpose == "names" or len(after.names or ()) != after.class_count)
    for problem in remaining:
        if problem.is_of(*written):
            raise WriteError(f"The new text would still differ, so nothing was written. {problem.what}", after.path)
        if problem.is_of(codes.OTHER_NAMES) and lacks_names:
            raise ConfigError(f"{problem.message} Nothing was written.", after.path)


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
        if config.require_editor().whole_anchors
        else "If it can hold fractions, write one number with a point."
    )
    return [codes.ROUNDED.notice(what, hint)]


def _read(path: str, options: ConfigOptions) -> Config:
    """Read a file with those of the options that suit it."""
    usual = kind_of(Source(split_selector(path)[0], options)).trainer
    asked = TRAINERS.get(options.trainer or "")
    suited = ConfigOptions(units=options.units)
    if usual and type(usual) is type(asked):
        suited = suited.but(trainer=options.trainer)
    try:
        config = read_partly(path, suited)
    except AnchorFreeError as error:
        return _without_anchors(path, suited, error)
    lacks_strides = bool(config.heads) and not scales_of(config.heads)
    if options.strides and lacks_strides and config.purpose != "setting":
        return read_partly(path, suited.but(strides=options.strides))
    return config


def _without_anchors(path: str, options: ConfigOptions, error: AnchorFreeError) -> Config:
    """Return what an anchor-free model still tells: its names, its classes and its size."""
    return Config(
        path=path,
        format="anchor-free",
        purpose="model",
        trainer_record=ULTRALYTICS,
        options=options,
        refusal=error,
        stated_size=error.size,
        stated_classes=ClassCount(error.classes) if error.classes else None,
        names=error.names,
        is_size_fixed=bool(error.size),
    )


def _read_both(reference: str, path: str, options: ConfigOptions) -> tuple[Config, Config, bool]:
    """Read both files, each completed by the other. Also tell whether each had strides of its own."""
    truth = _read(reference, options)
    config = _read(path, options)
    for one, other in (truth, config), (config, truth):
        if isinstance(one.refusal, AnchorFreeError) and has_anchors(other):
            raise one.refusal
    have_strides = all(file.heads and scales_of(file.heads) for file in (truth, config))
    truth = _with_classes_of_raw_heads(truth.beside(config), config)
    config = _with_classes_of_raw_heads(config.beside(truth), truth)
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


def _with_classes_of_raw_heads(config: Config, other: Config) -> Config:
    """Work out the classes from the values per cell, with as many anchors as the other file has."""
    known_heads = counterparts(other, config) if config.heads else []
    if not known_heads or not all(head.values_per_cell and not head.mask for head in config.heads):
        return config
    heads = []
    for head, known in zip(config.heads, known_heads, strict=True):
        classes = None
        if known.mask and head.values_per_cell:
            entries = math.ceil(head.values_per_cell / len(known.mask))
            classes = max(entries - known.decoding.entries(0), 0)
        heads.append(replace(head, classes=classes))
    return replace(config, heads=tuple(heads))
