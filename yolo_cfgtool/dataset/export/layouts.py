"""The files of a project, where and how each family of trainers reads them."""

import glob
import math
import os
import re
import shutil
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from itertools import product
from typing import NamedTuple

from ...core.errors import WriteError
from ...core.progress import track
from ...trainers.trainer import Trainer
from ..headers import read_header
from ..layout import stem_of
from .samples import DataSet

_SUFFIXES = {
    "JPEG": ".jpg",
    "PNG": ".png",
    "BMP": ".bmp",
    "TIFF": ".tiff",
    "WebP": ".webp",
    "PNM": ".ppm",
    "GIF": ".gif",
}
_LONGEST_STEM = 200  # bytes

Files = dict[str, str]  # text by path; a path that ends in a slash is a folder


class ProjectLayout(NamedTuple):
    data_file: str
    image_folder: str  # with {split} to fill in
    label_folder: str
    describe: Callable[
        [str, Mapping[str, list[str]], list[str]], Files
    ]  # of the folder, each split's images, the names
    starts_inside: bool  # training starts in the folder, so its paths are relative


def _lines(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def _darknet_files(folder: str, images: Mapping[str, list[str]], names: list[str]) -> Files:
    entries = {
        "classes": len(names),
        "train": "train.txt",
        "valid": "valid.txt",
        "names": "obj.names",
        "backup": "backup",
    }
    return {
        "obj.data": _lines(f"{key} = {value}" for key, value in entries.items()),
        "obj.names": _lines(" ".join(name.splitlines()).strip() or str(index) for index, name in enumerate(names)),
        "train.txt": _lines(images["train"]),
        "valid.txt": _lines(images["val"]),
        "backup/": "",
    }


def _yolov5_files(folder: str, images: Mapping[str, list[str]], names: list[str]) -> Files:
    import yaml

    # These trainers take a folder's path for a pattern, so one with brackets needs lists.
    lists = {
        f"{split}.txt": _lines(f"./{path}" for path in paths)
        for split, paths in images.items()
        if glob.has_magic(folder)
    }
    places = {
        split: os.path.join(folder, f"{split}.txt" if lists else os.path.join("images", split)) for split in images
    }
    # Escapes keep other scripts safe from the encoding that the trainer opens the file with.
    return {
        "data.yaml": yaml.safe_dump({**places, "nc": len(names), "names": names}, sort_keys=False, width=math.inf),
        **lists,
    }


LAYOUTS = {
    "darknet": ProjectLayout("obj.data", "data", "data", _darknet_files, starts_inside=True),
    "yolov5": ProjectLayout("data.yaml", "images/{split}", "labels/{split}", _yolov5_files, starts_inside=False),
}


def lay_out(data: DataSet, trainer: Trainer, folder: str) -> tuple[Files, dict[str, str]]:
    """The text files, and the source of each image. `folder` is absolute."""
    layout, files, sources = LAYOUTS[trainer.family], {}, {}
    images: dict[str, list[str]] = {split: [] for split in data.splits}
    taken: Counter[str] = Counter()
    for split, samples in data.splits.items():
        for sample in samples:
            image, label = _place(sample.path, split, taken, trainer, folder)
            images[split].append(image)
            sources[image] = sample.path
            files[label] = _lines(
                f"{row[0]:.0f} {row[1]:.6f} {row[2]:.6f} {row[3]:.6f} {row[4]:.6f}" for row in sample.rows.tolist()
            )
    return files | layout.describe(folder, images, data.names), sources


def _place(source: str, split: str, taken: Counter[str], trainer: Trainer, folder: str) -> tuple[str, str]:
    """An image keeps its name, unless another has it or the trainer could not derive the label's from it."""
    layout, header = LAYOUTS[trainer.family], read_header(source)
    own = re.sub(r"^\.|[\x00-\x1f\x85\u2028\u2029\\\ud800-\udfff]", "_", stem_of(os.path.basename(source)))
    own = own.encode()[:_LONGEST_STEM].decode(errors="ignore")
    root = "" if layout.starts_inside else os.path.join(folder, "")
    # Every decoder goes by an image's content, so any suffix that the trainer knows will do.
    plain = re.sub("raw|mages", lambda match: match[0].upper(), own).replace(".", "_")
    for stem, suffix in product((own, plain), (_SUFFIXES.get(header.format if header else "", ".jpg"), ".jpg")):
        name = stem
        while taken[key := unicodedata.normalize("NFC", name).casefold()]:  # as some file systems compare names
            name = f"{stem}-{taken[key] + 1}"
            taken[key] += 1
        image, label = (
            f"{layout.image_folder.format(split=split)}/{name}{suffix}",
            f"{layout.label_folder.format(split=split)}/{name}.txt",
        )
        if trainer.label_path(root + image.replace("/", os.sep)) == root + label.replace("/", os.sep):
            taken[key] += 1
            return image, label
    raise WriteError(
        f"{trainer.title} would not find labels below this path; choose one without `images` in it", folder
    )


def write_project(draft: str, files: Files, images: Mapping[str, str]) -> None:
    for folder in {os.path.dirname(path) for path in (*files, *images)} - {""}:
        for depth in range(len(parts := folder.split("/"))):
            with suppress(FileExistsError):
                os.mkdir(os.path.join(draft, *parts[: depth + 1]))
    for path, text in track([item for item in files.items() if not item[0].endswith("/")], "Writing labels"):
        with open(os.path.join(draft, path), "xb") as file:
            file.write(text.encode("utf-8", "surrogateescape"))
    for path, source in track(list(images.items()), "Linking images"):
        try:
            os.link(os.path.realpath(source), os.path.join(draft, path))
        except OSError:  # another disk, or one without links
            shutil.copyfile(source, os.path.join(draft, path))
