import numpy as np
import pytest
from support import FIXTURES, MODEL, TWO_HEADS, cfg_with_heads, write

import yolo_cfgtool as yc

BOXES = np.array([[32, 32, 9, 14], [70.5, 50.25, 40, 30], [120, 48, 60, 80]])


@pytest.mark.parametrize("path", sorted((FIXTURES / "decode").glob("*.[cy]*")), ids=lambda path: path.stem)
def test_only_the_given_boxes_come_back(path):
    config = yc.load_config(path, size=(160, 96))
    found = yc.decode(yc.encode(BOXES, [2, 0, 1], config), config).filter(1e-6)
    order = found.xywh[:, 0].argsort()
    np.testing.assert_allclose(found.xywh[order], BOXES, atol=1e-3)
    np.testing.assert_allclose(found.scores[order], np.eye(3)[[2, 0, 1]], atol=1e-6)


def test_no_boxes():
    config = yc.load_config(write("a.cfg", TWO_HEADS))
    assert len(yc.decode(yc.encode([], [], config), config).filter(1e-6)) == 0


def test_box_takes_the_closest_anchor_in_its_own_cell():
    config = yc.load_config(write("m.yaml", MODEL))
    found = yc.decode(yc.encode([[100, 40, 68, 72]], [0], config, activated=True), config, activated=True)
    assert found.filter(0.5).index.tolist() == [[1, 1, 2, 6]]


def test_a_box_moves_aside_for_one_with_no_other_slot():
    config = yc.load_config(write("a.cfg", cfg_with_heads(("yolo", 32, 2, "anchors=8,8,40,40\nnum=2\nnew_coords=1"))))
    found = yc.decode(yc.encode([[50, 50, 30, 30], [50, 50, 99, 99]], [0, 1], config), config).filter(0.5)
    np.testing.assert_allclose(found.xywh[:, 2], [30, 99], atol=1e-3)


@pytest.mark.parametrize(
    "boxes, classes, cause",
    [
        ([[50, 50, 9, 9]] * 3, [0] * 3, "Box 2 finds no free slot"),
        ([[50, 50, 161, 9]], [0], "over 4 times every anchor"),
        ([[500, 50, 9, 9]], [0], "outside the 416x416 input"),
        ([[50, 50, 0, 9]], [0], "size above 0"),
        ([[50, 50, 9, 9]], [2], "class 2"),
        ([[50, 50, 9, 9]], [0, 1], "N class ids"),
    ],
)
def test_boxes_that_cannot_be_expressed(boxes, classes, cause):
    config = yc.load_config(write("a.cfg", cfg_with_heads(("yolo", 32, 2, "anchors=8,8,40,40\nnum=2\nnew_coords=1"))))
    with pytest.raises(yc.TensorError, match=cause):
        yc.encode(boxes, classes, config)
