"""How YOLOv5 and its descendants read a project."""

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

from ...core import codes
from ...core.errors import LabelError
from ...core.problems import Edit, Fix, Problem
from ...core.spans import Span
from ...core.text import BOM, first_bad_byte
from ...core.wording import counted, excerpt, quoted
from ...dataset.data_files import DataYaml, YamlEntry, model_yaml_error, parse_data_yaml
from ...dataset.formats.yolo_rows import ONE, extent
from ...dataset.paths import ALL_IMAGE_SUFFIXES, label_spellings
from ...dataset.sources.descriptions import spellings_of
from ...dataset.sources.locate import Locator
from ...dataset.text import list_bom, not_utf_8
from ..project import Place, Project, Row, ScannedLabel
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
        self._reads_count = trainer.needs_class_count or trainer.lenient_yaml

    def read_description(self, project: Project, classes: int | None) -> Project:
        """Read a data yaml. The config's `classes` are only a default, which the data replaces."""
        path = project.path
        text = project.text(path)
        for problem in not_utf_8(path, text):
            project.report(problem)
        try:
            entries = parse_data_yaml(text, path)
        except LabelError as error:
            project.report(codes.DATA_FILE.at(path, error.line, error.message))
            return project
        if "backbone" in entries:
            raise model_yaml_error(path)
        project.names = list(entries.names) if entries.names else None
        if self._trainer.lenient_yaml:
            _read_as_ultralytics(project, entries)
        self._check_keys(project, entries)
        project.classes = len(project.names) if project.names else project.classes
        self._check_names(project, entries["names"])
        if project.names and "nc" in entries:
            self._check_count(project, entries["nc"], len(project.names))
        for key in ("train", "val", "test"):
            if entries[key].meaning:
                self._read_split(project, key, entries[key], entries["path"].meaning or "")
        return project

    def _check_keys(self, project: Project, entries: DataYaml) -> None:
        is_needed = {"train": True, "val": True, "names": not project.classes, "nc": self._trainer.needs_class_count}
        for key in is_needed:
            if is_needed[key] and not entries[key].meaning:
                close = difflib.get_close_matches(key, [other for other in entries if other not in _KEYS], 1)
                hint = f"Did you mean it by {excerpt(close[0])}?" if close else "Add it."
                project.report(
                    codes.DATA_FILE.at(project.path, entries[key].line, f"{self._title} needs `{key}`.", hint)
                )

    def _check_names(self, project: Project, entry: YamlEntry) -> None:
        names = entry.meaning
        if names and project.names is None:
            hint = "Give a list, or a dict whose keys count from 0."
            project.report(codes.NAMES.at(project.path, entry.line, "`names` does not name each class.", hint))
        elif isinstance(names, dict) and not self._reads_count and set(map(type, names)) - {int}:
            what = f"The keys of `names` are text, and {self._title} needs numbers."
            project.report(codes.NAMES.at(project.path, entry.line, what, "Remove the quotes around them."))
        elif project.names:
            _check_spelling(project, entry)

    def _check_count(self, project: Project, entry: YamlEntry, names: int) -> None:
        count = entry.meaning
        written = str(count).strip()
        agrees = count == names or (written.isdecimal() and int(written) == names)
        if not agrees and (count or self._trainer.lenient_yaml):
            what = f"`nc` is {excerpt(count)}, but there are {counted(names, 'name')}."
            rule = codes.NAMES if self._reads_count else codes.CLASS_COUNT
            project.report(rule.at(project.path, entry.line, what, "Make them agree."))

    def _read_split(self, project: Project, key: str, entry: YamlEntry, base: Any) -> None:
        paths = [base, *(value.meaning for value in entry.values)]
        if isinstance(entry.meaning, dict) or not all(isinstance(text, str) and "\0" not in text for text in paths):
            what = f"`path` or `{key}` is not text."
            project.report(codes.DATA_FILE.at(project.path, entry.line, what, "Put the path in quotes."))
            return
        project.splits[key] = []
        for value in entry.values:
            path = value.meaning
            if self._trainer.roots_paths:
                path = _resolve(project.on_disk(base), path, retries=not isinstance(entry.meaning, list))
            if os.path.exists(project.on_disk(path)):
                project.splits[key].append(Place(path, project.path, value.line))
                continue
            hint, fix = _remedy(project, key, spellings_of(base, value.meaning), value.span)
            what = f"{self._title} looks for `{key}` at {quoted(path)}, which does not exist."
            project.report(codes.SPLIT.at(project.path, value.line, what, hint, fix=fix), key)
            if key == "train" and not fix:
                project.missing_data = f"{path} does not exist."

    def list_images(self, project: Project, path: str, problems: list[Problem]) -> list[str]:
        """Return the images of a folder or a list, and report files with a suffix that the trainer skips."""
        is_folder = os.path.isdir(project.on_disk(path))
        if is_folder:
            pattern = str(PurePath(glob.escape(path) if self._trainer.lenient_lists else path, "**", "*.*"))
            files = sorted(glob.glob(pattern, root_dir=project.start or None, recursive=True))
        else:
            files = self._read_list(project, path, problems)
        images = []
        for file in files:
            suffix = file[file.rfind(".") :].lower()
            if suffix in self._trainer.suffixes or not (is_folder or os.path.exists(project.on_disk(file))):
                images.append(file)  # one that does not exist is reported with its line
            elif not is_folder or (suffix in ALL_IMAGE_SUFFIXES and _has_label(project.on_disk(file))):
                what = f"{self._title} skips a file with the suffix {excerpt(suffix)}."
                problems.append(codes.BAD_IMAGE.at(project.on_disk(file), None, what, "Save it as .jpg or .png."))
        return images

    def _read_list(self, project: Project, path: str, problems: list[Problem]) -> list[str]:
        here = project.on_disk(path)
        text = project.text(here)
        is_utf_16 = "\0" in text
        if bom := list_bom(here, text):
            if is_utf_16 and self._trainer.lenient_lists:  # it forgives a byte order mark, but not this
                bom = codes.DATA_FILE.at(here, 1, "The list is UTF-16.", bom.hint, bom.fix)
            problems.append(bom)
        lines = [] if is_utf_16 else text.removeprefix(BOM).strip().splitlines()
        files = [self.image_of_line(path, line) for line in lines if line.strip()]
        return files if self._trainer.lenient_lists else _once_each(files, here, problems)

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

    def scan_label(self, data: bytes, classes: int | None) -> ScannedLabel:
        """Read a label's rows. One fault loses the whole image."""
        trainer = self._trainer
        lines = data.decode("utf-8-sig" if trainer.lenient_rows else "utf-8", "replace").strip().splitlines()
        lines = [line for line in lines if (line.strip() if trainer.lenient_rows else line or trainer.strict_rows)]
        try:
            rows: list[Row] = [tuple(map(float, line.split())) for line in lines]
        except ValueError:
            return ScannedLabel(None)
        boxes = self._boxes_of(rows)
        if boxes is None or not all(self._is_accepted(box, classes) for box in boxes):
            return ScannedLabel(None)
        by_key = dict(zip(rows if trainer.lenient_rows else boxes, boxes, strict=True))  # it compares whole outlines
        if len(by_key) == len(boxes):
            return ScannedLabel(boxes, harmless=(codes.OUTSIDE, codes.DUPLICATE_ROW))
        return ScannedLabel(None if trainer.strict_rows else list(by_key.values()), harmless=(codes.OUTSIDE,))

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


