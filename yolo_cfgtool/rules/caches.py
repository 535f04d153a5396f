"""What YOLOv5 and YOLOv7 keep from an earlier run, and then load in place of the labels or images."""

import hashlib
import io
import os
import zipfile
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

import numpy as np

from ..core import codes, limits
from ..core.errors import LabelError
from ..core.problems import Fix, Problem
from ..core.text import to_bytes
from ..core.types import Floats
from ..core.wording import counted, quoted
from ..dataset.editing import is_large_enough
from ..dataset.folders import Folders
from ..dataset.model import SPLITS, Dataset
from ..dataset.paths import stem_of
from ..models.model import Config
from ..models.trained import inert_pickle
from ..trainers.loading import Loaded
from ..trainers.yolov5 import YoloV5


def check(loaded: Loaded, config: Config | None) -> Iterator[Problem]:
    """Compare each split's cache with what the trainer would load without it."""
    trainer = loaded.trainer
    project = loaded.project
    if not isinstance(trainer, YoloV5):
        return
    if trainer.loads_arrays != "never":
        yield from _stale_arrays(loaded.dataset, trainer)
    if trainer.cache_check == "times":
        return
    is_trusted = trainer.cache_check == "none"
    owners: dict[str, list[str]] = {}  # the images that each cache is for
    for name in ("train", "val"):
        rows = np.flatnonzero(loaded.dataset.images.splits == SPLITS.index(name))
        if not len(rows):
            continue
        images = sorted(
            (loaded.dataset.images.paths[row], loaded.dataset.images.label_paths[row]) for row in rows.tolist()
        )
        place = project.splits[name][-1]
        cache = _cache_of(project.on_disk(place.path), first_label=images[0][1])
        paths = [image for image, _ in images]
        if owners.setdefault(cache, paths) is not paths:
            if is_trusted and owners[cache] != paths:
                what = (
                    f"Both splits are cached in {quoted(cache)}, so {trainer.title} validates on the training images."
                )
                hint = "The cache's name drops all after the last dot. Rename the folders or lists, without dots."
                yield codes.STALE_CACHE.at(place.named_in, place.line, what, hint)
        elif project.files.is_file(cache) and (is_trusted or _has_same_hash(cache, images, loaded)):
            yield from _check_cache(
                cache, loaded.dataset.select(loaded.dataset.images.splits == SPLITS.index(name)), loaded
            )


def _cache_of(listed: str, first_label: str) -> str:
    """Return the path of a split's cache, which is named after its list, or else after its folder of labels."""
    named_after = PurePath(listed) if os.path.isfile(listed) else PurePath(first_label).parent
    return str(named_after.with_suffix(".cache")) if named_after.name else ""


def _has_same_hash(cache: str, images: list[tuple[str, str]], loaded: Loaded) -> bool:
    """Tell whether YOLOv5 keeps its cache although a label is newer.

    It compares only the paths and their total size.
    """
    paths = [*(label for _, label in images), *(image for image, _ in images)]
    stats = [os.stat(path) for path in paths if os.path.isfile(path)]
    if max((stat.st_mtime for stat in stats), default=0) <= os.path.getmtime(cache):
        return False
    text = str(sum(stat.st_size for stat in stats)) + "".join(paths)
    digest = hashlib.sha256(to_bytes(text)).hexdigest()
    return digest.encode() in loaded.project.files.read(cache, limits.LIST_BYTES, LabelError)


def _check_cache(cache: str, split: Dataset, loaded: Loaded) -> Iterator[Problem]:
    title = loaded.trainer.title
    project = loaded.project
    fix = Fix("removed the cache", action="remove")
    hint = "Delete it. The trainer then makes a new one."
    try:
        cached = _read_cache(project.files.read(cache, limits.LIST_BYTES, LabelError), loaded)
    except inert_pickle.MALFORMED:
        what = f"This cache is damaged, or is another trainer's. {title} crashes on it."
        yield codes.STALE_CACHE.at(cache, None, what, hint, fix=fix)
        return
    boxes, starts = split.boxes_by_image()
    rows = np.column_stack([boxes.class_id, boxes.xywh])
    differing = []
    for index in np.flatnonzero(~split.images.is_bad).tolist():
        old = cached.pop(os.path.abspath(split.images.paths[index]), None)
        if old is None or not _same_rows(old, rows[starts[index] : starts[index + 1]], project.classes):
            differing.append(split.images.paths[index])
    if differing := differing + list(cached):
        what = f"This cache is out of date for {counted(len(differing), 'image')}, such as {quoted(differing[0])}."
        yield codes.STALE_CACHE.at(cache, None, f"{what} {title} loads it, and not the labels.", hint, fix=fix)


