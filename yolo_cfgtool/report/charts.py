"""The numbers behind the charts. Places are shares of a chart's side, from its top left corner."""

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from ..anchors.bands import bands_of
from ..core.head_order import scales_of
from ..core.model import Head
from ..core.types import Floats
from ..evaluation.thresholds import Curve
from ..models.model import Config
from ..rules.summary import SplitSummary
from .sheet import Sheet

_CELLS = 34
_RECALLS = np.linspace(0, 1, 101)


class Bar(NamedTuple):
    """The boxes of one class."""

    class_id: int
    name: str
    counts: tuple[int, ...]  # by split
    share: float  # of the commonest class's boxes


class Cell(NamedTuple):
    """One square of a heat map."""

    x: float
    y: float
    side: float
    opacity: float


class SizeChart(NamedTuple):
    """The sizes of the boxes, on logarithmic axes."""

    cells: list[Cell]
    ticks: dict[int, float]  # by pixels, from the origin
    anchors: list[list[float]]
    edges: list[float]  # between the heads' bands: where each falling line would meet an axis
    bands: list[str]


def class_bars(splits: Mapping[str, SplitSummary], name_of: Callable[[int], str]) -> list[Bar]:
    """Return a bar for each class, the commonest first."""
    counts = list(zip_longest(*(split.classes for split in splits.values()), fillvalue=0))
    most = max(map(sum, counts), default=0) or 1
    bars = [Bar(index, name_of(index), own, sum(own) / most) for index, own in enumerate(counts)]
    return sorted(bars, key=lambda bar: -bar.share)


def size_chart(sheet: Sheet, config: Config | None) -> SizeChart:
    """Chart the sizes at the network's input, or in the images if there is no config."""
    boxes = sheet.dataset.boxes
    images = sheet.dataset.images.sizes if config is None else sheet.input_sizes
    assert images is not None
    images = np.nan_to_num(images, nan=1).astype(np.float32)
    octaves = math.ceil(math.log2(images.max(initial=16)) + 0.01)

    def share(values: Floats) -> Floats:
        return np.asarray(np.log2(np.clip(values, 1, 2.0**octaves)) / octaves)

    across, up = (
        share(boxes.xywh[:, 2 + axis].astype(np.float32) * images[boxes.image_index, axis]) for axis in (0, 1)
    )
    ticks = {2**octave: octave / octaves for octave in range(0, octaves + 1, 1 + (octaves > 8))}
    heads = config.heads if config else ()
    anchors = [share(np.array(anchor)).tolist() for head in heads for anchor in head.anchors or ()]
    return SizeChart(_heat(across, 1 - up), ticks, anchors, *_bands(heads, octaves))


def _bands(heads: Sequence[Head], octaves: int) -> tuple[list[float], list[str]]:
    """Return where the chart shows the edges of the heads' bands, and what each band is called."""
    scales = scales_of(heads)
    if not scales:
        return [], []
    edges = []
    titles = []
    for band in bands_of(heads, "stride"):
        reach = "the rest" if band.high == math.inf else f"up to {band.high:g} pixels"
        titles.append(f"stride {scales[band.heads[0]]:g} {reach}")
        edges.append(2 * math.log2(band.high) / octaves)  # equal areas lie on a falling line
    return [edge for edge in edges if edge < 2], titles


def centre_cells(xywh: Floats) -> list[Cell]:
    """Chart where the centres lie in their images."""
    return _heat(xywh[:, 0], xywh[:, 1])


def trace_line(curve: Curve) -> str:
    """Return the points of an SVG line of precision against recall, in hundredths of a square."""
    if not len(curve.scores):
        return ""
    recall = curve.right / curve.wanted
    rises = np.searchsorted(recall, _RECALLS)  # precision falls until just before each
    steps = np.unique(np.concatenate([rises - 1, rises, [len(recall)]]).clip(0, len(recall) - 1))
    precision = curve.right[steps] / curve.seen[steps]
    points = np.column_stack([np.append(0, recall[steps]), 1 - np.append(precision[0], precision)]) * 100
    return " ".join(dict.fromkeys(f"{x:.0f},{y:.0f}" for x, y in points.tolist()))


def _heat(across: Floats, down: Floats) -> list[Cell]:
    cols, rows = ((shares * _CELLS).clip(0, _CELLS - 1).astype(np.int16) for shares in (across, down))
    counts = np.bincount(rows * _CELLS + cols)
    return [
        Cell(cell % _CELLS / _CELLS, cell // _CELLS / _CELLS, 1 / _CELLS, 0.15 + 0.85 * math.sqrt(count / counts.max()))
        for cell, count in enumerate(counts.tolist())
        if count
    ]
