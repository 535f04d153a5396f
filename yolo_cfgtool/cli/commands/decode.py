import argparse
import re
from argparse import ArgumentParser
from typing import get_args

from ...commands.decode import DTYPES, decode_dumps
from ...core.options import DecodeOptions, Layout, Thresholds
from ...core.types import Resize
from .. import FINE, FOUND
from ..flags import add_size, add_trainer, parse_numbers, parse_size
from ..job import Job
from ..output.decode_report import decode_record, decode_report


def add_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("configs", nargs=1, metavar="CONFIG", help="a config or trained model")
    add("dumps", nargs="+", metavar="DUMP", help="a .npy or a file of raw bytes per head, in file order; or one .npz")
    add("--against", metavar="FILE", help="your own boxes, as rows of `cx cy w h score class`; says why they differ")
    add("--threshold", type=float, metavar="X", help=f"the lowest score (default: {Thresholds.threshold:g})")
    add("--nms", type=float, metavar="X", help=f"the IoU above which a box is suppressed (default: {Thresholds.nms:g})")
    add_trainer(parser)
    add_size(parser)
    add("--image-size", type=parse_size, metavar="WxH", help="give boxes in pixels of this image (default: the input)")
    add("--resize", choices=get_args(Resize), help="how that image was brought to the input (default: the trainer's)")
    add = parser.add_argument_group("the dumps").add_argument
    add("--activated", action=argparse.BooleanOptionalAction, help="whether the values have passed the logistic")
    add("--layout", choices=get_args(Layout), help="the order of the axes (default: nchw; ahwe for five axes)")
    add("--dtype", choices=DTYPES, metavar="TYPE", help=f"of raw bytes: {', '.join(DTYPES)} (default: the first)")
    add("--scale", type=parse_numbers, metavar="X", help="of quantised values: one, or one per head with commas")
    add("--zero-point", type=parse_numbers, metavar="N", help="likewise (default: 0)")
    # Else argparse takes the zero points -3,-5 for a flag.
    parser._negative_number_matcher = re.compile(r"-\d")


def run(job: Job) -> int:
    flags, config = job.flags, job.config()
    decoded = decode_dumps(
        config, flags.dumps, flags.dtype, flags.against, job.options(DecodeOptions), job.options(Thresholds)
    )
    job.console.warn(config.warnings)
    if job.console.as_json:
        job.console.record(decode_record(decoded, config))
    else:
        job.console.lines(decode_report(decoded, flags.against))
    return FOUND if decoded.problems else FINE
