"""What `show` prints."""

from ..core.model import Config
from ..core.wording import format_size
from .phrases import anchors_of, stride_of, table


def show_report(config: Config) -> list[str]:
    rows = [["layer", "kind", "grid", "stride", "classes", "mask", "anchors in pixels"]]
    for head in config.heads:
        grid, mask = format_size(head.grid) if head.grid else "unknown", ",".join(map(str, head.mask))
        rows.append([str(head.layer), head.kind, grid, stride_of(head), str(head.classes), mask, anchors_of(head)])
    return [f"{config.path}: input {format_size(config.size)}, for {config.trainer}", *table(rows)]
