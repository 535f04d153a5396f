"""A small labelled set, noisy predictions on it as each program writes them, and pycocotools' scores."""

import contextlib
import io
import json

import numpy as np
import pytest
from support import image, write

NAMES = ("bolt", "nut", "gear")
SIZE = np.array([480, 270, 480, 270])


def truth(images=24, each=6):
    """Rows of image, class, left, top, width and height."""
    rng, count = np.random.default_rng(0), images * each
    sizes = rng.integers(12, 130, (count, 2))
    corners = rng.integers(0, SIZE[:2] - sizes)
    return np.c_[np.arange(count) // each, rng.integers(3, size=count), corners, sizes].astype(float)


def guessed(rows, noise=0.07, seed=1):
    """The same rows twice over, moved and sometimes mislabelled, with a score at the end."""
    rng, rows = np.random.default_rng(seed), np.vstack([rows, rows])
    spread = noise * np.repeat([1, 5], len(rows) // 2)[:, None]
    rows[:, 2:4] += rng.normal(0, spread, (len(rows), 2)) * rows[:, 4:6]
    rows[:, 4:6] *= np.exp(rng.normal(0, spread, (len(rows), 2)))
    rows[:, 1] = np.where(rng.random(len(rows)) < 0.05, (rows[:, 1] + 1) % 3, rows[:, 1])
    scores = rng.random(len(rows)) ** np.repeat([0.5, 4], len(rows) // 2)
    return np.c_[rows, scores.clip(0.001)].round(4)


def shares(row):
    return np.r_[row[2:4] + row[4:6] / 2, row[4:6]] / SIZE


def as_txt(rows, folder="found"):
    for index in set(rows[:, 0].tolist()):
        lines = (f"{row[1]:.0f} {' '.join(map(str, [*shares(row), *row[6:]]))}\n" for row in rows[rows[:, 0] == index])
        write(f"{folder}/p{index:.0f}.txt", "".join(lines))
    return folder


def as_set(rows):
    as_txt(rows, "set/labels/val")
    for index in set(rows[:, 0].tolist()):
        image(f"set/images/val/p{index:.0f}.jpg", tuple(SIZE[:2]))
    return write("set/data.yaml", f"train: not-here\nval: images/val\nnames: {list(NAMES)}\n")


def coco_labels(rows):
    notes = [
        {"id": n, "image_id": int(i) + 100, "category_id": 2 * int(c) + 1, "bbox": box, "area": box[2] * box[3] / 2}
        for n, (i, c, *box) in enumerate(rows.tolist(), 1)
    ]
    return {
        "info": {},
        "images": [
            {"id": int(i) + 100, "file_name": f"p{i:.0f}.jpg", "width": 480, "height": 270} for i in set(rows[:, 0])
        ],
        "categories": [{"id": 2 * index + 1, "name": name} for index, name in enumerate(NAMES)],
        "annotations": [note | {"iscrowd": 0} for note in notes],
    }


def coco_results(rows):
    return [
        {"image_id": int(i) + 100, "category_id": 2 * int(c) + 1, "bbox": box, "score": score}
        for i, c, *box, score in rows.tolist()
    ]


def as_json(value, path="found.json"):
    return write(path, json.dumps(value))


def reference(labels, rows):
    """AP by IoU level, class and size."""
    coco, cocoeval = (pytest.importorskip(f"pycocotools.{name}") for name in ("coco", "cocoeval"))
    with contextlib.redirect_stdout(io.StringIO()):
        known = coco.COCO(as_json(labels, "oracle/labels.json"))
        scoring = cocoeval.COCOeval(known, known.loadRes(coco_results(rows)), "bbox")
        scoring.params.maxDets = [10_000]
        scoring.evaluate()
        scoring.accumulate()
    ap = scoring.eval["precision"][..., 0].mean(axis=1)
    return np.where(ap < 0, np.nan, ap)
