"""The programs that train a config. Each family has a package with its forks, its loader and its writer."""

from .darknet import ALEXEYAB, HANK_AI, PJREDDIE
from .trainer import Trainer
from .yolov5 import ULTRALYTICS, YOLOV5, YOLOV7

__all__ = ["ALEXEYAB", "HANK_AI", "TRAINERS", "ULTRALYTICS", "YOLOV5", "Trainer"]


TRAINERS: dict[str, Trainer] = {
    trainer.name: trainer for trainer in (ALEXEYAB, HANK_AI, PJREDDIE, YOLOV5, YOLOV7, ULTRALYTICS)
}
