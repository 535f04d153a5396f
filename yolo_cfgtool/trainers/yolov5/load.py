"""How YOLOv5 and YOLOv7 read a project."""

import difflib
import glob
import json
import math
import os
import re
from collections import Counter
from contextlib import suppress
from pathlib import Path, PurePath
from typing import Any

import yaml

from ...core import codes, safe_yaml
from ...core.errors import LabelError
from ...core.problems import Edit, Fix, Problem
from ...core.text import BOM, first_bad_byte
from ...core.wording import counted, excerpt, quoted
from ...dataset.class_names import names_in_yaml
from ...dataset.formats.yolo_rows import ONE, extent
from ...dataset.formats.yolo_shapes import pose_columns
from ...dataset.paths import ALL_IMAGE_SUFFIXES, label_spellings
from ...dataset.sources.descriptions import model_yaml_error, spellings_of
from ...dataset.sources.locate import Locator
from ...dataset.text import list_bom, not_utf_8
from ..project import Place, Project, Row, Scan
from . import YoloV5

_OVERHANG = 0.01 + 1e-8  # in single precision
_KEYS = ("path", "train", "val", "test", "names", "nc")


class YamlLoader:
    """Reads a data yaml, its folders or lists, and their labels as one fork does."""

    description = "data yaml"
    suffixes: tuple[str, ...] = (".yaml", ".yml")
    reads_folders = True

    def __init__(self, trainer: YoloV5) -> None:
        self._trainer = trainer
        self._title = trainer.title

    def read_description(self, project: Project, classes: int | None) -> Project:
        """Read a data yaml. The config's `classes` are only a default, which the data replaces."""
        path = project.path
        for problem in not_utf_8(path, project.text(path)):
            project.report(problem)
        try:
            root, data = safe_yaml.load(project.text(path), path, LabelError)
        except LabelError as error:
            project.report(codes.DATA_FILE.at(path, error.line, error.message))
            return project
        data = data if isinstance(data, dict) else {}
        if "backbone" in data:
            raise model_yaml_error(path)
        nodes = {key: pair for key in data if (pair := safe_yaml.entry(root, key))}
        project.names = list(names_in_yaml(root) or ()) or None
        if self._trainer.lenient_yaml:
            data = self._as_ultralytics_reads(project, data, nodes)
        lines = {key: safe_yaml.line_of(key_node) for key, (key_node, _) in nodes.items()}
        self._check_keys(project, data, lines)
        project.classes = len(project.names) if project.names else project.classes
        self._check_names(project, data, lines)
        for key in ("train", "val", "test"):
            if data.get(key):
                self._read_split(project, data, key, nodes[key][1] if key in nodes else None)
        return project

    def _as_ultralytics_reads(self, project: Project, data: dict[Any, Any], nodes: dict[str, Any]) -> dict[Any, Any]:
        data = {key: None if value == "None" else value for key, value in data.items()}
        if "val" not in data and "validation" in nodes:
            data["val"], nodes["val"] = data["validation"], nodes["validation"]
        if re.fullmatch(r"\d{1,6}(\.0*)?", str(data.get("nc")).strip()):
            project.classes = data["nc"] = int(float(data["nc"]))
        project.pose_columns = pose_columns(data.get("kpt_shape"))
        base = data.get("path") or project.from_start(os.path.dirname(project.path) or os.curdir)
        if isinstance(base, str) and not os.path.exists(project.on_disk(base)):
            base = os.path.join(_datasets_folder(), base)
        return data | {"path": base}

    def _check_keys(self, project: Project, data: dict[Any, Any], lines: dict[str, int]) -> None:
        needed = ["train", "val", *["names"] * (not project.classes), *["nc"] * self._trainer.needs_class_count]
        for key in (key for key in needed if not data.get(key)):
            close = difflib.get_close_matches(key, [other for other in lines if other not in _KEYS], 1)
            hint = f"Did you mean it by {excerpt(close[0])}?" if close else "Add it."
            project.report(codes.DATA_FILE.at(project.path, lines.get(key), f"{self._title} needs `{key}`.", hint))

    def _check_names(self, project: Project, data: dict[Any, Any], lines: dict[str, int]) -> None:
        names, path = data.get("names"), project.path
        reads_count = self._trainer.needs_class_count or self._trainer.lenient_yaml
        if names and project.names is None:
            what, hint = "`names` does not name each class.", "Give a list, or a dict whose keys count from 0."
            project.report(codes.NAMES.at(path, lines.get("names"), what, hint))
        elif isinstance(names, dict) and not reads_count and set(map(type, names)) - {int}:
            what = f"The keys of `names` are text, and {self._title} needs numbers."
            project.report(codes.NAMES.at(path, lines.get("names"), what, "Remove the quotes around them."))
        else:
            _check_spelling(project, names, lines.get("names"))
        count = data.get("nc")
        is_stated = "nc" in data if self._trainer.lenient_yaml else count
        if (
            project.names
            and is_stated
            and len(project.names) not in (count, str(count).strip().isdecimal() and int(str(count)))
        ):
            what = f"`nc` is {excerpt(count)}, but there are {counted(len(project.names), 'name')}."
            rule = codes.NAMES if reads_count else codes.CLASS_COUNT
            project.report(rule.at(path, lines.get("nc"), what, "Make them agree."))

    def _read_split(self, project: Project, data: dict[Any, Any], key: str, node: yaml.Node | None) -> None:
        is_list, line = isinstance(data[key], list), safe_yaml.line_of(node) if node else None
        parts, base = data[key] if is_list else [data[key]], data.get("path") or ""
        if not all(isinstance(text, str) and "\0" not in text for text in (base, *parts)):
            what = f"`path` or `{key}` is not text."
            project.report(codes.DATA_FILE.at(project.path, line, what, "Put the path in quotes."))
            return
        project.splits[key] = []
        nodes = (node.value if is_list else [node]) if node else [None] * len(parts)
        for part, own_node in zip(parts, nodes, strict=True):
            path = _resolve(project.on_disk(base), part, retries=not is_list) if self._trainer.roots_paths else part
            if os.path.exists(project.on_disk(path)):
                project.splits[key].append(Place(path, project.path, line))
                continue
            hint, fix = _remedy(project, key, spellings_of(base, part), own_node)
            what = f"{self._title} looks for `{key}` at {quoted(path)}, which does not exist."
            project.report(codes.SPLIT.at(project.path, line, what, hint, fix=fix), key)
            if key == "train" and not fix:
                project.missing_data = f"{path} does not exist."

    def list_images(self, project: Project, path: str, problems: list[Problem]) -> list[str]:
        """Return the images of a folder or a list, and report files with a suffix that the trainer skips."""
        here = project.on_disk(path)
        if is_folder := os.path.isdir(here):
            pattern = str(PurePath(glob.escape(path) if self._trainer.lenient_lists else path, "**", "*.*"))
            files = sorted(glob.glob(pattern, root_dir=project.start or None, recursive=True))
        else:
            text = project.text(here)
            if bom := list_bom(here, text):
                # Any trainer stops at UTF-16.
                problems.append(
                    codes.DATA_FILE.at(here, 1, "The list is UTF-16.", bom.hint, bom.fix)
                    if "\0" in text and self._trainer.lenient_lists
                    else bom
                )
            lines = [] if "\0" in text else text.removeprefix(BOM).strip().splitlines()
            files = [self.image_of_line(path, line) for line in lines if line.strip()]
            files = files if self._trainer.lenient_lists else _once_each(files, here, problems)
        images = []
        for file in files:
            suffix = file[file.rfind(".") :].lower()
            if suffix in self._trainer.suffixes or not (is_folder or os.path.exists(project.on_disk(file))):
                images.append(file)  # one that does not exist is reported with its line
            elif not is_folder or (suffix in ALL_IMAGE_SUFFIXES and _has_label(project.on_disk(file))):
                what = f"{self._title} skips a file with the suffix {excerpt(suffix)}."
                problems.append(codes.BAD_IMAGE.at(project.on_disk(file), None, what, "Save it as .jpg or .png."))
        return images

    def image_of_line(self, path: str, line: str) -> str:
        if line.startswith("./"):
            line = line.replace(
                "./", str(PurePath(path).parent) + os.sep, -1 if self._trainer.replaces_every_dot else 1
            )
        return line.replace("/", os.sep)

    def line_for(self, project: Project, path: str, image: str) -> str:
        """Return a line that holds wherever training starts: from the list's own folder, or else absolute."""
        home = os.path.join(os.path.abspath(os.path.dirname(project.on_disk(path))), "")
        image = os.path.abspath(image)
        return ("./" + image[len(home) :] if image.startswith(home) else image).replace(os.sep, "/")

    def scan_label(self, data: bytes, classes: int | None) -> Scan:
        """Read a label's rows. One fault loses the whole image."""
        trainer = self._trainer
        lines = data.decode("utf-8-sig" if trainer.lenient_rows else "utf-8", "replace").strip().splitlines()
        lines = [line for line in lines if (line.strip() if trainer.lenient_rows else line or trainer.strict_rows)]
        try:
            rows: list[Row] = [tuple(map(float, line.split())) for line in lines]
        except ValueError:
            return Scan(None)
        boxes = self._boxes_of(rows)
        if boxes is None or not all(self._is_accepted(box, classes) for box in boxes):
            return Scan(None)
        by_key = dict(zip(rows if trainer.lenient_rows else boxes, boxes, strict=True))  # it compares whole outlines
        if len(by_key) == len(boxes):
            return Scan(boxes, harmless=(codes.OUTSIDE, codes.DUPLICATE_ROW))
        return Scan(None if trainer.strict_rows else list(by_key.values()), harmless=(codes.OUTSIDE,))

    def _boxes_of(self, rows: list[Row]) -> list[Row] | None:
        if all(len(row) <= self._trainer.polygon_columns for row in rows):
            return rows
        if any(len(row) < 3 or len(row) % 2 == 0 or (len(row) == 5 and self._trainer.lenient_rows) for row in rows):
            return None
        return [(row[0], *extent(row[1::2], row[2::2])) for row in rows]

    def _is_accepted(self, row: Row, classes: int | None) -> bool:
        if len(row) != 5 or not row[0] >= 0:
            return False
        if not self._trainer.lenient_rows:
            return all(0 <= value <= ONE for value in row[1:])
        is_class = row[0].is_integer() and row[0] < (classes or math.inf)
        return is_class and min(row[3:]) >= 0 and all(-_OVERHANG <= value <= 1 + _OVERHANG for value in row[1:])


