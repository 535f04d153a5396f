"""How darknet reads a project."""

import os
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from ...core.rules import Fault, Finding, Rule
from ...core.wording import counted, excerpt
from ..text import list_bom
from .project import Place, Project, Scan, raw_text

_REAL = rb"\s*([+-]?(?:\d+\.\d*(?!\d)|\.\d+(?!\d)|\d+(?![\d.]))(?:[eE][+-]?\d+)?)"  # never less than it could take
_ROW = re.compile(rb"\s*([+-]?\d+)(?!\d)" + _REAL * 4)  # as fscanf reads "%d %f %f %f %f"
_DEFAULTS = {"train": "data/train.txt", "names": "data/names.list", "backup": "/backup/"}


def read_description(path: str, trainer: Any, classes: int | None) -> Project:
    entries, findings = _entries(path, trainer), []

    def locate(key: str, rule: Rule, exists: Callable[[str], bool], read_in_training: bool = True) -> Place | None:
        value, line = entries.get(key) or (_DEFAULTS[key], None)
        if exists(value):
            return Place(value, path, line)
        what = f"{trainer.title} looks for `{key}` at {excerpt(value)}" + ("" if line else ", as the key is not set")
        finding = Finding(rule, f"{what}, which does not exist", _why_missing(value, key, path), line, path)
        findings.append(finding.softened(unless=read_in_training))
        return None

    places = {"train": locate("train", Fault.SPLIT, os.path.isfile)}
    if "valid" in entries:
        places["val"] = locate("valid", Fault.SPLIT, os.path.isfile, trainer.validates)
    locate("backup", Fault.BACKUP, os.path.isdir)
    names = None
    if place := locate("names", Fault.NAMES, os.path.isfile, trainer.validates):
        names = [name.strip() for name in _lines(raw_text(place.path))]
        if classes not in (None, len(names)):
            what = f"has {counted(len(names), 'line')}, but the cfg has {counted(classes or 0, 'class')}"
            finding = Finding(Fault.NAMES, what, "give one name per class, and no blank line", None, place.path)
            findings.append(finding.softened(unless=trainer.validates))
    stated, line = entries.get("classes", ("", None))
    if stated and classes is not None and not re.match(rf"{classes}\b", stated):
        what = f"classes is {excerpt(stated)}, but training takes the cfg's {classes}"
        findings.append(Finding(Fault.CLASS_COUNT, what, "make them agree", line, path))
    return Project({name: [place] if place else [] for name, place in places.items()}, classes, names, findings)


def _entries(path: str, trainer: Any) -> dict[str, tuple[str, int]]:
    entries: dict[str, tuple[str, int]] = {}
    for number, line in enumerate(_lines(raw_text(path)), 1):
        if trainer.dialect.strict:
            key, *value = map(str.strip, re.split("[=:]", line.partition("#")[0], maxsplit=1))
        else:
            key, *value = re.sub(r"[ \t]" if trainer.dialect.keeps_cr else r"[ \t\r]", "", line).split("=", 1)
        if any(value):
            entries.setdefault(key, (value[0], number))
    return entries


def _why_missing(value: str, key: str, path: str) -> str:
    if value.endswith("\r"):
        return "save this file with LF line endings"
    if os.path.exists(os.path.join(os.path.dirname(path), value)) and os.path.dirname(path):
        return f"paths count from the working directory, so start in {os.path.dirname(path)}"
    return (
        "create it, or correct the path"
        if key == "backup"
        else "correct the path, and keep blanks and comments out of it"
    )


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def list_images(path: str, trainer: Any, findings: list[Finding]) -> list[str]:
    """After a fault of the whole list, the rest is judged as if that were mended."""
    text = raw_text(path)
    findings += [list_bom(path)] * text.startswith("\ufeff")
    if "\r" in text:
        line = text.count("\n", 0, text.index("\r")) + 1
        findings.append(Finding(Fault.LIST_CRLF, "the list has Windows line endings", "save it with LF", line, path))
    lines = [line.rstrip("\r") for line in _lines(text.removeprefix("\ufeff"))]
    findings += [
        Finding(Fault.LIST_BLANK, "the line is blank", "delete it", at, path)
        for at, line in enumerate(lines, 1)
        if not line
    ]
    return [line for line in lines if line]


def scan_label(data: bytes, trainer: Any) -> Scan:
    """Five numbers at a time, until one fails. Line breaks mean nothing."""
    rows, at, apart = [], 0, True
    while match := _ROW.match(data, at):
        rows.append([float(number) for number in match.groups()])
        at, apart = match.end(), apart and len(match[0].split()) == 5
    table = np.array(rows).reshape(-1, 5)
    plausible = (table[:, 0] >= 0).all() and (np.abs(table[:, 1:] - 0.5) <= 1).all()
    return Scan(table, bool(apart and plausible and len(re.findall(rb"[\d.]+", data[at:])) < 2))
