"""Classes that a mirrored image turns into each other."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..core import codes
from ..core.problems import Problem
from ..core.wording import excerpt
from ..dataset.paths import words_of
from ..models.darknet.config import DarknetConfig
from ..models.darknet.edit import setting
from ..models.model import Config
from ..trainers import Trainer
from ..trainers.loading import Loaded


def check(loaded: Loaded, config: Config | None) -> Iterator[Problem]:
    """Find a left and a right class in a project that mirrors."""
    for problem in mirrored_classes(loaded.project.names or (), loaded.trainer, config):
        # Names alone are not certain enough for `--fix` to change a config that somebody has set up.
        yield replace(problem, fix=None)


def mirrored_classes(names: Sequence[str], trainer: Trainer, config: Config | None) -> Iterator[Problem]:
    """Find a left and a right class, unless the config turns mirroring off."""
    words = {name: words_of(re.sub("(?<=[a-z])(?=[A-Z])", " ", name)) for name in names}
    left, right = (next((name for name in words if side in words[name]), None) for side in ("left", "right"))
    if not (left and right and left != right):
        return
    what = f"{trainer.title} mirrors half of the images, which turns {excerpt(left)} into {excerpt(right)}."
    if not isinstance(config, DarknetConfig):
        yield codes.FLIP.on_line(None, what, trainer.without_flips)
    elif not config.cfg.net.reads("flip"):
        yield codes.FLIP.on_line(None, what, "Use a fork that reads flip=0.")
    elif config.cfg.net.integer("flip", 1):
        fix = setting(config.text, [config.cfg.net], {"flip": [0]})
        yield codes.FLIP.on_line(config.cfg.net.line_of("flip"), what, "Set flip=0 in [net].", fix)
