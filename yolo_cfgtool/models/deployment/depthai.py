"""DepthAI's JSON. In a mask's name `sideN`, N is the width of the head's grid."""

import re
from collections.abc import Sequence

from ...core.spans import apply_edits
from ...core.types import Floats
from ..model import Config, Editor
from ..source import Source
from . import SettingHead, setting_config, shared_list
from .json_tree import JsonValue, ShapeError, parse_json, reading_json


def _rewrite(config: Config, anchors: Sequence[Floats] | None, classes: int | None) -> str:
    text = config.text
    metadata = _metadata(parse_json(text, config.path))
    edits = metadata["classes"].set_to(text, classes) if classes else []
    if anchors is not None:
        values, masks = shared_list(config.heads, anchors)
        edits += metadata["anchors"].set_to(text, values)
        for (_, node), mask in zip(_masks(metadata), masks, strict=True):
            edits += node.set_to(text, mask)
    return apply_edits(text, edits)


def read(source: Source) -> Config:
    """Read the settings."""
    with reading_json(source) as root:
        metadata = _metadata(root)
        size = _size(root)
        mappings = root.get("mappings")
        heads = [
            SettingHead(mask.numbers, size[0] / side if size else None, mask.line) for side, mask in _masks(metadata)
        ]
        values = metadata.numbers_at("anchors")
        names = mappings.texts_at("labels") if mappings else None
        classes = metadata.number_at("classes")
        return setting_config(source, "depthai", Editor(_rewrite), values, heads, classes, size, names)


def _metadata(root: JsonValue) -> JsonValue:
    return root["nn_config"]["NN_specific_metadata"]


def _size(root: JsonValue) -> list[float] | None:
    if (node := root["nn_config"].get("input_size")) is None:
        return None
    if not (match := re.fullmatch(r"\s*(\d{1,9})\s*[xX]\s*(\d{1,9})\s*", node.typed(str, "a text"))):
        raise ShapeError('a size like "640x352"', node.line)
    return [float(side) for side in match.groups()]


def _masks(metadata: JsonValue) -> list[tuple[int, JsonValue]]:
    """Return each mask with the width of its grid, finest head first."""
    masks = []
    if found := metadata.get("anchor_masks"):
        for name, mask in found.typed(dict, "an object").items():
            if not re.fullmatch(r"side[1-9][0-9]{0,8}", name):
                raise ShapeError('a name like "side80"', mask.line)
            masks.append((int(name[4:]), mask))
    return sorted(masks, key=lambda pair: -pair[0])
