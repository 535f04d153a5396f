"""The kinds of detection head, and the formulas that decode them."""

from typing import NamedTuple

from .wording import excerpt


class Formula(NamedTuple):
    """How a head's entries become a box."""

    name: str
    summary: str
    squared: bool = False  # every entry passes a logistic, and sizes are then squared; else they pass exp()
    activated: bool = False  # the head's input has passed that logistic already
    uncertain: bool = False  # an uncertainty follows each of x, y, w and h


REGION = Formula("region", "size = anchor * exp(t); classes by softmax if `softmax`, else by sig")
YOLO = Formula("yolo", "size = anchor * exp(t)")
NEW_COORDS = Formula(
    "new_coords", "size = anchor * (2 * sig(t))^2; the layer before has applied every sig already", True, True
)
GAUSSIAN = Formula("gaussian", f"{YOLO.summary}; x, y, w and h are each followed by an uncertainty", uncertain=True)
SQUARED = Formula("yolov5", "size = anchor * (2 * sig(t))^2", squared=True)
FORMULAS = (REGION, YOLO, NEW_COORDS, GAUSSIAN, SQUARED)


class Decoding(NamedTuple):
    """How a head's tensor is laid out, and which formula turns it into boxes."""

    formula: Formula = SQUARED
    scale_x_y: float = 2.0
    softmax: bool = False
    centre_shift: float = 0.0  # from the point that x and y give to the box's centre, in box sizes
    box_entries: int = 4  # before objectness
    extra_entries: int = 0  # after the classes
    nms_power: float | None = None  # NMS takes this power of the centres' distance off the IoU, as DIoU does
    refusal: str | None = None  # why the formula does not describe this head

    def entries(self, classes: int) -> int:
        return self.box_entries + 1 + classes + self.extra_entries


class HeadKind(NamedTuple):
    """What the name of a head's layer tells of it."""

    decoding: Decoding = Decoding()  # unless the head's own settings say otherwise
    in_cells: bool = False  # it lists only its own anchors, in grid cells
    script: str | None = "train.py"  # that trains it, for a yaml; None if it needs more than boxes
    inputs_per_head: int = 1  # the others only help in training


CFG_HEADS = {
    "region": HeadKind(Decoding(REGION, 1), in_cells=True),
    "yolo": HeadKind(Decoding(YOLO, 1)),
    "Gaussian_yolo": HeadKind(Decoding(GAUSSIAN, 1, box_entries=8)),
}
YAML_HEADS = {
    "Detect": HeadKind(),
    "Segment": HeadKind(Decoding(extra_entries=32), script=None),
    "IDetect": HeadKind(),
    "IAuxDetect": HeadKind(inputs_per_head=2, script="train_aux.py"),
    "IBin": HeadKind(Decoding(refusal="IBin predicts sizes in bins")),
    "IKeypoint": HeadKind(Decoding(refusal="IKeypoint joins keypoints to its boxes"), script=None),
}


def module_kind(name: str) -> HeadKind:
    """Return the kind of a YOLOv5 model's head, or of a fork's."""
    return YAML_HEADS.get(name) or HeadKind(Decoding(refusal=f"{excerpt(name)} is a fork's own head"))
