"""Times yolo-cfgtool, and prints Markdown tables. Needs the sklearn extra."""

import argparse
import statistics
import subprocess
import sys
import tempfile
import timeit
from functools import partial
from pathlib import Path
from typing import get_args

import numpy as np
from data import INPUT, street_boxes, tenfold, write_label_files

import yolo_cfgtool as yc
from yolo_cfgtool.anchors.scoring import score
from yolo_cfgtool.core.options import FitOptions, Method
from yolo_cfgtool.labels.scaling import scale_to_input

FIXTURES = Path(__file__).resolve().parent.parent / "fixtures"
READ_ONLY = "import sys\nfor p in open(sys.argv[1]):\n    with open(p[:-4] + 'txt', 'rb') as f: f.read()"
PEAK = (
    "import resource, subprocess, sys\nsubprocess.run(sys.argv[1:], check=True)\n"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)"
)


def seconds(function, runs):
    return statistics.median(timeit.repeat(function, number=1, repeat=runs))


def row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def heading(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))


def search(sources):
    sets = {f"made up ({count:,} boxes)": street_boxes(count) for count in ([] if sources else (16_000, 343_000))}
    for source in sources:
        sizes = scale_to_input(yc.load_labels(source), (INPUT, INPUT), "stretch", None, FitOptions.min_size).sizes
        sets[f"{source} ({len(sizes):,} boxes)"] = sizes
    for name, sizes in sets.items():
        heading(name, "mean IoU", "seconds")
        for method in get_args(Method):
            fit = partial(yc.fit_anchors, sizes, 9, method=method)
            row(method, f"{score(fit(), sizes, FitOptions.anchor_t).iou:.4f}", f"{seconds(fit, 3):.3f}")


def python(*args):
    subprocess.run([sys.executable, *args], stdout=subprocess.DEVNULL, check=True)


def peak_megabytes(args):
    """Through a small process in between, because a child's peak starts at its parent's."""
    if sys.platform != "linux":
        return "not measured"
    return subprocess.check_output([sys.executable, "-c", PEAK, sys.executable, *args], text=True).split()[-1]


def commands(_sources):
    heading("whole process", "seconds", "peak MB", "beside", "seconds", "ratio")
    with tempfile.TemporaryDirectory() as scratch:
        shared = (FIXTURES / "two-heads.cfg", "--quiet", "--labels")
        check = ("-m", "yolo_cfgtool", "check", "--tolerance", "1", *shared)
        update = ("-m", "yolo_cfgtool", "update", "--force", "-o", Path(scratch, "out.cfg"), *shared)
        few = write_label_files(Path(scratch, "few"), 5_717)
        many = write_label_files(Path(scratch, "many"), 118_287)
        ragged = write_label_files(Path(scratch, "ragged"), 118_287, spelling="g")
        for name, ours, other_name, other in (
            ("check, 5,717 files", (*check, few), "import numpy, lark", ("-c", "import numpy, lark")),
            ("update, 118,287 files", (*update, many), "a loop that only reads them", ("-c", READ_ONLY, many)),
            ("the same, written as %g", (*update, ragged), "a loop that only reads them", ("-c", READ_ONLY, ragged)),
            ("update, 1,182,870 files", (*update, tenfold(many)), "update, 118,287 files", (*update, many)),
        ):
            peak = peak_megabytes(ours)  # which also fills the page cache
            pairs = [[seconds(partial(python, *args), 1) for args in (ours, other)] for _ in range(7)]
            mine, theirs = np.median(pairs, axis=0)
            row(name, f"{mine:.2f}", peak, other_name, f"{theirs:.2f}", f"{mine / theirs:.2f}")


def decode(_sources):
    """Heads shaped as those of yolov4.cfg at 608."""
    text = "[net]\nwidth=608\nheight=608\n[convolutional]\n" + "".join(
        f"[route]\nlayers=0\n[maxpool]\nstride={stride}\n[convolutional]\nfilters=255\n"
        f"[yolo]\nanchors=10,20,30,40,50,60\nnum=3\nclasses=80\nscale_x_y=1.1\n"
        for stride in (8, 16, 32)
    )
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "a.cfg").write_text(text)
        config = yc.load_config(Path(scratch, "a.cfg"))
    rng = np.random.default_rng(0)
    outputs = [rng.standard_normal(empty.shape, dtype=np.float32) for empty in yc.encode([], [], config)]
    heading("decode", "milliseconds")
    row("three heads at 608, 80 classes", f"{1000 * seconds(partial(yc.decode, outputs, config), 31):.1f}")


def main():
    parts = {part.__name__: part for part in (search, commands, decode)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, help="run one part")
    parser.add_argument("--labels", action="append", default=[], help="search on these instead of made-up boxes")
    flags = parser.parse_args()
    for name in [flags.only] if flags.only else parts:
        parts[name](flags.labels)


if __name__ == "__main__":
    main()
