"""The label formats. A reader is imported only when its files are met."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from ...core.extras import lazy
from ...core.options import LabelOptions
from ..batch import Batch, LabelFiles
from .txt_kinds import holds_rows

_lazy = partial(lazy, __package__)


class LabelFormat(NamedTuple):
    title: str
    suffix: str
    read: Callable[[LabelFiles, LabelOptions], Iterator[Batch]]
    holds_boxes: Callable[[str], bool] | None = None  # of a file's text; only for formats with a file per image
    mirrors_images: bool = False  # its files lie beside their images, or in the matching `labels` folder


YOLO_TXT = LabelFormat("YOLO txt", ".txt", _lazy("yolo:read"), holds_rows, mirrors_images=True)
VOC = LabelFormat("Pascal VOC", ".xml", _lazy("voc:read"), lambda text: "<object" in text)
COCO = LabelFormat("COCO", ".json", _lazy("coco:read"))
FORMATS = (YOLO_TXT, VOC, COCO)  # of several in one folder, the first that holds boxes is read
