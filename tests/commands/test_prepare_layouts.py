"""Follows each image's bytes and boxes from random layouts into the prepared folder. `audit` is not consulted."""

import os
import random
import shutil
from pathlib import Path

import pytest
from datasets import NAMES, assert_prepared, by_name, coco_text, photos, write_labels, write_names
from support import FIXTURES, image, write

import yolo_cfgtool as yc

# The folders of labels and of images, for one part of a set. Every part has the same file names.
PER_IMAGE = [
    ("{part}", "{part}"),
    ("labels/{part}", "images/{part}"),
    ("{part}/labels", "{part}/images"),
    ("Annotations/{part}", "JPEGImages/{part}"),
    ("{part}/annots", "{part}/photos"),
    ("xml/{part}", "{part}"),
]
# The COCO file, the folder of the images, and what it states before an image's name.
COCO = [
    ("{part}/_annotations.coco.json", "{part}", ""),
    ("annotations/instances_{part}.json", "{part}", ""),
    ("annotations/instances_{part}.json", "images/{part}", ""),
    ("annotations/{part}.json", "clips/{part}", "{part}/"),
    ("{part}.json", "images/{part}", "images\\{part}\\"),
    ("{part}.json", "images/{part}", "C:\\Users\\me\\work\\{part}\\"),
]
PARTS = [("cam1", "cam2", "crash-test"), ("train", "val"), ("train", "valid", "test"), ("train2017", "val2017")]


def split_of(part):
    return {"valid": "val", "val2017": "val", "val": "val", "test": "test"}.get(part, "train")


@pytest.mark.parametrize("seed", range(80))
def test_every_image_arrives_once_with_its_own_boxes(seed):
    rng = random.Random(seed)
    kind, parts, suffix = rng.choice(["txt", "xml", "coco"]), rng.choice(PARTS), rng.choice([".png", ".jpg"])
    layout = rng.choice(COCO if kind == "coco" else PER_IMAGE)
    meant, splits, gone, copies = {}, {}, 0, 0
    for part in parts:
        labels, folder, *stated = (text.format(part=part) for text in layout)
        own = photos(f"set/{folder}", rng.randint(5, 9), suffix)
        labelled = dict(own)
        if rng.random() < 0.4:
            original = rng.choice(list(own))
            labelled[str(shutil.copy(original, original.replace(suffix, f" copy{suffix}")))] = own[original]
            copies += 1
        elif rng.random() < 0.6:
            os.remove(lost := rng.choice(list(own)))
            del own[lost]
            gone += 1
        order = tuple(rng.sample(NAMES, 3))  # each part numbers the classes in its own way
        if kind == "coco":
            write(f"set/{labels}", coco_text(by_name(labelled, stated[0]), order))
        else:
            write_labels(labelled, f"set/{labels}", kind, order)
            write_names(f"set/{labels}", order)
        meant |= own
        splits |= dict.fromkeys(own, split_of(part))
    for index in range(9):
        image(f"set/SegmentationClass/{index}.png", (311, 207))
    before = {path: path.read_bytes() for path in Path("set").rglob("*") if path.is_file()}

    prepared = yc.prepare(FIXTURES / rng.choice(["two-heads.cfg", "model.yaml"]), "set", "job")
    found = assert_prepared(meant)
    assert found == splits if "val" in splits.values() else set(found.values()) == {"train", "val"}
    expected = {"no-image": (gone, 3 * gone), "repeated": (copies, 3 * copies)}
    assert prepared.left_out == {reason: count for reason, count in expected.items() if count[0]}
    assert before == {path: path.read_bytes() for path in Path("set").rglob("*") if path.is_file()}
