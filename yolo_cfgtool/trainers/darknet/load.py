"""How darknet reads a project."""

import os
import re
from collections.abc import Callable

import numpy as np

from ...core.rules import Fault, Finding, Rule
from ...core.wording import counted, excerpt
from ...dataset.text import list_bom
from ..project import Place, Project, Scan, raw_text
from .dialects import Dialect

_REAL = rb"\s*([+-]?(?:\d+\.\d*(?!\d)|\.\d+(?!\d)|\d+(?![\d.]))(?:[eE][+-]?\d+)?)"  # never less than it could take
_ROW = re.compile(rb"\s*([+-]?\d+)(?!\d)" + _REAL * 4)  # as fscanf reads "%d %f %f %f %f"
_DEFAULTS = {"train": "data/train.txt", "names": "data/names.list", "backup": "/backup/"}

Entries = dict[str, tuple[str, int]]  # each key's value and line


class DarknetLoader:
    """Reads a .data file, its lists and their labels as one fork does."""

    description = ".data file"
    suffixes: tuple[str, ...] = (".data",)
    reads_folders = False

    def __init__(self, title: str, dialect: Dialect, validates: bool) -> None:
        self._title, self._dialect, self._validates = title, dialect, validates

    def read_description(self, project: Project, classes: int | None) -> Project:
        entries = self._entries(project.path)
        project.classes = classes
        project.splits["train"] = self._locate(project, entries, "train", Fault.SPLIT, os.path.isfile)
        if "valid" in entries:
            project.splits["val"] = self._locate(project, entries, "valid", Fault.SPLIT, os.path.isfile)
        if "test" in entries and os.path.isfile(project.on_disk(entries["test"][0])):  # darknet never reads this key
            project.splits["test"] = self._locate(project, entries, "test", Fault.SPLIT, os.path.isfile)
        self._locate(project, entries, "backup", Fault.BACKUP, os.path.isdir)
        for place in self._locate(project, entries, "names", Fault.NAMES, os.path.isfile):
            self._read_names(project, project.on_disk(place.path))
        stated, line = entries.get("classes", ("", None))
        if stated and classes is not None and not re.match(rf"{classes}\b", stated):
            what = f"`classes` is {excerpt(stated)} here, but training takes the cfg's {classes}."
            project.problems.append(Fault.CLASS_COUNT.at(project.path, line, what, "Make them agree."))
        return project

    def list_images(self, project: Project, path: str, problems: list[Finding]) -> list[str]:
        """Return the lines of a list. After a fault of the whole list, the rest is read as if that were fixed."""
        path = project.on_disk(path)
        text = raw_text(path)
        if text.startswith("\ufeff"):
            problems.append(list_bom(path))
        lines = _lines(text.removeprefix("\ufeff"))
        if "\r" in text:
            first = text.count("\n", 0, text.index("\r")) + 1
            problems.append(Fault.LIST_CRLF.at(path, first, "The list has Windows line endings.", "Save it with LF."))
            lines = [line.rstrip("\r") for line in lines]
        for number, line in enumerate(lines, 1):
            if not line:
                problems.append(Fault.LIST_BLANK.at(path, number, "The line is blank.", "Delete it."))
        return [line for line in lines if line]

    def scan_label(self, data: bytes) -> Scan:
        """Read five numbers at a time, until one fails. Line breaks mean nothing to darknet."""
        rows, position, are_apart = [], 0, True
        while match := _ROW.match(data, position):
            rows.append([float(number) for number in match.groups()])
            position = match.end()
            are_apart = are_apart and len(match[0].split()) == 5
        table = np.array(rows).reshape(-1, 5)
        are_plausible = (table[:, 0] >= 0).all() and (np.abs(table[:, 1:] - 0.5) <= 1).all()
        numbers_left = len(re.findall(rb"[\d.]+", data[position:]))
        return Scan(table, bool(are_apart and are_plausible and numbers_left < 2))

    def _entries(self, path: str) -> Entries:
        entries: Entries = {}
        for number, line in enumerate(_lines(raw_text(path)), 1):
            if self._dialect.strict:
                key, *value = map(str.strip, re.split("[=:]", line.partition("#")[0], maxsplit=1))
            else:
                key, *value = re.sub(r"[ \t]" if self._dialect.keeps_cr else r"[ \t\r]", "", line).split("=", 1)
            if any(value):
                entries.setdefault(key, (value[0], number))
        return entries

    def _locate(
        self, project: Project, entries: Entries, key: str, rule: Rule, exists: Callable[[str], bool]
    ) -> list[Place]:
        """Return the place that a key names, or report that it does not exist and return none."""
        value, line = entries.get(key) or (_DEFAULTS[key], None)
        if exists(project.on_disk(value)):
            return [Place(value, project.path, line)]
        what = f"{self._title} looks for `{key}` at {excerpt(value)}, which does not exist."
        if line is None:
            what = f"`{key}` is not set, so {self._title} looks at {excerpt(value)}, which does not exist."
        problem = rule.at(project.path, line, what, _why_missing(value, key, project.path))
        project.problems.append(problem.softened(unless=self._validates or key in ("train", "backup")))
        return []

    def _read_names(self, project: Project, path: str) -> None:
        project.names = [name.strip() for name in _lines(raw_text(path))]
        if project.classes is not None and project.classes != len(project.names):
            what = (
                f"This has {counted(len(project.names), 'line')}, but the cfg has {counted(project.classes, 'class')}."
            )
            problem = Fault.NAMES.at(path, None, what, "Give one name per class, and no blank line.")
            project.problems.append(problem.softened(unless=self._validates))


def _why_missing(value: str, key: str, path: str) -> str:
    folder = os.path.dirname(path)
    if value.endswith("\r"):
        return "Save this file with LF line endings."
    if folder and os.path.exists(os.path.join(folder, value)):
        return f"Paths count from the working directory, so start in {folder}."
    return "Create it, or correct the path." if key == "backup" else "Correct the path."


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []
