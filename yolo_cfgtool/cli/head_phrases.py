"""What reports say about a config's heads: their cost, a change to them, and those that no box needs."""

from collections.abc import Sequence

from ..commands.heads import strides_of, unchanged_layers
from ..models.model import Config, Cost, require_trainable


def listed(strides: Sequence[int]) -> str:
    return ",".join(map(str, strides))


def cost_text(cost: Cost) -> str:
    predictions = "unknown" if cost.predictions is None else f"{cost.predictions:,} predictions"
    return predictions if cost.bflops is None else f"{predictions}, {cost.bflops:.1f} BFLOPs"


def changed_heads(before: Config, after: Config) -> list[str]:
    """Give the cost before and after a change of heads, and how far pretrained weights fit. Empty for no change."""
    if strides_of(before) == strides_of(after):
        return []
    count = unchanged_layers(require_trainable(before), require_trainable(after))
    weights = f"Pretrained weights still fit layers 0 to {count - 1}."
    if after.program.cuts_weights:
        weights += f" Cut them there with `darknet partial OLD.cfg OLD.weights start.weights {count}`."
    return [
        f"Heads before: strides {listed(strides_of(before))}, with {cost_text(before.cost())} per image.",
        f"Heads after: strides {listed(strides_of(after))}, with {cost_text(after.cost())} per image.",
        weights,
        "Other heads can raise or lower mAP. Compare the result with the old model, class by class.",
    ]


def unneeded_heads(config: Config, needed: Sequence[int] | None) -> list[str]:
    """Name the heads that no box needs."""
    if not needed:
        return []
    others = [str(stride) for stride in strides_of(config) if stride not in needed]
    heads = f"the head at stride {others[0]}" if len(others) == 1 else f"the heads at strides {' and '.join(others)}"
    return [
        f"No box has the size for {heads}. To run faster, try `yolo-cfgtool update` with `--heads {listed(needed)}`."
    ]
