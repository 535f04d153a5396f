"""The usual mistakes, each with what it changes and how to fix it."""

from collections.abc import Iterator
from typing import Any, NamedTuple, get_args

import numpy as np

from ...core import codes
from ...core.placement import Placement
from ...core.problems import Code, Problem
from ...core.types import Resize
from ...core.wording import format_pairs, format_size
from .evidence import Evidence
from .scene import Scene, Sigmoids, Variant
from .sizes import wrong_input_size

_SIGMOID_PARTS = {
    "every value": Sigmoids._fields,
    "objectness and the class scores": ("objectness", "classes"),
    "objectness": ("objectness",),
    "the class scores": ("classes",),
    "the centre": ("centre",),
    "the centre and the size": ("centre", "size"),
    "the box and objectness": ("centre", "size", "objectness"),
}
_USUAL_SCALES = (1, 2, 1.05, 1.1, 1.2)


class Mistake(NamedTuple):
    """One usual mistake in a port, and how it is reported."""

    change: dict[str, Any]  # to a Variant
    problem: Problem


def usual_mistakes(evidence: Evidence) -> list[Mistake]:
    """Return each mistake that is worth trying on these boxes."""
    scene = evidence.scene
    return [
        *_formula_mistakes(scene),
        *_placement_mistakes(evidence),
        *_sigmoid_mistakes(scene),
        *_class_mistakes(evidence),
    ]


def _mistake(kind: Code, what: str, hint: str, **change: Any) -> Mistake:
    return Mistake(change, kind.on_line(None, what, hint))


def _formula_mistakes(scene: Scene) -> Iterator[Mistake]:
    decodings = [head.decoding for head in scene.config.heads]
    scales = list(dict.fromkeys(decoding.scale_x_y for decoding in decodings))
    listed = ", ".join(f"{scale:g}" for scale in scales) + (" by head" if len(scales) > 1 else "")
    hint = f"Use (cell + s * sigmoid(t) - (s - 1) / 2) * stride, with s = {listed}."
    for scale in _USUAL_SCALES:
        if scales != [scale]:
            yield _mistake(codes.SCALE_X_Y, f"Your centres are those of scale_x_y = {scale:g}.", hint, scale_x_y=scale)
    if max(scales) > 1:
        yield _mistake(codes.SCALE_X_Y, "Your centres leave out the term - (s - 1) / 2.", hint, recentres=False)
    exponential = "anchor * exp(t)"
    squared = "anchor * (2 * sigmoid(t))^2"
    used, right = (exponential, squared) if decodings[0].formula.squared else (squared, exponential)
    yield _mistake(codes.SIZE_FORMULA, f"Your sizes are {used}.", f"Use {right}.", other_size_formula=True)
    hint = "Add the column to x, and the row to y."
    yield _mistake(codes.TRANSPOSED, "Your boxes have row and column swapped.", hint, transposed=True)
    hint = "Give centre x, centre y, width and height."
    yield _mistake(codes.TWO_CORNERS, "Your rows hold two corners.", hint, columns="corners")
    yield _mistake(codes.CORNERS, "Your rows start with the top left corner.", hint, columns="top-left")
    what = "Your code takes the centre for the top left corner, so each box lies half its size too far right and down."
    yield _mistake(codes.CORNERS, what, "Subtract half the size to get that corner.", columns="bottom-right")
    if scene.config.size[0] != scene.config.size[1]:
        what = "Your code has the grid's width and height swapped."
        hint = (
            f"The input is {format_size(scene.config.size)}, width first, and a tensor has its rows before its columns."
        )
        yield _mistake(codes.SWAPPED_GRID, what, hint, swapped_grid=True)
    yield _mistake(codes.OBJECTNESS, "Your scores leave objectness out.", "Multiply them by it.", objectness=False)


def _placement_mistakes(evidence: Evidence) -> Iterator[Mistake]:
    scene = evidence.scene
    image = (int(scene.image[0]), int(scene.image[1]))
    right = scene.placement
    stretch, letterbox = (scene.config.place(image, resize) for resize in get_args(Resize))
    padding = format_pairs([tuple(right.padding)], 2)
    scale = format_pairs([tuple(right.scale)], 4)
    hint = f"Subtract {padding} from the centre, then multiply by {scale}."
    seen = [right]
    for what, other in {
        "Your boxes are still in the network's input.": right._replace(padding=np.zeros(2), inner=right.extent),
        "Your code undoes a stretch, but the image was letterboxed.": stretch,
        "Your code undoes a letterbox, but the image was stretched.": letterbox,
        "Your code undoes a letterbox, and leaves out its padding.": letterbox._replace(padding=np.zeros(2)),
    }.items():
        if not any(_moves_alike(other, known, 1e-6) for known in seen):
            seen.append(other)
            yield _mistake(codes.LETTERBOX, what, hint, placement=other)
    if factor := _factor_of_centres(evidence):
        other = right._replace(padding=right.padding / factor, inner=right.inner / factor)
        if not any(_moves_alike(other, known, 0.02) for known in seen):
            yield Mistake({"placement": other}, wrong_input_size("centre and size", factor, factor, scene))


def _moves_alike(one: Placement, other: Placement, tolerance: float) -> bool:
    return np.allclose([one.padding, one.scale], [other.padding, other.scale], rtol=tolerance, atol=tolerance)


def _factor_of_centres(evidence: Evidence) -> float | None:
    """Estimate by which factor the user's centres are scaled in the input, from boxes that have one likely row."""
    scene = evidence.scene
    right = Variant(scene.placement)
    boxes, rows = evidence.sample_pairs(48, right.scoring)[1]
    padding = scene.placement.padding
    scale = scene.placement.scale
    ratios = (evidence.boxes[boxes, :2] / scale + padding) / (scene.reference_boxes(rows)[:, :2] / scale + padding)
    ratios = ratios[np.abs(ratios[:, 0] / ratios[:, 1] - 1) < 0.01]
    factor = float(np.median(ratios)) if len(ratios) > 2 else 1
    return factor if factor > 0 and abs(factor - 1) > 0.02 else None


def _sigmoid_mistakes(scene: Scene) -> Iterator[Mistake]:
    is_activated = any(head.activated for head in scene.values)
    for part, fields in _SIGMOID_PARTS.items():
        hint = "The outputs have passed it already." if is_activated else "Apply it once."
        twice = Sigmoids(**dict.fromkeys(fields, 2))
        yield _mistake(codes.SIGMOID, f"The logistic function is applied twice to {part}.", hint, sigmoids=twice)
        if not is_activated:
            what = f"The logistic function is not applied to {part}."
            yield _mistake(codes.SIGMOID, what, "Apply it once.", sigmoids=Sigmoids(**dict.fromkeys(fields, 0)))


def _class_mistakes(evidence: Evidence) -> Iterator[Mistake]:
    """Try the classes next to the right ones, and any other offset that the best boxes have in common."""
    scene = evidence.scene
    common = None
    for *_, score, class_id in evidence.boxes[np.argsort(-evidence.boxes[:, 4])[:8]].tolist():
        classes = np.unique(scene.best_classes[np.abs(scene.best_scores - score) <= evidence.score_slack])
        offsets = {int(class_id - right) for right in classes.tolist()}
        common = offsets if common is None else common & offsets
    for offset in dict.fromkeys([1, -1, *sorted((common or set()) - {0}, key=abs)[:2]]):
        what = f"Each of your class ids is {abs(offset)} too {'high' if offset > 0 else 'low'}."
        yield _mistake(
            codes.CLASS_INDEX, what, "Count from 0, at the first value after objectness.", class_offset=offset
        )
