"""Lays a data set out for YOLOv5 and YOLOv7. These count relative paths from their own folder, so ours are absolute."""

import glob
import math
import os

import yaml

from ...dataset.model import SPLITS, Dataset
from ..trainer import Trainer
from ..writing import as_lines, write_file, write_images


class YamlWriter:
    """Writes data.yaml, and a folder of images and one of labels per split."""

    data_file = "data.yaml"
    starts_inside = False
    names: tuple[str, ...] = ("data.yaml", "train.txt", "val.txt", "test.txt", "images", "labels")

    def __init__(self, trainer: Trainer) -> None:
        self._trainer = trainer

    def write(self, dataset: Dataset, draft: str, folder: str) -> None:
        """Write a project that works in `draft`, under names that will also work once it is moved to `folder`."""
        listed = write_images(
            dataset, self._trainer, draft, os.path.join(folder, ""), ("images/{split}", "labels/{split}")
        )
        if glob.has_magic(folder):
            for split, images in listed.items():
                write_file(draft, f"{split}.txt", as_lines(f"./{image}" for image in images))
        self.point_at(list(dataset.names or ()), draft, draft)

    def point_at(self, names: list[str], draft: str, folder: str) -> None:
        """Change the paths in the draft's files to those that they will have in `folder`."""
        places = {}
        for split in (split for split in SPLITS if os.path.isdir(os.path.join(draft, "images", split))):
            # These trainers take a folder's path for a pattern, so a path with brackets needs lists.
            has_list = os.path.exists(os.path.join(draft, f"{split}.txt"))
            places[split] = os.path.join(folder, f"{split}.txt") if has_list else os.path.join(folder, "images", split)
        # Escapes keep other scripts safe from the encoding that the trainer opens the file with.
        text = yaml.safe_dump({**places, "nc": len(names), "names": names}, sort_keys=False, width=math.inf)
        write_file(draft, self.data_file, text)
