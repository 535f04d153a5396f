import numpy as np
import pytest

from yolo_cfgtool.core.boxes import iou
from yolo_cfgtool.core.overlaps import find_overlaps


@pytest.mark.parametrize(("count", "groups", "side"), [(0, 1, 0.1), (300, 20, 0.3), (2500, 2, 0.02), (900, 1, 0.6)])
def test_every_overlap_is_found_once(count, groups, side):
    rng = np.random.default_rng(count)
    one, other = np.c_[rng.uniform(-0.1, 1.1, (2 * count, 2)).round(2), rng.exponential(side, (2 * count, 2))].reshape(
        2, -1, 4
    )
    one_group, other_group = rng.integers(groups, size=(2, count))
    chunks = find_overlaps(one, one_group, other, other_group)
    found = [pair for rows, others in chunks for pair in zip(rows.tolist(), others.tolist(), strict=True)]
    expected = np.argwhere((iou(one[:, None], other) > 0) & (one_group[:, None] == other_group))
    assert len(set(found)) == len(found)
    assert set(map(tuple, expected.tolist())) <= set(found)
    assert all(one_group[row] == other_group[other_row] for row, other_row in found)
    assert len(found) <= 2 * len(expected)
