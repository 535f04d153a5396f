"""Where an image's label lies, and a label's image."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

IMAGE_SUFFIXES = {".bmp", ".dng", ".jpeg", ".jpg", ".mpo", ".pfm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
OTHER_IMAGE_SUFFIXES = {".avif", ".gif", ".heic", ".jfif", ".jp2", ".pgm", ".ppm"}
IMAGE_FOLDERS = ("images", "JPEGImages")

_SPLIT = re.compile(r"(?<![a-z])(train|val|test)(?:ing|id|idation)?(?![a-z])")


def stem_of(name: str) -> str:
    return name.rpartition(".")[0] or name


def suffix_of(path: str) -> str:
    return os.path.splitext(path)[1].lower()


def parts_of(path: str) -> list[str]:
    return path.replace(os.sep, "/").split("/")


def split_of(name: str) -> str | None:
    """train, val or test, if a folder or list of this name holds that split."""
    match = _SPLIT.search(name.lower())
    return match[1] if match else None


def renamed(folder: str, old: tuple[str, ...], new: str) -> str | None:
    """The folder with the last whole part that is one of `old` renamed, if it has such a part."""
    for spelling in (folder, os.path.abspath(folder)):
        parts = parts_of(spelling)
        for index in reversed(range(len(parts))):
            if parts[index] in old:
                return os.sep.join([*parts[:index], new, *parts[index + 1 :]])
    return None


def labels_twin(folder: str) -> str | None:
    """The `labels` folder that belongs to an `images` folder, if it exists."""
    twin = renamed(folder, IMAGE_FOLDERS, "labels")
    return twin if twin and os.path.isdir(twin) else None


def image_folders(folder: str) -> list[str]:
    """Where to look for the image of a label, XML file or image in `folder`."""
    twins = (renamed(folder, ("labels", "Annotations", "annotations"), name) for name in IMAGE_FOLDERS)
    return [folder, *filter(None, twins)]


class LabelPlace(NamedTuple):
    """Where an image's label really lies, to hold against where a trainer looks."""

    image: str  # as the trainer is given it
    labels: tuple[str, ...]  # spelled in the same way


def one_of_each_kind(images: Iterable[str]) -> list[str]:
    """A few per folder and suffix, which is all that trainers go by. Some may be backgrounds."""
    kinds: dict[tuple[str, str], list[str]] = defaultdict(list)
    for image in images:
        kinds[image[: image.rfind(os.sep) + 1], image[image.rfind(".") :]].append(image)
    return [image for own in kinds.values() for image in own[:: len(own) // 3 + 1] if suffix_of(image) != ".txt"]


def label_places(images: Iterable[tuple[str, str]]) -> list[LabelPlace]:
    """Each image comes as it is written, and as it was found here."""
    places = []
    for written, found in images:
        both = zip(label_spellings(written), label_spellings(found), strict=True)
        if labels := tuple(label for label, here in both if os.path.isfile(here)):
            places.append(LabelPlace(written, labels))
    return places


def label_spellings(image: str) -> tuple[str, str]:
    """Beside the image, and in the matching `labels` folder."""
    folder, name = os.path.split(stem_of(image) + ".txt")
    return os.path.join(folder, name), os.path.join(renamed(folder, IMAGE_FOLDERS, "labels") or folder, name)
