"""Classes that a mirrored image turns into each other."""

import re
from collections.abc import Iterator

from ..core.problems import Problem, Rule
from ..core.wording import excerpt
from ..dataset.paths import words_of
from ..models.darknet.config import DarknetConfig
from ..models.model import Config
from ..trainers.loading import Loaded

FLIP = Rule(
    "flip",
    "audit",
    "warning",
    "Classes are named left and right, and darknet mirrors half of the images, so it cannot tell them apart.",
    bad="turn_left and turn_right",
    good="The same, with flip=0 in [net]",
)


def check(loaded: Loaded, config: Config | None) -> Iterator[Problem]:
    """Find a left and a right class in a cfg that mirrors."""
    if not isinstance(config, DarknetConfig) or not config.cfg.net.integer("flip", 1):
        return
    words = {name: words_of(re.sub("(?<=[a-z])(?=[A-Z])", " ", name)) for name in loaded.project.names or ()}
    left, right = (next((name for name in words if side in words[name]), None) for side in ("left", "right"))
    if left and right and left != right:
        what = f"{loaded.trainer.title} mirrors half of the images, which turns {excerpt(left)} into {excerpt(right)}."
        hint = "Set flip=0 in [net]." if config.cfg.net.reads("flip") else "Use a fork that reads flip=0."
        yield FLIP.on_line(config.cfg.net.line_of("flip"), what, hint)
