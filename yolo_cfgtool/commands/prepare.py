"""`prepare`: from a stock config and any labels to a folder that trains."""

import difflib
import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

import numpy as np

from ..core import codes
from ..core.boxes import turned_back
from ..core.errors import ConfigError, WriteError
from ..core.files import new_folder, require_empty_folder
from ..core.head_kinds import module_kind
from ..core.options import (
    FitOptions,
    LabelOptions,
    SearchOptions,
    UpdateOptions,
    head_strides,
    ignored_codes,
    number,
    path_of,
    refused,
    size_or_none,
)
from ..core.problems import Problem
from ..core.types import PathArgument, Record, SizeArgument
from ..core.wording import counted, place
from ..dataset.editing import class_warnings, clean_boxes, edit_classes, with_some_names
from ..dataset.findings import split_groups
from ..dataset.folders import PREPARED_MARK, PROJECT_FILE, UNTURNED_MARK
from ..dataset.groups import with_val_split
from ..dataset.headers import sizes_in
from ..dataset.labels import Labels, labels_of
from ..dataset.load import dataset_sources, made_certain, read_dataset
from ..dataset.model import SPLITS, TRAIN, Count, Dataset, Reason
from ..models import path_and_options, read_config
from ..models.model import Config, ConfigOptions, TrainableConfig, require_trainable
from ..models.source import Source
from ..rules.flip import mirrored_classes
from ..rules.project import audit_config
from ..trainers import Trainer, TrainerName
from ..trainers.export import as_lines, write_file
from ..trainers.images import image_problems
from ..trainers.loading import load_project
from .audit import SplitSummary, limits_of, summarise
from .fitting import Fitter
from .heads import strides_of, with_heads
from .set_up import Needs, set_up
from .update import Change, update_config

Sources = PathArgument | Dataset | Labels | Iterable[PathArgument | Dataset]


