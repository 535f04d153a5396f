"""Pictures of a fit. They are drawn without pyplot, so no display is needed."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, PowerNorm
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from ..anchors.assign import Plan
from ..commands.anchors import Survey
from ..commands.check import Verdict
from ..commands.fitting import Candidate
from ..commands.update import Change
from ..core.head_order import finest_first
from ..core.model import Fit
from ..core.types import Anchors, Floats, MetricName, Size
from ..core.wording import counted, format_size
from .phrases import METRIC_NAMES, stride_of
from .styles import one_line

_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")  # distinct to colour-blind eyes too
_MOST_DOTS = 3000


class _PlottedSet(NamedTuple):
    title: str
    heads: list[Anchors]  # finest first


def figure_of(result: Verdict | Survey) -> Figure:
    """Draw the result of `update`, `check` or `anchors`."""
    if isinstance(result, Survey):
        return survey_figure(result)
    return change_figure(result) if isinstance(result, Change) else verdict_figure(result)


def verdict_figure(verdict: Verdict) -> Figure:
    """Draw a config's anchors beside the best that were found."""
    return _config_figure(verdict, "the search", verdict.best.plan.anchors, verdict.best)


def change_figure(change: Change) -> Figure:
    """Draw a config's anchors before and after `update`."""
    if change.action == "kept":
        return verdict_figure(change)
    return _config_figure(
        change, "new", [head.anchors or () for head in change.heads], change.asked._replace(fit=change.result)
    )


def _config_figure(verdict: Verdict, title: str, new: Sequence[Anchors], shown: Candidate) -> Figure:
    """Draw the config's anchors beside the `new` ones, which are given by head in file order."""
    config = verdict.config
    order = finest_first(verdict.heads)
    sets = [_PlottedSet(_scored(title, shown.fit, verdict.metric), [new[head] for head in order])]
    if verdict.current:
        old: list[Anchors] = [config.heads[head].anchors or () for head in order]
        sets.insert(0, _PlottedSet(_scored("as read", verdict.current, verdict.metric), old))
    names = [f"stride {stride_of(verdict.heads[head])}" for head in order]
    heading = _heading(one_line(os.path.basename(config.path)), verdict.boxes.sizes, config.size, verdict.resize)
    return _fit_figure(heading, verdict.boxes.sizes, config.size, sets, names, shown.plan)


def survey_figure(survey: Survey) -> Figure:
    """Draw the anchors of one count, or the scores of several."""
    heading = _heading(f"Method {survey.method}", survey.boxes.sizes, survey.size, survey.resize)
    if len(survey.trials) > 1:
        return _curve_figure(heading, [trial.fit for trial in survey.trials])
    (trial,) = survey.trials
    fitted = _PlottedSet(_scored("fitted", trial.fit, survey.metric), [trial.fit.anchors])
    return _fit_figure(
        heading, survey.boxes.sizes, survey.size, [fitted], [], Plan([trial.fit.anchors], searches=(trial.found,))
    )


def _scored(title: str, fit: Fit, metric: MetricName) -> str:
    return f"{title}: {METRIC_NAMES[metric]} {fit.score(metric):.3f}"


def _heading(subject: str, sizes: Floats, size: Size, resize: str) -> str:
    printable = subject.encode("latin-1", "backslashreplace").decode("latin-1")  # what the default font surely has
    return f"{printable}: {counted(len(sizes), 'box')} at {format_size(size)}, {resize}"


def _colour(head: int) -> str:
    return _COLOURS[head % len(_COLOURS)]


def _fit_figure(
    heading: str, sizes: Floats, size: Size, sets: list[_PlottedSet], names: list[str], plan: Plan
) -> Figure:
    figure = Figure(figsize=(10.5, 7), layout="constrained")
    figure.suptitle(heading, parse_math=False)
    grid = figure.add_gridspec(len(sets), 2, width_ratios=(2.2, 1))
    axes = figure.add_subplot(grid[:, 0])
    everything = np.concatenate(
        [np.reshape(head_anchors, (-1, 2)) for anchor_set in sets for head_anchors in anchor_set.heads]
    )
    _draw_boxes(axes, sizes, everything)

    legend = [Line2D([], [], color=_colour(head), linewidth=6, label=name) for head, name in enumerate(names)]
    for row, anchor_set in enumerate(sets):
        is_new = anchor_set is sets[-1]
        marker, width = ("o", 9) if is_new else ("s", 12)
        for head, head_anchors in enumerate(anchor_set.heads):
            face, edge = (_colour(head), "white") if is_new else ("none", _colour(head))
            axes.plot(*np.transpose(head_anchors), marker, markersize=width, mfc=face, mec=edge, mew=1.6, zorder=4)
        legend.append(
            Line2D([], [], ls="", marker=marker, c="black", mfc="black" if is_new else "none", label=anchor_set.title)
        )
        _draw_to_scale(figure.add_subplot(grid[row, 1]), anchor_set, everything.max(0), size)
    legend += _draw_search(axes, plan)
    figure.legend(handles=legend, loc="outside lower center", ncols=3 if len(legend) < 7 else 4, frameon=False)
    return figure


