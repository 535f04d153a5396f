"""The `decode` command: its flags, and what it prints."""

from __future__ import annotations

import re
from argparse import ArgumentParser
from typing import TYPE_CHECKING

from ..commands.decode import decode_dumps
from ..core.options import ConfigOptions, DecodeOptions, DumpOptions, Thresholds
from ..core.types import Record
from ..core.wording import counted
from ..models.model import Config
from . import FINE, FOUND
from .flags import add_flags
from .job import Job
from .phrases import table

if TYPE_CHECKING:
    from ..commands.decode import Decoded

EXAMPLES = ("best.pt heads.npz --image-size 1920x1080", "yolov4-tiny.cfg out0.bin out1.bin --against my-boxes.txt")


def define(parser: ArgumentParser) -> None:
    parser.add_argument("configs", nargs=1, metavar="CONFIG", help="A config or a trained model.")
    dumps = "A .npy file or a file of raw bytes for each head, in file order, or one .npz file."
    parser.add_argument("dumps", nargs="+", metavar="DUMP", help=dumps)
    add_flags(parser, "the model", ConfigOptions, but="units")
    add_flags(parser, "the boxes", DumpOptions, Thresholds, but="dtype")
    image_size = "Give boxes in pixels of an image of this size. Default: the network's input."
    add_flags(parser, "the dumps", "dtype", DecodeOptions, image_size=image_size)
    parser._negative_number_matcher = re.compile(r"-\d")  # or argparse takes the zero points -3,-5 for a flag


def run(job: Job) -> int:
    flags = job.flags
    config = job.config()
    decoded = decode_dumps(
        config,
        flags.dumps,
        files=job.options(DumpOptions),
        options=job.options(DecodeOptions),
        cuts=job.options(Thresholds),
    )
    job.console.warn([*config.warnings, *decoded.warnings])
    if job.console.as_json:
        job.console.record(decode_record(decoded, config))
    else:
        job.console.problems(decoded.problems)
        job.console.prose(decode_report(decoded, flags.against))
    return FOUND if decoded.problems else FINE


def decode_report(decoded: Decoded, against: str | None) -> list[str]:
    """List the boxes, or say that the user's own agree with them."""
    if against is not None:
        agrees = f"{against}: agrees with the reference, which has {counted(len(decoded.boxes), 'box')}"
        return [] if decoded.problems else [agrees]
    rows = [
        [*(f"{value:.2f}" for value in box["xywh"]), f"{box['score']:.4f}", str(box["class"])]
        for box in decoded.boxes.to_dict()["boxes"]
    ]
    return table([["cx", "cy", "w", "h", "score", "class"], *rows])


def decode_record(decoded: Decoded, config: Config) -> Record:
    """Return the record that `decode --json` prints."""
    problems = [problem.to_dict() for problem in decoded.problems]
    return {
        "config": config.path,
        "trainer": config.trainer,
        "boxes": decoded.boxes.to_dict()["boxes"],
        "problems": problems,
        "warnings": [warning.to_dict() for warning in (*config.warnings, *decoded.warnings)],
    }
