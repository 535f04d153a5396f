"""How darknet reads a project."""

import difflib
import os
import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from ...core import codes
from ...core.problems import Code, Edit, Fix, Problem
from ...core.spans import line_ending, line_spans, to_line_feeds
from ...core.text import BOM
from ...core.wording import counted, excerpt, quoted
from ...dataset.data_files import parse_data_file
from ...dataset.paths import SPLIT_WORDS, folder_and_name
from ...dataset.sources.locate import Locator
from ...dataset.text import list_bom
from ..project import Place, Project, ScannedLabel
from . import Darknet

# As fscanf reads "%d %f %f %f %f". A number never takes fewer characters than it could.
_REAL = rb"\s*([+-]?(?:(?:\d+\.\d*(?!\d)|\.\d+(?!\d)|\d+(?![\d.]))(?:[eE][+-]?\d+)?|(?i:nan|inf)))"
_ROW = re.compile(rb"\s*([+-]?\d+)(?!\d)" + _REAL * 4)
_KEYS = ("classes", "train", "valid", "test", "names", "backup", "eval", "results", "map", "labels", "top")
_DEFAULTS = {"train": "data/train.txt", "names": "data/names.list", "backup": "/backup/"}


class _DataEntry(NamedTuple):
    value: str  # as the fork reads it
    line: int | None = None
    span: tuple[int, int] = (0, 0)  # of the value as it is written, with any comment
    meant: str = ""  # the same without comment and quotes


