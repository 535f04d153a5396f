"""Writes a prepared folder, and audits it before it appears."""

import json
import os
from collections.abc import Collection, Sequence
from pathlib import Path

from ..core.errors import WriteError
from ..core.new_folder import new_folder
from ..core.project_file import PROJECT_FILE
from ..core.wording import place
from ..core.writing import write_all
from ..dataset.folders import PREPARED_MARK, UNTURNED_MARK
from ..dataset.model import Dataset
from ..dataset.paths import IMAGE_FOLDERS, split_named
from ..dataset.sources.descriptions import find_split_folders
from ..rules.summary import SplitSummary
from ..trainers.families import writer_of
from ..trainers.loading import load_project
from ..trainers.writing import as_lines, write_file, write_whole_photos
from .audit import limits_of, summarise
from .tiling import Tiles
from .training import Training


def write_folder(
    folder: str,
    dataset: Dataset,
    training: Training,
    *,
    splits: dict[str, SplitSummary],
    ignored: Collection[str],
    tiles: Tiles | None,
) -> None:
    """Write everything or nothing. `splits` is what the trainer must load."""
    writer = writer_of(training.trainer)
    home = os.path.realpath(folder)
    with new_folder(folder) as draft:
        writer.write(dataset, draft, home)
        if tiles:
            write_whole_photos(tiles.photos, draft)
        if training.name:
            write_file(draft, training.name, training.text)
        if training.weights:
            write_all([training.weights.beside(os.path.join(draft, training.name))])
        write_file(draft, PROJECT_FILE, _project_file(training, writer.data_file, ignored, tiles))
        _audit_draft(training, draft, writer.data_file, splits, folder)
        writer.point_at(list(dataset.names or ()), draft, home)


def _project_file(training: Training, data_file: str, ignored: Collection[str], tiles: Tiles | None) -> str:
    """Write down what `check` and `audit` would need flags for. A cfg holds its own size."""
    trainer = training.trainer
    config = training.config
    settings: dict[str, object] = {}
    if training.name:
        settings["config"] = training.name
    settings |= {"labels": data_file, "trainer": trainer.name}
    if trainer.trains_on_squares:
        settings["size"] = training.size
    if config and config.options.strides:
        settings["strides"] = config.options.strides
    if ignored:
        settings["ignore"] = sorted(ignored)
    if tiles:
        settings |= {"tile": tiles.summary.tiling.size, "overlap": tiles.summary.tiling.overlap}
    # TOML reads these values as JSON writes them.
    lines = [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in settings.items()]
    marks = [PREPARED_MARK] if trainer.turns_photos else [PREPARED_MARK, UNTURNED_MARK]
    return as_lines([*marks, "version = 1", "", "[[models]]", *lines])


def _audit_draft(training: Training, draft: str, data_file: str, splits: dict[str, SplitSummary], folder: str) -> None:
    """Load the draft as the trainer will, and raise WriteError unless that gives what is about to be reported."""
    loaded = load_project(os.path.join(draft, data_file), training.trainer, limits_of(training.config), draft)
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


def require_outside_splits(folder: str, sources: Sequence[str | Dataset]) -> None:
    """Raise WriteError if a new folder would lie in a split of its own source, whose trainer would then take it in."""
    above = Path(folder).resolve().parents
    for source in (path for each in sources for path in ([each] if isinstance(each, str) else each.sources)):
        root = Path(source).resolve()
        splits = [Path(path).resolve() for path in find_split_folders(source)]
        for parent in above:
            is_named_for_training = split_named(parent.name) == "train" or parent.name in IMAGE_FOLDERS
            is_split_of_source = root in parent.parents and split_named(parent.name)
            if parent in splits or is_split_of_source or (is_named_for_training and parent.is_relative_to(root)):
                what = f"This lies in {parent}, so its validation images would become part of that split of {source}."
                raise WriteError(f"{what} Name a folder outside it.", folder)
