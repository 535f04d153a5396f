"""Spells paths as they are seen from the page, so that it finds its images and holds no absolute path."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import PurePath

from ..core.text import to_bytes
from ..dataset.paths import folder_and_name


class Paths:
    """The paths of one page. `known` are files whose folders a message may name."""

    def __init__(self, page: str, known: Iterable[str]) -> None:
        self._home = os.path.dirname(os.path.abspath(page))
        self._folder = cache(self._relative_folder)
        folders = {os.curdir, self._home, *(folder_and_name(path)[0] for path in known)}
        spellings = {PurePath(spell(folder)) for folder in folders for spell in (os.path.abspath, os.path.realpath)}
        around = {folder for each in spellings for folder in (each, *each.parents) if folder.name}
        self._absolute = {text for folder in around for text in (str(folder), folder.as_posix())}

    def of(self, path: str) -> str:
        """Return the way from the page to a file."""
        folder, name = folder_and_name(path)
        return self._folder(folder) + name

    def in_text(self, text: str) -> str:
        """Replace each absolute path of a known folder in a message, and bytes that are no text."""
        first, *pieces = re.split(r"(?<![\w./\\:-])(?=[A-Za-z]:[/\\]|/)", text)
        return readable(first + "".join(map(self._with_relative_start, pieces)))

    def _with_relative_start(self, text: str) -> str:
        ends = [match.start() for match in re.finditer(r"""[/\\'"]|[.,:)]?(?:\s|$)""", text)]
        for end in (end for end in reversed(ends) if text[:end] in self._absolute):
            folder = self._folder(text[:end])
            rest = text[end:]
            return folder + rest[1:] if rest[:1] in ("/", "\\") else (folder.rstrip("/") or ".") + rest
        return text

    def _relative_folder(self, folder: str) -> str:
        with suppress(ValueError):  # no relative path leads to another drive
            relative = os.path.relpath(folder or os.curdir, self._home)
            return "" if relative == os.curdir else relative.replace(os.sep, "/") + "/"
        return ""


def readable(text: str) -> str:
    """Replace the bytes of a file's name that are no UTF-8."""
    return text if text.isascii() else to_bytes(text).decode("utf-8", "replace")