@dataclass(frozen=True)
class PrepareOptions:
    """What to do with the data set."""

    val: Sequence[str | Dataset] = ()
    val_share: float = 0.2
    rename: Mapping[str, str] = field(default_factory=dict)
    drop: Sequence[str] = ()
    ignore: Iterable[str] = ()
    heads: Sequence[int] | None = None
    group_by: str | None = None

    @property
    def group_pattern(self) -> re.Pattern[str] | None:
        """`group_by`, compiled."""
        try:
            return None if self.group_by is None else re.compile(self.group_by)
        except (re.error, TypeError) as error:
            raise refused("group_by", self.group_by, f"a regular expression that can be read ({error})") from None

    def __post_init__(self) -> None:
        if number("val_share", self.val_share, 0, above=True) >= 1:
            raise refused("val_share", self.val_share, "a share between 0 and 1")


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
    """

    folder: str
    config: Config = field(repr=False)
    names: list[str]
    splits: dict[str, SplitSummary]
    changes: list[str]
    command: list[str]
    starts_inside: bool  # the command is run in the folder; else in the trainer's own
    warnings: tuple[Problem, ...]
    left_out: dict[Reason, Count]
    names_files: tuple[str, ...] = field(repr=False)
    stock: Config = field(repr=False)  # the config before
    grouping: str = field(repr=False)  # how the validation split was drawn, if it was

    def to_dict(self) -> Record:
        """Return the record that `prepare --json` prints."""
        return {
            "config": self.config.path,
            "trainer": self.config.trainer,
            "folder": self.folder,
            "names": self.names,
            "splits": {name: split._asdict() for name, split in self.splits.items()},
            "left_out": {reason: count._asdict() for reason, count in self.left_out.items()},
            "changes": self.changes,
            "command": self.command,
            "warnings": [warning.to_dict() for warning in self.warnings],
        }


def prepare(
    config: Config | PathArgument,
    labels: Sources,
    folder: PathArgument,
    *,
    size: SizeArgument | None = None,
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
) -> Prepared:
    """Make a folder that is ready to train, and passes `audit` and `check`. The sources never change.

    Args:
        config: A stock darknet cfg or model yaml, as a path or loaded.
        labels: One label source or several, each a path or a `Dataset`. Their classes are joined by name.
        folder: A new or empty folder.
        size: The network's input, as one number or (width, height).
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

    Returns:
        What was written, what was left out, and the command that trains.

    Raises:
        LabelError: Labels or images are bad or missing. Its `others` list every further one.
        ConfigError: The config cannot be trained from.
        WriteError: The folder cannot be made. Nothing is left behind.
    """
    if not isinstance(rename, Mapping | None) or not all(str(new).strip() for new in (rename or {}).values()):
        raise refused("rename", rename, "a dict of old names to new ones")
    dropped = drop if isinstance(drop, Iterable) and not isinstance(drop, str) else [drop]
    options = PrepareOptions(
        () if val is None else dataset_sources(val, "val"),
        val_share,
        {str(old).strip(): str(new).strip() for old, new in (rename or {}).items()},
        [str(name).strip() for name in dropped],
        ignore,
        heads,
        group_by,
    )
    path, config_options = path_and_options(
        "config", config, ConfigOptions(size_or_none("size", size), trainer, strides)
    )
    return prepare_folder(
        path,
        dataset_sources(labels, "labels"),
        path_of("folder", folder),
        config_options,
        LabelOptions(skip_difficult, skip_bad, images=None if images is None else path_of("images", images)),
        options,
    )


def prepare_folder(
    path: str,
    sources: Sequence[str | Dataset],
    folder: str,
    config_options: ConfigOptions,
    reading: LabelOptions,
    options: PrepareOptions,
) -> Prepared:
    """Load and join the sources, edit the classes, split, fix the config, export, and audit."""
    require_empty_folder(folder)
    stock, ignored = require_trainable(read_config(path, config_options)), ignored_codes(options.ignore)
    trainer, name = stock.program, os.path.basename(path)
    writer, script = trainer.writer(), _training_script(stock)
    if name.casefold() in (*writer.names, PROJECT_FILE):
        raise ConfigError("The prepared folder has another file of this name. Rename the config.", path)

    heads = head_strides(options.heads)
    if heads:
        with_heads(stock, heads)  # so that a refusal comes before the labels are read
    pattern = options.group_pattern
    dataset = made_certain(_marking_unusable(read_dataset(sources, options.val, reading), trainer), reading, ignored)
    dataset = edit_classes(with_some_names(dataset), options.rename, options.drop)
    dataset, grouping = with_val_split(_in_trainers_frame(dataset, trainer), options.val_share, pattern)
    boxes_read = np.bincount(dataset.images.splits[dataset.boxes.image_index], minlength=len(SPLITS)).tolist()
    dataset = clean_boxes(dataset, trainer.smallest_box(stock.size))
    _require_accounts(dataset, folder)
    splits = _summaries(dataset, boxes_read)

    config, changes, change = _fitted_config(stock, dataset, heads)
    _require_sound(stock, config, ignored)
    names, left_out, names_files = list(dataset.names or ()), dict(dataset.left_out), dataset.names_files
    warnings = [*dataset.warnings, *class_warnings(dataset), *mirrored_classes(names, config)]
    if not grouping:
        warnings += [problem.as_notice() for problem in islice(split_groups(dataset), 1)]
    # The command takes care of AutoAnchor, and new anchors come with masks that leave none out.
    settled = (
        [codes.AUTOANCHOR.name] if change.action == "kept" else [codes.AUTOANCHOR.name, codes.UNTRAINED_BOXES.name]
    )
    warnings += [warning for warning in change.warnings if warning.code not in settled]
    keeps_anchors = change.autoanchor is None or change.autoanchor.keeps
    del change

    home = os.path.realpath(folder)
    with new_folder(folder) as draft:
        writer.write(dataset, draft, home)
        write_file(draft, name, config.text)
        write_file(draft, PROJECT_FILE, _project_file(config, name, writer.data_file, ignored))
        del dataset
        _audit_draft(config, draft, writer.data_file, splits, folder)
        writer.point_at(names, draft, home)

    command = _command(config, name, home, script) + ([] if keeps_anchors else ["--noautoanchor"])
    config = replace(config, path=os.path.join(folder, name))
    unique = tuple(dict.fromkeys(warnings))
    return Prepared(
        folder,
        config,
        names,
        splits,
        changes,
        command,
        writer.starts_inside,
        unique,
        left_out,
        names_files,
        stock,
        grouping,
    )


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


def _fitted_config(
    stock: TrainableConfig, dataset: Dataset, heads: Sequence[int] | None
) -> tuple[TrainableConfig, list[str], Change]:
    """Return the config as it is to be written, a list of what changed, and the fit of its anchors."""
    labels, classes = labels_of(replace(dataset, warnings=(), left_out={})), dataset.class_count
    most_boxes = int(np.bincount(labels.image_of_box).max())
    config, changes = set_up(stock, Needs(dataset.names or (), int((dataset.images.splits == TRAIN).sum()), most_boxes))
    change = update_config(
        Fitter(config, labels, FitOptions()), SearchOptions(), UpdateOptions(classes=classes, heads=heads)
    )
    if heads and strides_of(config) != list(heads):
        changes.append(f"heads at strides {','.join(map(str, heads))}")
    if config.heads[0].classes != classes:
        changes.append(counted(classes, "class"))
    if change.action != "kept":
        before = f"from {change.current.score(change.metric):.3f} " if change.current else ""
        changes.append(f"{change.action} anchors ({change.metric} {before}to {change.result.score(change.metric):.3f})")
    return require_trainable(change.after), changes, change


def _require_sound(stock: Config, config: Config, ignored: set[str]) -> None:
    """Raise the first error that is left in the config, at its line in the user's own file."""
    _, _, problems = audit_config(Source(config.path, config.options, config.text))
    for problem in problems:
        if problem.severity == "error" and problem.code not in ignored:
            raise ConfigError(problem.message, stock.path, _line_in(stock.text, config.text, problem.line))


def _line_in(old: str, new: str, line: int | None) -> int | None:
    """Return the line of the old text that a line of the new one comes from."""
    matcher = difflib.SequenceMatcher(None, new.splitlines(), old.splitlines(), autojunk=False)
    for _, new_start, new_end, old_start, old_end in matcher.get_opcodes():
        if line and new_start < line <= new_end:
            return old_start + min(line - new_start, old_end - old_start)
    return None


def _project_file(config: Config, name: str, data_file: str, ignored: set[str]) -> str:
    """Write down what `check` and `audit` would need flags for. A cfg holds its own size."""
    settings: dict[str, object] = {"config": name, "labels": data_file, "trainer": config.trainer}
    if config.program.size_flag:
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


def _command(config: Config, name: str, home: str, script: str) -> list[str]:
    writer = config.program.writer()
    if writer.starts_inside:
        data, path = writer.data_file, os.path.join(os.curdir, name) if name.startswith("-") else name
    else:
        data, path = os.path.join(home, writer.data_file), os.path.join(home, name)
    return [
        word.format(script=script, data=data, config=path, side=max(config.size)) for word in config.program.command
    ]
