"""Absolute paths that still lead to the folder that a project was copied from."""

import os
from collections.abc import Iterator

import numpy as np

from ..core import codes
from ..core.problems import Problem
from ..core.wording import quoted
from ..dataset.model import SPLITS
from ..dataset.paths import parts_of, split_mentioned
from ..models.model import Config
from ..trainers.loading import Loaded


def check(loaded: Loaded, config: Config | None) -> Iterator[Problem]:
    """Look at where each split is, and where its first image is. One report stands for the whole project."""
    project = loaded.project
    images = loaded.dataset.images
    home = os.path.realpath(os.path.dirname(project.path))
    for name, places in project.splits.items():
        paths = [(place.path, place.named_in, place.line) for place in places]
        for row in np.flatnonzero(images.splits == SPLITS.index(name))[:1]:
            paths.append((images.paths[row], project.on_disk(places[0].path), None))
        for path, named_in, line in paths:
            if os.path.isabs(path) and os.path.exists(path) and (local := _own_copy(os.path.realpath(path), home)):
                what = f"The trainer reads {quoted(path)}, and not this project's own {quoted(local)}."
                yield codes.OTHER_COPY.at(named_in, line, what, "If you mean this copy, correct the paths.")
                return


def _own_copy(path: str, home: str) -> str | None:
    """Find the end of a path below the project's folder, without dropping the name of a split."""
    if path.startswith(os.path.join(home, "")):
        return None
    parts = parts_of(path)
    for cut in range(1, len(parts)):
        local = os.path.join(home, *parts[cut:])
        if os.path.exists(local):
            drops_split = split_mentioned(parts[cut - 1]) and cut == len(parts) - 1
            return None if drops_split or os.path.realpath(local) == path else local
    return None
