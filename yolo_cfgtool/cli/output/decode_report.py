"""What `decode` prints."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...core.wording import counted
from ...decoding.detections import Detections
from ...models.model import Config
from .phrases import table
from .records import Record

if TYPE_CHECKING:
    from ...commands.decode import Decoded


def decode_report(decoded: Decoded, against: str | None) -> list[str]:
    if against is not None:
        agrees = f"{against}: agrees with the reference, which has {counted(len(decoded.boxes), 'box')}"
        return [] if decoded.problems else [agrees]
    rows = [
        [*(f"{value:.2f}" for value in box["xywh"]), f"{box['score']:.4f}", str(box["class"])]
        for box in _boxes(decoded.boxes)
    ]
    return table([["cx", "cy", "w", "h", "score", "class"], *rows])


def decode_record(decoded: Decoded, config: Config) -> Record:
    problems = [problem.to_dict() for problem in decoded.problems]
    return {
        "config": config.path,
        "trainer": config.trainer,
        "boxes": _boxes(decoded.boxes),
        "problems": problems,
        "warnings": [warning.to_dict() for warning in (*config.warnings, *decoded.warnings)],
    }


def _boxes(found: Detections) -> list[Record]:
    rows = zip(found.xywh.round(4).tolist(), found.best_scores.tolist(), found.class_ids.tolist(), strict=True)
    return [{"xywh": xywh, "score": round(score, 6), "class": class_id} for xywh, score, class_id in rows]
