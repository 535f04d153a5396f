"""`prepare`: from a stock config and any labels to a folder that trains."""

import difflib
import json
import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from ..core import codes
from ..core.boxes import turned_back
from ..core.errors import ConfigError, OptionError, WriteError
from ..core.files import new_folder, require_empty_folder, write_all
from ..core.head_kinds import module_kind
from ..core.options import (
    ConfigOptions,
    FitOptions,
    LabelOptions,
    PrepareOptions,
    ProblemOptions,
    SearchOptions,
    UpdateOptions,
    WeightsOptions,
)
from ..core.problems import Problem
from ..core.text import split_lines
from ..core.types import PathArgument, Record, SizeArgument, TrainerName
from ..core.values import AutoSize, auto_size, path_of
from ..core.wording import counted, option, place
from ..dataset.editing import class_warnings, clean_boxes, edit_classes, with_some_names
from ..dataset.findings import split_groups
from ..dataset.folders import PREPARED_MARK, PROJECT_FILE, UNTURNED_MARK
from ..dataset.groups import Drawn, with_val_split
from ..dataset.headers import sizes_in
from ..dataset.labels import Labels, labels_of
from ..dataset.load import dataset_sources, made_certain, read_dataset
from ..dataset.model import SPLITS, TRAIN, Count, Dataset, Reason
from ..models import path_and_options, read_config
from ..models.model import Config, TrainableConfig, require_trainable
from ..models.source import Source
from ..rules.flip import mirrored_classes
from ..rules.project import audit_config
from ..trainers import Trainer
from ..trainers.darknet import Darknet
from ..trainers.export import as_lines, write_file
from ..trainers.families import writer_of
from ..trainers.images import image_problems
from ..trainers.loading import load_project
from .audit import SplitSummary, limits_of, summarise
from .fitting import Fitter
from .heads import strides_of, with_heads
from .set_up import Needs, set_up
from .shaping import Shaping, size_record
from .update import update_config
from .weights import OldWeights, Weights, read_weights, start_path

Sources = PathArgument | Dataset | Labels | Iterable[PathArgument | Dataset]


@dataclass(frozen=True, eq=False)
class Prepared:
    """The folder that `prepare` made.

    Attributes:
        folder: Its path.
        config: The config, as it is in the folder.
        names: The class names, in the order of their ids.
        splits: A summary of each split, by name.
        changes: What was changed in the config.
        command: The command that trains, as a list of words.
        warnings: What the user should know.
        left_out: The number of images and boxes that were not written, by reason.
        weights: Darknet's starting weights, if old ones were given.
    """

    folder: str
    config: Config = field(repr=False)
    names: list[str]
    splits: dict[str, SplitSummary]
    changes: list[str]
    command: list[str]
    warnings: tuple[Problem, ...]
    left_out: dict[Reason, Count]
    weights: Weights | None
    names_files: tuple[str, ...] = field(repr=False)
    stock: Config = field(repr=False)  # the config before
    grouping: str = field(repr=False)  # how the validation split was drawn, if it was
    shaping: Shaping | None = field(repr=False)
    checkpoint: str = field(repr=False)  # that the command starts from

    def to_dict(self) -> Record:
        """Return the record that `prepare --json` prints."""
        return {
            "config": self.config.path,
            "trainer": self.config.trainer,
            "folder": self.folder,
            **size_record(self.config, self.shaping),
            "names": self.names,
            "splits": {name: split._asdict() for name, split in self.splits.items()},
            "left_out": {reason: count._asdict() for reason, count in self.left_out.items()},
            "changes": self.changes,
            "command": self.command,
            "weights": self.weights and self.weights.to_dict(),
            "warnings": [warning.to_dict() for warning in self.warnings],
        }