def _same_rows(cached: Floats, loaded: Floats, classes: int | None) -> bool:
    if cached.shape == loaded.shape and np.abs(cached - loaded).max(initial=0) < 1e-5:
        return True
    # A cache also has the boxes that are dropped later, and may have them in another order.
    cached = cached[is_large_enough(cached[:, 1:].astype(float), (0, 0)) & (cached[:, 0] < (classes or np.inf))]
    return len(cached) == len(loaded) and all((np.abs(loaded - row).max(axis=1) < 1e-5).any() for row in cached)


def _read_cache(data: bytes, loaded: Loaded) -> dict[str, Floats]:
    """Return the rows of each image by its absolute path. Nothing in the pickle is imported or called."""
    if isinstance(loaded.trainer, YoloV5) and loaded.trainer.cache_check == "none":  # torch.save: a zip with one pickle
        archive = zipfile.ZipFile(io.BytesIO(data))
        (name,) = (name for name in archive.namelist() if name.endswith("data.pkl"))
        with archive.open(name) as entry:
            pickled = entry.read(len(data))  # torch stores it as it is
        entries = inert_pickle.load(pickled, len(pickled))
    else:  # numpy.save: a line of header, and then a pickled array of one dict
        (entries,) = inert_pickle.load(data[data.index(b"\n", 10) + 1 :], len(data)).state[-1]
    images = {path: value for path, value in entries.items() if path not in ("hash", "results", "msgs", "version")}
    return {os.path.abspath(loaded.project.on_disk(path)): _rows_of(value[0]) for path, value in images.items()}


def _rows_of(array: Any) -> Floats:
    """Return the values of a pickled float32 array. Old pickles hold its bytes as a call that encodes a text."""
    raw = array.state[-1]
    if not isinstance(raw, bytes):
        raw = raw.args[0].encode("latin-1") if raw.args else b""
    return np.frombuffer(raw, "<f4").reshape(-1, 5)


def _stale_arrays(dataset: Dataset, trainer: YoloV5) -> Iterator[Problem]:
    """Find a .npy file that caching on disk left beside an image which has changed since."""
    arrays = _arrays_beside(dataset.images.paths)
    for row, image in enumerate(dataset.images.paths if arrays else ()):
        path = stem_of(image) + ".npy"
        if path not in arrays or dataset.images.is_bad[row]:
            continue
        shape = _shape_of(path)
        width, height = dataset.images.sizes[row].tolist()
        fits = shape in ((height, width, 3), (width, height, 3))
        is_older = os.path.getmtime(path) < os.path.getmtime(image)
        is_replaced = trainer.loads_arrays == "newer" and (is_older or shape[2:] != (3,))
        if (is_older or not fits) and not is_replaced:
            what = f"This array {'is older than' if fits else 'does not match'} {quoted(os.path.basename(image))}"
            what += f", and {trainer.title} loads it in place of the image."
            yield (codes.OLD_ARRAY if fits else codes.STALE_CACHE).at(path, None, what, "Delete it, if it is a cache.")


def _arrays_beside(images: list[str]) -> set[str]:
    folders = Folders()
    names = {path[: path.rfind(os.sep) + 1] for path in images}
    return {folder + name for folder in names for name in folders.listing(folder).files if name.endswith(".npy")}


def _shape_of(array: str) -> tuple[int, ...]:
    try:
        return tuple(np.load(array, mmap_mode="r").shape)
    except (OSError, ValueError, EOFError):
        return ()
