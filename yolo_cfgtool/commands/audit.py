"""`audit`: will the trainer start, and load what was meant?"""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ..anchors.visibility import measure_smallness, measure_visibility
from ..core import codes
from ..core.changes import Changes
from ..core.errors import ConfigError, LabelError, MissingDataError
from ..core.options import AuditOptions, ConfigOptions, FitOptions, LabelOptions, ProblemOptions
from ..core.problems import Problem
from ..core.project_file import ListedModel, read_models_in
from ..core.types import PathArgument, Size, SizeArgument, TrainerName
from ..core.values import path_of
from ..dataset.folders import Folders, is_prepared
from ..dataset.labels import Labels, labels_of, source_paths
from ..dataset.leaks import find_split_look_alikes
from ..dataset.load import read_dataset
from ..dataset.model import SPLITS, TRAIN, Dataset
from ..dataset.paths import suffix_of
from ..dataset.sources.descriptions import description_in
from ..dataset.tiled_folder import find_tiled_folder, without_boxes_left_to_tiles
from ..models import path_and_options
from ..models.model import Config, TrainableConfig
from ..models.source import AnchorFreeError, Source
from ..rules.project import audit_config, audit_data, trainer_without_anchors
from ..rules.summary import Audit, SplitSummary
from ..trainers import ALEXEYAB, TRAINERS, ULTRALYTICS, Trainer
from ..trainers.loading import Loaded, NotForTrainerError, load_project
from ..trainers.project import Limits
from .autoanchor import autoanchor_warnings
from .check import judge
from .fitting import Fitter
from .fixing import plan_fixes, within_reach
from .heads import needed_strides
from .outputs import require_report
from .shaping import better_size
from .small_objects import NetworkInput, alternatives, find_small_objects, offer_tiles


def audit(
    config: Config | PathArgument | None = None,
    labels: PathArgument | Dataset | Labels = "",
    *,
    size: SizeArgument | None = None,
    trainer: TrainerName | None = None,
    strides: Sequence[float] | None = None,
    ignore: Iterable[str] = (),
    fix: bool = False,
    decode_images: bool = False,
    allow_missing_data: bool = False,
    report: PathArgument | None = None,
) -> Audit:
    """Read a project as its trainer will when it is started from the working directory.

    Args:
        config: A darknet cfg or a model yaml, as a path or loaded. With None or an anchor-free model, the data is
            audited alone. A prepared folder stands for its config and labels.
        labels: The .data file or data yaml that training is given, or a prepared folder, in which training then starts.
            A loaded one stands for the file that it came from.
        size: The network's input, as one number or (width, height).
        trainer: The program that will train. By default the config tells, or else the labels.
        strides: The stride of each head in file order, where they cannot be detected.
        ignore: The codes of problems to leave out.
        fix: First apply each fix whose intent is certain, with a backup in the working directory.
        decode_images: Decode every image, to find damage inside it.
        allow_missing_data: Audit only the config, with a warning, if the data is not on this machine.
        report: Write an HTML page there that shows the images with their boxes.

    Returns:
        The problems, and what the trainer loads of each split.

    Raises:
        ConfigError: The config is none that training starts from.
        LabelError: `labels` does not exist, or is nothing that the trainer reads.
        WriteError: A fix cannot be written.
    """
    options = ConfigOptions(size=size, trainer=trainer, strides=strides)
    ignored = ProblemOptions(ignore=ignore).ignore
    asked = AuditOptions(decode_images=decode_images, allow_missing_data=allow_missing_data, report=report)
    if labels == "" and (entry := _find_prepared_entry(config)):
        config = entry.config or None
        labels = entry.start
    if entry := _find_prepared_entry(labels):
        (labels,) = entry.labels
        asked = asked.but(start=entry.start)
        if config is None:
            options = entry.complete(options)
        if "ignore" in entry.settings:
            ignored |= set(entry.read_setting("ignore"))
    auditor = Auditor(config, labels, config_options=options, ignored=ignored, fit=FitOptions(), asked=asked)
    changes = Changes()
    fixed = []
    if fix:
        fixed = plan_fixes(auditor.problems, changes)
    backup = changes.write(with_backup=True)
    return replace(auditor.run(LabelOptions()), fixed=fixed, backup=backup)


def _find_prepared_entry(folder: object) -> ListedModel | None:
    if isinstance(folder, str | os.PathLike) and is_prepared(path := path_of("labels", folder)):
        return next((entry for entry in read_models_in(path) if len(entry.labels) == 1), None)
    return None


class _Checked(NamedTuple):
    config: TrainableConfig | None
    trainer: Trainer
    loaded: Loaded | None
    problems: list[Problem]
    missing_data: str | None = None


