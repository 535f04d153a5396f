"""Everything the library raises on purpose."""


class CfgToolError(Exception):
    """A job that could not be done. `message` says what is wrong and what to do; `path` and `line` say where."""

    def __init__(self, message: str, path: str | None = None, line: int | None = None) -> None:
        super().__init__(message, path, line)
        self.message = message
        self.path = path
        self.line = line
        self.others: tuple[CfgToolError, ...] = ()  # more errors that the same run found

    def __str__(self) -> str:
        return "\n".join(error.as_line() for error in (self, *self.others))

    def to_dict(self) -> dict[str, object]:
        """Return the error's JSON record."""
        record: dict[str, object] = {"path": self.path, "line": self.line, "message": self.message}
        return record | ({"others": [other.to_dict() for other in self.others]} if self.others else {})

    def as_line(self) -> str:
        """Return this error alone, as `path:line: message`."""
        where = f"{self.path}:{self.line}" if self.line else self.path
        return f"{where}: {self.message}" if self.path else self.message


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


class ResultsError(CfgToolError):
    """Predictions cannot be read, or a model cannot be run."""
