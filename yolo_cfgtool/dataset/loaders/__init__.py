"""A project read as its trainer reads it, with no repairs. Each family of trainers has a module."""

import os
from collections.abc import Callable
from typing import NamedTuple

from ...core.errors import LabelError, MissingDataError
from ...core.files import read_opening
from ...core.rules import Finding
from ...trainers.trainer import Trainer
from ..discovery import description_in
from ..formats.txt_kinds import lists_files
from ..layout import suffix_of
from . import darknet, yolov5
from .project import Place, Project, Scan


class Loader(NamedTuple):
    description: str  # the file that it starts from
    suffixes: tuple[str, ...]
    read_description: Callable[[str, Trainer, int | None], Project]
    list_images: Callable[[str, Trainer, list[Finding]], list[str]]
    scan_label: Callable[[bytes, Trainer], Scan]


LOADERS = {
    "darknet": Loader(".data file", (".data",), darknet.read_description, darknet.list_images, darknet.scan_label),
    "yolov5": Loader("data yaml", (".yaml", ".yml"), yolov5.read_description, yolov5.list_images, yolov5.scan_label),
}


def read_project(path: str, trainer: Trainer, classes: int | None) -> Project:
    """`path` is what the trainer is started with, or else just its train split. `classes` are the config's."""
    loader = LOADERS[trainer.family]
    if not os.path.exists(path):
        raise MissingDataError(f"does not exist (looked for {os.path.abspath(path)}); check the path", path)
    path = description_in(path) or path if os.path.isdir(path) else path
    if suffix_of(path) in loader.suffixes:
        return loader.read_description(path, trainer, classes)
    reads_folders = trainer.family == "yolov5"
    is_list = os.path.isfile(path) and lists_files(read_opening(path, 4096, LabelError).decode("utf-8", "replace"))
    if is_list or (os.path.isdir(path) and reads_folders):
        return Project({"train": [Place(path, path, None)]}, None if reads_folders else classes, None, [])
    what = f"is nothing that {trainer.title} trains from"
    raise LabelError(f"{what}; give its {loader.description}, or make a project with `yolo-cfgtool prepare`", path)
