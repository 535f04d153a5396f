"""Runs the checks that need only a config. To add one, write its module and name it in `read_and_lint`."""

import re

from ..core import codes
from ..core.problems import Problem
from ..models.kinds import kind_of
from ..models.model import Config
from ..models.source import Source, UnparsableError
from ..trainers import YOLOV5


def is_detector(source: Source) -> bool:
    """Tell whether a file is meant as a detector's config, even if it is broken."""
    lines = re.sub("[\0\ufeff\udcfe\udcff]", "", source.text).replace("\r", "\n").split("\n")
    has_head = kind_of(source).has_head
    return has_head is not None and has_head(lines)


def read_and_lint(source: Source, in_training: bool = False) -> tuple[Config | None, list[Problem]]:
    """Return the config, if it can be read at all, and what its trainer makes of everything that is wrong with it."""
    from ..models.darknet.config import DarknetConfig
    from . import anchors, cfg_keys

    kind = kind_of(source)
    try:
        config = kind.read(source)
    except UnparsableError as error:
        source.report(codes.SYNTAX, error.line, error.message, "")
        return None, source.trainer(kind.trainer or YOLOV5).judge(source.problems, in_training=in_training)
    problems = list(source.problems)
    if isinstance(config, DarknetConfig):
        problems += cfg_keys.check(config)
    problems += anchors.check(config)
    return config, config.trainer_record.judge(problems, in_training=in_training)
