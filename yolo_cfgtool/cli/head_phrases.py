"""What reports say about a config's heads: their cost, a change to them, and those that no box needs."""

from collections.abc import Sequence

from ..commands.heads import strides_of
from ..commands.shaping import Shaping
from ..commands.weights import Weights
from ..core.wording import counted, format_size, option
from ..models.model import Config, Cost
from .phrases import table

HOW_TO_CHECK = "Check it with `yolo-cfgtool evaluate NEW --against OLD`."


def listed(strides: Sequence[int]) -> str:
    """Write strides as `--heads` takes them."""
    return ",".join(map(str, strides))


def cost_text(cost: Cost) -> str:
    """Write the cost of one image, as far as it is known."""
    predictions = "unknown" if cost.predictions is None else f"{cost.predictions:,} predictions"
    return predictions if cost.bflops is None else f"{predictions}, {cost.bflops:.1f} BFLOPs"


def changed_heads(before: Config, after: Config) -> list[str]:
    """Give the cost before and after a change of heads. Empty for no change."""
    if strides_of(before) == strides_of(after):
        return []
    return [
        f"Heads before: strides {listed(strides_of(before))}, with {cost_text(before.cost())} per image.",
        f"Heads after: strides {listed(strides_of(after))}, with {cost_text(after.cost())} per image.",
        f"Other heads can raise or lower mAP. {HOW_TO_CHECK}",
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


def chosen_shape(shaping: Shaping | None, config: Config) -> list[str]:
    """Show what `--size auto` chose, and what follows from it."""
    if shaping is None:
        return []
    before, after = shaping.before, shaping.after
    if before.size == after.size:
        return [f"The input stays at {format_size(before.size)}, since no other shape shows the boxes clearly better."]
    rows = [
        [name, format_size(each.size), cost_text(each.cost), "{:.0f}x{:.0f}".format(*each.median_box)]
        for name, each in (("before", before), ("after", after))
    ]
    lines = ["", *table([["", "input", "cost", "median box"], *rows]), ""]
    if config.trainer_record.trains_on_squares:
        width, height = after.size
        more = (max(after.size) / max(before.size)) ** 2
        cost = f" Training then costs {'more' if more > 1 else 'less'}: {more:.1f} times the pixels." * (more != 1)
        lines.append(
            f"Train on squares with `--img {max(after.size)}`, and export with `--img {height} {width}`.{cost}"
        )
    if shaping.fixes_random:
        lines.append(
            f"random=0 is set too, since {config.trainer_record.title} would else train on squares of 320 to 608."
        )
    return [
        *lines,
        "The deployment's input must change too. `yolo-cfgtool compare` finds one that has the old size.",
        f"Another shape can raise or lower mAP. {HOW_TO_CHECK}",
    ]


def carried_weights(weights: Weights, path: str, classes: int) -> list[str]:
    """Say what the starting weights at `path` keep of the old ones."""
    layers = f"{counted(weights.kept_layers, 'layer')} kept and {weights.new_layers} new"
    lines = [f"Wrote {path}, with {layers}.", *(weights.remarks or ["It gives the same boxes as the old weights."])]
    if weights.kept_classes < classes:
        hint = (
            ""
            if weights.kept_classes or weights.remarks
            else f" {option('weights_names')} keeps those of the same name."
        )
        lines.append(f"The scores of {classes - weights.kept_classes} of {counted(classes, 'class')} start anew.{hint}")
    return lines
