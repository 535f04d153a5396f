"""The flags that several commands share. Those that the library also takes have no default here."""

import argparse
import re
from argparse import ArgumentParser
from collections.abc import Callable
from typing import get_args

from ..core.options import Assign, FitOptions, Method, SearchOptions
from ..core.types import MetricName, Resize, Size
from ..trainers import TRAINERS


def add_configs(parser: ArgumentParser) -> None:
    parser.add_argument(
        "configs", nargs="*", metavar="CONFIG", help="darknet cfg or model yaml files (default: the project file's)"
    )
    add_trainer(parser)


def add_trainer(parser: ArgumentParser) -> None:
    add, names = parser.add_argument, ", ".join(TRAINERS)
    add(
        "--trainer",
        choices=TRAINERS,
        metavar="NAME",
        help=f"{names} (default: alexeyab for a cfg; a yaml's layers tell)",
    )
    add(
        "--strides",
        type=parse_numbers,
        metavar="S,S,S",
        help="of the heads in file order, where a fork's layers hide them",
    )


def add_size(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--size", type=parse_size, metavar="N|WxH", help="network input (default: the file's; 640 for a yaml)"
    )


def add_missing_data(parser: ArgumentParser) -> None:
    parser.add_argument("--allow-missing-data", action="store_true", help="pass, with a notice, if the data is absent")


def add_grading(parser: ArgumentParser) -> None:
    parser.add_argument("--strict", action="store_true", help="fail on warnings too")
    parser.add_argument("--ignore", action="append", metavar="CODE", help="leave out; may be repeated")


def add_labels(parser: ArgumentParser) -> Callable[..., object]:
    """Returns what adds more flags to the same group."""
    add = parser.add_argument_group("labels").add_argument
    sources = "image list, .data file, data yaml, or a labelling tool's export as a file or folder; may be repeated"
    add("--labels", action="append", metavar="SOURCE", help=sources)
    add("--images", metavar="FOLDER", help="where the images are, if they are not near the labels")
    add("--skip-difficult", action="store_true", help="leave out Pascal VOC's difficult objects")
    add("--skip-bad", action="store_true", help="go on past malformed label rows and files")
    return add


def add_fitting(parser: ArgumentParser) -> None:
    add = add_labels(parser)
    add("--size", type=parse_size, metavar="N|WxH", help="network input (default: [net]; 640 for a yaml; else 416)")
    add(
        "--resize",
        choices=get_args(Resize),
        help="how training brings an image to that size (default: as the config implies)",
    )
    add("--image-size", type=parse_size, metavar="WxH", help="the size of images that are not on disk")
    add(
        "--min-size",
        type=float,
        metavar="PX",
        help=f"leave out boxes with both sides under this (default: {FitOptions.min_size:g})",
    )
    add = parser.add_argument_group("fit").add_argument
    add("--metric", choices=get_args(MetricName), help="the score to maximise (default: fitness for a yaml, else iou)")
    add("--anchor-t", type=float, metavar="T", help=f"YOLOv5's anchor_t (default: {FitOptions.anchor_t:g})")
    add("--decimals", type=int, metavar="N", help="of anchors in pixels (default: 0); grid cells get 4")
    add("--plot", metavar="FILE", help="draw the fit as a png, svg or pdf file")


def add_staleness(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("heads and staleness").add_argument
    add(
        "--assign",
        choices=get_args(Assign),
        help="fit each head to its own sizes (default), or deal one fit out by area",
    )
    margin = f"stale if the search wins by more than this (default: {FitOptions.tolerance:g})"
    add("--tolerance", type=float, metavar="X", help=margin)


def add_search(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("search").add_argument
    methods, default = get_args(Method), SearchOptions()
    add("--method", choices=methods, metavar="NAME", help=f"{', '.join(methods)} (default: {default.method})")
    add("--seed", type=int, metavar="N", help=f"of the search's random choices (default: {default.seed})")
    add("--generations", type=int, metavar="N", help=f"mutations that genetic tries (default: {default.generations})")
    add("--tol", type=float, metavar="PX", help=f"Lloyd's loop ends when centres move less (default: {default.tol:g})")


def parse_size(text: str) -> Size:
    match = re.fullmatch(r"\s*(\d{1,9})(?:\s*[xX\u00d7]\s*(\d{1,9}))?\s*", text)
    if not match:
        raise argparse.ArgumentTypeError(f"{text!r} is no size; write it as 416 or 640x480")
    return int(match[1]), int(match[2] or match[1])


def parse_numbers(text: str) -> tuple[float, ...]:
    try:
        return tuple(map(float, text.strip("[]() ").replace(",", " ").split()))
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is no list of numbers; write it as 8,16,32") from None
