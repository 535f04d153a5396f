"""The anchors that the trainers come with."""

from typing import NamedTuple

import numpy as np

from .types import Floats


class StockAnchors(NamedTuple):
    """One model's anchors in pixels, finest head first."""

    name: str
    strides: tuple[int, ...]
    text: str

    @property
    def rows(self) -> Floats:
        """An array of heads, slots and sides."""
        return np.array(self.text.replace(",", " ").split(), float).reshape(len(self.strides), -1, 2)


STOCK = (
    StockAnchors("YOLOv3 and YOLOv5", (8, 16, 32), "10,13 16,30 33,23 30,61 62,45 59,119 116,90 156,198 373,326"),
    StockAnchors("yolov3-tiny and yolov4-tiny", (16, 32), "10,14 23,27 37,58 81,82 135,169 344,319"),
    StockAnchors("yolov4-tiny under its masks", (16, 32), "23,27 37,58 81,82 81,82 135,169 344,319"),
    StockAnchors("YOLOv4 and YOLOv7", (8, 16, 32), "12,16 19,36 40,28 36,75 76,55 72,146 142,110 192,243 459,401"),
    StockAnchors(
        "the P6 models of YOLOv5 and YOLOv7",
        (8, 16, 32, 64),
        "19,27 44,40 38,94 96,68 86,152 180,137 140,301 303,264 238,542 436,615 739,380 925,792",
    ),
    StockAnchors("YOLOv2 on COCO", (32,), "18.33,21.68 59.98,66 106.83,175.18 252.25,112.89 312.66,293.38"),
    StockAnchors("YOLOv2 on VOC", (32,), "42.31,55.41 102.17,128.3 161.79,259.17 303.08,154.9 359.56,320.23"),
    StockAnchors("yolov2-tiny on VOC", (32,), "34.56,38.08 109.44,141.12 212.16,364.16 301.44,163.52 531.84,336.64"),
)
