"""A plain list of anchors in pixels, finest head first. It tells no heads, so alone it is shown in threes."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import cast

import numpy as np
from lark import Token
from lark.exceptions import UnexpectedInput

from ...core.errors import ConfigError
from ...core.head_order import finest_first
from ...core.problems import Rule
from ...core.spans import Span, apply_edits, renumber
from ...core.types import Floats
from ..grammars import parser_for
from ..model import Config
from ..source import Source
from . import Setting, SettingHead, setting_config

FIXED_MASKS = Rule(
    "fixed-masks",
    "warning",
    "warning",
    "A plain list has six anchors, which keras-yolo3 assigns to the heads in its own way.",
    bad="anchor_mask = [[3,4,5], [1,2,3]]",
    good="anchor_mask = [[3,4,5], [0,1,2]]",
)

_USUAL = 3


def _numbers(text: str, path: str) -> list[Token]:
    try:
        numbers = cast("list[Token]", parser_for("deployment", "anchor_list.lark").parse(text).children)
    except UnexpectedInput as error:
        raise ConfigError(
            "is no plain list of anchors; give only numbers, with commas or line breaks", path, error.line
        ) from None
    # `anchors -o` writes the mean IoU on a second line.
    return numbers[:-1] if len(numbers) % 2 and [each.line for each in numbers[-2:]] == [1, 2] else numbers


class AnchorList(Setting):
    def rewrite(self, anchors: Sequence[Floats] | None, classes: int | None) -> str:
        numbers, values = _numbers(self.text, self.path), np.array(self.heads[0].listed)
        for head, own in zip(self.heads, anchors or (), strict=False):
            if len(own) != len(head.mask):
                raise ConfigError(
                    f"its {len(values)} anchors do not correspond to the reference's; write the list anew", self.path
                )
            values[list(head.mask)] = own
        spans = [Span(each.start_pos or 0, each.end_pos or 0) for each in numbers]
        return apply_edits(self.text, renumber(spans, list(map(float, numbers)), values.ravel().tolist()))

    def like(self, other: Config) -> Config:
        """The list on the other file's heads, if it has as many anchors. Masks that skip or share one are followed."""
        listed, heads = self.heads[0].listed, [other.heads[index] for index in finest_first(other.heads)]
        masks = [head.mask for head in heads]
        if len(heads[0].listed) != len(listed) or sorted(chain(*masks)) == list(range(len(listed))) or heads[0].fault:
            ends = list(itertools.accumulate(map(len, masks)))
            masks = [tuple(range(end - len(mask), end)) for mask, end in zip(masks, ends, strict=True)]
            if ends[-1] != len(listed):
                return self
        numbers, warnings = _numbers(self.text, self.path), []
        if masks == [(0, 1, 2), (3, 4, 5)] and numbers[-1].line == 1:
            what = f"if {self.path} is for keras-yolo3, that gives its finer head anchors 1,2,3, not 0,1,2"
            warnings.append(FIXED_MASKS.notice(what, "change `anchor_mask` in its code"))
        dealt = tuple(
            replace(self.heads[0], mask=mask, line=numbers[2 * mask[0]].line, stride=None, grid=None) for mask in masks
        )
        return replace(self, heads=dealt, warnings=tuple(warnings))


def read(source: Source) -> Config:
    numbers = _numbers(source.plain_text(), source.path)
    total = len(numbers) // 2
    slots = max(total, 1) if total % _USUAL else _USUAL
    heads = [
        SettingHead(range(start, start + slots), None, numbers[2 * start].line or 1) for start in range(0, total, slots)
    ]
    return setting_config(AnchorList, source, "anchor-list", list(map(float, numbers)), heads)
