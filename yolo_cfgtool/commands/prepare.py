"""`prepare`: from a stock config and any labels to a folder that trains."""

import difflib
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..core.errors import ConfigError, LabelError, WriteError
from ..core.files import new_folder
from ..core.head_kinds import module_kind
from ..core.options import FitOptions, LabelOptions, SearchOptions, SplitOptions, UpdateOptions, path_of, size_or_none
from ..core.rules import Notice, Warn
from ..core.types import PathArgument, SizeArgument
from ..core.wording import counted
from ..dataset import source_paths
from ..dataset.batch import Batch
from ..dataset.dataset import join_batches
from ..dataset.export.images import trainable_rows, with_images
from ..dataset.export.layouts import LAYOUTS, lay_out, write_project
from ..dataset.export.samples import DataSet, Sample, read_data_set, split_by_name
from ..models import read_config
from ..models.model import Config, ConfigOptions, Needs, require_trainable
from ..models.source import Source, to_bytes
from ..trainers import TrainerName
from .audit import SplitSummary, audit_config
from .fitting import Fitter
from .lint import ignored_codes
from .update import Change, update_config


@dataclass(frozen=True, eq=False)
class Prepared:
    folder: str
    config: Config = field(repr=False)  # as it is in the folder
    names: list[str]
    splits: dict[str, SplitSummary]
    changes: list[str]  # to the config
    command: list[str]
    starts_inside: bool  # the command is for the folder; else for the trainer's own
    warnings: tuple[Notice, ...]


def prepare(
    config: PathArgument,
    labels: PathArgument | Iterable[PathArgument],
    folder: PathArgument,
    *,
    size: SizeArgument | None = None,
    trainer: TrainerName | None = None,
    strides: Sequence[float] | None = None,
    val: PathArgument | Iterable[PathArgument] | None = None,
    val_share: float = SplitOptions.val_share,
    skip_difficult: bool = False,
    skip_bad: bool = False,
) -> Prepared:
    """Make a new folder that passes `audit` and `check`. The sources stay as they are."""
    return prepare_folder(
        path_of("config", config),
        source_paths(labels),
        path_of("folder", folder),
        ConfigOptions(size_or_none("size", size), trainer, strides),
        SplitOptions(() if val is None else source_paths(val), val_share),
        LabelOptions(skip_difficult, skip_bad),
    )


def prepare_folder(
    path: str,
    sources: Sequence[str],
    folder: str,
    options: ConfigOptions,
    split: SplitOptions,
    reading: LabelOptions,
    ignore: Iterable[str] = (),
) -> Prepared:
    if not folder or (os.path.lexists(folder) and (not os.path.isdir(folder) or os.listdir(folder))):
        raise WriteError("is there already, and is no empty folder; name a new one", folder)
    stock, ignored = read_config(path, options), ignored_codes(ignore)
    require_trainable(stock)
    trainer, head, name = stock.program, stock.heads[0], os.path.basename(path)
    if (script := module_kind(head.kind).script) is None:
        raise ConfigError(f"{head.kind} needs more than the boxes that `prepare` writes; give a plain detector", path)

    data, meant = _trainable_data(sources, split, reading, stock)
    config, changes, verdict = _fitted_config(stock, data, sources[0])
    source = Source(path, config.options)
    source.opening = to_bytes(config.text)
    for finding in audit_config(source)[2]:
        if finding.severity == "error" and finding.rule.code not in ignored:
            raise ConfigError(finding.message, path, _line_in(stock.text, config.text, finding.line))

    layout, home = LAYOUTS[trainer.family], os.path.realpath(folder)
    files, images = lay_out(data, trainer, home)
    if name.casefold() in {each.partition("/")[0] for each in (*files, *images)}:
        raise ConfigError("has the name of another file of the project; rename it", path)
    with new_folder(folder) as draft:
        write_project(draft, files | {name: config.text}, images)

    data_file, config_file = (
        each if layout.starts_inside else os.path.join(home, each) for each in (layout.data_file, name)
    )
    values = {
        "data": data_file,
        "config": os.path.join(os.curdir, name) if name[0] == "-" and layout.starts_inside else config_file,
    }
    command = [word.format(**values, script=script, side=max(config.size)) for word in trainer.command]
    command += ["--noautoanchor"] * bool(verdict.autoanchor and not verdict.autoanchor.keeps)
    splits = {name: _summary(samples, meant[name], len(data.names)) for name, samples in data.splits.items()}
    warnings = (*data.warnings, *(each for each in verdict.warnings if each.code != Warn.AUTOANCHOR.code))
    return Prepared(
        folder,
        replace(config, path=os.path.join(folder, name)),
        data.names,
        splits,
        changes,
        command,
        layout.starts_inside,
        warnings,
    )


def _trainable_data(
    sources: Sequence[str], split: SplitOptions, reading: LabelOptions, stock: Config
) -> tuple[DataSet, dict[str, int]]:
    """Also how many boxes each split had, before those that the trainer would drop were left out."""
    data, smallest = read_data_set(sources, split, reading), stock.program.smallest_box(stock.size)
    splits = {
        name: with_images(samples, stock.program, reading, data.warnings) for name, samples in data.splits.items()
    }
    if splits["train"] and not splits["val"]:
        splits = split_by_name(splits["train"], split.val_share)
    if not all(splits.values()):
        raise LabelError("has too few images for both training and validation; add some", sources[0])
    meant = {name: sum(len(sample.rows) for sample in samples) for name, samples in splits.items()}
    splits = {
        name: [each._replace(rows=trainable_rows(each.rows, smallest)) for each in own] for name, own in splits.items()
    }
    return data._replace(splits=splits), meant


def _fitted_config(stock: Config, data: DataSet, source: str) -> tuple[Config, list[str], Change]:
    train, classes = data.splits["train"], len(data.names)
    counts = [len(sample.rows) for sample in train]
    rows, sizes = np.concatenate([sample.rows for sample in train]), np.array([sample.size for sample in train], float)
    batch = Batch(
        [sample.path for sample in train],
        [1] * len(train),
        rows=rows,
        owners=np.repeat(range(len(train)), counts),
        image_sizes=sizes,
    )
    labels = join_batches([source], [batch, Batch(declared_names=data.names)], LabelOptions())

    text, changes = require_trainable(stock).set_up(Needs(classes, len(train), max(counts), stock.options.size))
    config = read_config(stock.path, stock.options, text)
    change = update_config(Fitter(config, labels, FitOptions()), SearchOptions(), UpdateOptions(classes=classes))
    changes += [counted(classes, "class")] * (config.heads[0].classes != classes)
    if change.action != "kept":
        before = f"from {change.current.score(change.metric):.3f} " if change.current else ""
        changes.append(f"{change.action} anchors ({change.metric} {before}to {change.result.score(change.metric):.3f})")
    return change.after, changes, change


def _line_in(old: str, new: str, line: int | None) -> int | None:
    """The user's own line, where lines were added before it."""
    blocks = difflib.SequenceMatcher(None, new.splitlines(), old.splitlines(), autojunk=False).get_opcodes()
    return next(
        (start + min(line - at, end - start) for _, at, stop, start, end in blocks if line and at < line <= stop), None
    )


def _summary(samples: Sequence[Sample], meant: int, classes: int) -> SplitSummary:
    counts = np.bincount(np.concatenate([sample.rows[:, 0] for sample in samples]).astype(int), minlength=classes)
    return SplitSummary(len(samples), meant, int(counts.sum()), counts.tolist())
