"""The lines of a list whose images the trainer cannot open, and how to fix them."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cache, partial
from typing import NamedTuple

from ..core import codes
from ..core.problems import Edit, Fix, Problem
from ..core.spans import line_spans
from ..core.text import BOM
from ..core.wording import counted, quoted
from ..dataset.folders import Folders
from ..dataset.model import are_mostly_gone
from ..dataset.paths import ALL_IMAGE_SUFFIXES, file_key, folder_and_name, stem_of, suffix_of
from ..dataset.sources.locate import Locator
from .families import Loader
from .project import Project


class _Line(NamedTuple):
    number: int
    span: tuple[int, int, int]
    written: str
    name: str  # of the file, without the blanks or quotes around the path


def missing_images(
    project: Project, loader: Loader, path: str, missing: Collection[str], listed: int
) -> Iterator[Problem]:
    """Report the lines of the list at `path` that name the `missing` images. It names `listed` in all."""
    here = project.on_disk(path)
    gone: list[_Line] = []
    folders = Folders()
    for folder, lines in _lines_by_folder(project.text(here), loader, path, missing).items():
        if start := project.other_start(lines[0].written):
            hint = f"Paths count from where training starts, so start in {quoted(start)}."
            yield codes.BAD_IMAGE.at(here, lines[0].number, _not_there(lines), hint)
            continue
        found = _find(folder, lines, project, here) or project.on_disk(folder)
        places = {line: _spelled_as_on_disk(os.path.join(found, line.name), folders) for line in lines}
        moved = [line for line in lines if places[line]]
        gone += [line for line in lines if not places[line]]
        if moved:
            paths = [loader.line_for(project, path, places[line]) for line in moved]
            edits = tuple(Edit(line.span[0], line.span[1], new) for line, new in zip(moved, paths, strict=True))
            hint = f"The image is at {quoted(paths[0])}. Write that path."
            fix = Fix(f"rewrote {counted(len(moved), 'path')}", edits)
            yield codes.BAD_IMAGE.at(here, moved[0].number, _not_there(moved), hint, fix=fix)

    if are_mostly_gone(len(gone), listed):
        yield codes.BAD_IMAGE.at(here, gone[0].number, _not_there(gone), "Fetch the images, or correct the list.")
        if any(place.path == path for place in project.splits.get("train", ())):
            project.missing_data = f"{len(gone):,} of the {counted(listed, 'image')} in {here} are not here."
    else:
        yield from _gone_images(gone, project, loader, path, folders)


def _gone_images(gone: list[_Line], project: Project, loader: Loader, path: str, folders: Folders) -> Iterator[Problem]:
    """Report each line. It may be removed, unless an image with another suffix could be meant."""
    here = project.on_disk(path)

    @cache
    def namesakes(folder: str) -> dict[str, str]:
        images = (name for name in folders.listing(folder).files if suffix_of(name) in ALL_IMAGE_SUFFIXES)
        return {file_key(stem_of(name)): name for name in images}

    for line in gone:
        folder = folder_and_name(project.on_disk(loader.image_of_line(path, line.written)))[0]
        if other := namesakes(folder).get(file_key(stem_of(line.name))):
            yield codes.BAD_IMAGE.at(here, line.number, _not_there([line]), f"If {quoted(other)} is meant, write that.")
            continue
        fix = Fix("removed the line of a missing image", (Edit(line.span[0], line.span[2], ""),))
        yield codes.BAD_IMAGE.at(
            here, line.number, _not_there([line]), "Restore the image, or delete the line.", fix=fix
        )


def _spelled_as_on_disk(path: str, folders: Folders) -> str:
    """Find the one file that Windows or macOS would open for a path. Return an empty text if there is none."""
    if os.path.isfile(path):
        return path
    parent, name = os.path.split(path)
    missing = [name]
    while parent and not os.path.isdir(parent) and parent != os.path.dirname(parent):
        parent, name = os.path.split(parent)
        missing.insert(0, name)
    for name in missing:
        spellings = folders.spellings(parent).get(file_key(name), [])
        if len(spellings) != 1:
            return ""
        parent = os.path.join(parent, spellings[0])
    return parent if os.path.isfile(parent) else ""


def _lines_by_folder(text: str, loader: Loader, path: str, missing: Collection[str]) -> dict[str, list[_Line]]:
    folders = defaultdict(list)
    for number, (start, end, after) in enumerate(line_spans(text), 1):
        start += number == 1 and text.startswith(BOM)
        written = text[start:end]
        if written and loader.image_of_line(path, written) in missing:
            folder, slash, name = written.strip().strip('"').replace("\\", "/").rpartition("/")
            folders[folder + slash].append(_Line(number, (start, end, after), written, name))
    return folders


def _find(folder: str, lines: list[_Line], project: Project, list_path: str) -> str | None:
    """Find a folder as the other commands do, unless it could be one of two."""
    holds_any = partial(_holds_any, [line.name for line in lines])
    if holds_any(project.on_disk(folder)):
        return project.on_disk(folder)
    locator = Locator(list_path)
    found = locator.find(folder, holds_any, by_content=True)
    return None if locator.was_ambiguous else found


def _holds_any(names: list[str], folder: str) -> bool:
    return os.path.isdir(folder or os.curdir) and any(os.path.isfile(os.path.join(folder, name)) for name in names)


def _not_there(lines: list[_Line]) -> str:
    others = f", nor {counted(len(lines) - 1, 'other')} of this list" if len(lines) > 1 else ""
    return f"There is no image at {quoted(lines[0].written)}{others}."
