"""What a prepared folder trains: the config fitted to its data, the weights to start from, and the command."""

import difflib
import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from ..core import codes
from ..core.errors import ConfigError, OptionError
from ..core.head_kinds import module_kind
from ..core.options import ConfigOptions, FitOptions, SearchOptions, UpdateOptions, WeightsOptions
from ..core.problems import Problem
from ..core.project_file import PROJECT_FILE
from ..core.text import split_lines
from ..core.tiles import Tiling
from ..core.types import PathArgument, Size
from ..core.values import AutoSize
from ..core.wording import counted, option
from ..dataset.labels import labels_of
from ..dataset.model import TRAIN, Dataset
from ..dataset.tiled_folder import without_boxes_left_to_tiles
from ..models import path_and_options, read_config
from ..models.model import Config, TrainableConfig, require_trainable
from ..models.sizes import DEFAULT_SIZE
from ..models.source import AnchorFreeError, Source
from ..rules.project import audit_config, trainer_without_anchors
from ..trainers import Trainer
from ..trainers.darknet import Darknet
from ..trainers.families import writer_of
from .check import Verdict
from .fitting import Fitter
from .heads import strides_of, with_heads
from .set_up import DataSummary, set_up
from .shaping import Shaping
from .update import Change, update_config
from .weights import OldWeights, Weights, read_weights, start_path

_NEED_WEIGHTS = ("{weights}", "pretrained={weights}")  # words of a command that go if there are none
_NOT_DETECTORS = ("segment", "pose", "obb", "classify")  # how the names of such heads start


@dataclass(frozen=True, eq=False)
class Training:
    """How a folder is to be trained."""

    trainer: Trainer
    size: Size
    stock: TrainableConfig | None = None  # a config with anchors, as it was given
    config: TrainableConfig | None = None  # the same, as it is to be written
    name: str = ""  # of the config in the folder, also if it is anchor-free
    text: str = ""  # of that file
    checkpoint: str = ""  # as the command names it
    old_weights: OldWeights | None = None
    weights: Weights | None = None
    shaping: Shaping | None = None
    changes: list[str] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    verdict: Verdict | None = None  # on the stock anchors, if they were kept
    flags: list[str] = field(default_factory=list)  # that the command needs for this config

    def command(self, home: str) -> list[str]:
        """Return the command that trains the folder at the absolute path `home`."""
        trainer = self.trainer
        writer = writer_of(trainer)
        data = writer.data_file
        config = self.name
        if not writer.starts_inside:
            data = os.path.join(home, data)
            config = config and os.path.join(home, config)
        elif config.startswith("-"):
            config = os.path.join(os.curdir, config)
        weights = self.checkpoint
        if self.weights:
            weights = start_path(config)
        script = "train.py"
        if self.config:
            script = _training_script(self.config)
        words = list(trainer.command_without_config)
        if config:
            words = list(trainer.command)
        if not weights:
            words = [word for word in words if word not in _NEED_WEIGHTS]
        values = {"script": script, "data": data, "config": config, "weights": weights, "side": max(self.size)}
        return [word.format(**values) for word in words] + self.flags


def plan_training(
    config: Config | PathArgument | None, asked: ConfigOptions, weights: WeightsOptions, heads: Sequence[int] | None
) -> Training:
    """Read what the caller gives, and refuse now what would be refused after the labels are read."""
    if config is None:
        training = _without_config(asked)
    else:
        training = _with_config(*path_and_options("config", config, asked))
    stock = training.stock
    trainer = training.trainer
    if training.name.casefold() in (*writer_of(trainer).names, PROJECT_FILE):
        raise ConfigError("The prepared folder has another file of this name. Rename the config.", training.name)
    if heads:
        with_heads(_with_anchors(training, "heads"), heads)
    if stock and (isinstance(trainer, Darknet) or weights.weights is None):
        return replace(training, old_weights=read_weights(stock, weights))
    if weights.weights_names is not None or not (weights.weights or ".pt").endswith(".pt"):
        what = f"{trainer.title} starts from a .pt checkpoint, and matches no class names."
        raise OptionError(f"{what} Give {option('weights')} such a file, without {option('weights_names')}.")
    if weights.weights:
        return replace(training, checkpoint=_checkpoint(weights.weights))
    return training


