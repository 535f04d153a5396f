"""A verified new text for a file. Nothing is on disk until `write`."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field

from ..core.changes import Changes
from ..core.problems import Problem
from ..core.text import to_bytes
from ..core.types import Floats, PathArgument, Record
from ..core.values import path_of
from ..core.wording import counted
from ..core.writing import FileChange
from ..models import read_partly
from ..models.model import Config
from .outputs import require_config_like
from .verify import verify


@dataclass(frozen=True, eq=False)
class Rewrite:
    """A file's new text, which is verified and not yet written.

    Attributes:
        config: The file as it was read.
        after: The file as it will be.
        warnings: What the user should know.
        problems: What still differs from the reference afterwards, and must be changed by hand.
    """

    config: Config
    after: Config
    warnings: tuple[Problem, ...]
    reference: str = field(default="", kw_only=True)  # that the values are copied from
    problems: list[Problem] = field(default_factory=list, kw_only=True)

    def __repr__(self) -> str:
        state = "changed" if self.changed else "unchanged"
        return f"<Rewrite: {self.config.path} {state}, {counted(len(self.problems), 'problem')} left>"

    @property
    def text(self) -> str:
        """The new text."""
        return self.after.text

    @property
    def changed(self) -> bool:
        """Whether the new text differs from the old."""
        return self.text != self.config.text

    def diff(self) -> str:
        """Return the change as a unified diff."""
        return Changes(self._file_at(self.config.path)).diff()

    def to_dict(self) -> Record:
        """Return the record that `update --from --json` prints, with `written` false."""
        return {
            "reference": self.reference,
            "config": self.after.path,
            "written": False,
            "heads": [head.to_dict() for head in self.after.heads],
            "places": [place._asdict() for place in self.after.places],
            "problems": [problem.to_dict() for problem in self.problems],
            "warnings": [warning.to_dict() for warning in self.warnings],
        }

    def write(self, path: PathArgument | None = None) -> bool:
        """Write the new text atomically.

        Args:
            path: Write there in any case. By default the file itself is replaced, if anything changed.

        Returns:
            Whether a file was written.

        Raises:
            WriteError: The file cannot be written, has changed since it was read, or is of another kind.
        """
        target = self.config.path if path is None else path_of("path", path)
        files = self._other_files(target)
        if path is not None or self.changed:
            require_config_like(target, self.config)
            files.append(self._file_at(target))
        Changes(*files).write()
        return bool(files)

    def _file_at(self, target: str) -> FileChange:
        is_in_place = os.path.realpath(target) == os.path.realpath(self.config.path)
        return FileChange(target, to_bytes(self.text), to_bytes(self.config.text) if is_in_place else None)

    def _other_files(self, target: str) -> list[FileChange]:
        """Return what must be written together with the text."""
        return []


def rewritten(
    config: Config, anchors: Sequence[Floats] | None, classes: int | None, reference: Config | None = None
) -> Config:
    """Put anchors and classes into a config's text, read that text again as the config was read, and verify it."""
    text = config.rewrite(anchors, classes)
    after = config
    if text != config.text:
        after = read_partly(config.path, config.options, text).beside(reference or config)
    verify(config, after, anchors, classes)
    return after
