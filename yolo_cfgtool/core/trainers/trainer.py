"""How a trainer behaves, as far as this tool needs to know."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ..rules import Finding, Rule, Severity
from ..types import Floats, MetricName, Pair, Resize, Size
from .dialects import Dialect

Family = Literal["darknet", "yolov5"]  # which files make a project, and how they are read


class Outcome(NamedTuple):
    does: str
    severity: Severity = "error"


STOPS = Outcome("stops")
OPENCV_FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WebP", "PNM")


@dataclass(frozen=True, eq=False, repr=False)
class Trainer:
    name: str
    title: str
    family: Family
    outcomes: Mapping[Rule, Outcome | None]  # what it makes of a finding; None if nothing comes of it

    # Anchors
    metric: MetricName  # what it matches boxes to anchors by
    resize: Resize
    letterbox_scale: Callable[[Floats, Floats], Floats]  # of (images, 2) sizes and the input's
    floors_letterbox: bool = False  # the image's shorter side becomes whole pixels
    equal_heads: bool = False  # every head has as many anchors
    drops_unmatched: bool = False  # a box that is unlike every anchor trains nothing
    autoanchor: bool = False
    orders_by_one_anchor: bool = False  # its order check compares the first and last anchor, not whole rows
    one_class_is_objectness: bool = False  # as the score

    # Configs
    dialect: Dialect = field(default_factory=Dialect)
    own_modules: str = ""  # a pattern for the yaml modules that only this trainer has
    torch_conv2d: bool = False  # nn.Conv2d starts with its input channels
    size_flag: str = ""  # where the input size is no part of the config
    config_flag: str = ""  # without which training takes the anchors of the weights that it starts from

    command: tuple[str, ...] = ()  # that trains, with {data}, {config} and {side} to fill in

    # Data
    label_path: Callable[[str], str] = str  # of an image's path, as listed
    image_formats: tuple[str, ...] = OPENCV_FORMATS
    turned_orientations: tuple[int, ...] = (5, 6, 7, 8)  # of EXIF, for which it swaps width and height
    smallest_image: int = 1
    loads_cut_jpegs: bool = True
    reads_folders: bool = False  # as a split; else only lists
    smallest_box: Callable[[Size], Pair] = lambda size: (0, 0)  # as shares of the image, for an input size
    most_boxes: Callable[[bool], int | None] = lambda in_cells: None  # per image, by the last head's kind
    polygon_columns: int | None = None  # a row with more makes every row of its file a polygon
    strict_rows: bool = False  # an empty line or a repeated row loses the image
    trains_single_images: bool = False  # it accepts batch=1
    validates: bool = True  # it reads the validation split and the names while it trains
    roots_paths: bool = False  # it reads a data yaml's `path`, and makes the splits absolute
    needs_class_count: bool = False  # a data yaml's `nc`

    def judge(self, findings: Iterable[Finding]) -> list[Finding]:
        """Those that matter to this trainer, each with what it does about it."""
        judged = []
        for finding in findings:
            if finding.rule not in self.outcomes or finding.severity:
                judged.append(finding._replace(severity=finding.severity or finding.rule.severity))
            elif outcome := self.outcomes[finding.rule]:
                judged.append(
                    finding._replace(what=f"{finding.what}, so {self.title} {outcome.does}", severity=outcome.severity)
                )
        return judged