def _draw_search(axes: Axes, plan: Plan) -> list[Line2D]:
    """Draw the edges of the heads' bands and the steps of the search. Return their entries for the legend."""
    legend = []
    for side in plan.edges:
        widths = np.array(axes.get_xlim())
        axes.plot(widths, side**2 / widths, ":", color="0.2", linewidth=1)
    if plan.edges:
        legend.append(Line2D([], [], ls=":", color="0.2", linewidth=1, label="edge of a head's band"))
    if paths := [found.path for found in plan.searches if found.path is not None]:
        for centre in (centre for path in paths for centre in path.swapaxes(0, 1)):
            axes.plot(*centre.T, ".-", color="black", linewidth=0.9, markersize=3, zorder=3)
            axes.plot(*centre[0], "x", color="black", markersize=7, zorder=3)
        legend.append(Line2D([], [], color="black", linewidth=0.9, marker="x", label="a centre's start and steps"))
    return legend


def _draw_boxes(axes: Axes, sizes: Floats, anchors: Floats) -> None:
    # A few extreme boxes must not squeeze the rest into a corner.
    sides = np.concatenate([np.quantile(sizes, [0.0005, 1], axis=0), anchors])
    low, high = sides.min() / 1.3, sides.max() * 1.3
    if len(sizes) <= _MOST_DOTS:
        axes.scatter(sizes[:, 0], sizes[:, 1], s=9, color="0.45", alpha=0.45, linewidths=0)
    else:
        edges = np.geomspace(low, high, 61)
        counts = np.histogram2d(sizes[:, 1], sizes[:, 0], bins=(edges, edges))[0]
        greys = ListedColormap(colormaps["Greys"](np.linspace(0.1, 0.6, 64)))
        norm = PowerNorm(0.5, 0, counts.max())
        mesh = axes.pcolormesh(edges, edges, np.ma.masked_equal(counts, 0), cmap=greys, norm=norm, rasterized=True)
        axes.figure.colorbar(mesh, ax=axes, label="boxes", shrink=0.5, format="{x:,.0f}")
    axes.set(xscale="log", yscale="log", xlim=(low, high), ylim=(low, high), aspect="equal")
    axes.set(xlabel="box width in input pixels", ylabel="box height in input pixels")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(LogLocator(base=2, numticks=14) if high > 4 * low else MaxNLocator())
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axis.set_minor_locator(NullLocator())


def _draw_to_scale(axes: Axes, anchors: _PlottedSet, largest: Floats, size: Size) -> None:
    """Draw anchors around one centre. Small ones are enlarged, and the input's frame then lies outside the view."""
    axes.add_patch(Rectangle((-size[0] / 2, -size[1] / 2), *size, color="0.94"))
    for head, head_anchors in enumerate(anchors.heads):
        for w, h in head_anchors:
            axes.add_patch(Rectangle((-w / 2, -h / 2), w, h, fill=False, edgecolor=_colour(head), linewidth=1.4))
    reach = 0.55 * float(largest.max())
    axes.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal", xlabel="pixels, to scale")
    axes.set_title(anchors.title, fontsize="medium")


def _curve_figure(heading: str, fits: Sequence[Fit]) -> Figure:
    figure = Figure(figsize=(7.5, 5), layout="constrained")
    figure.suptitle(heading)
    axes, below = figure.subplots(2, sharex=True, height_ratios=(3, 1))
    counts = [len(fit.anchors) for fit in fits]
    for index, (metric, name) in enumerate(METRIC_NAMES.items()):
        axes.plot(counts, [fit.score(metric) for fit in fits], "o-", color=_colour(index), label=name)
    below.plot(counts, [fit.recall for fit in fits], "o-", color=_colour(2))
    below.set(xlabel="number of anchors", ylabel="recall")
    below.grid(alpha=0.3)
    axes.set(ylabel="score")
    axes.xaxis.set_major_locator(MaxNLocator(nbins=16, integer=True))
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    return figure
