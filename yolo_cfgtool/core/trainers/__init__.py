"""The programs that train a config."""

import re
from collections.abc import Sequence
from typing import Literal

from .darknet import ALEXEYAB, HANK_AI, PJREDDIE
from .trainer import Trainer
from .yolov5 import YOLOV5, YOLOV7

TrainerName = Literal["alexeyab", "hank-ai", "pjreddie", "yolov5", "yolov7"]

TRAINERS = {trainer.name: trainer for trainer in (ALEXEYAB, HANK_AI, PJREDDIE, YOLOV5, YOLOV7)}


def module_owner(module: str) -> Trainer | None:
    """The one trainer that has this module of a model yaml, if only one has."""
    return next((each for each in TRAINERS.values() if re.fullmatch(each.own_modules, module) and module), None)


def likely_trainer(modules: Sequence[str]) -> Trainer:
    """The one that the head gives away, or else all of the telling layers."""
    owners = {owner for module in set(modules) if (owner := module_owner(module))}
    return module_owner(modules[-1]) or (owners.pop() if len(owners) == 1 else YOLOV5)
