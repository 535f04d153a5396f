"""Image sizes, from file headers."""

import os
from collections.abc import Iterator

from ..core.types import Size
from .layout import IMAGE_SUFFIXES, image_folders, stem_of, suffix_of


class ImageSizes:
    def __init__(self) -> None:
        self._listings: dict[str, dict[str, str]] = {}

    def of(self, path: str) -> Size | None:
        """The size of an image as it is shown, after EXIF rotation. `path` may name its label instead."""
        return next(filter(None, map(_header_size, self._candidates(path))), None)

    def _candidates(self, path: str) -> Iterator[str]:
        if suffix_of(path) not in (".txt", ".xml"):
            yield path
        folder, name = os.path.split(path)
        if folder not in self._listings:
            self._listings[folder] = _images_by_stem(folder)
        if image := self._listings[folder].get(stem_of(name)):
            yield image


def _images_by_stem(label_folder: str) -> dict[str, str]:
    images: dict[str, str] = {}
    for folder in image_folders(label_folder):
        _, _, names = next(os.walk(folder or "."), ("", [], []))
        for name in sorted(names):
            if suffix_of(name) in IMAGE_SUFFIXES:
                images.setdefault(stem_of(name), os.path.join(folder, name))
    return images


def _header_size(path: str) -> Size | None:
    import imagesize

    try:
        with open(path, "rb") as file:  # given a string, imagesize would fetch one that looks like a URL
            width, height = imagesize.get(file)
    except (OSError, ValueError):
        return None
    return (width, height) if width > 0 and height > 0 else None