def prepare(
    config: Config | PathArgument,
    labels: Sources,
    folder: PathArgument,
    *,
    size: SizeArgument | str | None = None,
    trainer: TrainerName | None = None,
    strides: Sequence[float] | None = None,
    val: Sources | None = None,
    val_share: float = PrepareOptions.val_share,
    skip_difficult: bool = False,
    skip_bad: bool = False,
    images: PathArgument | None = None,
    rename: Mapping[Any, str] | None = None,
    drop: str | int | Iterable[str | int] = (),
    ignore: Iterable[str] = (),
    heads: Sequence[int] | None = None,
    group_by: str | None = None,
    weights: PathArgument | None = None,
    weights_names: PathArgument | None = None,
) -> Prepared:
    """Make a folder that is ready to train, and passes `audit` and `check`. The sources never change.

    Args:
        config: A stock darknet cfg or model yaml, as a path or loaded.
        labels: One label source or several, each a path or a `Dataset`. Their classes are joined by name.
        folder: A new or empty folder.
        size: The network's input, as one number or (width, height). "auto" or "auto:608" chooses its shape.
        trainer: The program that will train. By default the config tells.
        strides: The stride of each head in file order, where they cannot be detected.
        val: The sources of the validation split, in place of the labels' own.
        val_share: The share of the images to validate on, where there is no such split.
        skip_difficult: Leave out Pascal VOC's difficult objects.
        skip_bad: Leave out each image that has a bad label or cannot be used, instead of raising an error.
        images: The folder that holds the images, if they are not near the labels.
        rename: New class names by old name, or by id where there are no names. Equal names merge classes.
        drop: The classes whose boxes are left out.
        ignore: The codes of problems to accept, in the config or about the whole data set.
        heads: The strides that the heads should have. Heads are added and removed to match.
        group_by: A regular expression. Images whose paths have the same match stay together in a drawn split.
        weights: What training starts from. Darknet's must suit the stock cfg, and are carried over to the new one.
        weights_names: A file with the class names of darknet's weights, so that classes are kept by name.

    Returns:
        What was written, what was left out, and the command that trains.

    Raises:
        LabelError: Labels or images are bad or missing. Its `others` list every further one.
        ConfigError: The config cannot be trained from.
        WriteError: The folder cannot be made. Nothing is left behind.
    """
    given, auto = dict(locals()), auto_size(size)
    given["size"] = None if auto else size
    options, reading, ignored = PrepareOptions(**given), LabelOptions(**given), ProblemOptions(**given).ignore
    sources, folder = dataset_sources(labels, "labels"), path_of("folder", folder)
    require_empty_folder(folder)
    stock = _stock_config(config, ConfigOptions(**given), options.heads)
    old_weights, checkpoint = _starting_point(stock, WeightsOptions(**given))

    dataset, grouping = _read_and_split(sources, stock.program, reading, options, ignored)
    boxes_read = np.bincount(dataset.images.splits[dataset.boxes.image_index], minlength=len(SPLITS)).tolist()
    # Which boxes are too small depends on the size, which may be chosen only now.
    dataset = clean_boxes(dataset, (0, 0) if auto else stock.program.smallest_box(stock.size))
    fitted = _fitted_config(stock, dataset, options.heads, auto, old_weights)
    if auto:
        dataset = clean_boxes(dataset, stock.program.smallest_box(fitted.config.size))
    _require_accounts(dataset, folder)
    _require_sound(stock, fitted.config, ignored)

    splits = _summaries(dataset, boxes_read)
    _write_folder(folder, dataset, fitted, splits, ignored)
    name = os.path.basename(stock.path)
    return Prepared(
        folder=folder,
        config=replace(fitted.config, path=os.path.join(folder, name)),
        names=list(dataset.names or ()),
        splits=splits,
        changes=fitted.changes,
        command=_command(fitted, name, os.path.realpath(folder), checkpoint),
        weights=fitted.weights and replace(fitted.weights, path=os.path.join(folder, start_path(name))),
        warnings=tuple(dict.fromkeys([*_warnings(dataset, fitted.config, bool(grouping)), *fitted.warnings])),
        left_out=dict(dataset.left_out),
        names_files=dataset.names_files,
        stock=stock,
        grouping=grouping,
        shaping=fitted.shaping,
        checkpoint=checkpoint,
    )


def _stock_config(config: Config | PathArgument, asked: ConfigOptions, heads: Sequence[int] | None) -> TrainableConfig:
    """Read the config, and refuse now what would be refused after the labels are read."""
    stock = require_trainable(read_config(*path_and_options("config", config, asked)))
    _training_script(stock)
    if os.path.basename(stock.path).casefold() in (*writer_of(stock.program).names, PROJECT_FILE):
        raise ConfigError("The prepared folder has another file of this name. Rename the config.", stock.path)
    if heads:
        with_heads(stock, heads)
    return stock


def _starting_point(stock: Config, options: WeightsOptions) -> tuple[OldWeights | None, str]:
    """Read darknet's weights. For another trainer, return how its command names the checkpoint."""
    if isinstance(stock.program, Darknet) or options.weights is None:
        return read_weights(stock, options), ""
    if options.weights_names is not None or not options.weights.endswith(".pt"):
        what = f"{stock.program.title} starts from a .pt checkpoint, and matches no class names."
        raise OptionError(f"{what} Give {option('weights')} such a file, without {option('weights_names')}.")
    if os.path.isfile(options.weights):
        return None, os.path.abspath(options.weights)
    if os.path.dirname(options.weights):
        raise OptionError("This does not exist. Check the path.", options.weights)
    return None, options.weights  # the trainer fetches its own models by name