def _check_spelling(project: Project, names: object, line: int | None) -> None:
    """Find a name that is another one once the trainer has read it."""
    values = (
        [names.get(index, names.get(str(index))) for index in range(len(names))] if isinstance(names, dict) else names
    )
    for written, value in zip(project.names or (), values if isinstance(values, list) else (), strict=False):
        if first_bad_byte(written):
            what = "A class name is not UTF-8, so the trainer loses its letters."
            project.report(codes.NAMES.at(project.path, line, what, "Save the file as UTF-8."))
            return
        if not isinstance(value, str) and str(value) != written:
            what = f"YAML reads the name {excerpt(written)} as {value}, which is no text."
            project.report(codes.UNQUOTED_NAME.at(project.path, line, what, "Put it in quotes."))


def _once_each(files: list[str], path: str, problems: list[Problem]) -> list[str]:
    distinct = list(dict.fromkeys(files))
    if len(distinct) < len(files):
        ((image, _),) = Counter(files).most_common(1)
        what = (
            f"{quoted(image)} is listed more than once, "
            f"but is loaded once. Repeated lines: {len(files) - len(distinct):,}."
        )
        problems.append(
            codes.REPEATED_IMAGE.at(path, None, what, "To oversample an image, copy it under another name.")
        )
    return distinct


