"""Writers of small labelled sets, and a reader of prepared folders that shares no code with the product."""

import json
import random
from pathlib import Path

import numpy as np
import yaml
from PIL import Image
from support import image, write

SIZE = (311, 207)  # odd, so that normalised coordinates need all their decimals
NAMES = ("bolt", "nut", "gear")


def boxes_for(seed, names=NAMES, count=3):
    """Rows of name, left, top, right and bottom in pixels."""
    rng = random.Random(str(seed))
    corners = [(rng.randint(0, 150), rng.randint(0, 100)) for _ in range(count)]
    return [
        (names[i % len(names)], x, y, x + rng.randint(9, 150), y + rng.randint(9, 99))
        for i, (x, y) in enumerate(corners)
    ]


def photos(folder, count=6, suffix=".png", names=NAMES):
    """Writes images, and returns the boxes that each is meant to have."""
    paths = [f"{folder}/{index}{suffix}" for index in range(count)]
    return {image(path, SIZE).as_posix(): boxes_for(path, names) for path in paths}


def yolo_text(rows, names=NAMES):
    w, h = SIZE
    return "".join(
        f"{names.index(name)} {(x0 + x1) / 2 / w:.6f} {(y0 + y1) / 2 / h:.6f} {(x1 - x0) / w:.6f} {(y1 - y0) / h:.6f}\n"
        for name, x0, y0, x1, y1 in rows
    )


def voc_text(rows, filename=""):
    box = (
        "<object><name>{}</name><bndbox><xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax></bndbox></object>"
    )
    size = "<size><width>{}</width><height>{}</height></size>".format(*SIZE)
    return (
        f"<annotation><filename>{filename}</filename>{size}\n"
        + "\n".join(box.format(*row) for row in rows)
        + "</annotation>"
    )


def coco_text(rows_by_file, names=NAMES):
    """No id is an index, and the annotations are in no order."""
    ids = {file: 1000 - 3 * index for index, file in enumerate(rows_by_file)}
    notes = [
        {"image_id": ids[file], "category_id": 5 + 2 * names.index(name), "bbox": [x0, y0, x1 - x0, y1 - y0]}
        for file, rows in rows_by_file.items()
        for name, x0, y0, x1, y1 in rows
    ]
    random.Random(1).shuffle(notes)
    images = [{"id": id_, "file_name": file, "width": SIZE[0], "height": SIZE[1]} for file, id_ in ids.items()]
    categories = [{"id": 5 + 2 * index, "name": name} for index, name in enumerate(names)]
    return json.dumps({"images": images, "annotations": notes, "categories": categories})


def write_labels(meant, folder, kind="txt", names=NAMES):
    """One label file per image, all in one folder."""
    for path, rows in meant.items():
        text = yolo_text(rows, names) if kind == "txt" else voc_text(rows, Path(path).name)
        write(f"{folder}/{Path(path).stem}.{kind}", text)
    return meant


def write_names(folder, names=NAMES):
    return write(f"{folder}/classes.txt", "".join(f"{name}\n" for name in names))


def by_name(meant, prefix=""):
    return {prefix + Path(path).name: rows for path, rows in meant.items()}


def read_prepared(folder):
    """Yields the split, the image's bytes and the boxes in pixels of each image in a prepared folder."""
    root = Path(folder)
    if (root / "obj.data").exists():
        names = (root / "obj.names").read_text("utf-8").splitlines()
        lists = {"train": root / "train.txt", "val": root / "valid.txt", "test": root / "test.txt"}
        lines = [
            (split, line)
            for split, path in lists.items()
            if path.exists()
            for line in path.read_text("utf-8").splitlines()
        ]
        files = [(split, root / line, root / line) for split, line in lines]
    else:
        names = yaml.safe_load((root / "data.yaml").read_bytes())["names"]
        files = [
            (path.parent.name, path, root / "labels" / path.parent.name / path.name) for path in root.glob("images/*/*")
        ]
    for split, path, label in files:
        with Image.open(path) as picture:
            size = np.array(picture.size)
        boxes = []
        for line in label.with_suffix(".txt").read_text().splitlines():
            class_id, *xywh = line.split()
            centre, extent = np.array(xywh, float).reshape(2, 2) * size
            boxes.append((names[int(class_id)], *np.r_[centre - extent / 2, centre + extent / 2].round(2) + 0))
        yield split, path.read_bytes(), boxes


def assert_prepared(meant, folder="job"):
    """Each image is there once with its own boxes, to a hundredth of a pixel, and no other is. Returns their splits."""
    paths = {Path(path).read_bytes(): path for path in meant}
    found = list(read_prepared(folder))
    assert sorted(paths.get(data, "another image") for _, data, _ in found) == sorted(meant)
    for _, data, boxes in found:
        assert sorted(boxes) == sorted(meant[paths[data]]), paths[data]
    return {paths[data]: split for split, data, _ in found}