def _read_and_split(
    sources: Sequence[str | Dataset],
    trainer: Trainer,
    reading: LabelOptions,
    options: PrepareOptions,
    ignored: Collection[str],
) -> Drawn:
    val = [] if options.val is None else dataset_sources(options.val, "val")
    dataset = made_certain(_marking_unusable(read_dataset(sources, val, reading), trainer), reading, ignored)
    dataset = edit_classes(with_some_names(dataset), options.rename, options.drop)
    return with_val_split(_in_trainers_frame(dataset, trainer), options.val_share, options.group_by)


def _warnings(dataset: Dataset, config: Config, is_split_drawn: bool) -> Iterator[Problem]:
    yield from dataset.warnings
    yield from class_warnings(dataset)
    yield from mirrored_classes(dataset.names or (), config)
    if not is_split_drawn:
        yield from (problem.as_notice() for problem in islice(split_groups(dataset), 1))


def _write_folder(
    folder: str, dataset: Dataset, fitted: "_Fitted", splits: dict[str, SplitSummary], ignored: Collection[str]
) -> None:
    config = fitted.config
    writer, name, home = writer_of(config.program), os.path.basename(config.path), os.path.realpath(folder)
    with new_folder(folder) as draft:
        writer.write(dataset, draft, home)
        write_file(draft, name, config.text)
        if fitted.weights:
            write_all([fitted.weights.beside(os.path.join(draft, name))])
        write_file(draft, PROJECT_FILE, _project_file(config, name, writer.data_file, ignored))
        _audit_draft(config, draft, writer.data_file, splits, folder)
        writer.point_at(list(dataset.names or ()), draft, home)


def _training_script(config: Config) -> str:
    kind = config.heads[0].kind
    if (script := module_kind(kind).script) is None:
        raise ConfigError(
            f"{kind} needs more than the boxes that `prepare` writes. Give a plain detector.", config.path
        )
    return script


def _marking_unusable(dataset: Dataset, trainer: Trainer) -> Dataset:
    """Mark the images that this trainer cannot load as bad."""
    images = dataset.images
    assert images.headers is not None
    errors = {row: problem for row, problem, damage in image_problems(images.paths, images.headers, trainer) if damage}
    return dataset.refusing(list(errors), errors.values())


def _in_trainers_frame(dataset: Dataset, trainer: Trainer) -> Dataset:
    """Move the boxes onto the stored photos, for a trainer that does not turn them."""
    headers = dataset.images.headers
    if trainer.turns_photos or headers is None:
        return dataset
    xywh = turned_back(dataset.boxes.xywh, headers["orientation"][dataset.boxes.image_index])
    return dataset.with_boxes(xywh=xywh).with_images(sizes=sizes_in(headers, is_turned=False))


def _require_accounts(dataset: Dataset, folder: str) -> None:
    """Raise WriteError unless every image and box that was found is either to be written or counted with a reason."""
    if dataset.found != dataset.accounted_for:
        found, known = (
            f"{counted(images, 'image')} and {counted(boxes, 'box')}"
            for images, boxes in (dataset.found, dataset.accounted_for)
        )
        what = f"The labels had {found}, but {known} are accounted for, so nothing was written."
        raise WriteError(f"{what} Please report this.", folder)


def _summaries(dataset: Dataset, boxes_read: Sequence[int]) -> dict[str, SplitSummary]:
    splits = {}
    for split, images in enumerate(np.bincount(dataset.images.splits).tolist()):
        counts = dataset.class_counts(split, dataset.class_count)
        splits[SPLITS[split]] = SplitSummary(images, boxes_read[split], sum(counts), counts)
    return splits


class _Fitted(NamedTuple):
    """A config as it is to be written."""

    config: TrainableConfig
    changes: list[str]
    warnings: list[Problem]
    flags: list[str]  # that the command needs for it
    shaping: Shaping | None
    weights: Weights | None


