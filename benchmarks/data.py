"""Made-up boxes, and files of them."""

import io
import json
import os
import shutil
import zipfile

import numpy as np
from PIL import Image

from yolo_cfgtool import load_config
from yolo_cfgtool.models.darknet.arrays import count_floats, list_layouts
from yolo_cfgtool.models.darknet.weights import NEW_HEADER

INPUT = 416
BOXES_PER_FILE = 7


def street_boxes(count: int) -> np.ndarray:
    """Sizes in input pixels: a seeded mix of tall, wide and square objects, most of them small."""
    rng = np.random.default_rng(0)
    kind = rng.integers(3, size=count)
    side = rng.lognormal(np.array([3.4, 4.0, 4.6])[kind], 0.8)
    stretch = rng.lognormal(np.array([-0.4, 0.35, 0.0])[kind], 0.25)
    return np.stack([side * stretch, side / stretch], axis=1).clip(2, INPUT)


def write_label_files(folder, files: int, spelling: str = ".6f"):
    """Returns the list that names them."""
    folder.mkdir()
    for index, sizes in enumerate(street_boxes(files * BOXES_PER_FILE).reshape(files, -1, 2) / INPUT):
        rows = (" ".join(format(value, spelling) for value in (*(0.5 + (1 - size) / 7), *size)) for size in sizes)
        (folder / f"{index}.txt").write_text("".join(f"0 {row}\n" for row in rows))
    listed = folder.with_suffix(".txt")
    listed.write_text("".join(f"{folder / str(index)}.jpg\n" for index in range(files)))
    return listed


def tenfold(listed):
    """A list that spells each path in ten ways. Plain repeats would be read only once."""
    paths = [os.path.split(line) for line in listed.read_text().splitlines()]
    longer = listed.with_name("tenfold.txt")
    longer.write_text("".join(f"{folder}/{'./' * dots}{name}\n" for dots in range(10) for folder, name in paths))
    return longer


def write_images(listed):
    """Small but real JPEGs for a list. Returns a data yaml that trains on them."""
    paths = listed.read_text().splitlines()
    for index, path in enumerate(paths):
        if index % 1000 == 0:
            Image.new("RGB", (640, 360 + index // 1000)).save(jpeg := io.BytesIO(), "JPEG", optimize=True)
        with open(path, "wb") as file:
            file.write(b"\xff\xd8\xff\xfe\0\x0b%09d" % index + jpeg.getvalue()[2:])  # a comment makes each unique
    held_out = listed.with_name("val.txt")
    held_out.write_text(paths[0] + "\n")
    described = listed.with_name("data.yaml")
    described.write_text(json.dumps({"train": str(listed), "val": str(held_out), "names": ["thing"]}))
    return described


def write_coco(path, images: int):
    """Mostly outlines, as COCO's own files are."""
    rng = np.random.default_rng(0)
    outlines = [rng.uniform(0, INPUT, (1, 2 * points)).round(2).tolist() for points in range(5, 50)]
    notes = [
        {"segmentation": outlines[n % 45], "image_id": n % images, "bbox": [0, 0, *size], "category_id": n % 2, "id": n}
        for n, size in enumerate(street_boxes(images * BOXES_PER_FILE).round(2).tolist())
    ]
    listed = [{"id": n, "width": INPUT, "height": INPUT, "file_name": f"{n}.jpg"} for n in range(images)]
    path.write_text(json.dumps({"images": listed, "annotations": notes}))
    return path


def write_voc(folder, files: int):
    folder.mkdir()
    size = f"<size><width>{INPUT}</width><height>{INPUT}</height></size>"
    box = "<object><name>a</name><bndbox><xmin>0</xmin><ymin>0</ymin><xmax>{}</xmax><ymax>{}</ymax></bndbox></object>"
    for index, sizes in enumerate(street_boxes(files * BOXES_PER_FILE).astype(int).reshape(files, -1, 2).tolist()):
        objects = "".join(box.format(*own) for own in sizes)
        (folder / f"{index}.xml").write_text(f"<annotation>{size}{objects}</annotation>")
    return folder


def write_deep_yaml(path, layers: int):
    rows = "- [-1, 1, Conv, [8, 3, 2]]\n" * 3 + "- [-1, 1, Conv, [8, 1, 1]]\n" * (layers - 4)
    head = "head:\n- [[-1], 1, Detect, [nc, anchors]]\n"
    path.write_text(f"nc: 1\nanchors: [[9,9, 20,20, 40,40]]\nbackbone:\n{rows}{head}")
    return path


def write_large_checkpoint(path, small, megabytes: int):
    """A small checkpoint with more storages, which are what makes a real one large."""
    shutil.copy(small, path)
    with zipfile.ZipFile(path, "a") as archive:
        root = archive.namelist()[0].partition("/")[0]
        for index in range(megabytes):
            archive.writestr(f"{root}/data/extra{index}", bytes(2**20))
    return path


def write_wide_network(folder, small):
    """A cfg with two very wide layers, and weights for it."""
    config, weights = folder / "wide.cfg", folder / "wide.weights"
    config.write_text(small.read_text().replace("filters=64", "filters=2700").replace("filters=128", "filters=2700"))
    count = sum(map(count_floats, list_layouts(load_config(config))))
    weights.write_bytes(NEW_HEADER + np.random.default_rng(0).random(count, np.float32).tobytes())
    return config, weights


def write_predictions(path, labels, copies: int, seed: int):
    """Noisy copies of the boxes in a COCO file, as COCO results."""
    rng, results = np.random.default_rng(seed), []
    for note in json.loads(labels.read_text())["annotations"]:
        boxes = (note["bbox"] * rng.lognormal(0, 0.3, (copies, 4))).round(2).tolist()
        ids = {"image_id": note["image_id"], "category_id": note["category_id"]}
        results += [ids | {"bbox": box, "score": round(rng.random(), 5)} for box in boxes]
    path.write_text(json.dumps(results))
    return path


def write_photos(folder, count: int, size):
    """JPEGs with about as much detail as photos, each with a label and in a folder of its own."""
    rng = np.random.default_rng(0)
    for index in range(count):
        own = folder / str(index)
        own.mkdir(parents=True)
        noise = rng.integers(0, 255, (size[1] // 8, size[0] // 8, 3), np.uint8)
        Image.fromarray(noise).resize(size).save(own / "photo.jpg", quality=90)
        (own / "photo.txt").write_text("".join(f"0 {x} {y} 0.01 0.01\n" for x, y in rng.uniform(0.1, 0.9, (20, 2))))
    return folder
