"""Times yolo-cfgtool, and prints Markdown tables. Needs the extras sklearn and onnx. One row needs torch."""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
import timeit
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import get_args

import data
import exports
import numpy as np
from data import INPUT, street_boxes

import yolo_cfgtool as yc
from yolo_cfgtool.anchors.scoring import score
from yolo_cfgtool.commands.scaling import scale_to_input
from yolo_cfgtool.core.options import FitOptions, Method

FIXTURES = Path(__file__).resolve().parent.parent / "fixtures"
READ_ONLY = "import sys\nfor p in open(sys.argv[1]):\n    with open(p[:-4] + 'txt', 'rb') as f: f.read()"
WITH_HEADERS = READ_ONLY + "\n    with open(p[:-1], 'rb') as f: f.read(1024)"
COPY = "import os, shutil, sys; os.fsync(os.open(shutil.copy(*sys.argv[1:]), os.O_RDWR))"
JSON_ONLY = "import json, sys; json.load(open(sys.argv[1]))"
DECODE_ONLY = "import glob, sys, PIL.Image\nfor p in glob.glob(sys.argv[1] + '/*/*.jpg'): PIL.Image.open(p).load()"
COCO_IMAGES = 118_287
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


def cases(scratch):
    """Each is a name and arguments for Python, and the same for what it is set beside. Data is made when it is due."""
    tool = ("-m", "yolo_cfgtool")
    cfg = (*tool, "update", FIXTURES / "two-heads.cfg", "--quiet", "--force", "-o", scratch / "out.cfg", "--labels")
    yaml = (*tool, "update", FIXTURES / "model.yaml", "--quiet", "--force", "-o", scratch / "out.yaml", "--labels")
    check = (*tool, "check", FIXTURES / "two-heads.cfg", "--quiet", "--tolerance", "1", "--labels")
    show = (*tool, "show", "--quiet")

    few = data.write_label_files(scratch / "few", 5_717)
    yield "check, 5,717 files", (*check, few), "import numpy, lark", ("-c", "import numpy, lark")
    many = data.write_label_files(scratch / "many", COCO_IMAGES)
    yield "update of a cfg", (*cfg, many), "reading the labels", ("-c", READ_ONLY, many)
    yield "the same under ten paths each", (*cfg, data.tenfold(many)), "under one", (*cfg, many)
    described = data.write_images(many)
    yield "update of a yaml", (*yaml, many), "reading labels and headers", ("-c", WITH_HEADERS, many)
    yield "the same with --size auto", (*yaml, many, "--size", "auto"), "without", (*yaml, many)
    audit = (*tool, "audit", scratch / "out.yaml", "--labels", described)
    yield "audit", audit, "update of a yaml", (*yaml, many)
    yield "audit --report", (*audit, "--report", scratch / "report.html"), "audit", audit
    ragged = data.write_label_files(scratch / "ragged", COCO_IMAGES, spelling="g")
    yield "update of a cfg, labels as %g", (*cfg, ragged), "reading the labels", ("-c", READ_ONLY, ragged)
    coco = data.write_coco(scratch / "coco.json", COCO_IMAGES)
    yield f"update, {coco.stat().st_size >> 20} MB of COCO JSON", (*cfg, coco), "json.load", ("-c", JSON_ONLY, coco)
    large, small = (data.write_voc(scratch / f"voc{files}", files) for files in (100_000, 10_000))
    yield "update, 100,000 VOC files", (*cfg, large), "10,000", (*cfg, small)
    large, small = (data.write_deep_yaml(scratch / f"{layers}.yaml", layers) for layers in (50_000, 10_000))
    yield "show, a yaml of 50,000 layers", (*show, large), "10,000", (*show, small)
    wide, weights = data.write_wide_network(scratch, FIXTURES / "two-heads.cfg")
    plain = (*tool, "update", wide, "--quiet", "--force", "-o", scratch / "out.cfg", "--labels", few)
    copy = ("-c", COPY, weights, scratch / "out-start.weights")
    yield f"update --weights, {weights.stat().st_size >> 20} MB", (*plain, "--weights", weights), "without", plain
    yield "copying those weights to disk", copy, "starting Python", ("-c", "")
    if find_spec("torch"):
        model = data.write_large_checkpoint(scratch / "large.pt", FIXTURES / "trained" / "v5-best.pt", 300)
        yield "show, a 300 MB checkpoint", (*show, model), "import torch", ("-c", "import torch")


