"""Names for arrays, sizes and arguments."""

import os
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Size = tuple[int, int]
Pair = tuple[float, float]
Anchors = Sequence[Pair] | Floats
PathArgument = str | os.PathLike[str]
SizeArgument = int | Sequence[int]
Resize = Literal["stretch", "letterbox"]
TrainerName = Literal["alexeyab", "hank-ai", "pjreddie", "yolov5", "yolov7", "ultralytics"]
MetricName = Literal["iou", "fitness"]
Record = dict[str, Any]  # what becomes a JSON object
