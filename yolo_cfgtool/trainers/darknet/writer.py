"""Lays a data set out for darknet. Its paths are relative, so the folder can be moved."""

import os

from ...dataset.model import Dataset
from ..trainer import Trainer
from ..writing import as_lines, write_file, write_images

_KEYS = {"train": "train", "val": "valid", "test": "test"}


class DarknetWriter:
    """Writes obj.data, obj.names, a list per split, and every image with its label beside it."""

    data_file = "obj.data"  # that training starts from
    starts_inside = True  # training starts in the new folder; else in the trainer's own
    names: tuple[str, ...] = ("obj.data", "obj.names", "train.txt", "valid.txt", "test.txt", "data", "backup")

    def __init__(self, trainer: Trainer) -> None:
        self._trainer = trainer

    def write(self, dataset: Dataset, draft: str, folder: str) -> None:
        listed = write_images(dataset, self._trainer, draft, "", ("data", "data"))
        names = [" ".join(name.splitlines()).strip() or str(index) for index, name in enumerate(dataset.names or ())]
        entries = [f"classes = {len(names)}"]
        for split, images in listed.items():
            write_file(draft, f"{_KEYS[split]}.txt", as_lines(images))
            entries.append(f"{_KEYS[split]} = {_KEYS[split]}.txt")
        write_file(draft, "obj.names", as_lines(names))
        write_file(draft, self.data_file, as_lines([*entries, "names = obj.names", "backup = backup"]))
        os.mkdir(os.path.join(draft, "backup"))

    def point_at(self, names: list[str], draft: str, folder: str) -> None:
        """Nothing names the folder."""
