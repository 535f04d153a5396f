"""The report's charts, as SVG. They count boxes into cells, so their size does not depend on the data set's."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ...anchors.bands import bands_of
from ...commands.audit import SplitSummary
from ...core.head_order import scales_of
from ...core.types import Floats
from ...models.model import Config
from .gallery import class_name
from .markup import Markup, fill, joined

_WIDTH, _LEFT, _TOP, _SIDE = 400, 44, 22, 340
_CELLS = 34
_ROW = 20
_MOST_CLASSES = 40
_NAME_WIDTH, _BAR_WIDTH = 112, 190


def class_chart(splits: Mapping[str, SplitSummary], names: Sequence[str] | None) -> Markup:
    """Draw a bar for each class, with a part for each split."""
    counts = np.zeros((max((len(split.classes) for split in splits.values()), default=0), len(splits)), int)
    for column, split in enumerate(splits.values()):
        counts[: len(split.classes), column] = split.classes
    order = np.argsort(-counts.sum(1), kind="stable").tolist()
    caption = f"The numbers are for {' / '.join(splits)}."
    if len(order) > _MOST_CLASSES:
        caption += f" These are the commonest and the rarest of {len(order):,} classes."
        order = order[: _MOST_CLASSES // 2] + order[-_MOST_CLASSES // 2 :]
    shapes, scale = [], _BAR_WIDTH / counts.sum(1).max(initial=1)
    for position, class_id in enumerate(order):
        x, y, name = float(_NAME_WIDTH), _TOP + position * _ROW, class_name(names, class_id)
        shapes.append(fill("label", align="end", x=x - 6, y=y + 11, text=name if len(name) < 17 else name[:15] + "…"))
        for split_name, count in zip(splits, counts[class_id].tolist(), strict=True):
            shapes.append(
                fill("bar", split=split_name, x=x, y=y, width=count * scale, title=f"{name}, {split_name}: {count:,}")
            )
            x += count * scale
        shapes.append(
            fill("label", align="", x=x + 5, y=y + 11, text=" / ".join(f"{count:,}" for count in counts[class_id]))
        )
    height = 2 * _TOP + len(order) * _ROW
    return fill(
        "chart", title="Boxes per class and split", width=_WIDTH, height=height, shapes=joined(shapes), caption=caption
    )


def size_chart(sizes: Floats, config: Config) -> Markup:
    """Draw the sizes at the input on logarithmic axes, with the anchors and the band of each head."""
    octaves = math.ceil(math.log2(max(config.size)) + 0.01)

    def share(values: Floats) -> Floats:
        return np.asarray(np.log2(np.clip(values, 1, 2.0**octaves)) / octaves)

    shapes = list(_heat(share(sizes[:, 0]), 1 - share(sizes[:, 1])))
    for octave in range(0, octaves + 1, 1 + (octaves > 10)):
        offset = _SIDE * octave / octaves
        shapes.append(fill("label", align="middle", x=_LEFT + offset, y=_TOP + _SIDE + 14, text=2**octave))
        shapes.append(fill("label", align="end", x=_LEFT - 5, y=_TOP + _SIDE - offset + 4, text=2**octave))
    scales = scales_of(config.heads)
    if scales:
        for rank, band in enumerate(bands_of(config.heads, "stride")):
            reach = 2 * math.log2(band.high) / octaves  # equal areas lie on a falling line
            if reach < 2:
                low, high = _SIDE * max(reach - 1, 0), _SIDE * min(reach, 1)
                shapes.append(
                    fill("band_edge", x1=_LEFT + low, y1=_TOP + _SIDE - high, x2=_LEFT + high, y2=_TOP + _SIDE - low)
                )
            text = f"stride {(scales or [])[band.heads[0]]:g}: " + (
                f"to {band.high:g} px" if band.high < math.inf else "the rest"
            )
            shapes.append(fill("label", align="", x=_LEFT + 6, y=_TOP + _SIDE - 8 - 14 * rank, text=text))
    for anchor in (anchor for head in config.heads for anchor in head.anchors or ()):
        x, y = (_SIDE * share(np.array(anchor))).tolist()
        shapes.append(fill("anchor", x=_LEFT + x, y=_TOP + _SIDE - y, title=f"anchor {anchor[0]:.4g}, {anchor[1]:.4g}"))
    caption = (
        "Width across and height up, in pixels at the input. Dots are anchors. Dashed lines divide the heads' bands."
    )
    return _square("Box sizes", shapes, caption)


def centre_chart(xywh: Floats) -> Markup:
    """Draw where the centres lie in their images."""
    return _square(
        "Box centres", list(_heat(xywh[:, 0], xywh[:, 1])), "The square is the image. Darker cells hold more centres."
    )


def _heat(across: Floats, down: Floats) -> Iterator[Markup]:
    cols, rows = ((shares * _CELLS).clip(0, _CELLS - 1).astype(np.int16) for shares in (across, down))
    counts, side = np.bincount(rows * _CELLS + cols), _SIDE / _CELLS
    yield fill("frame", x=_LEFT, y=_TOP, side=_SIDE)
    for cell in np.flatnonzero(counts).tolist():
        row, col = divmod(cell, _CELLS)
        opacity = 0.15 + 0.85 * math.sqrt(counts[cell] / counts.max())
        yield fill("cell", x=_LEFT + col * side, y=_TOP + row * side, side=side, opacity=opacity)


def _square(title: str, shapes: Sequence[Markup], caption: str) -> Markup:
    return fill("chart", title=title, width=_WIDTH, height=_SIDE + 2 * _TOP, shapes=joined(shapes), caption=caption)
