"""Everything the library raises on purpose."""

from __future__ import annotations


class CfgToolError(Exception):
    """A job that could not be done. `message` says what is wrong and what to do; `path` and `line` say where."""

    def __init__(self, message: str, path: str | None = None, line: int | None = None) -> None:
        super().__init__(message, path, line)
        self.message = message
        self.path = path
        self.line = line

    def __str__(self) -> str:
        return f"{place(self.path, self.line)}: {self.message}" if self.path else self.message


class ConfigError(CfgToolError):
    """A model config cannot be read, or cannot be changed as asked."""


class LabelError(CfgToolError):
    """The labels are malformed, or too few to fit anchors to."""


class MissingDataError(LabelError):
    """The data set is not on this machine."""


class OptionError(CfgToolError):
    """An argument has a value that makes no sense."""


class TensorError(CfgToolError):
    """Tensors or boxes do not suit the config's heads."""


class WriteError(CfgToolError):
    """Nothing was written: the file is as it was."""


def place(path: str, line: int | None = None) -> str:
    return f"{path}:{line}" if line else path


def excerpt(value: object) -> str:
    """A user's value, quoted and short enough for a message."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def counted(count: int, noun: str) -> str:
    ending = "" if count == 1 else "es" if noun.endswith(("x", "s")) else "s"
    return f"{count:,} {noun}{ending}"