def _read_as_ultralytics(project: Project, entries: DataYaml) -> None:
    """Change the entries as the ultralytics package does before it checks them."""
    for key, entry in entries.items():
        if entry.meaning == "None":
            entries[key] = entry._replace(meaning=None)
    if "val" not in entries and "validation" in entries:
        entries["val"] = entries["validation"]
    if re.fullmatch(r"\d{1,6}(\.0*)?", str(entries["nc"].meaning).strip()):
        project.classes = int(float(entries["nc"].meaning))
        entries["nc"] = entries["nc"]._replace(meaning=project.classes)
    project.pose_columns = entries.pose_columns
    base = entries["path"].meaning or project.from_start(os.path.dirname(project.path) or os.curdir)
    if isinstance(base, str) and not os.path.exists(project.on_disk(base)):
        base = os.path.join(_datasets_folder(), base)
    entries["path"] = YamlEntry(base)


def _check_spelling(project: Project, names: YamlEntry) -> None:
    """Find a name that is another one once the trainer has read it."""
    for written, value in zip(project.names or (), names.values, strict=True):
        if first_bad_byte(written):
            what = "A class name is not UTF-8, so the trainer loses its letters."
            project.report(codes.NAMES.at(project.path, names.line, what, "Save the file as UTF-8."))
            return
        if not isinstance(value.meaning, str) and str(value.meaning) != written:
            what = f"YAML reads the name {excerpt(written)} as {value.meaning}, which is no text."
            project.report(codes.UNQUOTED_NAME.at(project.path, names.line, what, "Put it in quotes."))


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


def _remedy(project: Project, key: str, spellings: list[str], span: Span | None) -> tuple[str, Fix | None]:
    """Look for a split as the other commands do. Its new path is absolute, which holds wherever training starts."""
    locator = Locator(project.path)
    found = next(filter(None, (locator.find(written, os.path.exists) for written in spellings)), None)
    if found is None or locator.was_ambiguous:
        return "The path counts from where training starts. Correct it, or make it absolute.", None
    path = os.path.abspath(found).replace(os.sep, "/")
    hint = f"It is at {quoted(path)}. Write that path."
    if span is None:
        return hint, None
    edit = Edit(*span, json.dumps(path))  # whose escapes are YAML's too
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
    variables = "YOLO_CONFIG_DIR", "XDG_CONFIG_HOME", "APPDATA"
    homes = *map(os.environ.get, variables), "~/.config", "~/Library/Application Support"
    for home in filter(None, homes):
        with suppress(OSError, ValueError, LookupError, TypeError):
            settings = Path(home, "Ultralytics", "settings.json").expanduser()
            return str(json.loads(settings.read_bytes())["datasets_dir"])
    return ""