def _without_config(asked: ConfigOptions) -> Training:
    trainer = trainer_without_anchors(asked, None)
    if not trainer.usual_model:
        raise OptionError(f"{trainer.title} trains from a cfg. Give a stock one, such as yolov4-tiny.cfg.")
    return Training(trainer, asked.size or DEFAULT_SIZE, checkpoint=trainer.usual_model)


def _with_config(path: str, asked: ConfigOptions) -> Training:
    try:
        stock = require_trainable(read_config(path, asked))
    except AnchorFreeError as error:
        plain = Training(trainer_without_anchors(asked, error), asked.size or DEFAULT_SIZE)
        if error.head.lower().startswith(_NOT_DETECTORS):
            raise _no_plain_detector(error.head, path) from None
        if path.endswith(".pt"):
            return replace(plain, checkpoint=os.path.abspath(path))
        return replace(plain, name=os.path.basename(path), text=Source(path, asked).plain_text())
    _training_script(stock)
    return Training(
        stock.trainer_record, stock.size, stock=stock, config=stock, name=os.path.basename(stock.path), text=stock.text
    )


def _checkpoint(path: str) -> str:
    if os.path.isfile(path):
        return os.path.abspath(path)
    if os.path.dirname(path):
        raise OptionError("This does not exist. Check the path.", path)
    return path  # the trainer fetches its own models by name


def _with_anchors(training: Training, needed_by: str) -> TrainableConfig:
    if training.stock is None:
        raise OptionError(f"{option(needed_by)} needs a config with anchors for that. Give one, or leave this out.")
    return training.stock


def _training_script(config: Config) -> str:
    kind = config.heads[0].kind
    if (script := module_kind(kind).script) is None:
        raise _no_plain_detector(kind, config.path)
    return script


def _no_plain_detector(head: str, path: str) -> ConfigError:
    return ConfigError(f"{head} needs more than the boxes that `prepare` writes. Give a plain detector.", path)


def fit_config(
    training: Training, dataset: Dataset, *, heads: Sequence[int] | None, auto: AutoSize | None, tiling: Tiling | None
) -> Training:
    """Set the config up for a data set, and fit its anchors."""
    if training.stock is None and auto is None:
        return training
    stock = _with_anchors(training, "size")
    classes = dataset.class_count
    most_boxes = int(dataset.box_counts[dataset.images.splits == TRAIN].max())
    if tiling:
        dataset = without_boxes_left_to_tiles(dataset, tiling)
    labels = labels_of(replace(dataset, warnings=(), left_out={}))
    train_images = int((dataset.images.splits == TRAIN).sum())
    config, changes = set_up(stock, DataSummary(dataset.names or (), train_images, most_boxes))
    options = UpdateOptions(classes=classes, heads=heads)
    change = update_config(Fitter(config, labels, FitOptions()), SearchOptions(), options, auto, training.old_weights)
    # The command takes care of AutoAnchor, and new anchors come with masks that leave none out.
    settled = [codes.AUTOANCHOR]
    verdict = None
    if change.action == "kept":
        verdict = change
    else:
        settled.append(codes.UNTRAINED_BOXES)
    flags = []
    # AutoAnchor would also fit the specks that small objects are on the whole photos.
    if change.autoanchor and (tiling or not change.autoanchor.keeps):
        flags.append("--noautoanchor")
    return replace(
        training,
        size=change.after.size,
        config=require_trainable(change.after),
        text=change.text,
        old_weights=None,
        weights=change.weights,
        shaping=change.shaping,
        verdict=verdict,
        changes=[*changes, *_changes(config, change)],
        warnings=[warning for warning in change.warnings if not warning.is_of(*settled)],
        flags=flags,
    )


def _changes(before: Config, change: Change) -> list[str]:
    after = change.after
    changes = []
    if before.size != after.size and not before.trainer_record.trains_on_squares:
        changes += [f"width={after.size[0]}", f"height={after.size[1]}"]
    if strides_of(before) != strides_of(after):
        changes.append(f"heads at strides {','.join(map(str, strides_of(after)))}")
    if before.class_count != after.class_count:
        changes.append(counted(after.heads[0].class_count, "class"))
    if change.action != "kept":
        start = f"from {change.current.score(change.metric):.3f} " if change.current else ""
        changes.append(f"{change.action} anchors ({change.metric} {start}to {change.result.score(change.metric):.3f})")
    return changes


def require_sound(training: Training, ignored: Collection[str]) -> None:
    """Raise the first error that is left in the config, at its line in the user's own file."""
    stock = training.stock
    config = training.config
    if stock is None or config is None:
        return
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
