"""Hailo's NMS settings."""

from collections.abc import Sequence
from itertools import chain

from ...core.spans import apply_edits
from ...core.types import Floats
from ..model import Config, Editor
from ..source import Source
from . import SettingHead, setting_config, whole_pixels
from .json_tree import ShapeError, parse_json, reading_json


def _rewrite(config: Config, anchors: Sequence[Floats] | None, classes: int | None) -> str:
    text = config.text
    root = parse_json(text, config.path)
    edits = root["classes"].set_to(text, classes) if classes else []
    for decoder, head_anchors in zip(root["bbox_decoders"].items, anchors or (), strict=False):
        edits += decoder["w"].set_to(text, head_anchors[:, 0].tolist())
        edits += decoder["h"].set_to(text, head_anchors[:, 1].tolist())
    return apply_edits(text, edits)


_EDITOR = Editor(_rewrite, storable=whole_pixels, whole_anchors=True)


def read(source: Source) -> Config:
    """Read the settings."""
    with reading_json(source) as root:
        values: list[float] = []
        heads = []
        for decoder in root["bbox_decoders"].items:
            widths, heights = decoder.numbers_at("w"), decoder.numbers_at("h")
            if len(widths) != len(heights):
                raise ShapeError("a height for each width", decoder.line)
            mask = range(len(values) // 2, len(values) // 2 + len(widths))
            line = (decoder.get("w") or decoder).line
            heads.append(SettingHead(mask, decoder["stride"].number, line))
            values += chain.from_iterable(zip(widths, heights, strict=True))
        if len(dims := root.numbers_at("image_dims")) not in (0, 2):
            raise ShapeError("a height and a width", root["image_dims"].line)
        return setting_config(source, "hailo", _EDITOR, values, heads, root.number_at("classes"), dims[::-1])
