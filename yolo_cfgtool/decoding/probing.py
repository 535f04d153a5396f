"""`probe`: tensors on which each usual mistake of a post-processor shows differently."""

from itertools import product

import numpy as np

from ..core.options import require_loaded
from ..core.types import Floats
from ..models.model import Config
from .encoding import as_outputs, background, grid_of
from .formulas import UNCERTAINTY_ROWS, box_rows, logit, size_logits

# Per slot: where the centre lies in its cell, and each side over the anchor's. Offsets near the cell's edges show
# scale_x_y. Several ratios tell another formula from another anchor, and small ones survive clipping.
# None is round, as whole sizes would pass for rounded ones.
_BOXES = (
    ((0.03, 0.97), (0.2931, 1.4137)),
    ((0.97, 0.03), (1.3873, 0.3119)),
    ((0.04, 0.05), (0.6173, 0.4493)),
    ((0.96, 0.95), (0.2113, 0.1931)),
    ((0.95, 0.04), (0.9533, 0.7877)),
)
_GOLDEN = (5**0.5 - 1) / 2  # its multiples spread evenly, however many are taken


def probe(config: Config, *, activated: bool | None = None) -> list[Floats]:
    """One (C, H, W) float32 array per head, with several boxes in every slot, each of its own score."""
    require_loaded("config", config, Config)
    tensors = [background(head, grid_of(head, config.path)) for head in config.heads]
    number = 0
    for head, tensor in zip(config.heads, tensors, strict=True):
        cells, at = _cells(tensor.shape[3], tensor.shape[2]), head.decoding.box_entries
        for turn, ((offsets, ratios), slot) in enumerate(product(_BOXES, range(len(tensor)))):
            number += 1
            col, row = cells[turn % len(cells)]
            entries = tensor[slot, :, row, col]
            entries[box_rows(head)] = *logit(np.array(offsets)), *size_logits(head, np.array(ratios))
            entries[at], entries[at + 1 :][: head.class_count] = (
                logit(np.array(0.55 + 0.35 * (number * _GOLDEN % 1))),
                -9,
            )
            if head.class_count:
                entries[at + 1 + number % head.class_count] = logit(np.array(0.75 + 0.2 * (number * 2**0.5 % 1)))
            if head.decoding.formula.uncertain:
                entries[UNCERTAINTY_ROWS] = -2.5
    return as_outputs(tensors, config, activated)


def _cells(cols: int, rows: int) -> list[tuple[int, int]]:
    """Spread over the middle of the grid, which no letterbox pads, and off the diagonal, which transposing keeps."""
    steps = np.arange(1, 200)[:, None] * (_GOLDEN, 2**0.5) % 1
    middle = dict.fromkeys(map(tuple, ((0.3 + 0.4 * steps) * (cols, rows)).astype(int).tolist()))
    cells = [*middle, *(cell for cell in product(range(min(cols, 8)), range(min(rows, 8))) if cell not in middle)]
    return [(col, row) for col, row in cells if col != row] or cells