class Auditor:
    """One config and its data, with what the caller asks."""

    def __init__(
        self,
        config: Config | PathArgument | None,
        labels: PathArgument | Dataset | Labels,
        *,
        config_options: ConfigOptions,
        ignored: frozenset[str],
        fit: FitOptions,
        asked: AuditOptions,
    ) -> None:
        self.path = ""
        self.options = config_options
        if config is not None:
            self.path, self.options = path_and_options("config", config, config_options)
        if isinstance(labels, Dataset | Labels):
            labels = labels.sources[0]
        (self.data,) = source_paths(path_of("labels", labels))
        self.ignored = ignored
        self.fit = fit
        self.asked = asked

    def problems(self, files: Changes) -> list[Problem]:
        """Find the problems that may have a fix, in the project as it is in `files`."""
        return self._reported(self._check(files).problems)

    def run(self, label_options: LabelOptions) -> Audit:
        """Audit the project as it is on disk, and write the report if one is asked for."""
        if self.asked.report is None:
            return self._audit(keeps_dataset=False)
        from ..report.pages import write_audit

        require_report(self.asked.report)
        result = self._audit_for_report(label_options)
        write_audit(result, self.asked.report)
        return result

    def _audit_for_report(self, label_options: LabelOptions) -> Audit:
        """Audit the project, and keep its data set. If the trainer loads no box, read the labels as `prepare` does."""
        try:
            result = self._audit(keeps_dataset=True)
        except NotForTrainerError as error:
            config, trainer, problems = self._audit_config(Changes())
            refusal = codes.DATA_FILE.at(self.data, None, error.message)
            result = Audit(
                trainer.name, {}, [refusal, *self._reported(problems)], config, path=self.path, data=self.data
            )
        if (result.warnings and not result.splits) or (result.dataset and len(result.dataset.boxes.class_id)):
            return result
        try:
            dataset = read_dataset([self.data], [], label_options)
        except LabelError:
            if result.dataset is None:
                raise
            return result  # its problems say why there is nothing to show
        counts = np.bincount(dataset.images.splits).tolist()
        classes = [dataset.class_counts(split, dataset.class_count) for split in range(len(counts))]
        splits = {
            name: SplitSummary(images, sum(boxes), 0, boxes)
            for name, images, boxes in zip(SPLITS, counts, classes, strict=False)
        }
        return replace(
            result,
            splits=splits,
            problems=[*result.problems, *self._reported(dataset.diagnostics)],
            names=list(dataset.names or ()),
            warnings=dataset.warnings,
            dataset=dataset,
            is_trainers_view=False,
        )

    def _audit(self, keeps_dataset: bool) -> Audit:
        result, labels = self._without_anchors(keeps_dataset)
        problems = result.problems
        if labels and result.config:
            problems += _stale_anchors(result.config, labels, self.fit)
        return replace(result, problems=self._reported(problems))

    def _without_anchors(self, keeps_dataset: bool) -> tuple[Audit, Labels | None]:
        """Audit all but the fit of the anchors, and return the boxes to judge that by."""
        result, train = self._load(keeps_dataset)
        config = result.config
        trainer = TRAINERS[result.trainer]
        if train is None or not len(train.boxes.class_id):
            return result, None
        if folder := find_tiled_folder([self.data]):
            train = without_boxes_left_to_tiles(train, folder.tiling)
        if config is None and trainer.trains_on_squares:
            network = NetworkInput.usual(trainer, self.options)
            seen = measure_smallness(network.box_sizes(train), network.size, network.strides)
            result.problems.extend(find_small_objects(train, network, seen))
            return replace(result, visibility=seen, size=network.size), None
        if config is None or config.why_unfittable():
            return result, None
        network = NetworkInput.of(config, self.fit.resize)
        result = _with_visibility(result, config, network, train, self.fit.anchor_t)
        labels = labels_of(train)  # only now, for the sake of memory
        return _with_alternatives(result, config, network, train, better_size(config, labels, self.fit)), labels

    def _load(self, keeps_dataset: bool) -> tuple[Audit, Dataset | None]:
        """Audit the config and what the trainer loads, and return the train split."""
        config, trainer, loaded, problems, missing_data = self._check(Changes())
        result = Audit(trainer.name, {}, problems, config, path=self.path, data=self.data)
        if loaded is None:
            warning = codes.MISSING_DATA.notice(f"The data was not audited. {missing_data}")
            return replace(result, warnings=(warning,)), None
        if self.asked.decode_images:
            from ..rules import decoding

            problems += decoding.check(loaded)
            problems += find_split_look_alikes(loaded.dataset)
        dataset = loaded.dataset
        if dataset.more_than_boxes:
            what = f"The labels have {dataset.more_than_boxes}, and only the box of each object is audited."
            result = replace(result, warnings=(codes.BOXES_ONLY.notice(what),))
        result = replace(
            result, splits=summarise(loaded), names=loaded.project.names, dataset=dataset if keeps_dataset else None
        )
        return result, dataset.select(dataset.images.splits == TRAIN)

    def _audit_config(self, files: Changes) -> tuple[TrainableConfig | None, Trainer, list[Problem]]:
        if not self.path:
            data = description_in(self.data, Folders()) if os.path.isdir(self.data) else self.data
            usual = ALEXEYAB if suffix_of(data or "") == ".data" else ULTRALYTICS
            return None, trainer_without_anchors(self.options, None, usual), []
        try:
            return audit_config(Source(self.path, self.options, files.changed(self.path)))
        except AnchorFreeError as error:
            return None, trainer_without_anchors(self.options, error), []

    def _check(self, files: Changes) -> _Checked:
        config, trainer, problems = self._audit_config(files)
        try:
            loaded = load_project(self.data, trainer, limits_of(config), self.asked.start, files)
        except MissingDataError as error:
            if not self.asked.allow_missing_data:
                raise
            return _Checked(config, trainer, None, problems, str(error))
        if self.asked.allow_missing_data and loaded.project.missing_data:
            return _Checked(config, trainer, None, problems, loaded.project.missing_data)
        names = [name for name in loaded.project.names or () if name]
        if config and names and len(names) != config.heads[0].classes:  # so `filters` may be right, and `classes` wrong
            problems = [replace(problem, fix=None) if problem.is_of(codes.FILTERS) else problem for problem in problems]
        problems += audit_data(loaded, config)
        return _Checked(config, trainer, loaded, problems)

    def _reported(self, problems: Iterable[Problem]) -> list[Problem]:
        """Return each problem once, with its file. YOLOv5 makes paths absolute, which only lengthens those nearby."""
        here = os.path.join(os.getcwd(), "")
        located = (problem.located(self.path or self.data) for problem in problems if problem.code not in self.ignored)
        nearby = (
            replace(problem, path=problem.path[len(here) :]) if problem.path.startswith(here) else problem
            for problem in located
        )
        return within_reach(dict.fromkeys(nearby))


