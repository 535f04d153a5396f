"""The content of folders, listed once for all who ask."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from ..core.project_file import PROJECT_FILE
from .paths import file_key, splits_among, suffix_of

PREPARED_MARK = "# This folder was made by `yolo-cfgtool prepare`."
UNTURNED_MARK = "# Its boxes are for the photos as they are stored, without their EXIF rotation."


class Listing(NamedTuple):
    """The sorted names in a folder. Hidden ones are left out, as editors and macOS leave those behind."""

    files: list[str]
    folders: list[str]
    error: OSError | None = None


class Folders:
    """A cache of listings, for one reading of a data set."""

    def __init__(self) -> None:
        self._listings: dict[str, Listing] = {}
        self._splits: dict[tuple[str, str | None], dict[str, str]] = {}
        self._are_prepared: dict[str, bool] = {}
        self._spellings: dict[str, dict[str, list[str]]] = {}

    def listing(self, folder: str) -> Listing:
        """List a folder. One that does not exist is empty, and links to one folder share their listing."""
        if folder not in self._listings:
            target = os.path.realpath(folder) if os.path.islink(folder) else folder
            if target not in self._listings:
                self._listings[target] = _list(target or os.curdir)
            self._listings[folder] = self._listings[target]
        return self._listings[folder]

    def spellings(self, folder: str) -> dict[str, list[str]]:
        """Return the names in a folder, by how Windows and macOS compare them."""
        if folder not in self._spellings:
            names = self._spellings[folder] = {}
            for name in (*self.listing(folder).files, *self.listing(folder).folders):
                names.setdefault(file_key(name), []).append(name)
        return self._spellings[folder]

    def splits_in(self, folder: str, suffix: str | None) -> dict[str, str]:
        """Return the split that each subfolder is named for, or else each file with a suffix."""
        if (folder, suffix) not in self._splits:
            listing = self.listing(folder)
            names = listing.folders
            if suffix is not None:
                names = [file for file in listing.files if suffix_of(file) == suffix]
            self._splits[folder, suffix] = splits_among(names)
        return self._splits[folder, suffix]

    def children(self, folder: str) -> list[str]:
        """Return the paths of a folder's subfolders, but not those that `prepare` made: they only repeat the data."""
        paths = [os.path.join(folder, name) for name in self.listing(folder).folders]
        return [path for path in paths if not self._is_prepared(path)]

    def _is_prepared(self, folder: str) -> bool:
        if folder not in self._are_prepared:
            self._are_prepared[folder] = is_prepared(folder)
        return self._are_prepared[folder]

    def walk(self, root: str) -> Iterator[tuple[str, Listing]]:
        """Yield `root` and every folder below it. A linked folder is followed once."""
        waiting = [(root, os.path.realpath(root))]
        seen = set()
        while waiting:
            folder, real = waiting.pop()
            if real in seen:
                continue
            seen.add(real)
            yield folder, self.listing(folder)
            for child in reversed(self.children(folder)):
                if os.path.islink(child) or os.name == "nt":  # whose junctions do not count as links
                    waiting.append((child, os.path.realpath(child)))
                else:
                    waiting.append((child, os.path.join(real, os.path.basename(child))))


def _list(folder: str) -> Listing:
    files = []
    folders = []
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                if entry.name.startswith((".", "__MACOSX")):
                    continue
                if entry.is_dir():
                    folders.append(entry.name)
                else:
                    files.append(entry.name)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return Listing([], [])
    except OSError as error:
        return Listing([], [], error)
    return Listing(sorted(files), sorted(folders))


def is_prepared(folder: str) -> bool:
    """Tell whether `prepare` made a folder."""
    return PREPARED_MARK.encode() in _project_file(folder)


def is_prepared_unturned(source: str) -> bool:
    """Tell whether `prepare` made a source for a trainer that does not turn photos."""
    return UNTURNED_MARK.encode() in _project_file(os.path.dirname(source) if os.path.isfile(source) else source)


def _project_file(folder: str) -> bytes:
    try:
        with open(os.path.join(folder, PROJECT_FILE), "rb") as file:
            return file.read(4096)
    except (OSError, ValueError):
        return b""
