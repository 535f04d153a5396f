"""What the names of files and folders say about a data set."""

import os
import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

IMAGE_SUFFIXES = {".bmp", ".dng", ".jpeg", ".jpg", ".mpo", ".pfm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
OTHER_IMAGE_SUFFIXES = {".avif", ".gif", ".heic", ".jfif", ".jp2", ".pgm", ".ppm"}  # that trainers do not look for
ALL_IMAGE_SUFFIXES = IMAGE_SUFFIXES | OTHER_IMAGE_SUFFIXES
IMAGE_FOLDERS = ("images", "JPEGImages")

SPLIT_WORDS = {
    **dict.fromkeys(("train", "training", "trainval"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "eval", "evaluation", "dev"), "val"),
    **dict.fromkeys(("test", "testing", "holdout"), "test"),
}
_LONGEST_STEM = 200  # bytes
_SPLIT_WORD = rf"({'|'.join(SPLIT_WORDS)})(?:sets?|data(?:set)?|images?|imgs?|lists?)?"
_LABEL_WORD = r"labels?(?:txt)?|annot(?:ation)?s?|ann?o?s?|xmls?|jsons?|txts?|csvs?|bbox(?:es)?|boxes"
_IMAGE_WORD = r"(?:jpeg)?images?|imgs?|jpe?gs?|pngs?|photos?|pics?|pictures?|frames?"
_MASKS = r"(?:seg|instance|semantic|gt)?masks?|seg(?:s|maps?)?|segmentation.*|gt|groundtruth|trimaps?"
_NAMES_KEPT = 4096  # the folders above each label are asked about again and again


def stem_of(name: str) -> str:
    """Return a name or path without its suffix."""
    return name.rpartition(".")[0] or name


def suffix_of(path: str) -> str:
    """Return the suffix of a path in lower case, with its dot."""
    return os.path.splitext(path)[1].lower()


def parts_of(path: str) -> list[str]:
    """Split a path into the names of its folders and file."""
    return path.replace(os.sep, "/").split("/")


@lru_cache(_NAMES_KEPT)
def split_named(name: str) -> str | None:
    """Return "train", "val" or "test" if the whole name is that of a split, as `valid` and `train2017` are."""
    match = re.fullmatch(r"([a-z]+)(?:[_-]?\d{4})?", name.lower())  # COCO adds the year
    return SPLIT_WORDS.get(match[1]) if match else None


def split_words_in(name: str) -> list[str]:
    """Return the words for splits that a name contains, as `val_set`, `TestData` and `test-dev` do."""
    words = words_of(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"(?i)(hold|held)[ _-]?out", "holdout", name)))
    return [match[1] for word in words if (match := re.fullmatch(_SPLIT_WORD, word))]


@lru_cache(_NAMES_KEPT)
def split_mentioned(name: str) -> str | None:
    """Return the split that a word of the name stands for. That is enough to avoid a folder, not to make a split."""
    return next((SPLIT_WORDS[word] for word in split_words_in(name)), None)


def splits_among(names: Iterable[str]) -> dict[str, str]:
    """Return the split of each of some siblings that is one.

    A name that only contains a word for a split counts if a sibling's contains a word for training.
    """
    names = list(names)
    exact = {name: split for name in names if (split := split_named(name))}
    mentioned = {name: split for name in names if (split := split_mentioned(name))}
    if "train" not in mentioned.values():
        return exact
    if "test" in exact.values():
        # Beside the test split itself, `crash-test` is not that split. It is held out all the same.
        lookalikes = [name for name, split in mentioned.items() if split == "test" and "test" not in name[:4].lower()]
        mentioned |= dict.fromkeys(lookalikes, "val")
    return mentioned | exact


def file_key(name: str) -> str:
    """Spell a name as Windows and macOS compare it, where most labels are made."""
    return unicodedata.normalize("NFC", name).casefold()


def folder_and_name(path: str) -> tuple[str, str]:
    """Split a path after its last separator. On a large set, this is several times as fast as `os.path.split`."""
    cut = max(path.rfind(os.sep), path.rfind("/")) + 1
    return path[:cut], path[cut:]


def words_of(name: str) -> list[str]:
    """Split a name into its words and numbers, in lower case."""
    return re.findall(r"[^\W\d_]+|\d+", name.lower())


@lru_cache(_NAMES_KEPT)
def names_labels(name: str) -> bool:
    """Tell whether a folder's name says that it holds labels, as `Annotations` and `label_2` do."""
    return any(re.fullmatch(_LABEL_WORD, word) for word in words_of(name))


def names_backgrounds(name: str) -> bool:
    """Tell whether a folder's name says that its images show no object."""
    return bool(re.fullmatch(r"(?i)backgrounds?|negatives?|neg|bg|empty", name))


