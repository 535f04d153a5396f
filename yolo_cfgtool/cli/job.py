"""One config of an invocation, with its flags. Jobs share the console, and read the same labels only once."""

from __future__ import annotations

import io
import os
from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import fields
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from ..core.errors import CfgToolError, OptionError
from ..core.extras import lazy, require_extra
from ..core.files import write_atomically
from ..core.options import LabelOptions, size_or_none
from ..models import read_config
from ..models.model import Config, ConfigOptions
from .console import Console
from .project import Model, models_beside

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ..dataset.labels import Labels

Options = TypeVar("Options")

_PLOT_FORMATS = ("png", "svg", "pdf")


class Job(NamedTuple):
    path: str  # empty for a command without a config
    flags: Namespace
    console: Console
    label_cache: dict[object, Labels | CfgToolError]

    def given(self, *names: str) -> dict[str, Any]:
        return {name: value for name in names if (value := getattr(self.flags, name, None)) is not None}

    def options(self, group: type[Options]) -> Options:
        return group(**self.given(*names_of(group)))

    def config(self) -> Config:
        return read_config(self.path, self.options(ConfigOptions))

    def sources(self) -> list[str]:
        if not self.flags.labels:
            raise OptionError(
                "there are no labels to read; pass --labels SOURCE, or set `labels` in yolo-cfgtool.toml",
                self.path or None,
            )
        return list(self.flags.labels)

    def labels(self) -> Labels:
        from ..dataset.labels import read_labels

        key = tuple(self.sources()), self.options(LabelOptions)
        if key not in self.label_cache:
            try:
                self.label_cache[key] = read_labels(*key)
            except CfgToolError as error:
                self.label_cache[key] = error
        if isinstance(found := self.label_cache[key], CfgToolError):
            raise found
        return found

    def plot(self, figure_name: str, result: object) -> None:
        if self.flags.plot is not None:
            figure: Figure = lazy("yolo_cfgtool.cli.output", f"plots:{figure_name}")(result)
            figure.savefig(picture := io.BytesIO(), format=self.flags.plot[-3:].lower(), dpi=110)
            write_atomically(self.flags.plot, picture.getvalue())


def names_of(*groups: Any) -> list[str]:
    return [each.name for group in groups for each in fields(group)]


def each_config(flags: Namespace, models: Sequence[Model]) -> Iterator[tuple[str, Namespace]]:
    """The configs that were named, or else the project's. One that it lists gets its settings."""
    if not (models or flags.configs):
        raise OptionError("there is no config to read; name one, or list it in a yolo-cfgtool.toml")
    for path in flags.configs:
        own = [model for model in models if model.is_for(path)] or models_beside(path, flags.is_flag)
        yield from [(path, model.applied_to(flags)) for model in own] or [(path, flags)]
    if not flags.configs:
        yield from ((model.config, model.applied_to(flags)) for model in models)


def refuse_early(jobs: Sequence[Job]) -> None:
    """What would fail at the end, before any work is done or any config is written."""
    for flag, name in (("-o", "output"), ("--plot", "plot")):
        targets = [target for job in jobs for target in job.given(name).values()]
        if len(set(targets)) < len(targets):
            raise OptionError(f"{flag} takes one config, but {len(targets)} were given; run it once for each")
    for job in jobs:
        for plot in job.given("plot").values():
            if os.path.splitext(plot)[1][1:].lower() not in _PLOT_FORMATS:
                raise OptionError("is no name for a plot; end it in .png, .svg or .pdf", plot)
            require_extra("plot", "--plot")
            from ..commands.outputs import require_plot

            require_plot(plot)
        for name, size in job.given("size", "image_size").items():
            size_or_none(name, size)
