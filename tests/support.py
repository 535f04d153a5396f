"""Builders and independent formulas that the tests share."""

import contextlib
import io
import json
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, settings
from PIL import Image

import yolo_cfgtool as yc
from yolo_cfgtool.cli import main

ROOT = Path(__file__).resolve().parent.parent
FIXTURES = ROOT / "fixtures"
SAMPLE = FIXTURES / "sample" / "train.txt"
LABELS = ("--labels", SAMPLE)
TWO_HEADS = (FIXTURES / "two-heads.cfg").read_text()
REGION = (FIXTURES / "region.cfg").read_text()
MODEL = (FIXTURES / "model.yaml").read_text()
LIST = "12,12,  24,24,  48,48,  100,100,  180,180,  320,320"

ROWS = "0 0.5 0.5 0.1 0.2\n1 0.4 0.6 0.3 0.25\n0 0.5 0.5 0.6 0.7\n"
ROW_SIZES = [[0.1, 0.2], [0.3, 0.25], [0.6, 0.7]]
LINUX = pytest.mark.skipif(sys.platform != "linux", reason="Linux signals, devices and resource limits")
needs_links = pytest.mark.skipif(os.name == "nt", reason="Windows lets few users make links")


def examples(count):
    """Seeded, so that a run always tries the same ones."""
    return settings(
        max_examples=count,
        phases=[Phase.explicit, Phase.generate],  # shrinking a failure would take minutes
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=HealthCheck,
    )


def needs(program):
    return pytest.mark.skipif(shutil.which(program) is None, reason=f"needs {program}")


def write(path, content):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def image(path, size, **options):
    """Each path gets its own bytes, since files with the same bytes are one image."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.frombytes("L", (4, 4), random.Random(str(path)).randbytes(16)).resize(size).save(path, **options)
    return Path(path)


def edited(text, old, new, count=-1):
    assert old in text
    return text.replace(old, new, count)


def line_of(text, part):
    return text[: text.index(part)].count("\n") + 1


def run(*args, status=0, terminal=False):
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", newline="\n") for _ in range(2))
    out.isatty = lambda: terminal
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            code = main([str(arg) for arg in args])
        except SystemExit as stop:
            code = stop.code
    out.flush()
    err.flush()
    raw = out.buffer.getvalue()
    result = SimpleNamespace(raw=raw, out=raw.decode(errors="replace"), err=err.buffer.getvalue().decode())
    assert status in (code, None), result.out + result.err
    return result


def process(args, before="", **options):
    script = f"import os, sys\n{before}\nfrom yolo_cfgtool.cli import main\nsys.exit(main())"
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1", "PYTHONUNBUFFERED": ""}
    result = subprocess.run(
        [sys.executable, "-c", script, *args], env=environment, stderr=subprocess.PIPE, text=True, **options
    )
    assert "Traceback" not in result.stderr and "Exception" not in result.stderr, result.stderr
    return result


def record(*args, status=0):
    return json.loads(run(*args, "--json", status=status).out)


def load_rows(source, **options):
    labels = yc.load_labels(source, **options)
    np.testing.assert_allclose(labels.sizes, ROW_SIZES)
    return labels


def codes(notices):
    return [notice.code for notice in notices]


def cfg_with_heads(*heads, size=(416, 416), classes=2, net=""):
    """Each head is (kind, stride, anchors per cell, its own lines), and pools the input directly."""
    text = f"[net]\nwidth={size[0]}\nheight={size[1]}\nchannels=3\n{net}\n[convolutional]\nfilters=4\n"
    for kind, stride, count, lines in heads:
        filters = count * ((9 if kind == "Gaussian_yolo" else 5) + classes)
        text += f"\n[route]\nlayers=0\n\n[maxpool]\nsize={stride}\nstride={stride}\n"
        text += f"\n[convolutional]\nfilters={filters}\nactivation=linear\n\n[{kind}]\nclasses={classes}\n{lines}\n"
    return text


def yolo_cfg(strides, anchors, **options):
    """Heads in the order of `strides`, taking equal shares of `anchors` in that order."""
    count = len(anchors) // len(strides)
    listed = ", ".join(f"{w},{h}" for w, h in anchors)
    masks = [",".join(map(str, range(start, start + count))) for start in range(0, len(anchors), count)]
    lines = [f"mask={mask}\nanchors={listed}\nnum={len(anchors)}" for mask in masks]
    return cfg_with_heads(*(("yolo", s, count, own) for s, own in zip(strides, lines, strict=True)), **options)


def random_sizes(count, median=60, spread=0.7, seed=0):
    rng = np.random.default_rng(seed)
    return (median * np.exp(rng.normal(0, spread, (count, 1)) + rng.normal(0, 0.3, (count, 2)))).clip(2.5, 400)


def write_sizes(sizes, folder="set", side=416):
    """A list of one square image whose boxes have these sizes at an input of `side`."""
    write(f"{folder}/a.txt", "".join(f"0 0.5 0.5 {w / side:.9f} {h / side:.9f}\n" for w, h in sizes))
    image(f"{folder}/a.png", (64, 64))
    return write(f"{folder}/train.txt", "a.png\n")


def plain_score(sizes, anchors, metric="iou"):
    boxes, anchors = np.asarray(sizes, float)[:, None], np.asarray(anchors, float)[None]
    if metric == "iou":
        overlap = np.minimum(boxes, anchors).prod(2)
        return (overlap / (boxes.prod(2) + anchors.prod(2) - overlap)).max(1).mean()
    best = np.minimum(boxes / anchors, anchors / boxes).min(2).max(1)
    return np.where(best > 0.25, best, 0).mean()


def changed_keys(before, after):
    lines = zip(before.split("\n"), after.split("\n"), strict=True)
    return {old.partition("=")[0].strip() for old, new in lines if old != new}


def git(*args, cwd="."):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    return subprocess.run(
        ["git", *identity, *args], cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
