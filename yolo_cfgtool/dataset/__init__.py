"""Label files to box sizes: `discovery` finds the files, `formats` reads them, and `dataset` joins the results."""

import os
from collections.abc import Iterable, Sequence

from ..core.errors import OptionError
from ..core.options import LabelOptions, size_or_none
from ..core.types import PathArgument, SizeArgument
from ..core.wording import option
from .dataset import Labels, join_batches
from .discovery import read_source


def load_labels(
    sources: PathArgument | Iterable[PathArgument],
    *,
    skip_difficult: bool = False,
    skip_bad: bool = False,
    image_size: SizeArgument | None = None,
) -> Labels:
    """Read one label source or several. `image_size` stands in for images that are not on disk."""
    return read_labels(
        source_paths(sources), LabelOptions(skip_difficult, skip_bad, size_or_none("image_size", image_size))
    )


def read_labels(paths: Sequence[str], options: LabelOptions) -> Labels:
    return join_batches(paths, (batch for path in source_paths(paths) for batch in read_source(path, options)), options)


def source_paths(sources: PathArgument | Iterable[PathArgument]) -> list[str]:
    paths = [os.fspath(source) for source in ([sources] if isinstance(sources, str | os.PathLike) else sources)]
    if not paths or not all(paths):
        raise OptionError(f"{option('labels')} is empty; give a list of images, a .data or data yaml file, or a folder")
    return paths
