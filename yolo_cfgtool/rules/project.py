"""Runs the checks of `audit`. To add one, write its module and name it in one of these lists."""

from collections.abc import Callable, Iterable
from typing import Any

from ..core.errors import ConfigError
from ..core.options import ConfigOptions
from ..core.problems import Problem
from ..core.wording import option
from ..models.kinds import kind_of
from ..models.model import Config, TrainableConfig, require_trainable
from ..models.source import AnchorFreeError, Source
from ..trainers import TRAINERS, ULTRALYTICS, YOLOV5, Trainer
from ..trainers.loading import Loaded
from . import caches, cfg_layers, cfg_numbers, cfg_training, data, deep_layers, flip, max_boxes, other_copy, yaml_model
from .config import read_and_lint

# What is wrong with a config only when it is used to train, by its format.
_TRAINING_CHECKS: dict[str, tuple[Callable[[Any], Iterable[Problem]], ...]] = {
    "cfg": (cfg_training.check, cfg_numbers.check, cfg_layers.check, max_boxes.check_heads),
    "yaml": (yaml_model.check, deep_layers.deep_layers),
}
# What is wrong with the loaded data for such a config.
_LABEL_CHECKS: dict[str, tuple[Callable[[Loaded, Any], Iterable[Problem]], ...]] = {
    "cfg": (max_boxes.check_labels,),
    "yaml": (yaml_model.check_classes,),
}
# What is wrong with the loaded data for any config, or for none.
_DATA_CHECKS: tuple[Callable[[Loaded, Config | None], Iterable[Problem]], ...] = (
    data.check,
    caches.check,
    flip.check,
    other_copy.check,
)


def audit_config(source: Source) -> tuple[TrainableConfig | None, Trainer, list[Problem]]:
    """Lint a config, and add the problems that matter only in training."""
    config, problems = read_and_lint(source, in_training=True)
    if config is None:
        return None, source.trainer(kind_of(source).trainer or YOLOV5), problems
    config = require_trainable(config)
    for check in _TRAINING_CHECKS[config.format]:
        problems += config.trainer_record.judge(check(config))
    return config, config.trainer_record, sorted(problems, key=lambda problem: problem.line or 0)


def audit_data(loaded: Loaded, config: TrainableConfig | None) -> list[Problem]:
    """Return what is wrong with a loaded project. The config is None if there is none that can be read."""
    checks = (*(_LABEL_CHECKS[config.format] if config else ()), *_DATA_CHECKS)
    return [*loaded.problems, *(problem for check in checks for problem in check(loaded, config))]


def trainer_without_anchors(
    asked: ConfigOptions, model: AnchorFreeError | None, usual: Trainer = ULTRALYTICS
) -> Trainer:
    """Return the trainer where there is no config, or where `model` says that the config is anchor-free."""
    trainer = TRAINERS[asked.trainer] if asked.trainer else ULTRALYTICS if model else usual
    if model and not model.head:
        raise model
    if model and trainer.has_anchors:
        what = f"This model is anchor-free, and {trainer.title} trains only those with anchors."
        raise ConfigError(f"{what} Leave out {option('trainer')}.", model.path)
    return trainer
