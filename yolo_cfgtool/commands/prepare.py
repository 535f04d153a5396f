"""`prepare`: from a stock config and any labels to a folder that trains."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from ..anchors.visibility import measure_smallness
from ..core import codes
from ..core.boxes import turned_back
from ..core.errors import OptionError, WriteError
from ..core.new_folder import require_empty_folder
from ..core.options import (
    ConfigOptions,
    LabelOptions,
    PrepareOptions,
    ProblemOptions,
    TileOptions,
    WeightsOptions,
)
from ..core.problems import Problem
from ..core.tiles import Tiling, choose_tiling
from ..core.types import Ints, PathArgument, Record, SizeArgument, TrainerName
from ..core.values import AutoSize, auto_size, path_of
from ..core.wording import counted, option
from ..dataset.drawing import draw_val_split
from ..dataset.editing import class_warnings, clean_boxes, edit_classes, order_classes, with_some_names
from ..dataset.headers import sizes_in
from ..dataset.leaks import find_split_groups
from ..dataset.load import Sources, dataset_sources, read_dataset
from ..dataset.model import SPLITS, TRAIN, Count, Dataset, Reason
from ..dataset.names import name_class_ids
from ..dataset.settling import settle_problems
from ..dataset.sources.descriptions import require_class_names
from ..dataset.tiled_folder import without_boxes_left_to_tiles
from ..dataset.tiling import TileSummary
from ..models.model import Config
from ..rules.flip import mirrored_classes
from ..rules.summary import SplitSummary
from ..trainers import Trainer
from ..trainers.images import image_problems
from .prepared_folder import require_outside_splits, write_folder
from .shaping import size_record
from .small_objects import NetworkInput, find_small_objects
from .tiling import Tiles, cut_photos, mark_vast_photos, require_whole_photos
from .training import Training, fit_config, plan_training, require_sound
from .weights import Weights, start_path


@dataclass(frozen=True, eq=False)
class Prepared:
    """The folder that `prepare` made.

    Attributes:
        folder: Its path.
        config: The config, as it is in the folder. It is None without one that has anchors.
        trainer: The name of the program that is to train.
        names: The class names, in the order of their ids.
        splits: A summary of each split, by name.
        changes: What was changed in the config.
        command: The command that trains, as a list of words.
        warnings: What the user should know.
        left_out: The number of images and boxes that were not written, by reason.
        weights: Darknet's starting weights, if old ones were given.
    """

    folder: str
    config: Config | None
    trainer: str
    names: list[str]
    splits: dict[str, SplitSummary]
    changes: list[str]
    command: list[str]
    warnings: tuple[Problem, ...]
    left_out: dict[Reason, Count]
    weights: Weights | None
    names_files: tuple[str, ...]
    grouping: str  # how the validation split was drawn, if it was
    training: Training
    tiles: TileSummary | None

    def __repr__(self) -> str:
        images = ", ".join(f"{split.images:,} in {name}" for name, split in self.splits.items())
        return f"<Prepared: {self.folder} for {self.trainer}, {counted(len(self.names), 'class')}, images: {images}>"

    def to_dict(self) -> Record:
        """Return the record that `prepare --json` prints."""
        training = self.training
        return {
            "config": os.path.join(self.folder, training.name) if training.name else None,
            "trainer": self.trainer,
            "folder": self.folder,
            **size_record(training.size, training.trainer, training.shaping),
            "names": self.names,
            "splits": {name: split._asdict() for name, split in self.splits.items()},
            "left_out": {reason: count._asdict() for reason, count in self.left_out.items()},
            "tiles": self.tiles and self.tiles.to_dict(),
            "changes": self.changes,
            "command": self.command,
            "weights": self.weights and self.weights.to_dict(),
            "warnings": [warning.to_dict() for warning in self.warnings],
        }


def prepare(
    config: Config | PathArgument | None = None,
    labels: Sources = (),
    folder: PathArgument = "",
    *,
    size: SizeArgument | str | None = None,
    trainer: TrainerName | None = None,
    strides: Sequence[float] | None = None,
    val: Sources | None = None,
    val_share: float = PrepareOptions.val_share,
    skip_difficult: bool = False,
    skip_bad: bool = False,
    images: PathArgument | None = None,
    names: PathArgument | None = None,
    rename: Mapping[Any, str] | None = None,
    drop: str | int | Iterable[str | int] = (),
    ignore: Iterable[str] = (),
    heads: Sequence[int] | None = None,
    group_by: str | None = None,
    weights: PathArgument | None = None,
    weights_names: PathArgument | None = None,
    tile: SizeArgument | bool | None = None,
    overlap: float | None = None,
) -> Prepared:
    """Make a folder that is ready to train, and passes `audit` and `check`. The sources never change.

    Args:
        config: A stock darknet cfg or model yaml, as a path or loaded. It may be anchor-free, or None.
        labels: One label source or several, each a path or a `Dataset`. Their classes are joined by name.
        folder: A new or empty folder.
        size: The network's input, as one number or (width, height). "auto" or "auto:608" chooses its shape.
        trainer: The program that will train. By default the config tells, and without anchors it is ultralytics.
        strides: The stride of each head in file order, where they cannot be detected.
        val: The sources of the validation split, in place of the labels' own.
        val_share: The share of the images to validate on, where there is no such split.
        skip_difficult: Leave out Pascal VOC's difficult objects.
        skip_bad: Leave out each image that has a bad label or cannot be used, instead of raising an error.
        images: The folder that holds the images, if they are not near the labels.
        names: A file that gives the classes their order, after `rename` and `drop`. It also names bare ids.
        rename: New class names by old name, or by id where there are no names. Equal names merge classes.
        drop: The classes whose boxes are left out.
        ignore: The codes of problems to accept, in the config or about the whole data set.
        heads: The strides that the heads should have. Heads are added and removed to match.
        group_by: A regular expression. Images whose paths have the same match stay together in a drawn split.
        weights: What training starts from. Darknet's must suit the stock cfg, and are carried over to the new one.
        weights_names: A file with the class names of darknet's weights, so that classes are kept by name.
        tile: True to cut the photos into tiles of the input's size, or another size for them.
        overlap: The share by which tiles overlap.

    Returns:
        What was written, what was left out, and the command that trains.

    Raises:
        LabelError: Labels or images are bad or missing. Its `others` list every further one.
        ConfigError: The config cannot be trained from.
        WriteError: The folder cannot be made. Nothing is left behind.
    """
    auto = auto_size(size)
    config_options = ConfigOptions(size=None if auto else size, trainer=trainer, strides=strides)
    options = PrepareOptions(val=val, val_share=val_share, group_by=group_by, rename=rename, drop=drop, heads=heads)
    label_options = LabelOptions(images=images, skip_difficult=skip_difficult, skip_bad=skip_bad)
    ignored = ProblemOptions(ignore=ignore).ignore
    listed = None if names is None else require_class_names(path_of("names", names))
    sources = dataset_sources(labels, "labels")
    val_sources = [] if val is None else dataset_sources(val, "val")
    folder = path_of("folder", folder)
    require_empty_folder(folder)
    require_outside_splits(folder, [*sources, *val_sources])
    require_whole_photos([*sources, *val_sources])
    weights_options = WeightsOptions(weights=weights, weights_names=weights_names)
    training = plan_training(config, config_options, weights_options, options.heads)
    tile_options = TileOptions(tile=tile, overlap=overlap)
    tiling = choose_tiling(tile_options.tile, tile_options.overlap, input_size=training.size)
    if tiling and auto:
        raise OptionError(f"Tiles have the input's shape, so there is none to choose. Give {option('size')} a number.")

    dataset = _mark_unusable_images(read_dataset(sources, val_sources, label_options), training.trainer, tiling)
    if listed and not dataset.names:
        dataset = name_class_ids(dataset, listed)
    dataset = settle_problems(dataset, skip_bad=label_options.skip_bad, ignored=ignored)
    dataset = edit_classes(with_some_names(dataset), options.rename, options.drop)
    if listed:
        dataset = order_classes(dataset, listed)
    dataset, grouping = draw_val_split(dataset, options.val_share, options.group_by)
    boxes_read = _count_boxes(dataset)
    tiles = None
    if tiling:
        photos = clean_boxes(dataset, (0, 0))
        _require_accounts(photos, folder)
        dataset, tiles = cut_photos(photos, tiling, training.trainer.smallest_box(training.size))
        # Each part of a box is a box of its own now.
        _, firsts = np.unique(dataset.boxes.line, return_index=True)
        boxes_read += _count_boxes(dataset) - _count_boxes(replace(dataset, boxes=dataset.boxes.take(firsts)))
        training = fit_config(training, dataset, heads=options.heads, auto=None, tiling=tiling)
    else:
        dataset, training = _fit_to_photos(_in_trainers_frame(dataset, training.trainer), training, options.heads, auto)
        _require_accounts(dataset, folder)
    require_sound(training, ignored)

    splits = _summaries(dataset, boxes_read.tolist())
    write_folder(folder, dataset, training, splits=splits, ignored=ignored, tiles=tiles)
    path = os.path.join(folder, training.name)
    return Prepared(
        folder=folder,
        config=training.config and replace(training.config, path=path),
        trainer=training.trainer.name,
        names=list(dataset.names or ()),
        splits=splits,
        changes=training.changes,
        command=training.command(os.path.realpath(folder)),
        weights=training.weights and replace(training.weights, path=start_path(path)),
        warnings=tuple(dict.fromkeys([*_warnings(dataset, training, bool(grouping), tiles), *training.warnings])),
        left_out=dict(dataset.left_out),
        names_files=dataset.names_files,
        grouping=grouping,
        training=training,
        tiles=tiles.summary if tiles else None,
    )


def _count_boxes(dataset: Dataset) -> Ints:
    return np.bincount(dataset.images.splits[dataset.boxes.image_index], minlength=len(SPLITS))


def _fit_to_photos(
    dataset: Dataset, training: Training, heads: Sequence[int] | None, auto: AutoSize | None
) -> tuple[Dataset, Training]:
    """Leave out the boxes that the trainer would drop, and fit the config to the others."""
    if auto is None:
        dataset = clean_boxes(dataset, training.trainer.smallest_box(training.size))
        return dataset, fit_config(training, dataset, heads=heads, auto=None, tiling=None)
    # Which boxes are too small depends on the size, which is chosen only now.
    dataset = clean_boxes(dataset, (0, 0))
    training = fit_config(training, dataset, heads=heads, auto=auto, tiling=None)
    return clean_boxes(dataset, training.trainer.smallest_box(training.size)), training


def _warnings(dataset: Dataset, training: Training, is_split_drawn: bool, tiles: Tiles | None) -> Iterator[Problem]:
    yield from dataset.warnings
    yield from class_warnings(dataset)
    if dataset.more_than_boxes:
        what = f"The labels have {dataset.more_than_boxes}, and only the box of each object is written."
        yield codes.BOXES_ONLY.notice(what, "To train on more than boxes, use the labels as they are.")
    yield from mirrored_classes(dataset.names or (), training.trainer, training.config)
    if tiles:
        yield from _find_small_objects(without_boxes_left_to_tiles(dataset, tiles.summary.tiling), training)
        dataset = tiles.photos
    else:
        yield from _find_small_objects(dataset, training)
    if not is_split_drawn:
        yield from (problem.as_notice() for problem in islice(find_split_groups(dataset), 1))


def _find_small_objects(dataset: Dataset, training: Training) -> Iterator[Problem]:
    if training.config:
        network = NetworkInput.of(training.config)
    else:
        network = NetworkInput.usual(training.trainer, ConfigOptions(size=training.size))
    train = dataset.select(dataset.images.splits == TRAIN)
    if network.strides and len(train.boxes.line):
        seen = measure_smallness(network.box_sizes(train), network.size, network.strides)
        yield from find_small_objects(train, network, seen)


def _mark_unusable_images(dataset: Dataset, trainer: Trainer, tiling: Tiling | None) -> Dataset:
    """Mark the images that this trainer cannot load as bad."""
    if tiling:
        dataset = mark_vast_photos(dataset)
        trainer = replace(trainer, most_pixels=math.inf)  # it gets no photo that large
    images = dataset.images
    assert images.headers is not None
    errors = {row: problem for row, problem, damage in image_problems(images.paths, images.headers, trainer) if damage}
    return dataset.mark_bad(list(errors), errors.values())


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
