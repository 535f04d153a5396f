"""The `decode` command."""

import argparse
import re
from argparse import ArgumentParser

from ...commands.decode import Against, decode_dumps
from ...core.options import DTYPES, DecodeOptions, Thresholds
from .. import FINE, FOUND
from ..flags import (
    SIZE_HELP,
    Group,
    add_model,
)
from ..job import Job
from ..output.decode_report import decode_record, decode_report

EXAMPLES = ("best.pt heads.npz --image-size 1920x1080", "yolov4-tiny.cfg out0.bin out1.bin --against my-boxes.txt")


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument("configs", nargs=1, metavar="CONFIG", help="A config or a trained model.")
    dumps = "A .npy file or a file of raw bytes for each head, in file order, or one .npz file."
    parser.add_argument("dumps", nargs="+", metavar="DUMP", help=dumps)
    add_model(parser, SIZE_HELP)
    boxes = Group(parser, "the boxes")
    boxes.add("against", "A file of your own boxes. The command says why they differ.")
    boxes.add(
        "box-format", "Its columns: the box in pixels, score and class, or detect.py's rows for yolo. Default: cxcywh."
    )
    boxes.add("require-nms", "Fail if your boxes are not suppressed.")
    boxes.add("threshold", f"The lowest score. Default: {Thresholds.threshold:g}.")
    boxes.add("nms", f"The IoU above which a box is suppressed. Default: {Thresholds.nms:g}.")
    boxes.add("image-size", "Give boxes in pixels of an image of this size. Default: the network's input.")
    boxes.add("resize", "How that image was brought to the input's size. Default: as the trainer does.")
    group = Group(parser, "the dumps")
    group.arguments.add_argument(
        "--activated",
        action=argparse.BooleanOptionalAction,
        help="Whether the values have passed the logistic function.",
    )
    group.add("layout", "The order of the axes. Default: nchw, or ahwe for five axes.")
    group.add("dtype", f"The type of raw bytes: {', '.join(DTYPES)}. Default: {DTYPES[0]}.")
    group.add("scale", "The scale of quantised values: one, or one for each head with commas.")
    group.add("zero-point", "Their zero point, likewise. Default: 0.")
    # Else argparse takes the zero points -3,-5 for a flag.
    parser._negative_number_matcher = re.compile(r"-\d")


def run(job: Job) -> int:
    flags, config = job.flags, job.config()
    against = None if flags.against is None else Against(flags.against, flags.box_format, bool(flags.require_nms))
    decoded = decode_dumps(
        config, flags.dumps, flags.dtype, against, job.options(DecodeOptions), job.options(Thresholds)
    )
    job.console.warn([*config.warnings, *decoded.warnings])
    if job.console.as_json:
        job.console.record(decode_record(decoded, config))
    else:
        job.console.problems(decoded.problems)
        job.console.prose(decode_report(decoded, flags.against))
    return FOUND if decoded.problems else FINE
