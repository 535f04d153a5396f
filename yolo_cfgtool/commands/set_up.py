"""Sets a stock cfg up to train on one data set. A yaml needs nothing, as its trainer takes such settings as flags."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..core import codes
from ..core.head_kinds import CFG_HEADS
from ..core.problems import Edit, Fix
from ..core.spans import apply_edits, line_ending
from ..models import read_config
from ..models.darknet.config import DarknetConfig
from ..models.darknet.edit import KEYS_TIED_TO_CLASSES, setting
from ..models.darknet.syntax import CfgEntry
from ..models.model import Config
from ..models.source import Source
from ..rules.cfg_keys import unknown_keys
from ..rules.cfg_training import usual_max_batches, usual_steps
from ..rules.flip import mirrored_classes
from ..rules.max_boxes import max_fix
from ..rules.project import audit_config

_SETTLED_KEYS = ("batch", "subdivisions", "max_batches", "steps", "scales", "mosaic")
_MOST_FIXES = 20


class DataSummary(NamedTuple):
    """What the config that trains on a data set must know of it."""

    names: Sequence[str]
    images: int
    most_boxes: int  # in one image


def set_up(config: Config, data: DataSummary) -> tuple[Config, list[str]]:
    """Return the config as it should be for training, and what was changed."""
    if not isinstance(config, DarknetConfig):
        return config, []
    fixes = list(_fixes_for(config, data))
    text = apply_edits(config.text, [edit for fix in fixes for edit in fix.edits])
    # Then what `audit --fix` would do. The filters follow when the classes are set.
    for _ in range(_MOST_FIXES):
        _, _, problems = audit_config(Source(config.path, config.options, text))
        fix = next((problem.fix for problem in problems if problem.fix and not problem.is_of(codes.FILTERS)), None)
        if fix is None:
            break
        fixes.append(fix)
        text = apply_edits(text, fix.edits)
    changes = list(dict.fromkeys(fix.summary for fix in fixes if fix.edits))
    return read_config(config.path, config.options, text), changes


def _fixes_for(config: DarknetConfig, data: DataSummary) -> Iterator[Fix]:
    text = config.text
    net = config.cfg.net
    size = config.options.size
    batches = usual_max_batches(len(data.names), data.images)
    values: dict[str, list[float]] = {"width": [size[0]], "height": [size[1]]} if size else {}
    values |= {"max_batches": [batches], "steps": usual_steps(batches)}
    if len(net.items("scales")) != 2:
        values["scales"] = [0.1, 0.1]
    yield from (setting(text, [net], {key: numbers}) for key, numbers in values.items())
    if data.most_boxes > config.most_boxes():
        yield max_fix(config, data.most_boxes)
    yield from (problem.fix for problem in mirrored_classes(data.names, config.trainer_record, config) if problem.fix)
    if net.word("policy") != "steps":
        old = [_commented_out(text, entry) for entry in net.options if entry.key == "policy"]
        yield Fix("policy=steps", (*old, Edit(net.end, net.end, f"{line_ending(text, net.end)}policy=steps")))
    for entry in _leftovers(config, (*_SETTLED_KEYS, *values)):
        yield Fix(f"commented out {entry.key}={entry.value}"[:60], (_commented_out(text, entry),))


def _leftovers(config: DarknetConfig, settled: tuple[str, ...]) -> Iterator[CfgEntry]:
    """Find keys that belong to the stock classes, needless copies of keys, and harmless ones that the fork stops at."""
    unread = {problem.line for problem in unknown_keys(config) if problem.kind is codes.UNKNOWN_KEY}
    for section in config.cfg.sections:
        for entry in section.options:
            first = section.get(entry.key) or entry
            is_settled = section is config.cfg.net and entry.key in settled
            is_copy = first is not entry and (entry.value == first.value or is_settled)
            is_tied = section.name in CFG_HEADS and entry.key in KEYS_TIED_TO_CLASSES
            if is_copy or is_tied or (entry.line in unread and section.dialect.strict):
                yield entry


def _commented_out(text: str, entry: CfgEntry) -> Edit:
    start = text.rfind("\n", 0, entry.end) + 1
    return Edit(start, start, "#")
