"""What `show` prints."""

from collections.abc import Mapping, Sequence

from ...core.wording import format_size
from ...models.cost import cost_of
from ...models.model import Config
from .head_phrases import cost_text
from .phrases import anchors_of, size_of, stride_of, table


def place_lines(places: Sequence[Mapping[str, object]]) -> list[str]:
    """Say where a text file's anchors were found, and how it holds them."""
    return [
        f"The anchors at line {place['line']} are read as "
        f"{'grid cells' if place['units'] == 'cells' else 'pixels'}, {str(place['order']).replace('-', ' head ')}."
        for place in places
    ]


def show_report(config: Config) -> list[str]:
    rows = [["layer", "kind", "grid", "stride", "classes", "mask", "anchors in pixels"]]
    for head in config.heads:
        grid, mask = format_size(head.grid) if head.grid else "unknown", ",".join(map(str, head.mask))
        classes = "unknown" if head.classes is None else str(head.classes)
        rows.append([str(head.layer), head.kind, grid, stride_of(head), classes, mask, anchors_of(head)])
    size = size_of(config) if config.stated_size else "unknown"
    trainer = "" if config.is_setting else f", for {config.trainer}"
    lines = [f"{config.path}: input {size}{trainer}", *table([row[config.heads[0].layer is None :] for row in rows])]
    lines += place_lines(config.places())
    cost = cost_of(config)
    return lines if cost.predictions is None else [*lines, f"Cost per image: {cost_text(cost)}."]