class DarknetLoader:
    """Reads a .data file, its lists and their labels as one fork does."""

    description = ".data file"
    suffixes: tuple[str, ...] = (".data",)
    reads_folders = False

    def __init__(self, trainer: Darknet) -> None:
        self._title = trainer.title
        self._dialect = trainer.dialect

    def read_description(self, project: Project, classes: int | None) -> Project:
        text = project.text(project.path)
        entries = self._entries(text)
        stated = entries.get("classes")
        own_count = re.match(r"\d{1,6}", stated.value) if stated else None
        project.classes = int(own_count[0]) if classes is None and own_count else classes
        project.splits["train"] = self._locate(project, entries, "train", codes.SPLIT)
        if "valid" in entries:
            project.splits["val"] = self._locate(project, entries, "valid", codes.SPLIT)
        if "test" in entries and os.path.isfile(project.on_disk(entries["test"].value)):  # darknet never reads this key
            project.splits["test"] = self._locate(project, entries, "test", codes.SPLIT)
        self._check_backup(project, entries, text)
        _check_keys(project, entries)
        for place in project.splits.get("val", project.splits["train"]):  # without `valid`, it validates on `train`
            _check_validation_list(project, project.on_disk(place.path))
        for place in self._locate(project, entries, "names", codes.NAMES):
            self._read_names(project, project.on_disk(place.path))
        if stated and classes is not None and not re.match(rf"{classes}\b", stated.value):
            what = f"`classes` is {excerpt(stated.value)} here, but training takes the cfg's {classes}."
            project.report(codes.CLASS_COUNT.at(project.path, stated.line, what, "Make them agree."))
        return project

    def list_images(self, project: Project, path: str, problems: list[Problem]) -> list[str]:
        """Return the lines of a list. After a problem of the whole list, the rest is read as if that were fixed."""
        path = project.on_disk(path)
        text = project.text(path)
        if bom := list_bom(path, text):
            problems.append(bom)
            if "\0" in text:  # UTF-16
                return []
        lines = _lines(text.removeprefix(BOM))
        if "\r" in text:
            first = text.count("\n", 0, text.index("\r")) + 1
            fix = to_line_feeds(text)
            problems.append(
                codes.LIST_CRLF.at(path, first, "The list has Windows line endings.", "Save it with LF.", fix=fix)
            )
            lines = [line.rstrip("\r") for line in lines]
        if not all(lines):
            for number, line in enumerate(re.finditer(r"[^\n]*\n", text), 1):
                if not line[0].strip("\r\n"):
                    fix = Fix("removed a blank line", (Edit(*line.span(), ""),))
                    problems.append(codes.LIST_BLANK.at(path, number, "The line is blank.", "Delete it.", fix=fix))
        return [line for line in lines if line]

    def image_of_line(self, path: str, line: str) -> str:
        return line

    def line_for(self, project: Project, path: str, image: str) -> str:
        return project.from_start(image)

    def scan_label(self, data: bytes, classes: int | None) -> ScannedLabel:
        """Read five numbers at a time, until one fails. Line breaks mean nothing to darknet."""
        rows = []
        position = 0
        are_plausible = True
        while match := _ROW.match(data, position):
            rows.append(row := tuple(map(float, match.groups())))
            position = match.end()
            are_apart = len(match[0].split()) == 5
            are_plausible = (
                are_plausible and are_apart and row[0] >= 0 and all(-0.5 <= value <= 1.5 for value in row[1:])
            )
        return ScannedLabel(rows, are_plausible and len(re.findall(rb"[\d.]+", data[position:])) < 2)

    def _entries(self, text: str) -> dict[str, _DataEntry]:
        entries: dict[str, _DataEntry] = {}
        for _, written, start in parse_data_file(text):
            if text[start - 1 : start] not in ("", "\n"):  # darknet knows no other line break
                continue
            end = text.find("\n", start)
            key, value = self._as_read(text[start:] if end < 0 else text[start:end])
            if value and written.span:
                entries.setdefault(key, _DataEntry(value, written.line, written.span, written.meaning))
        return entries

    def _as_read(self, line: str) -> tuple[str, str]:
        """Return the key and the value that this fork makes of a line."""
        if self._dialect.strict:
            key, *value = re.split("[=:]", line.partition("#")[0], maxsplit=1)
            return key.strip(), "".join(value).strip()
        key, _, rest = re.sub(r"[ \t]" if self._dialect.keeps_cr else r"[ \t\r]", "", line).partition("=")
        return key, rest

    def _locate(self, project: Project, entries: dict[str, _DataEntry], key: str, rule: Code) -> list[Place]:
        """Return the file that a key names, or report that it does not exist and return none."""
        entry = entries.get(key) or _DataEntry(_DEFAULTS[key])
        if os.path.isfile(project.on_disk(entry.value)):
            return [Place(entry.value, project.path, entry.line)]
        remedy = self._remedy(project, key, entry, os.path.isfile)
        hint, fix = remedy or ("Correct the path.", None)
        if key == "train" and entry.line and not remedy:
            project.missing_data = f"{entry.value} does not exist."
        problem = rule.at(project.path, entry.line, self._not_there(key, entry), hint, fix=fix)
        project.report(problem, {"valid": "val", "test": "test"}.get(key, "train"))
        return []

    def _not_there(self, key: str, entry: _DataEntry) -> str:
        if entry.line is None:
            return f"`{key}` is not set, so {self._title} looks at {quoted(entry.value)}, which does not exist."
        return f"{self._title} looks for `{key}` at {quoted(entry.value)}, which does not exist."

    def _remedy(
        self, project: Project, key: str, entry: _DataEntry, exists: Callable[[str], bool]
    ) -> tuple[str, Fix | None] | None:
        """Say why a path is not found and what to do, if that can be told."""
        text = project.text(project.path)
        if entry.value.endswith("\r"):
            return "Save this file with LF line endings.", to_line_feeds(text)
        if entry.line is None:
            if re.match(rf"\ufeff\s*{key}\b", text):
                return "A byte order mark hides the key. Remove it.", Fix(
                    "removed the byte order mark", (Edit(0, 1, ""),)
                )
            return (f"Add a line `{key} = FILE`.", None) if exists is os.path.isfile else None
        if start := project.other_start(entry.meant):
            return f"Paths count from where training starts, so start in {quoted(start)}.", None
        locator = Locator(project.path)
        here = project.on_disk(entry.meant)
        found = here if exists(here) else locator.find(entry.meant, exists)
        if found is None or locator.was_ambiguous:
            return None
        path = project.from_start(found)
        if re.search("[#\n]" if self._dialect.strict else r"\s", path):
            return f"It is at {quoted(path)}, but this fork cannot read blanks or # in a path. Rename it.", None
        edits = [Edit(*entry.span, path)]
        if comment := re.search(
            r"\s[#;](.*)", text[entry.span[0] : entry.span[1]]
        ):  # which darknet takes for the path's
            edits = [Edit(*entry.span, f"{path}{line_ending(text, entry.span[1])}#{comment[1]}")]
        return f"It is at {quoted(path)}. Write that path alone.", Fix(f"{key} = {path}", tuple(edits))

    def _check_backup(self, project: Project, entries: dict[str, _DataEntry], text: str) -> None:
        entry = entries.get("backup") or _DataEntry(_DEFAULTS["backup"])
        if project.files.is_folder(project.on_disk(entry.value)):
            return
        hint, fix = self._remedy(project, "backup", entry, os.path.isdir) or _new_backup(project, entry, text)
        if "train" in entries and project.other_start(entries["train"].meant):
            fix = None  # the folder would be made in the wrong place
        what = f"{self._not_there('backup', entry)} It crashes when it first saves weights."
        project.report(codes.BACKUP.at(project.path, entry.line, what, hint, fix=fix))

    def _read_names(self, project: Project, path: str) -> None:
        text = project.text(path)
        project.names = [name.strip() for name in _lines(text)]
        if project.classes is None or project.classes == len(project.names):
            return
        what = (
            f"This has {counted(len(project.names), 'line')}, but training takes {counted(project.classes, 'class')}."
        )
        hint = "Give one name for each class."
        fix = None
        if sum(map(bool, project.names)) == project.classes and "\0" not in text:
            blank = tuple(
                Edit(start, after, "") for start, end, after in line_spans(text) if not text[start:end].strip()
            )
            hint = "Darknet counts blank lines as names. Delete them."
            fix = Fix("removed blank lines", blank)
        project.report(codes.NAMES.at(path, None, what, hint, fix=fix))


