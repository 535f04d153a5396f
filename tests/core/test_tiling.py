import numpy as np
import pytest
from hypothesis import given, strategies as st
from support import examples

import yolo_cfgtool as yc
from yolo_cfgtool.core.tiles import Tiling

PHOTOS = st.tuples(st.integers(1, 900), st.integers(1, 900))
TILINGS = st.builds(Tiling, st.tuples(st.integers(32, 400), st.integers(32, 400)), st.floats(0, 0.7))


@examples(300)
@given(PHOTOS, TILINGS)
def test_tiles_cover_the_photo_with_the_fewest_that_overlap_enough(photo, tiling):
    tiles = tiling.cut(photo)
    if photo[0] <= tiling.size[0] and photo[1] <= tiling.size[1]:
        assert len(tiles) == 0
        return
    assert (tiles[:, 2:] - tiles[:, :2] == np.minimum(photo, tiling.size)).all()
    starts = [np.unique(tiles[:, axis]) for axis in (0, 1)]
    assert len(np.unique(tiles, axis=0)) == len(tiles) == len(starts[0]) * len(starts[1])
    for axis, (length, side) in enumerate(zip(photo, tiling.size, strict=True)):
        assert (starts[axis][0], tiles[:, axis + 2].max()) == (0, length)
        longest_step = int(side * (1 - tiling.overlap) + 1e-6)
        assert (np.diff(starts[axis]) <= longest_step).all()
        if len(starts[axis]) > 1:
            assert (len(starts[axis]) - 2) * longest_step + side < length


def test_too_many_tiles_are_refused():
    with pytest.raises(yc.OptionError, match="limit is 100,000"):
        Tiling((32, 32)).cut((20_000, 20_000))
