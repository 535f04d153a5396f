"""What the loaded data shows as a whole: its copies, its splits, its classes and the layout of its rows."""

from collections.abc import Iterator

from ..core import codes
from ..core.problems import Problem
from ..core.wording import excerpt, quoted
from ..dataset import findings
from ..dataset.copies import differing_copies, find_copies
from ..dataset.folders import Folders
from ..dataset.leaks import find_split_groups
from ..dataset.model import SPLITS, TRAIN, VAL, ImageTable
from ..dataset.tiled_folder import find_tiles
from ..models.model import Config
from ..trainers.loading import Loaded


def check(loaded: Loaded, config: Config | None) -> Iterator[Problem]:
    """Run all checks of this module. They are those that `prepare` stops at, or warns of."""
    dataset = loaded.dataset
    if dataset.images.headers is not None:
        is_tile = find_tiles(dataset)  # blank ones are alike by nature
        copies = [group for group in find_copies(dataset.images) if not is_tile[group].all()]
        yield from _overlap(dataset.images, copies)
        yield from differing_copies(dataset, copies)
    yield from find_split_groups(dataset)
    yield from findings.find_box_layout(dataset)
    yield from findings.find_unlabelled_splits(dataset)
    unused = findings.find_unused_labels(dataset, Folders(), dataset.images.label_paths)
    for row, problem in unused.items():
        if dataset.images.is_unlabelled[row]:
            yield from loaded.trainer.judge([problem], split=SPLITS[dataset.images.splits[row]])
    yield from _empty_classes(loaded)


def _overlap(images: ImageTable, copies: list[list[int]]) -> Iterator[Problem]:
    """Find images of other splits that have the same bytes as a training image."""
    in_train = images.splits == TRAIN
    for group in copies:
        trained = next((images.paths[row] for row in group if in_train[row]), None)
        for row in group:
            if trained and not in_train[row]:
                copy = "" if trained == images.paths[row] else f", as {quoted(trained)}"
                what = f"This image of {SPLITS[images.splits[row]]} is in train too{copy}, which flatters the score."
                hint = "Keep it in one split, as `yolo-cfgtool prepare` does."
                yield codes.SPLIT_OVERLAP.at(images.paths[row], None, what, hint)


def _empty_classes(loaded: Loaded) -> Iterator[Problem]:
    project = loaded.project
    names = project.names or []
    in_train = loaded.dataset.class_counts(TRAIN, project.classes or 0)
    in_val = loaded.dataset.class_counts(VAL, len(in_train))
    if not any(in_train):
        return
    has_val = any(in_val)
    for index, count in enumerate(in_train):
        name = f"Class {index} ({excerpt(names[index])})" if index < len(names) else f"Class {index}"
        if not count:
            yield codes.EMPTY_CLASS.at(
                project.path, None, f"{name} has no boxes to train on.", "Add some, or check the ids."
            )
        elif has_val and not in_val[index]:
            what = f"{name} has no validation boxes, so its accuracy is not measured."
            yield codes.EMPTY_CLASS.at(project.path, None, what, "Move some of its images to the validation split.")
