"""The groups of flags that several commands share. A flag that is not given is None, so defaults have one home."""

from argparse import ArgumentParser
from typing import Any, get_args

from ..core.options import FitOptions, Method, SearchOptions
from ..trainers import TRAINERS
from .settings import SETTINGS, dest_of


class Group:
    """One titled group in a command's help."""

    def __init__(self, parser: ArgumentParser, title: str) -> None:
        self.arguments = parser.add_argument_group(title)

    def add(self, name: str, help_text: str) -> None:
        """Add a flag of the table of settings."""
        setting = SETTINGS[name]
        options: dict[str, Any] = {"action": "store_true"}
        if setting.parse is not None:
            action = "append" if setting.repeats else "store"
            options = {"action": action, "type": setting.parse, "choices": setting.choices, "metavar": setting.metavar}
        self.arguments.add_argument(f"--{name}", dest=dest_of(name), default=None, help=help_text, **options)


def add_configs(parser: ArgumentParser) -> None:
    """Add any number of configs."""
    help_text = "Darknet cfg or model yaml files. Default: those in the project file."
    parser.add_argument("configs", nargs="*", metavar="CONFIG", help=help_text)


def add_model(parser: ArgumentParser, size_help: str | None = None) -> Group:
    """Add what a config may not specify."""
    group = Group(parser, "the model")
    group.add("trainer", f"One of {', '.join(TRAINERS)}. Default: alexeyab for a cfg. A yaml's layers tell which.")
    if size_help:
        group.add("size", size_help)
    group.add("strides", "Stride of each head, in file order. Needed only when it cannot be detected.")
    return group


UNITS_HELP = "The unit of the anchors in a source file or plain list. Default: what its numbers suggest."
SIZE_HELP = "The network's input. Default: the file's own, or 640 for a yaml."


def add_labels(parser: ArgumentParser) -> Group:
    """Add the label sources."""
    group = Group(parser, "the labels")
    group.add("labels", "An image list, .data file, data yaml, or a labelling tool's export. May be repeated.")
    group.add("images", "Where the images are, if they are not near the labels.")
    group.add("skip-difficult", "Leave out Pascal VOC's difficult objects.")
    group.add("skip-bad", "Skip malformed rows and files, and count them.")
    return group


def add_missing_data(group: Group) -> None:
    """Add the flag for machines without the data."""
    group.add("allow-missing-data", "Pass with a warning if the data is not on this machine.")


def add_fitting(parser: ArgumentParser) -> Group:
    """Add what counts as a good fit."""
    group = Group(parser, "the fit")
    group.add("resize", "How training brings an image to the input's size. Default: as the trainer does.")
    group.add("image-size", "The size of images that are not on disk.")
    group.add("min-size", f"Leave out boxes with both sides under this. Default: {FitOptions.min_size:g}.")
    group.add("metric", "The score to maximise. Default: fitness for a yaml, else iou.")
    group.add("anchor-t", f"YOLOv5's anchor_t. Default: {FitOptions.anchor_t:g}.")
    group.add("decimals", "Decimals of anchors in pixels. Default: 0. Grid cells get 4.")
    group.add("plot", "Draw the fit as a png, svg or pdf file.")
    return group


def add_staleness(group: Group) -> None:
    """Add how anchors reach the heads, and when they are stale."""
    group.add("assign", "Fit each head to its own sizes (the default), or fit once and assign by area.")
    group.add("tolerance", f"Anchors are stale if a new fit scores this much more. Default: {FitOptions.tolerance:g}.")


def add_search(parser: ArgumentParser) -> None:
    """Add the choice of search."""
    group, default = Group(parser, "the search"), SearchOptions()
    group.add("method", f"One of {', '.join(get_args(Method))}. Default: {default.method}.")
    group.add("seed", f"Seed of the search's random choices. Default: {default.seed}.")
    group.add("generations", f"How many mutations the genetic method tries. Default: {default.generations}.")
    group.add("tol", f"k-means stops when its centres move less than this. Default: {default.tol:g}.")


def add_problems(parser: ArgumentParser) -> Group:
    """Add what to do about problems. A project file cannot ask for fixes, so that a hook never writes."""
    group = Group(parser, "problems")
    group.add("strict", "Fail on warnings too.")
    group.add("ignore", "Leave out problems with this code. May be repeated.")
    add = group.arguments.add_argument
    add("--fix", action="store_true", help="Apply each fix whose intent is certain, after writing a backup.")
    add("--diff", dest="show_fixes", action="store_true", help="Print those fixes as a diff, and write nothing.")
    return group


def add_output(parser: ArgumentParser) -> None:
    """Add the flags that every command has."""
    group = Group(parser, "output")
    group.add("json", "Print one JSON object per line instead of the report.")
    group.add("output-format", "github prints problems as workflow annotations.")
    group.add("quiet", "Hide progress bars and warnings.")
