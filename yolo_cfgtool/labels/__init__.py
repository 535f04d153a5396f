"""Label files to box sizes."""

from __future__ import annotations

import os
from collections.abc import Iterable

from ..arguments import PathArgument, SizeArgument, size_or_none
from ..errors import OptionError
from .dataset import Collector, Labels
from .sources import read_source

__all__ = ["Labels", "load_labels"]


def load_labels(
    sources: PathArgument | Iterable[PathArgument],
    *,
    skip_difficult: bool = False,
    skip_bad: bool = False,
    image_size: SizeArgument | None = None,
) -> Labels:
    """Read one label source or several. `image_size` stands in for images that are not on disk."""
    paths = [os.fspath(source) for source in ([sources] if isinstance(sources, str | os.PathLike) else sources)]
    if not paths or not all(paths):
        raise OptionError("--labels is empty; give a list of images, a .data or data yaml file, or a folder")
    collector = Collector(skip_difficult, skip_bad, size_or_none("--image-size", image_size))
    for path in paths:
        read_source(path, collector)
    return collector.finish(paths)
