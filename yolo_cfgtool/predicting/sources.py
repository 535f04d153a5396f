"""The images to run a model on, and a name of its own for each."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from ..core import limits
from ..core.errors import ImageError
from ..core.text import split_lines
from ..core.wrong_kind import refuse_other_kinds
from ..dataset.folders import Folders
from ..dataset.headers import inspect_images
from ..dataset.paths import ALL_IMAGE_SUFFIXES, UniqueStems, file_key, parts_of, stem_of, suffix_of
from ..dataset.sources.locate import Locator, near_miss
from ..dataset.text import read_text


class Photo(NamedTuple):
    """One image."""

    path: str
    stem: str  # for the files that are written of it


def list_photos(sources: Sequence[str]) -> list[Photo]:
    """Return the images that some files, folders and lists name, each once.

    Raises:
        ImageError: A source does not exist, or holds no image.
    """
    paths: dict[str, str] = {}
    for source in sources:
        found = list(_list_source(source))
        if not found:
            raise ImageError("This holds no images. Give photos, a folder of them, or a list of their paths.", source)
        for path in found:
            paths.setdefault(os.path.abspath(path), path)
    return [Photo(path, stem) for path, stem in zip(paths.values(), _name_apart(list(paths)), strict=True)]


def _list_source(source: str) -> Iterator[str]:
    if not os.path.exists(source):
        raise ImageError(f"This does not exist. {near_miss(source) or 'Check the path.'}", source)
    refuse_other_kinds(source, "images", ["photo"], ImageError)
    if os.path.isdir(source):
        for folder, listing in Folders().walk(source):
            if listing.error:
                raise ImageError(f"This folder cannot be read ({listing.error.strerror}). Fix that.", folder)
            yield from (os.path.join(folder, name) for name in listing.files if suffix_of(name) in ALL_IMAGE_SUFFIXES)
    elif suffix_of(source) in ALL_IMAGE_SUFFIXES or inspect_images([source])["format"][0]:
        yield source
    else:
        yield from _read_list(source)


def _read_list(path: str) -> Iterator[str]:
    """A path that is not found stays as it is written, so that it is reported with the other unreadable images."""
    locator = Locator(path)
    lines = [line.strip().strip('"') for line in split_lines(read_text(path, limits.LIST_BYTES))]
    if any(suffix_of(line) in ALL_IMAGE_SUFFIXES for line in lines):
        for line in filter(None, lines):
            yield locator.find(line, os.path.isfile) or line


def _name_apart(paths: Sequence[str]) -> list[str]:
    """An image keeps its name. Those that share one get the folders in front of it by which they differ."""
    stems = [stem_of(os.path.basename(path)) for path in paths]
    uses = Counter(map(file_key, stems))
    repeated = [row for row, stem in enumerate(stems) if uses[file_key(stem)] > 1]
    folders = [parts_of(os.path.dirname(paths[row])) for row in repeated]
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, zip(*folders, strict=False))))
    for row, parts in zip(repeated, folders, strict=True):
        stems[row] = re.sub("[:/]", "", "_".join([*parts[shared:], stems[row]]))
    unique = UniqueStems(reserved=["classes"])
    return [unique.take(stem) for stem in stems]