def fresh_run(args, scratch):
    (scratch / "out-start.weights").unlink(missing_ok=True)  # which the tool never replaces
    shutil.rmtree(scratch / "job", ignore_errors=True)
    return seconds(partial(python, *args), 1)


def scoring_cases(scratch):
    labels = data.write_coco(scratch / "labels.json", 5_000)
    new, old = (data.write_predictions(scratch / f"{seed}.json", labels, 14, seed) for seed in (0, 1))
    evaluate = ("-m", "yolo_cfgtool", "evaluate", new, "--labels", labels)
    yield "evaluate, 490,000 predictions", evaluate, "json.load of them", ("-c", JSON_ONLY, new)
    yield "the same with --against", (*evaluate, "--against", old), "without", evaluate


def scoring(sources):
    commands(sources, scoring_cases)


def model_cases(scratch):
    tool = ("-m", "yolo_cfgtool")
    wide, weights = data.write_wide_network(scratch, FIXTURES / "two-heads.cfg")
    export = (*tool, "export", weights, "--config", wide, "--size", "64", "-o", scratch / "wide.onnx")
    yield f"export, {weights.stat().st_size >> 20} MB", export, "copying", ("-c", COPY, weights, scratch / "copy")
    many, few = (data.write_photos(scratch / f"photos{count}", count, (640, 480)) for count in (3_000, 300))
    predict = (*tool, "predict", FIXTURES / "trained" / "dn-csp.weights")
    yield "predict, 3,000 photos", (*predict, many), "300", (*predict, few)
    prepare = (*tool, "prepare", "--quiet", "-o", scratch / "job", "--labels")
    yield "prepare, those in 3,000 folders", (*prepare, many), "decoding them", ("-c", DECODE_ONLY, many)
    large = data.write_photos(scratch / "large", 20, (4000, 3000))
    yield "prepare --tile, 20 photos of 12 MP", (*prepare, large, "--tile"), "decoding them", ("-c", DECODE_ONLY, large)
    yield "predict --tile of those", (*predict, large, "--tile", "640"), "without", (*predict, large)


def models(sources):
    commands(sources, model_cases)


def commands(_sources, cases=cases):
    heading("whole process", "seconds", "peak MB", "beside", "seconds", "ratio")
    with tempfile.TemporaryDirectory() as scratch:
        for name, ours, other_name, other in cases(Path(scratch)):
            shutil.rmtree(Path(scratch, "job"), ignore_errors=True)
            peak = peak_megabytes(ours)  # which also fills the page cache
            pairs = np.array([[fresh_run(args, Path(scratch)) for args in (ours, other)] for _ in range(3)])
            (mine, theirs), ratio = np.median(pairs, axis=0), np.median(pairs[:, 0] / pairs[:, 1])
            row(name, f"{mine:.2f}", peak, other_name, f"{theirs:.2f}", f"{ratio:.2f}")


def formats(_sources):
    """Reading alone, in this process, beside the standard library's bare parse of the same files."""
    heading("100,000 boxes", "seconds", "bare parse", "seconds", "ratio", "twice the boxes / once")
    for name, (write, bare_name, bare) in exports.FORMATS.items():
        with tempfile.TemporaryDirectory() as scratch:
            once, twice = (write(Path(scratch, str(count)), exports.images(count)) for count in (100_000, 200_000))
            files = sorted(once.iterdir()) if once.is_dir() else [once]
            mine, double = (seconds(partial(yc.load_labels, path, image_size=INPUT), 5) for path in (once, twice))
            theirs = seconds(lambda files=files, bare=bare: [bare(file) for file in files], 5)
            row(name, f"{mine:.2f}", bare_name, f"{theirs:.2f}", f"{mine / theirs:.1f}", f"{double / mine:.1f}")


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
    parts = {part.__name__: part for part in (search, commands, scoring, models, formats, decode)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, help="run one part")
    parser.add_argument("--labels", action="append", default=[], help="search on these instead of made-up boxes")
    flags = parser.parse_args()
    for name in [flags.only] if flags.only else parts:
        parts[name](flags.labels)


if __name__ == "__main__":
    main()