def limits_of(config: TrainableConfig | None) -> Limits:
    """Return what a config lets through of the labels."""
    if config is None:
        return Limits(None)
    return Limits(config.heads[-1].classes, config.trainer_record.smallest_box(config.size), config.most_boxes())


def summarise(loaded: Loaded) -> dict[str, SplitSummary]:
    """Count the images and boxes of each split."""
    splits = {}
    for name, written in loaded.written.items():
        counts = loaded.dataset.class_counts(SPLITS.index(name), loaded.project.classes or 0)
        images = int((loaded.dataset.images.splits == SPLITS.index(name)).sum())
        splits[name] = SplitSummary(images, written, sum(counts), counts)
    return splits


def _stale_anchors(config: Config, labels: Labels, fit: FitOptions) -> Iterator[Problem]:
    try:
        verdict, _ = judge(Fitter(config, labels, fit))
    except (ConfigError, LabelError):  # there is nothing to judge, and other problems say why
        return
    line = config.heads[0].line_of("anchors")
    if verdict.stale:
        what = f"The anchors are stale ({', '.join(verdict.reasons)})."
        yield codes.STALE_ANCHORS.on_line(
            line, what, "`yolo-cfgtool check` says more, and `yolo-cfgtool update` refits them."
        )
    else:
        for warning in autoanchor_warnings(verdict.autoanchor):
            yield codes.STALE_ANCHORS.on_line(line, warning.what, warning.hint)


def _with_visibility(
    result: Audit, config: TrainableConfig, network: NetworkInput, train: Dataset, anchor_t: float
) -> Audit:
    """Add how well the network can see the boxes, and which heads they need."""
    sizes = network.box_sizes(train)
    centres = train.boxes.xywh[:, :2] - 0.5
    centres *= network.place(train).inner[train.boxes.image_index]
    centres += np.array(config.size) / 2
    seen = measure_visibility(config, sizes, centres, train.boxes.image_index, anchor_t)
    result.problems.extend(find_small_objects(train, network, seen))
    return replace(result, visibility=seen, size=config.size, needed_strides=needed_strides(config, sizes))


def _with_alternatives(
    result: Audit, config: TrainableConfig, network: NetworkInput, train: Dataset, shape: Size | None
) -> Audit:
    """Add what other heads or input sizes would do, if there is a better shape or many boxes are small."""
    has_many_small = result.visibility and result.visibility.enough_size
    if not (shape or has_many_small):
        return result
    width, height = np.nan_to_num(np.nanmedian(train.images.sizes, axis=0)).astype(int).tolist()
    found = list(alternatives(config, shape, (width, height), partial(network.box_sizes, train)))
    if has_many_small and (offer := network.try_tiles(train)):
        found.append(offer_tiles(config, offer))
    return replace(result, alternatives=found)
