"""Adds layers to the text of a cfg, and removes layers from it."""

import re
from collections.abc import Iterator, Mapping, Sequence

from ...core.problems import Edit
from ...core.spans import apply_edits, line_around, line_ending, renumber
from ..branches import NoSoundWayError
from ..graph import BRANCH_COMMENT, Branch, NewLayer, Removal
from ..model import Config
from .layers import Layer
from .syntax import Cfg, CfgEntry, Section, parse

_FROM_LAST_HEAD = ("random", "jitter", "resize", "max")  # darknet loads its data by these, from the last layer
_FREEZING = ("stopbackward", "train_only_bn", "dont_update", "burnin_update", "onlyforward")
_NUMBERED_COMMENT = re.compile(r"^[ \t]*[#;]+[ \t]*(?:[Ll]ayer )?(\d+)(?![\d.x=])", re.MULTILINE)
_PLAIN = {
    "convolution": ("[convolutional]", {"batch_normalize": "1", "activation": "leaky"}),
    "upsample": ("[upsample]", {"stride": "2"}),
    "join": ("[route]", {}),
}


def require_changeable(config: Config, cfg: Cfg) -> None:
    """Raise NoSoundWayError unless every head is one that can be copied or removed."""
    for head in config.heads:
        if head.in_cells:
            raise NoSoundWayError("A [region] network has only one head. Start from a cfg with [yolo] heads.")
        if cfg.feeding_convolution(head) is None or cfg.section_of(head).get("embedding_layer"):
            raise NoSoundWayError(f"The head at line {head.line} reads more than the one convolution before it.")
    if config.heads[-1].layer != len(cfg.layers) - 1:
        raise NoSoundWayError("Other layers follow the last head, and darknet takes its settings from the last layer.")


def with_branch(text: str, cfg: Cfg, branch: Branch) -> str:
    """Return the text with a branch at its end."""
    ending = line_ending(text, len(text))
    last = cfg.layers[-1]
    above = line_around(text, max(line_around(text, last.end).start - 1, 0))
    gap = ending if not text[above.start : above.end].strip() or "#" in text[above.start : above.end] else ""
    sections = [
        "".join(line + ending for line in _new_section(text, cfg, layer, len(cfg.layers) + position))
        for position, layer in enumerate(branch.layers)
    ]
    last_break = "" if text.endswith("\n") else ending
    added = last_break + ("" if text.endswith(ending * 2) else gap) + branch.comment + ending + gap.join(sections)
    return _keeping_last_settings(text + added, cfg)


def _new_section(text: str, cfg: Cfg, layer: NewLayer, index: int) -> list[str]:
    values: dict[str, str] = {}
    if layer.role == "join":
        # As in the stock cfgs, a near layer is counted back, and a far one is named by its index.
        values["layers"] = ", ".join(
            str(source - index if source >= len(cfg.layers) else source) for source in layer.inputs
        )
    if layer.width:
        values["filters"] = str(layer.width)
    if layer.kernel:
        values |= {"size": str(layer.kernel), "stride": "1", "pad": "1"}
    if layer.copy_of is not None:
        return _copy(text, cfg.layers[layer.copy_of], values)
    header, settings = _PLAIN[layer.role]
    for pattern in cfg.layers:  # to write it as the file does
        if f"[{pattern.name}]" == header and [entry.key for entry in pattern.options] == list(settings | values):
            return _copy(text, pattern, settings | values)
    return [header, *(f"{key}={value}" for key, value in (settings | values).items())]


def _copy(text: str, section: Section, values: Mapping[str, str]) -> list[str]:
    """Return a section's lines with some new values, and without its comments."""
    lines = [text[line_around(text, section.end).start : section.end].rstrip()]
    missing = dict(values)
    for entry in section.options:
        if section.place_of(entry.key) is entry and entry.key not in _FREEZING:
            line = _line_of(text, entry)
            if entry.key in missing:
                line = re.sub(r"(=\s*).*", r"\g<1>" + missing.pop(entry.key), line)
            lines.append(line)
    return lines + [f"{key}={value}" for key, value in missing.items()]


def _line_of(text: str, entry: CfgEntry) -> str:
    return text[line_around(text, entry.end).start : entry.end].partition("#")[0].rstrip()


def without_layers(text: str, cfg: Cfg, layers: Sequence[Layer], removal: Removal) -> str:
    """Return the text without some layers. Comments stay, unless they speak of nothing but a layer that goes."""
    edits = list(_comment_edits(text, cfg, removal))
    for layer in layers:
        if layer.number in removal.layers:
            ends = [layer.section.end, *(entry.end for entry in layer.section.options)]
            edits += [Edit(*line_around(text, end), "") for end in ends]
            after = line_around(text, ends[-1]).end
            blank = re.compile(r"(?:[ \t\r]*\n)*").match(text, after)
            edits.append(Edit(after, blank.end() if blank else after, ""))
        else:
            items = [reference.item for reference in layer.references if reference.item.number]
            new = [removal.new_reference(layer.number, item.integer) for item in items]
            edits += renumber([item.span for item in items], [item.integer for item in items], new)
    return _keeping_last_settings(apply_edits(text, edits), cfg)


def _comment_edits(text: str, cfg: Cfg, removal: Removal) -> Iterator[Edit]:
    """Keep true each comment that gives the index of the layer below or above it."""
    for index, layer in enumerate(cfg.layers):
        start = cfg.sections[index].end
        end = layer.end
        for comment in _NUMBERED_COMMENT.finditer(text, start, end):
            number = int(comment[1][:9])
            if number in (index, index - 1) and number in removal.layers:
                yield Edit(*line_around(text, comment.end()), "")
            elif number in (index, index - 1):
                yield Edit(*comment.span(1), str(removal.new_index(number)))
        if index in removal.layers and (ours := re.compile(BRANCH_COMMENT).search(text, start, end)):
            yield Edit(*line_around(text, ours.end()), "")


def _keeping_last_settings(text: str, old: Cfg) -> str:
    """Give the head that is last now the values that darknet took from the one that was last before."""
    before = old.layers[-1]
    last = parse(text, before.dialect).layers[-1]
    edits = []
    for key in _FROM_LAST_HEAD:
        wanted = before.get(key)
        present = last.get(key)
        if wanted and present:
            edits += [] if wanted.value == present.value else [Edit(*present.items()[0].span, wanted.value)]
        elif wanted:
            edits.append(Edit(last.end, last.end, f"{line_ending(text, last.end)}{key}={wanted.value}"))
        else:
            edits += [Edit(*line_around(text, entry.end), "") for entry in last.options if entry.key == key]
    return apply_edits(text, edits)
