"""Reads that are bounded in size, with errors in this project's words."""

import os
from typing import IO, TypeVar

from . import limits
from .errors import CfgToolError, ConfigError

OPEN_FLAGS = os.O_RDONLY | getattr(os, "O_BINARY", 0)

Failure = TypeVar("Failure", bound=CfgToolError)


def read_bytes(path: str, limit: int, failure: type[CfgToolError]) -> bytes:
    """Read a whole file. Raise `failure` if that fails, or if the file is over the limit."""
    if os.path.isfile(path):
        check_size(os.path.getsize(path), path, limit, failure)
    data = read_first_bytes(path, limit + 1, failure)  # a pipe reports no size, so what arrives is counted too
    check_size(len(data), path, limit, failure)
    return data


def read_first_bytes(path: str, count: int, failure: type[CfgToolError]) -> bytes:
    """Read the start of a file. Raise `failure` if that fails."""
    pieces: list[bytes] = []
    try:
        with open(path, "rb", buffering=0) as file:
            step = max(os.fstat(file.fileno()).st_size, 2**16)
            while count and (piece := file.read(min(step, count))):
                pieces.append(piece)
                count -= len(piece)
    except OSError as error:
        raise unreadable(path, error, failure) from None
    except ValueError:
        raise failure("No file can have this name. Check the path.", path) from None
    return b"".join(pieces)


def check_size(size: int, path: str, limit: int, failure: type[CfgToolError]) -> None:
    """Raise `failure` if a number of bytes is over the limit."""
    if size > limit:
        raise failure(f"This is over the limit of {limit // limits.MB:,} MB. Check that it is the right file.", path)


class Bounded:
    """A binary file for an archive reader, which would trust the sizes that the archive claims."""

    def __init__(self, file: IO[bytes], path: str, furthest: int) -> None:
        self._file = file
        self._path = path
        self._furthest = furthest
        self.tell = file.tell
        self.seekable = file.seekable

    def read(self, count: int = -1) -> bytes:
        check_size(count, self._path, limits.INDEX_BYTES, ConfigError)
        check_size(self.tell(), self._path, self._furthest, ConfigError)
        return self._file.read(limits.INDEX_BYTES if count < 0 else count)

    def seek(self, offset: int, whence: int = 0) -> int:
        check_size(offset, self._path, self._furthest, ConfigError)
        return self._file.seek(offset, whence)


def unreadable(path: str, error: OSError, failure: type[Failure]) -> Failure:
    """Make the error for a file that cannot be read."""
    return failure(f"This cannot be read ({error.strerror}). Check the path and its permissions.", path)
