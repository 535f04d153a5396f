"""How YOLOv5 and YOLOv7 read a project."""

import glob
import os
from typing import Any

import numpy as np

from ...core.errors import LabelError
from ...core.rules import Fault, Finding
from ...core.wording import counted, excerpt, option
from ..discovery.data_files import yaml_names
from ..layout import OTHER_IMAGE_SUFFIXES
from ..text import list_bom
from .project import Place, Project, Scan, raw_text

_SUFFIXES = {".bmp", ".dng", ".jpeg", ".jpg", ".mpo", ".pfm", ".png", ".tif", ".tiff", ".webp"}


def read_description(path: str, trainer: Any, classes: int | None) -> Project:
    """The config's `classes` are only a default, which the data replaces."""
    from ...core import safe_yaml

    try:
        root, data = safe_yaml.load(raw_text(path), path, LabelError)
    except LabelError as error:
        return Project({}, None, None, [Finding(Fault.DATA_FILE, error.message, "", error.line, path)])
    data = data if isinstance(data, dict) else {}
    if "backbone" in data:
        raise LabelError(f"is a model yaml; give {option('labels')} the data yaml, which has `train`", path)
    lines = {key: safe_yaml.line_of(nodes[0]) for key in data if (nodes := safe_yaml.entry(root, key))}
    needed = ("train", "val", "names", *["nc"] * trainer.needs_class_count)
    findings = [
        Finding(Fault.DATA_FILE, f"{trainer.title} needs `{key}`", "add it", lines.get(key), path)
        for key in needed
        if not data.get(key)
    ]

    names, count = yaml_names(root), data.get("nc")
    if data.get("names") and names is None:
        fix = "give a list, or a dict whose keys count from 0"
        findings.append(Finding(Fault.NAMES, "`names` does not name each class", fix, lines.get("names"), path))
    if names and count and count != len(names):
        what, rule = f"`nc` is {excerpt(count)}, but there are {counted(len(names), 'name')}", Fault.CLASS_COUNT
        findings.append(
            Finding(Fault.NAMES if trainer.needs_class_count else rule, what, "make them agree", lines.get("nc"), path)
        )

    splits = {}
    for key in filter(data.get, ("train", "val", "test")):
        parts, base = data[key] if isinstance(data[key], list) else [data[key]], data.get("path") or ""
        if not all(isinstance(text, str) and "\0" not in text for text in (base, *parts)):
            findings.append(
                Finding(
                    Fault.DATA_FILE, f"`path` or `{key}` is no text", "put the path in quotes", lines.get(key), path
                )
            )
            continue
        found = [_resolve(base, part, parts is not data[key]) if trainer.roots_paths else part for part in parts]
        splits[key] = [Place(each, path, lines.get(key)) for each in found]
    return Project(splits, len(names) if names else None, names, findings)


def _resolve(base: str, part: str, alone: bool) -> str:
    found = os.path.realpath(os.path.join(base, part))
    if alone and part.startswith("../") and not os.path.exists(found):
        return os.path.realpath(os.path.join(base, part[3:]))
    return found


def list_images(path: str, trainer: Any, findings: list[Finding]) -> list[str]:
    from pathlib import PurePath

    if is_folder := os.path.isdir(path):
        files = sorted(glob.glob(str(PurePath(path, "**", "*.*")), recursive=True))
    else:
        text, home = raw_text(path), str(PurePath(path).parent) + os.sep
        findings += [list_bom(path)] * text.startswith("\ufeff")
        lines = text.removeprefix("\ufeff").strip().splitlines()
        files = [
            (home + line[2:] if line.startswith("./") else line).replace("/", os.sep) for line in lines if line.strip()
        ]
    images = []
    for file in files:
        if (suffix := file[file.rfind(".") :].lower()) in _SUFFIXES:
            images.append(file)
        elif not is_folder or (suffix in OTHER_IMAGE_SUFFIXES and os.path.isfile(trainer.label_path(file))):
            what = f"{excerpt(suffix)} is no suffix of an image that it knows"
            findings.append(Finding(Fault.BAD_IMAGE, what, "save it as .jpg or .png", None, file))
    return images


def scan_label(data: bytes, trainer: Any) -> Scan:
    """One fault loses the whole image."""
    lines = data.decode("utf-8", "replace").strip().splitlines()
    fields = [line.split() for line in lines if line or trainer.strict_rows]
    try:
        if any(len(row) > (trainer.polygon_columns or 0) for row in fields):
            outlines = [np.array(row[1:], np.float32).reshape(-1, 2) for row in fields]
            table = np.array(
                [
                    [float(row[0]), *(xy.min(0) + xy.max(0)) / 2, *np.ptp(xy, axis=0)]
                    for row, xy in zip(fields, outlines, strict=True)
                ]
            )
        else:
            table = np.array(fields, np.float32).reshape(len(fields), 5).astype(float)
    except (ValueError, IndexError):
        return Scan(None)
    _, firsts = np.unique(table, axis=0, return_index=True)
    if not ((table >= 0).all() and (table[:, 1:] <= 1).all()) or (len(firsts) < len(table) and trainer.strict_rows):
        return Scan(None)
    return Scan(table[np.sort(firsts)])
