"""Classes that a mirrored image turns into each other."""

import re
from collections.abc import Iterator

from ..core import codes
from ..core.problems import Problem
from ..core.wording import excerpt
from ..dataset.paths import words_of
from ..models.darknet.config import DarknetConfig
from ..models.model import Config
from ..trainers.loading import Loaded


def check(loaded: Loaded, config: Config | None) -> Iterator[Problem]:
    """Find a left and a right class in a cfg that mirrors."""
    if not isinstance(config, DarknetConfig) or not config.cfg.net.integer("flip", 1):
        return
    words = {name: words_of(re.sub("(?<=[a-z])(?=[A-Z])", " ", name)) for name in loaded.project.names or ()}
    left, right = (next((name for name in words if side in words[name]), None) for side in ("left", "right"))
    if left and right and left != right:
        what = f"{loaded.trainer.title} mirrors half of the images, which turns {excerpt(left)} into {excerpt(right)}."
        hint = "Set flip=0 in [net]." if config.cfg.net.reads("flip") else "Use a fork that reads flip=0."
        yield codes.FLIP.on_line(config.cfg.net.line_of("flip"), what, hint)
