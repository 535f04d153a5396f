"""Darknet's `max`: how many boxes of one image it loads."""

from collections.abc import Iterator

from ..core import codes
from ..core.problems import Fix, Problem
from ..models.darknet.config import DarknetConfig
from ..models.darknet.edit import setting
from ..trainers.loading import Loaded


def max_fix(config: DarknetConfig, boxes: int) -> Fix:
    """Make the fix that lets every head load this many boxes, and no fewer than any does now."""
    sections = [config.cfg.section_of(head) for head in config.heads]
    fix = setting(config.text, sections, {"max": [max(boxes, *config.max_of_heads())]})
    return fix._replace(path=config.path)


def check_heads(config: DarknetConfig) -> Iterator[Problem]:
    """Find heads that disagree on `max`."""
    values = config.max_of_heads()
    if len(set(values)) > 1:
        line = config.cfg.section_of(config.heads[values.index(max(values))]).line_of("max")
        what = f"`max` is {max(values)} here, but {min(values)} in another head. A head that differs from the last"
        what += " trains on other images' boxes, or on none."
        yield codes.MAX_DIFFERS.on_line(line, what, f"Set max={max(values)} in every head.", fix=max_fix(config, 0))


def check_labels(loaded: Loaded, config: DarknetConfig) -> Iterator[Problem]:
    """Find images with more boxes than are loaded."""
    if loaded.crowded:
        most = max(label.boxes for label in loaded.crowded)
        fix = max_fix(config, most)
        for path, line, boxes in loaded.crowded:
            what = f"The image has {boxes:,} boxes, and {loaded.trainer.title} loads only {config.most_boxes()}."
            yield codes.TOO_MANY_BOXES.at(path, line, what, f"Set max={most} in every head.", fix=fix)
