"""Finds the image of a label."""

import os
from collections.abc import Iterator

from ..core.types import Size
from .formats import FORMATS
from .headers import Header, read_header
from .layout import IMAGE_SUFFIXES, image_folders, stem_of, suffix_of

_LABEL_SUFFIXES = tuple(each.suffix for each in FORMATS)


class ImageFinder:
    """Each `path` names an image, or its label instead."""

    def __init__(self) -> None:
        self._listings: dict[str, dict[str, str]] = {}

    def header(self, path: str) -> Header | None:
        if not path.endswith(_LABEL_SUFFIXES) and (header := read_header(path)):  # the usual case, without a generator
            return header
        for candidate in self.candidates(path):
            if header := read_header(candidate):
                return header
        return None

    def size(self, path: str) -> Size | None:
        """As the image is shown, after EXIF rotation."""
        header = self.header(path)
        return header.size() if header else None

    def candidates(self, path: str) -> Iterator[str]:
        if not path.endswith(_LABEL_SUFFIXES):
            yield path
        folder, name = os.path.split(path)
        if folder not in self._listings:
            self._listings[folder] = _images_by_stem(folder)
        if image := self._listings[folder].get(stem_of(name)):
            yield image


def _images_by_stem(label_folder: str) -> dict[str, str]:
    images: dict[str, str] = {}
    for folder in image_folders(label_folder) if "\0" not in label_folder else ():
        _, _, names = next(os.walk(folder or "."), ("", [], []))
        for name in sorted(names):
            if suffix_of(name) in IMAGE_SUFFIXES:
                images.setdefault(stem_of(name), os.path.join(folder, name))
    return images