def _remedy(project: Project, key: str, spellings: list[str], node: yaml.Node | None) -> tuple[str, Fix | None]:
    """Look for a split as the other commands do. Its new path is absolute, which holds wherever training starts."""
    locator = Locator(project.path)
    found = next(filter(None, (locator.find(written, os.path.exists) for written in spellings)), None)
    if found is None or locator.was_ambiguous:
        return "The path counts from where training starts. Correct it, or make it absolute.", None
    path = os.path.abspath(found).replace(os.sep, "/")
    hint = f"It is at {quoted(path)}. Write that path."
    if node is None or project.text(project.path)[node.start_mark.index] in "&*|>!":  # more than a plain value
        return hint, None
    edit = Edit(node.start_mark.index, node.end_mark.index, json.dumps(path))  # whose escapes are YAML's too
    return hint, Fix(f"{key}: {path}", (edit,))


def _has_label(image: str) -> bool:
    return any(map(os.path.isfile, label_spellings(image)))


def _resolve(base: str, part: str, retries: bool) -> str:
    """Make a split absolute. YOLOv5 tries a single path again without its leading ../"""
    found = os.path.realpath(os.path.join(base, part))
    if retries and part.startswith("../") and not os.path.exists(found):
        return os.path.realpath(os.path.join(base, part[3:]))
    return found


def _datasets_folder() -> str:
    """Return where the ultralytics package looks for a relative `path`, if its settings on this machine tell."""
    homes = os.environ.get("YOLO_CONFIG_DIR"), os.environ.get("APPDATA"), "~/.config", "~/Library/Application Support"
    for home in filter(None, homes):
        with suppress(OSError, ValueError, LookupError, TypeError):
            settings = Path(home, "Ultralytics", "settings.json").expanduser()
            return str(json.loads(settings.read_bytes())["datasets_dir"])
    return ""
