"""The commands and their flags. Flags that the library also takes have no default here, so each has one home."""

from __future__ import annotations

import argparse
import re

from .. import __version__, defaults
from ..anchors.assign import ASSIGNMENTS
from ..anchors.search import METHODS, METRICS
from ..arguments import RESIZES
from ..model import Size

PROGRAM = "yolo-cfgtool"


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=PROGRAM,
        allow_abbrev=False,
        description="Fit YOLO anchors to your labels and write them into a darknet cfg or YOLOv5 yaml.",
        epilog="Exit status: 0 fine; 1 stale anchors or lint errors; 2 could not do the job.",
    )
    parser.add_argument("--version", action="version", version=f"{PROGRAM} {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
        added.add_argument("--json", action="store_true", help="print one JSON object per line instead of the report")
        added.add_argument("--quiet", action="store_true", help="hide progress bars and warnings")
        return added

    _update(command("update", "fit anchors and write them into the config"))
    _check(command("check", "tell whether the config's anchors still fit the labels; never writes"))
    _lint(command("lint", "tell whether the config is consistent; needs no labels"))
    _show(command("show", "print a config's heads and anchors"))
    _anchors(command("anchors", "fit anchors without a config"))
    return parser


def _update(parser: argparse.ArgumentParser) -> None:
    _configs(parser)
    _fitting(parser)
    _staleness(parser)
    _search(parser)
    group = parser.add_argument_group("what to write")
    group.add_argument("--force", action="store_true", help="refit even if the anchors are not stale")
    group.add_argument("--num", type=int, metavar="K", help="change the total number of anchors")
    group.add_argument("--classes", type=int, metavar="N", help="set the number of classes, and filters with it")
    where = group.add_mutually_exclusive_group()
    where.add_argument("--diff", action="store_true", help="print a unified diff and write nothing")
    where.add_argument("-o", dest="output", metavar="FILE", help="write to FILE and leave the config as it is")


def _check(parser: argparse.ArgumentParser) -> None:
    _configs(parser)
    _fitting(parser)
    _staleness(parser)
    parser.add_argument("--allow-missing-data", action="store_true", help="pass, with a notice, if the data is absent")


def _lint(parser: argparse.ArgumentParser) -> None:
    _configs(parser)
    parser.add_argument("--strict", action="store_true", help="fail on warnings too")
    parser.add_argument("--ignore", action="append", default=[], metavar="CODE", help="leave out; may be repeated")


def _show(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("configs", nargs=1, metavar="CONFIG", help="a darknet cfg or YOLOv5 model yaml")
    parser.add_argument(
        "--format", choices=("table", "json", "c"), default="table", help="c is a header for a post-processor"
    )
    parser.add_argument("--size", type=_size, metavar="N|WxH", help="network input (default: [net]; 640 for a yaml)")


def _anchors(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--num", type=_counts, default="9", metavar="K", help="anchors, or a range such as 3-12 (default: 9)")
    add("--stride", type=float, metavar="S", help="print grid cells of S pixels, as [region] takes them")
    add("-o", dest="output", metavar="FILE", help="write the anchors on one line and the mean IoU on the next")
    _fitting(parser)
    _search(parser)


def _configs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("configs", nargs="+", metavar="CONFIG", help="darknet cfg or YOLOv5 model yaml files")


def _fitting(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("labels").add_argument
    sources = "image list, .data file, data yaml, folder, Pascal VOC or COCO JSON; may be repeated"
    add("--labels", action="append", required=True, metavar="SOURCE", help=sources)
    add("--size", type=_size, metavar="N|WxH", help="network input (default: [net]; 640 for a yaml; else 416)")
    add("--resize", choices=RESIZES, help="how training brings an image to that size (default: as the config implies)")
    add("--image-size", type=_size, metavar="WxH", help="the size of images that are not on disk")
    add(
        "--min-size",
        type=float,
        metavar="PX",
        help=f"leave out boxes with both sides under this (default: {defaults.MIN_SIZE:g})",
    )
    add("--skip-difficult", action="store_true", help="leave out Pascal VOC's difficult objects")
    add("--skip-bad", action="store_true", help="go on past malformed label rows and files")
    add = parser.add_argument_group("fit").add_argument
    add("--metric", choices=METRICS, help="the score to maximise (default: fitness for a yaml, else iou)")
    add("--anchor-t", type=float, metavar="T", help=f"YOLOv5's anchor_t (default: {defaults.ANCHOR_T:g})")
    add("--decimals", type=int, metavar="N", help="of anchors in pixels (default: 0); grid cells get 4")
    add("--plot", metavar="FILE", help="draw the fit as a png, svg or pdf file")


def _staleness(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("heads and staleness").add_argument
    add("--assign", choices=ASSIGNMENTS, help="fit each head to its own sizes (default), or deal one fit out by area")
    add(
        "--tolerance",
        type=float,
        metavar="X",
        help=f"stale if the search wins by more than this (default: {defaults.TOLERANCE:g})",
    )


def _search(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("search").add_argument
    add("--method", choices=METHODS, metavar="NAME", help=f"{', '.join(METHODS)} (default: best)")
    add("--seed", type=int, metavar="N", help="of the search's random choices (default: 0)")
    add(
        "--generations", type=int, metavar="N", help=f"mutations that genetic tries (default: {defaults.GENERATIONS:g})"
    )
    add("--tol", type=float, metavar="PX", help=f"Lloyd's loop ends when centres move less (default: {defaults.TOL:g})")


def _counts(text: str) -> range:
    match = re.fullmatch(r"\s*(\d{1,18})(?:\s*-\s*(\d{1,18}))?\s*", text)
    if not match or int(match[2] or match[1]) < int(match[1]):
        raise argparse.ArgumentTypeError(f"{text!r} is no count; write it as 9, or as a rising range like 3-12")
    return range(int(match[1]), int(match[2] or match[1]) + 1)


def _size(text: str) -> Size:
    match = re.fullmatch(r"\s*(\d{1,9})(?:\s*[xX\u00d7]\s*(\d{1,9}))?\s*", text)
    if not match:
        raise argparse.ArgumentTypeError(f"{text!r} is no size; write it as 416 or 640x480")
    return int(match[1]), int(match[2] or match[1])
