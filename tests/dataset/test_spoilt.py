"""A random set in any format and layout, spoilt in one way, is refused or comes out as it was meant."""

import os
import random
import shutil
from pathlib import Path

import exports
import pytest
from datasets import NAMES, SIZE, assert_prepared, boxes_for, by_name, coco_text, write_labels, write_names
from support import FIXTURES, image, write

import yolo_cfgtool as yc

SPLIT_NAMES = [("train", "val", "test"), ("Training", "Validation", "holdout"), ("set-train", "set-eval", "test_set")]


def own_labels(kind, folder):
    def writer(meant, root):
        write_labels(meant, f"{root}/{folder}", kind)
        write_names(root)

    return writer


def coco(meant, root):
    write(f"{root}/boxes.json", coco_text(by_name(meant)))


WRITERS = [*(own_labels(kind, folder) for kind in ("txt", "xml") for folder in ("images", "labels")), coco]
WRITERS += [exports.labelme, exports.cvat, exports.label_studio, exports.tensorflow_csv, exports.kitti]


def lay_out(draw):
    """Write a set whose splits are folders or lists. Return each image's boxes, and its split."""
    writer, names, in_folders = draw.choice(WRITERS), draw.choice(SPLIT_NAMES), draw.random() < 0.5
    meant, splits, lists = {}, {}, draw.choice(["", "ImageSets/Main/"])
    for split, name in zip(("train", "val", "test"), names, strict=True):
        root = f"set/{name}" if in_folders else "set"
        stems = [f"{index}" if in_folders else f"{split[1]}{index}" for index in range(draw.randint(3, 6))]
        part = {image(f"{root}/images/{stem}.png", SIZE).as_posix(): boxes_for(draw.random(), NAMES) for stem in stems}
        if in_folders:
            writer(part, root)
        else:
            write(f"set/{lists}{name}.txt", "".join(f"{stem}\n" for stem in stems))
        meant |= part
        splits |= dict.fromkeys(part, split)
    if not in_folders:
        writer(meant, "set")
    return meant, splits


def replace_by_dead_link(path):
    path.unlink()
    path.symlink_to("gone")


def edit(change):
    return lambda path: path.write_bytes(change(path.read_bytes()))


SPOILERS = [
    lambda path: None,
    lambda path: path.rename(path.with_suffix(path.suffix.upper())),
    lambda path: shutil.copy(path, f"{path}.bak"),
    edit(lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n")),
    edit(lambda data: data.decode().encode("utf-16")),
    edit(lambda data: b"<html>Not found</html>"),
    edit(lambda data: data.replace(b"annotation>", b"note>")),
    edit(lambda data: data.replace(b"bolt", b"", 1)),
    edit(lambda data: data.replace(b"bolt", b"b\xf6lt", 1)),
    edit(lambda data: data.replace(b"311", b"500", 1) if b"width" in data.lower() else data),
    edit(lambda data: data[:-20] if data.rstrip().endswith((b">", b"}", b"]")) else data + b"1 0.5\n"),
    *([] if os.name == "nt" else [replace_by_dead_link]),
]


@pytest.mark.parametrize("seed", range(240))
def test_refused_or_right(seed):
    draw = random.Random(seed)
    meant, splits = lay_out(draw)
    files = sorted(path for path in Path("set").rglob("*.*") if path.suffix != ".png")
    labels = [path for path in files if path.stem not in ("classes", *sum(SPLIT_NAMES, ()))]
    SPOILERS[seed % len(SPOILERS)](draw.choice(labels))
    try:
        yc.prepare(FIXTURES / draw.choice(["two-heads.cfg", "model.yaml"]), "set", "job")
    except yc.LabelError:
        assert seed % len(SPOILERS) and not Path("job").exists()
    else:
        assert assert_prepared(meant) == splits
