"""What the commands of one invocation share."""

from __future__ import annotations

import io
import os
from argparse import Namespace
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ..errors import CfgToolError, OptionError
from ..extras import require_extra
from ..files import write_atomically
from . import FAILED
from .console import Console

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ..labels import Labels


class Run:
    """One invocation: its flags, its console, and its labels, which are read at most once."""

    def __init__(self, flags: Namespace, console: Console) -> None:
        self.flags, self.console = flags, console
        self._labels: Labels | CfgToolError | None = None
        self.plot: str | None = getattr(flags, "plot", None)
        if self.plot is not None:  # before any work is done or any config is written
            self._plot_format = os.path.splitext(self.plot)[1][1:].lower()
            if self._plot_format not in ("png", "svg", "pdf"):
                raise OptionError("is no name for a plot; end it in .png, .svg or .pdf", self.plot)
            require_extra("plot", "--plot")

    def labels(self) -> Labels:
        from ..labels import load_labels

        if self._labels is None:
            try:
                self._labels = load_labels(self.flags.labels, **self.given("skip_difficult", "skip_bad", "image_size"))
            except CfgToolError as error:
                self._labels = error
        if isinstance(self._labels, CfgToolError):
            raise self._labels
        return self._labels

    def given(self, *names: str) -> dict[str, Any]:
        return {name: value for name in names if (value := getattr(self.flags, name)) is not None}

    def each_config(self, job: Callable[[Run, str], int]) -> int:
        """Every config is tried, and the highest status wins."""
        paths, statuses = self.flags.configs, []
        for flag, name in (("-o", "output"), ("--plot", "plot")):
            if len(paths) > 1 and getattr(self.flags, name, None) is not None:
                raise OptionError(f"{flag} takes one config, but {len(paths)} were given; run it once for each")
        for path in paths:
            try:
                statuses.append(job(self, path))
            except CfgToolError as error:
                self.console.fail(path, error)
                statuses.append(FAILED)
        return max(statuses)

    def save_plot(self, figure: Figure) -> None:
        picture = io.BytesIO()
        figure.savefig(picture, format=self._plot_format, dpi=110)
        write_atomically(self.flags.plot, picture.getvalue())
