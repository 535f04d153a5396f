"""Whether the splits are apart, and each has every class."""

from collections.abc import Iterator

import numpy as np

from ..core import codes
from ..core.problems import Problem
from ..core.wording import excerpt, quoted
from ..dataset.copies import find_copies
from ..dataset.model import SPLITS, TRAIN, VAL, ImageTable
from ..models.model import Config
from ..trainers.loading import Loaded


def check(loaded: Loaded, config: Config | None) -> Iterator[Problem]:
    """Run all checks of this module. Their rules are those that `prepare` warns with."""
    yield from _overlap(loaded.dataset.images)
    yield from _empty_classes(loaded)


def _overlap(images: ImageTable) -> Iterator[Problem]:
    """Find images of other splits that have the same bytes as a training image."""
    if images.headers is None:
        return
    fingerprints, in_train = images.headers["fingerprint"], images.splits == TRAIN
    shared = np.intersect1d(fingerprints[in_train], fingerprints[~in_train])
    for group in find_copies(images, np.flatnonzero(np.isin(fingerprints, shared))):
        trained = next((images.paths[row] for row in group if in_train[row]), None)
        for row in group:
            if trained and not in_train[row]:
                copy = "" if trained == images.paths[row] else f", as {quoted(trained)}"
                what = f"This image of {SPLITS[images.splits[row]]} is in train too{copy}, which flatters the score."
                hint = "Keep it in one split, as `yolo-cfgtool prepare` does."
                yield codes.SPLIT_OVERLAP.at(images.paths[row], None, what, hint)


def _empty_classes(loaded: Loaded) -> Iterator[Problem]:
    project, names = loaded.project, loaded.project.names or []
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
