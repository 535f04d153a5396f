"""Everything the library raises on purpose."""

_EXAMPLES = 3


class CfgToolError(Exception):
    """A job that could not be done. `message` says what is wrong and what to do; `path` and `line` say where."""

    def __init__(self, message: str, path: str | None = None, line: int | None = None) -> None:
        super().__init__(message, path, line)
        self.message = message
        self.path = path
        self.line = line
        self.cause: object = None  # errors with the same one are shown together
        self.others: tuple[CfgToolError, ...] = ()  # more errors that the same run found

    def __str__(self) -> str:
        return "\n".join(error.as_line() for error in self.fold())

    def fold(self) -> list["CfgToolError"]:
        """Return this error and the others, with only a few examples and a count for each cause."""
        by_cause: dict[object, list[CfgToolError]] = {}
        for error in (self, *self.others):
            by_cause.setdefault(error.cause or error, []).append(error)
        shown = []
        for errors in by_cause.values():
            if len(errors) > _EXAMPLES:
                places = ", ".join(error.place for error in errors[1 : 1 + _EXAMPLES])
                others = f"The same holds for {len(errors) - 1:,} more, such as {places}. --json lists all."
                errors = [errors[0], CfgToolError(others)]
            shown += errors
        return shown

    def to_dict(self) -> dict[str, object]:
        """Return the error's JSON record."""
        record: dict[str, object] = {"path": self.path, "line": self.line, "message": self.message}
        return record | ({"others": [other.to_dict() for other in self.others]} if self.others else {})

    @property
    def place(self) -> str:
        """The path with its line, as far as they are known."""
        return f"{self.path}:{self.line}" if self.line else self.path or ""

    def as_line(self) -> str:
        """Return this error alone, as `path:line: message`."""
        return f"{self.place}: {self.message}" if self.path else self.message


class ConfigError(CfgToolError):
    """A model config cannot be read, or cannot be changed as asked."""


class LabelError(CfgToolError):
    """The labels are malformed, or too few to fit anchors to."""


class MissingDataError(LabelError):
    """The data set is not on this machine."""


class ImageError(CfgToolError):
    """An image to run a model on is missing, damaged or too large."""


class OptionError(CfgToolError):
    """An argument has a value that makes no sense."""


class TensorError(CfgToolError):
    """Tensors or boxes do not suit the config's heads."""


class WriteError(CfgToolError):
    """Nothing was written: the file is as it was."""


class ResultsError(CfgToolError):
    """Predictions cannot be read, or a model cannot be run."""
