"""YOLO rows that hold more than a box: outlines, oriented boxes and keypoints."""

import re
from collections.abc import Sequence

import numpy as np

KEYPOINTS = "the keypoints of a pose set"
ORIENTED = "oriented boxes (OBB)"
OUTLINES = "the outlines of a segmentation set"


def without_keypoints(contents: Sequence[bytes], columns: int) -> Sequence[bytes]:
    """Cut each row of so many columns down to its class and box."""
    if not columns:
        return contents
    row = re.compile(rb"(?m)^([ \t]*\S+(?:[ \t]+\S+){4})(?:[ \t]+\S+){%d}[ \t]*(?=\r?$)" % (columns - 5))
    return [row.sub(rb"\1", data) for data in contents]


def kind_of_outlines(data: bytes) -> str:
    """Say what the long rows of a label are. An oriented box has four corners, whose diagonals halve each other."""
    try:
        corners = np.array([line.split()[1:] for line in data.splitlines() if line.strip()], float)
    except ValueError:
        return OUTLINES
    if corners.shape[1] == 8 and np.allclose(
        corners[:, :2] + corners[:, 4:6], corners[:, 2:4] + corners[:, 6:], atol=0.02
    ):
        return ORIENTED
    return OUTLINES
