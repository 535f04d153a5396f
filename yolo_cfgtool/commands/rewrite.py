"""A verified new text for a file. Nothing is on disk until `write`."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field

from ..core.files import write_atomically
from ..core.problems import Problem
from ..core.types import Floats, PathArgument
from ..models import read_partly
from ..models.model import Config, require_editable
from ..models.source import to_bytes
from .diff import unified_diff
from .outputs import require_config_like
from .verify import verify


@dataclass(frozen=True, eq=False)
class Rewrite:
    config: Config = field(repr=False)
    after: Config = field(repr=False)
    warnings: tuple[Problem, ...]

    @property
    def text(self) -> str:
        return self.after.text

    @property
    def changed(self) -> bool:
        return self.text != self.config.text

    def diff(self) -> str:
        return unified_diff(self.config.text, self.text, self.config.path)

    def write(self, path: PathArgument | None = None) -> bool:
        """Write in place if anything changed, or to `path` in any case. Returns whether a file was written."""
        if path is None and not self.changed:
            return False
        target = self.config.path if path is None else os.fspath(path)
        require_config_like(target, self.config)
        in_place = os.path.realpath(target) == os.path.realpath(self.config.path)
        write_atomically(target, to_bytes(self.text), replacing=to_bytes(self.config.text) if in_place else None)
        return True


def rewritten(config: Config, anchors: Sequence[Floats] | None, classes: int | None) -> Config:
    text = require_editable(config).rewrite(anchors, classes)
    after = config if text == config.text else read_partly(config.path, config.options, text).like(config)
    verify(config, after, anchors, classes)
    return after
