"""A stock cfg, set up to train on one data set."""

from collections.abc import Container, Iterator

from ...core.head_kinds import CFG_HEADS
from ...core.rules import Lint
from ..model import Config, Needs, TrainableConfig
from ..spans import Edit, apply_edits, join_numbers, line_ending
from .edit import KEYS_TIED_TO_CLASSES, assign
from .lint import check_sections
from .syntax import Cfg, Option, Section

_BATCH, _SUBDIVISIONS = 64, 16
_BATCHES_PER_CLASS, _FEWEST_BATCHES = 2000, 6000


def set_up(config: TrainableConfig, cfg: Cfg, needs: Needs) -> tuple[str, list[str]]:
    """The new text, and what changed."""
    text = config.text
    net, changes = cfg.sections[0], []
    edits: list[Edit] = []
    settings = [(net, key, values) for key, values in _net_settings(net, needs).items()]
    if needs.most_boxes > (config.most_boxes() or 0):
        settings += [(cfg.section_of(head), "max", [needs.most_boxes]) for head in config.heads]
    for section, key, values in settings:
        if [item.real for item in section.items(key)] != values:
            edits += assign(text, section, key, values)
            changes.append(f"{key}={join_numbers(values, ',', ',')}")
    if net.word("policy") != "steps":
        edits += [
            *(_switched_off(text, each) for each in net.options if each.key == "policy"),
            Edit(net.end, net.end, f"{line_ending(text, net.end)}policy=steps"),
        ]
        changes.append("policy=steps")
    for leftover in _leftovers(config, cfg, {"batch", "subdivisions", *(key for _, key, _ in settings)}):
        edits.append(_switched_off(text, leftover))
        changes.append(f"switched off {leftover.key}={leftover.value}"[:60])
    text = apply_edits(text, edits)
    if cfg.sections[0].dialect.keeps_cr and "\r\n" in text:
        text, changes = text.replace("\r\n", "\n"), [*changes, "LF line endings"]
    return text, list(dict.fromkeys(changes))


def _net_settings(net: Section, needs: Needs) -> dict[str, list[float]]:
    batches = max(_BATCHES_PER_CLASS * needs.classes, needs.images, _FEWEST_BATCHES)
    settings: dict[str, list[float]] = {"width": [needs.size[0]], "height": [needs.size[1]]} if needs.size else {}
    if net.integer("batch", 1) <= 1:
        parts = net.integer("subdivisions", 1)
        settings |= {"batch": [_BATCH], "subdivisions": [parts if parts > 1 and not _BATCH % parts else _SUBDIVISIONS]}
    settings |= {"max_batches": [batches], "steps": [batches * 8 // 10, batches * 9 // 10]}
    if len(net.items("scales")) != 2:
        settings["scales"] = [0.1, 0.1]
    if net.integer("mosaic", 0) and net.integer("letter_box", 0):
        settings["mosaic"] = [0]
    return settings


def _leftovers(config: Config, cfg: Cfg, settled: Container[str]) -> Iterator[Option]:
    """Keys that belong to the stock classes, copies of keys that need only one value, and those that no fork reads."""
    unread = {
        each.line for each in check_sections(config, cfg) if each.rule is Lint.UNKNOWN_KEY and not each.spoils_training
    }
    for section in cfg.sections:
        for each in section.options:
            first = section.get(each.key) or each
            is_copy = first is not each and (
                each.value == first.value or (section is cfg.sections[0] and each.key in settled)
            )
            is_tied = section.name in CFG_HEADS and each.key in KEYS_TIED_TO_CLASSES
            if is_copy or is_tied or (each.line in unread and section.dialect.strict):
                yield each


def _switched_off(text: str, option: Option) -> Edit:
    start = text.rfind("\n", 0, option.end) + 1
    return Edit(start, start, "#")
