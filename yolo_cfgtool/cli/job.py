"""One config of an invocation, with its flags. Jobs share the console, and read the same labels only once."""

from __future__ import annotations

import io
import os
from argparse import Namespace
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from ..core.errors import CfgToolError, OptionError
from ..core.extras import required
from ..core.options import ConfigOptions, LabelOptions
from ..core.problems import Problem
from ..core.values import Options, size_of
from ..models import read_config
from ..models.model import Config
from .console import Console

if TYPE_CHECKING:
    from ..commands.anchors import Survey
    from ..commands.check import Verdict
    from ..dataset.labels import Labels


Group = TypeVar("Group", bound=Options)

_PLOT_FORMATS = ("png", "svg", "pdf")


class Shared:
    """What the jobs of one run share."""

    def __init__(self) -> None:
        self.labels: dict[object, Labels | CfgToolError] = {}  # so that the same labels are read only once
        self.fixed: dict[tuple[str, ...], list[Problem]] = {}  # by a job's `key`
        self.backup: str | None = None
        self.diff: str | None = None


class Job(NamedTuple):
    """One config with its flags."""

    path: str  # empty for a command without a config
    flags: Namespace
    console: Console
    shared: Shared

    @property
    def key(self) -> tuple[str, ...]:
        """What tells this job's project from the others."""
        return (self.path,) if self.path else tuple(self.flags.labels or ())

    def given(self, *parts: str | type[Options]) -> dict[str, Any]:
        """Return those of some options that the user or the project file has set. A group stands for all its own."""
        names = [name for part in parts for name in ([part] if isinstance(part, str) else part.fields())]
        return {name: value for name in names if (value := getattr(self.flags, name, None)) is not None}

    def options(self, group: type[Group]) -> Group:
        """Return a group of options, as the user or the project file has set them."""
        return group(**self.given(group))

    def config(self) -> Config:
        """Read the job's config."""
        return read_config(self.path, self.options(ConfigOptions))

    def sources(self) -> list[str]:
        """Return the label sources, of which there must be one at least."""
        if not self.flags.labels:
            message = "There are no labels to read. Pass --labels SOURCE, or set `labels` in yolo-cfgtool.toml."
            raise OptionError(message, self.path or None)
        return list(self.flags.labels)

    def labels(self) -> Labels:
        """Read the labels, unless an earlier job has."""
        from ..dataset.labels import read_labels

        key = tuple(self.sources()), self.options(LabelOptions)
        if key not in self.shared.labels:
            try:
                self.shared.labels[key] = read_labels(*key)
            except CfgToolError as error:
                self.shared.labels[key] = error
        if isinstance(found := self.shared.labels[key], CfgToolError):
            raise found
        return found

    def plot(self, result: Verdict | Survey) -> None:
        """Draw a fit, if `--plot` asks for that."""
        if self.flags.plot is not None:
            from ..core.writing import write_atomically
            from .plots import figure_of

            figure_of(result).savefig(picture := io.BytesIO(), format=self.flags.plot[-3:].lower(), dpi=110)
            write_atomically(self.flags.plot, picture.getvalue())


def refuse_early(jobs: Sequence[Job]) -> None:
    """Raise now for what would fail at the end, before any work is done or any config is written."""
    for flag, name in (("-o", "output"), ("--plot", "plot"), ("--report", "report"), ("--weights", "weights")):
        targets = [target for job in jobs for target in job.given(name).values()]
        if len(set(targets)) < len(targets):
            raise OptionError(f"{flag} takes one config, but {len(targets)} were given. Run it once for each.")
    for job in jobs:
        for plot in job.given("plot").values():
            if os.path.splitext(plot)[1][1:].lower() not in _PLOT_FORMATS:
                raise OptionError("A plot's name must end in .png, .svg or .pdf.", plot)
            required("matplotlib", "--plot")
            from ..commands.outputs import require_plot

            require_plot(plot)
        for name, size in job.given("size", "image_size").items():
            size_of(name, size)