@lru_cache(_NAMES_KEPT)
def names_masks(name: str) -> bool:
    """Tell whether a folder's name says that it holds segmentation masks, which look like images."""
    return bool(re.fullmatch(_MASKS, "".join(words_of(name))))


@lru_cache(_NAMES_KEPT)
def subject_of(name: str) -> str:
    """Return which part of a data set a folder's name stands for, apart from whether it holds images or labels.

    `images` and `Annotations` give "". `label_2` and `image_2` give "2", and `valid` and `val_images` give "val".
    """
    words = [word for word in words_of(name) if not re.fullmatch(f"{_LABEL_WORD}|{_IMAGE_WORD}", word)]
    subject = "-".join(words)
    split = split_named(subject)
    if not split or "trainval" in subject:
        return subject
    if subject.startswith(split):  # `valid` is a spelling of `val`, but `dev` may stand beside it
        return split
    return subject


def subject_of_file(path: str) -> str:
    """Return which part of a data set a label file of many images stands for: "train" for instances_train2017.json."""
    words = words_of(stem_of(os.path.basename(path)))
    return subject_of("-".join(word for word in words if word not in ("instances", "coco")))


def renamed(folder: str, old: tuple[str, ...], new: str) -> str | None:
    """Rename the last part of a folder's path that is one of `old`. Return None if it has no such part."""
    for spelling in (folder, os.path.abspath(folder)):
        parts = parts_of(spelling)
        for index in reversed(range(len(parts))):
            if parts[index] in old:
                return os.sep.join([*parts[:index], new, *parts[index + 1 :]])
    return None


def labels_twin(folder: str) -> str | None:
    """Return the `labels` folder that belongs to an `images` folder, if it exists."""
    twin = renamed(folder, IMAGE_FOLDERS, "labels")
    return twin if twin and os.path.isdir(twin) else None


def label_spellings(image: str) -> tuple[str, str]:
    """Return where the YOLO label of an image can be: beside it, and in the matching `labels` folder."""
    folder, name = os.path.split(stem_of(image) + ".txt")
    return os.path.join(folder, name), os.path.join(renamed(folder, IMAGE_FOLDERS, "labels") or folder, name)


class LabelPlace(NamedTuple):
    """Where an image's label really is, to compare with where a trainer looks."""

    image: str  # as the trainer is given it
    labels: tuple[str, ...]  # spelled in the same way


def one_of_each_kind(names: Sequence[str]) -> list[str]:
    """Pick a few images of a folder, with every suffix. Folder and suffix are all that trainers go by."""
    last_of_suffix = {name[-4:]: name for name in names}
    picked = dict.fromkeys([*names[:: len(names) // 3 + 1], *last_of_suffix.values()])  # some may be backgrounds
    return [name for name in picked if suffix_of(name) != ".txt"]


def label_places(images: Iterable[tuple[str, str]]) -> list[LabelPlace]:
    """Find the labels of some images. Each image is given as it is written, and as it was found on this machine."""
    places = []
    for written, found in images:
        both = zip(label_spellings(written), label_spellings(found), strict=True)
        if labels := tuple(label for label, here in both if os.path.isfile(here)):
            places.append(LabelPlace(written, labels))
    return places


CLASSIFICATION = "With a folder for each class, it looks like a classification set, which has no boxes to detect."


def has_class_folders(images: Iterable[str]) -> bool:
    """Tell whether images lie in several folders side by side, which are named neither for splits nor for images."""
    folders = {os.path.split(folder) for folder in set(map(os.path.dirname, images))}
    named = [parent for parent, name in folders if not split_mentioned(name) and name.lower() not in IMAGE_FOLDERS]
    return len(named) == len(folders) > len(set(named))


class UniqueStems:
    """Gives files names that are safe to write, and that differ on every file system."""

    def __init__(self, reserved: Iterable[str] = ()) -> None:
        self._uses = dict.fromkeys(reserved, 1)

    def find(self, stem: str) -> str:
        """Return a stem without odd characters, and with a number if another file has it."""
        stem = re.sub(r"^\.|[\x00-\x1f\x85\u2028\u2029\\\ud800-\udfff]", "_", stem)
        stem = stem.encode()[:_LONGEST_STEM].decode(errors="ignore")
        name = stem
        while (key := file_key(name)) in self._uses:
            self._uses[key] += 1
            name = f"{stem}-{self._uses[key]}"
        return name

    def take(self, stem: str) -> str:
        """Do as `find` does, and keep the name from all later files."""
        name = self.find(stem)
        self._uses[file_key(name)] = 1
        return name
