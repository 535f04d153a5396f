"""How YOLOv5 and YOLOv7 read a project."""

import glob
import os
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np

from ...core import safe_yaml
from ...core.errors import LabelError
from ...core.rules import Fault, Finding
from ...core.wording import counted, excerpt
from ...dataset.paths import OTHER_IMAGE_SUFFIXES, label_spellings
from ...dataset.sources.descriptions import model_yaml_error, yaml_names
from ...dataset.text import list_bom
from ..project import Place, Project, Scan, raw_text

_SUFFIXES = {".bmp", ".dng", ".jpeg", ".jpg", ".mpo", ".pfm", ".png", ".tif", ".tiff", ".webp"}


class DataRules(NamedTuple):
    """How a fork's reading of data differs from the other's."""

    polygon_columns: int  # one row with more columns makes every row of its file a polygon
    strict_rows: bool  # an empty line or a repeated row loses the image
    roots_paths: bool  # it reads a data yaml's `path`, and makes the splits absolute
    needs_class_count: bool  # a data yaml must have `nc`


class YamlLoader:
    """Reads a data yaml, its folders or lists, and their labels as one fork does."""

    description = "data yaml"
    suffixes: tuple[str, ...] = (".yaml", ".yml")
    reads_folders = True

    def __init__(self, title: str, rules: DataRules) -> None:
        self._title, self._rules = title, rules

    def read_description(self, project: Project, classes: int | None) -> Project:
        """The config's `classes` are only a default, which the data replaces."""
        path = project.path
        try:
            root, data = safe_yaml.load(raw_text(path), path, LabelError)
        except LabelError as error:
            project.problems.append(Fault.DATA_FILE.at(path, error.line, error.message))
            return project
        data = data if isinstance(data, dict) else {}
        if "backbone" in data:
            raise model_yaml_error(path)
        lines = {key: safe_yaml.line_of(nodes[0]) for key in data if (nodes := safe_yaml.entry(root, key))}
        for key in ("train", "val", "names", "nc") if self._rules.needs_class_count else ("train", "val", "names"):
            if not data.get(key):
                project.problems.append(
                    Fault.DATA_FILE.at(path, lines.get(key), f"{self._title} needs `{key}`.", "Add it.")
                )
        project.names = yaml_names(root)
        project.classes = len(project.names) if project.names else None
        self._check_names(project, data, lines)
        for key in filter(data.get, ("train", "val", "test")):
            self._read_split(project, data, key, lines.get(key))
        return project

    def _check_names(self, project: Project, data: dict[Any, Any], lines: dict[str, int]) -> None:
        if data.get("names") and project.names is None:
            what, hint = "`names` does not name each class.", "Give a list, or a dict whose keys count from 0."
            project.problems.append(Fault.NAMES.at(project.path, lines.get("names"), what, hint))
        if project.names and data.get("nc") and data["nc"] != len(project.names):
            what = f"`nc` is {excerpt(data['nc'])}, but there are {counted(len(project.names), 'name')}."
            rule = Fault.NAMES if self._rules.needs_class_count else Fault.CLASS_COUNT
            project.problems.append(rule.at(project.path, lines.get("nc"), what, "Make them agree."))

    def _read_split(self, project: Project, data: dict[Any, Any], key: str, line: int | None) -> None:
        is_list = isinstance(data[key], list)
        parts, base = data[key] if is_list else [data[key]], data.get("path") or ""
        if not all(isinstance(text, str) and "\0" not in text for text in (base, *parts)):
            what = f"`path` or `{key}` is not text."
            project.problems.append(Fault.DATA_FILE.at(project.path, line, what, "Put the path in quotes."))
            return
        if self._rules.roots_paths:
            parts = [_resolve(project.on_disk(base), part, retries=not is_list) for part in parts]
        project.splits[key] = [Place(part, project.path, line) for part in parts]

    def list_images(self, project: Project, path: str, problems: list[Finding]) -> list[str]:
        """Return the images of a folder or a list, and report files with a suffix that the trainer skips."""
        here = project.on_disk(path)
        if is_folder := os.path.isdir(here):
            pattern = str(PurePath(path, "**", "*.*"))
            files = sorted(glob.glob(pattern, root_dir=project.start or None, recursive=True))
        else:
            text, home = raw_text(here), str(PurePath(path).parent) + os.sep
            if text.startswith("\ufeff"):
                problems.append(list_bom(here))
            lines = [line for line in text.removeprefix("\ufeff").strip().splitlines() if line.strip()]
            files = [(home + line[2:] if line.startswith("./") else line).replace("/", os.sep) for line in lines]
        images = []
        for file in files:
            suffix = file[file.rfind(".") :].lower()
            if suffix in _SUFFIXES:
                images.append(file)
            elif not is_folder or (suffix in OTHER_IMAGE_SUFFIXES and _has_label(project.on_disk(file))):
                what = f"The suffix {excerpt(suffix)} is not that of a known image format."
                problems.append(Fault.BAD_IMAGE.at(project.on_disk(file), None, what, "Save it as .jpg or .png."))
        return images

    def scan_label(self, data: bytes) -> Scan:
        """Read a label's rows. One fault loses the whole image."""
        lines = data.decode("utf-8", "replace").strip().splitlines()
        fields = [line.split() for line in lines if line or self._rules.strict_rows]
        try:
            if any(len(row) > self._rules.polygon_columns for row in fields):
                table = np.array([_polygon_box(row) for row in fields])
            else:
                table = np.array(fields, np.float32).reshape(len(fields), 5).astype(float)
        except (ValueError, IndexError):
            return Scan(None)
        if not ((table >= 0).all() and (table[:, 1:] <= 1).all()):
            return Scan(None)
        distinct = list(dict.fromkeys(map(tuple, table.tolist())))
        if len(distinct) < len(table) and self._rules.strict_rows:
            return Scan(None)
        return Scan(np.array(distinct).reshape(-1, 5))


def _polygon_box(fields: list[str]) -> list[float]:
    points = np.array(fields[1:], np.float32).reshape(-1, 2)
    low, high = points.min(axis=0), points.max(axis=0)
    return [float(fields[0]), *(low + high) / 2, *(high - low)]


def _has_label(image: str) -> bool:
    return any(map(os.path.isfile, label_spellings(image)))


def _resolve(base: str, part: str, retries: bool) -> str:
    """Make a split absolute. YOLOv5 tries a single path again without its leading ../"""
    found = os.path.realpath(os.path.join(base, part))
    if retries and part.startswith("../") and not os.path.exists(found):
        return os.path.realpath(os.path.join(base, part[3:]))
    return found
