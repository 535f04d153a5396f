"""What `decode` prints."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...core.types import Record
from ...core.wording import counted
from ...models.model import Config
from .phrases import table

if TYPE_CHECKING:
    from ...commands.decode import Decoded


def decode_report(decoded: Decoded, against: str | None) -> list[str]:
    if against is not None:
        agrees = f"{against}: agrees with the reference, which has {counted(len(decoded.boxes), 'box')}"
        return [] if decoded.problems else [agrees]
    rows = [
        [*(f"{value:.2f}" for value in box["xywh"]), f"{box['score']:.4f}", str(box["class"])]
        for box in decoded.boxes.to_dict()["boxes"]
    ]
    return table([["cx", "cy", "w", "h", "score", "class"], *rows])


def decode_record(decoded: Decoded, config: Config) -> Record:
    problems = [problem.to_dict() for problem in decoded.problems]
    return {
        "config": config.path,
        "trainer": config.trainer,
        "boxes": decoded.boxes.to_dict()["boxes"],
        "problems": problems,
        "warnings": [warning.to_dict() for warning in (*config.warnings, *decoded.warnings)],
    }