def _fitted_config(
    stock: TrainableConfig,
    dataset: Dataset,
    heads: Sequence[int] | None,
    auto: AutoSize | None,
    old_weights: OldWeights | None,
) -> _Fitted:
    labels, classes = labels_of(replace(dataset, warnings=(), left_out={})), dataset.class_count
    most_boxes = int(np.bincount(labels.image_of_box).max())
    config, changes = set_up(stock, Needs(dataset.names or (), int((dataset.images.splits == TRAIN).sum()), most_boxes))
    change = update_config(
        Fitter(config, labels, FitOptions()),
        SearchOptions(),
        UpdateOptions(classes=classes, heads=heads),
        auto,
        old_weights,
    )
    if config.size != change.after.size and not config.program.trains_on_squares:
        changes.append("width={}, height={}".format(*change.after.size))
    if heads and strides_of(config) != list(heads):
        changes.append(f"heads at strides {','.join(map(str, heads))}")
    if config.heads[0].classes != classes:
        changes.append(counted(classes, "class"))
    if change.action != "kept":
        before = f"from {change.current.score(change.metric):.3f} " if change.current else ""
        changes.append(f"{change.action} anchors ({change.metric} {before}to {change.result.score(change.metric):.3f})")
    # The command takes care of AutoAnchor, and new anchors come with masks that leave none out.
    settled = [codes.AUTOANCHOR] if change.action == "kept" else [codes.AUTOANCHOR, codes.UNTRAINED_BOXES]
    warnings = [warning for warning in change.warnings if not warning.is_of(*settled)]
    flags = [] if change.autoanchor is None or change.autoanchor.keeps else ["--noautoanchor"]
    return _Fitted(require_trainable(change.after), changes, warnings, flags, change.shaping, change.weights)


def _require_sound(stock: Config, config: Config, ignored: Collection[str]) -> None:
    """Raise the first error that is left in the config, at its line in the user's own file."""
    _, _, problems = audit_config(Source(config.path, config.options, config.text))
    for problem in problems:
        if problem.severity == "error" and problem.code not in ignored:
            raise ConfigError(problem.message, stock.path, _line_in(stock.text, config.text, problem.line))


def _line_in(old: str, new: str, line: int | None) -> int | None:
    """Return the line of the old text that a line of the new one comes from."""
    matcher = difflib.SequenceMatcher(None, split_lines(new), split_lines(old), autojunk=False)
    for _, new_start, new_end, old_start, old_end in matcher.get_opcodes():
        if line and new_start < line <= new_end:
            return old_start + min(line - new_start, old_end - old_start)
    return None


def _project_file(config: Config, name: str, data_file: str, ignored: Collection[str]) -> str:
    """Write down what `check` and `audit` would need flags for. A cfg holds its own size."""
    settings: dict[str, object] = {"config": name, "labels": data_file, "trainer": config.trainer}
    if config.program.trains_on_squares:
        settings["size"] = list(config.size)
    if config.options.strides:
        settings["strides"] = list(config.options.strides)
    if ignored:
        settings["ignore"] = sorted(ignored)
    lines = [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in settings.items()]  # TOML reads these
    return as_lines(
        [
            PREPARED_MARK,
            *([] if config.program.turns_photos else [UNTURNED_MARK]),
            "version = 1",
            "",
            "[[models]]",
            *lines,
        ]
    )


def _audit_draft(
    config: TrainableConfig, draft: str, data_file: str, splits: dict[str, SplitSummary], folder: str
) -> None:
    """Load the draft as the trainer will, and raise WriteError unless that gives what is about to be reported."""
    loaded = load_project(os.path.join(draft, data_file), config.program, limits_of(config), draft)
    faults = [
        f"{place(os.path.relpath(problem.path, draft), problem.line)}: {problem.what}"
        for problem in loaded.problems
        if problem.severity == "error"
    ]
    for name, found in summarise(loaded).items():
        if (found.images, found.classes) != (splits[name].images, splits[name].classes):
            faults.append(f"The trainer would load {found.loaded:,} of the {splits[name].loaded:,} boxes of {name}.")
    if faults:
        raise WriteError(f"The new folder failed its audit, so nothing was written. {faults[0]}", folder)


def _command(fitted: _Fitted, name: str, home: str, checkpoint: str) -> list[str]:
    config, writer = fitted.config, writer_of(fitted.config.program)
    if writer.starts_inside:
        data, path = writer.data_file, os.path.join(os.curdir, name) if name.startswith("-") else name
    else:
        data, path = os.path.join(home, writer.data_file), os.path.join(home, name)
    weights = start_path(path) if fitted.weights else checkpoint
    values = {"script": _training_script(config), "data": data, "config": path, "weights": weights}
    words = (word.format(side=max(config.size), **values) for word in config.program.command)
    return [*filter(None, words), *fitted.flags]
