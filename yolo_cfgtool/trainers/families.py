"""The loader and the writer of each family of trainers."""

from .darknet import Darknet
from .darknet.load import DarknetLoader
from .darknet.writer import DarknetWriter
from .trainer import Trainer
from .yolov5 import YoloV5
from .yolov5.load import YamlLoader
from .yolov5.writer import YamlWriter

Loader = DarknetLoader | YamlLoader


def loader_of(trainer: Trainer) -> Loader:
    """Return what reads a project exactly as a trainer does."""
    if isinstance(trainer, Darknet):
        return DarknetLoader(trainer)
    assert isinstance(trainer, YoloV5)
    return YamlLoader(trainer)


def writer_of(trainer: Trainer) -> DarknetWriter | YamlWriter:
    """Return what lays a data set out as a trainer needs it."""
    return DarknetWriter(trainer) if isinstance(trainer, Darknet) else YamlWriter(trainer)