def _check_keys(project: Project, entries: dict[str, _DataEntry]) -> None:
    """Find a key that darknet ignores, and that looks like one which the file lacks."""
    lacking = [key for key in ("classes", "train", "valid", "names", "backup") if key not in entries]
    for key, entry in entries.items():
        meant = "valid" if key != "eval" and SPLIT_WORDS.get(key.lower()) == "val" else key.lower()
        if key.isascii() and key not in _KEYS and (close := difflib.get_close_matches(meant, lacking, 1, 0.7)):
            what = f"Darknet ignores the key {excerpt(key)}."
            project.report(codes.DATA_FILE.at(project.path, entry.line, what, f"Did you mean `{close[0]}`?"))


def _check_validation_list(project: Project, path: str) -> None:
    """Find what a fork forgives in a list that it trains on, but not in one that it measures the mAP on."""
    text = project.text(path)
    if "\r" in text:
        what = "The list has Windows line endings."
        line = text.count("\n", 0, text.index("\r")) + 1
        project.report(codes.VALIDATION_LIST.at(path, line, what, "Save it with LF.", to_line_feeds(text)), "val")
    seen = set()
    real_folder = cache(lambda folder: os.path.realpath(project.on_disk(folder)))
    for number, (start, end, after) in enumerate([] if "\0" in text else line_spans(text), 1):
        folder, name = folder_and_name(text[start:end])
        if name and (real_folder(folder), name) in seen:
            # In the list for training, a repeated line oversamples, which may be meant.
            fix = Fix("removed a repeated line", (Edit(start, after, ""),)) if "val" in project.splits else None
            hint = "Delete the line." if fix else "Give `valid` a list of its own."
            project.report(codes.VALIDATION_LIST.at(path, number, "This image is listed twice.", hint, fix), "val")
        seen.add((real_folder(folder), name))


def _new_backup(project: Project, entry: _DataEntry, text: str) -> tuple[str, Fix]:
    """Make the folder if it would be inside the project, and else name one that is."""
    is_inside = not re.match(r"[/\\~]|\w:|\.\.", project.from_start(project.on_disk(entry.value)))
    if entry.line and is_inside and entry.value == entry.meant and not re.search(r"[\\:\0]", entry.value):
        folder = project.on_disk(entry.value)
        return "Create the folder.", Fix(f"made the folder {entry.value}", path=folder, action="make-folder")
    ending = line_ending(text, len(text))
    edit = Edit(*entry.span, "backup")
    if entry.line is None:
        edit = Edit(len(text), len(text), f"{'' if text.endswith(ending) else ending}backup = backup{ending}")
    return "Write `backup = backup`, and create that folder.", Fix("backup = backup", (edit,))


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []
