"""What YOLOv5's AutoAnchor will make of a config when training starts."""

from collections.abc import Iterator
from typing import NamedTuple

from ..anchors.recall import unmatched
from ..core import codes
from ..core.model import Fit
from ..core.problems import Problem
from ..models.model import Config
from .scaling import Boxes
from .staleness import ENOUGH_RECALL


class AutoAnchor(NamedTuple):
    """What AutoAnchor will do. `recall` is over all boxes, and is None without usable anchors."""

    recall: float | None  # None without usable anchors

    @property
    def keeps(self) -> bool:
        """Whether it leaves the anchors as they are."""
        return self.recall is not None and self.recall > ENOUGH_RECALL


def autoanchor_of(config: Config, fit: Fit | None, boxes: Boxes, anchor_t: float) -> AutoAnchor | None:
    """Predict AutoAnchor, if the trainer has it. It also counts the small boxes that the fit leaves out."""
    if not config.trainer_record.autoanchor:
        return None
    if fit is None:
        return AutoAnchor(None)
    matched = fit.recall * len(boxes.sizes) + len(boxes.small) - len(unmatched(fit.anchors, boxes.small, anchor_t))
    return AutoAnchor(matched / (len(boxes.sizes) + len(boxes.small) + boxes.skipped["empty"]))


def autoanchor_warnings(autoanchor: AutoAnchor | None) -> Iterator[Problem]:
    """Warn if AutoAnchor will not keep the anchors."""
    if autoanchor and not autoanchor.keeps:
        why = "There are no usable anchors"
        hint = "Write anchors with `yolo-cfgtool update`. Until then, do not train with --noautoanchor."
        if autoanchor.recall is not None:
            why = f"The recall over all boxes is {autoanchor.recall:.4f}, not above {ENOUGH_RECALL}"
            hint = "Train with --noautoanchor to keep these, or deploy with the checkpoint's."
        yield codes.AUTOANCHOR.notice(f"{why}, so AutoAnchor will try to put its own into the checkpoint.", hint)
