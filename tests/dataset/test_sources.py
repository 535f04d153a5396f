import json
import os
from pathlib import Path

import numpy as np
import pytest
from support import FIXTURES, ROWS, codes, edited, image, load_rows, write

import yolo_cfgtool as yc
from yolo_cfgtool.commands.scaling import scale_to_input

OTHER = "0 .5 .5 .9 .9\n"


@pytest.mark.parametrize(
    "source", ["obj.data", "data.yaml", ".", "images", "labels", "voc", "voc/Annotations", "coco.json"]
)
def test_every_format_gives_the_same_boxes(sample, source):
    labels = yc.load_labels(FIXTURES / "sample" / source)
    assert (labels.images, labels.classes) == (20, 2)
    got, expected = (scale_to_input(each, (640, 640), "letterbox", None, 2).sizes for each in (labels, sample))
    np.testing.assert_allclose(got, expected, atol=1e-3)


def test_several_sources_add_up():
    labels = yc.load_labels([FIXTURES / "sample" / "coco.json", write("a.txt", ROWS)])
    assert (labels.images, len(labels.sizes)) == (21, 483)


@pytest.mark.parametrize("prefix", ["/content/drive/My Drive/set/", "D:\\work\\set\\", "data/", "\\\\nas\\x\\"])
def test_paths_from_another_machine_are_found_with_one_notice(prefix):
    write("copy/obj/a.txt", ROWS)
    write("copy/more/b.txt", "")
    write("copy/a.txt", OTHER)
    write("copy/train.txt", f"{prefix}obj/a.jpg\n{prefix}more/b.jpg\n")
    write("copy/obj.data", f"classes= 2\r\n#train = old.txt\r\ntrain  = {prefix}train.txt  # mine\r\n")
    assert codes(load_rows("copy/obj.data").warnings) == ["moved-paths"]


def test_paths_that_share_a_folder_share_the_answer():
    write("set/obj/a.txt", ROWS)
    write("set/b.txt", OTHER)
    assert codes(load_rows(write("set/train.txt", "/x/obj/a.jpg\n/x/obj/b.jpg")).warnings)[-1] == "missing-labels"


def test_a_path_with_two_meanings_is_named():
    write("obj/a.txt", ROWS)
    write("set/obj/a.txt", OTHER)
    assert codes(load_rows(write("set/train.txt", "obj/a.jpg")).warnings) == ["ambiguous-path"]


@pytest.mark.parametrize(
    "naming_file, content, decoy",
    [
        ("set/data.yaml", "train: ../train/images", "set/labels/a.txt"),
        ("set/data.yaml", "train: /x/train/images", "set/valid/labels/a.txt"),
        ("set/valid/list.txt", "/x/train/images/a.jpg", "set/valid/labels/a.txt"),
        ("set/test/list.txt", "/x/images/train/a.jpg", "set/test/a.txt"),
    ],
)
def test_train_is_never_taken_for_another_split(naming_file, content, decoy):
    write(decoy, ROWS)
    with pytest.raises(yc.MissingDataError, match=r"train.*looked for"):
        yc.load_labels(write(naming_file, content))


@pytest.mark.parametrize(
    "content",
    [
        "train: train/images",
        "train: ../train/images",
        "train: train\\images\\",
        "path: datasets/set\ntrain: train/images",
        "path: /home/someone/set\ntrain: [train/images]",
        "path: .\ntrain: ../train/images",
        "path:\ntrain: list.txt\ndownload: raise SystemExit",
        "train:\n  - 010\n  - list.txt",
    ],
)
def test_data_yaml(content):
    write("set/train/labels/a.txt", ROWS)
    write("set/valid/labels/a.txt", OTHER)
    write("set/010/b.txt", "")
    write("set/list.txt", "./train/images/a.jpg")
    load_rows(write("set/data.yaml", content))


@pytest.mark.parametrize(
    "content, cause",
    [('train: "D:\\data\\train"', "backslash"), ("train: {a: b}", "not a path"), ("backbone: []", "model yaml")],
)
def test_faulty_data_yaml(content, cause):
    with pytest.raises(yc.LabelError, match=cause):
        yc.load_labels(write("data.yaml", content))


def test_folder_passes_over_what_is_no_label():
    write("set/a.txt", ROWS)
    image("set/a.jpg", (8, 8))
    image("set/bare.jpg", (8, 8))
    for name in ("classes.txt", "README.txt", "train.txt", "mine.txt", "._a.txt", ".checkpoints/a.txt"):
        write(f"set/{name}", "a.jpg\nMade on May 4, 2024\n")
    labels = load_rows("set")
    assert (labels.images, codes(labels.warnings)) == (2, ["not-labels", "missing-labels"])


@pytest.mark.parametrize("name, row", [("set/b.txt", "0,.5,.5,.1,.1"), ("set/labels/b.txt", "0 .5")])
def test_folder_does_not_pass_over_a_malformed_label(name, row):
    write("set/a.txt", ROWS)
    write(name, row)
    with pytest.raises(yc.LabelError, match=r"b\.txt:1: "):
        yc.load_labels("set")


@pytest.mark.parametrize("source", ["set", "set/images", "set/images/"])
def test_label_kept_in_two_places_counts_once(source):
    write("set/labels/a.txt", ROWS)
    write("set/images/a.txt", OTHER)
    image("set/images/a.png", (8, 8))
    assert load_rows(source).images == 1


def test_content_decides_what_a_txt_file_is():
    write("set/labels/test.txt", ROWS)
    write("set/labels/classes.txt", "0\n1\n")
    write("set/labels/val.txt", "")
    write("set/labels/fold.txt", "shot 1 2 3 4.jpg\n")
    assert load_rows("set").images == 1


def test_folder_with_both_formats():
    write("set/a.xml", voc(*VOC_OBJECTS))
    write("set/notes.txt", "")
    write("set/project.xml", "<project/>")
    assert codes(load_rows("set").warnings) == ["not-labels"]
    write("set/a.txt", ROWS)
    assert codes(load_rows("set").warnings) == ["not-labels", "two-formats"]


def test_folder_that_spans_splits_is_warned_of():
    write("set/labels/train2017/a.txt", ROWS)
    write("set/labels/val2017/a.txt", "")
    assert codes(load_rows("set").warnings) == ["mixed-splits"]
    assert not load_rows("set/images/train2017").warnings


@pytest.mark.skipif(os.name == "nt", reason="POSIX links")
def test_linked_folders_are_followed_once():
    write("elsewhere/a.txt", ROWS)
    Path("set").mkdir()
    Path("set/link").symlink_to("../elsewhere")
    Path("set/loop").symlink_to(".")
    load_rows("set")


@pytest.mark.parametrize("source", ["gone.txt", "list.txt", "empty", "pointer.txt", "pointer.json", "obj.data"])
def test_missing_data(source):
    write("a.txt", ROWS)
    write("list.txt", "a.jpg\nb.jpg\nc.jpg")
    write("empty/.gitkeep", "")
    write("obj.data", "train=gone.txt")
    for name in ("lfs.txt", "pointer.json"):
        write(name, "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n")
    write("pointer.txt", "a.jpg\nlfs.jpg")
    with pytest.raises(yc.MissingDataError):
        yc.load_labels(source, skip_bad=True)


def voc(*objects, size="<size><height>100</height><width>200</width></size>"):
    return f"<annotation>{size}\n" + "\n".join(f"<object>{thing}</object>" for thing in objects) + "</annotation>"


def bndbox(left, top, right, bottom):
    return f"<bndbox><ymax>{bottom}</ymax><xmin>{left}</xmin><xmax>{right}</xmax><ymin>{top}</ymin></bndbox>"


VOC_OBJECTS = (
    f"<name>a</name><part>{bndbox(1, 1, 2, 2)}</part>{bndbox(10, 10, 30, 30)}",
    f"<name>b</name><difficult>1</difficult>{bndbox(' 0.5 ', 0, 60.5, 25)}",
    f"<name>é</name>{bndbox(80, -9, 250, 70)}",
)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_voc_file(encoding):
    write("a.xml", ('\n<?xml version="1.0" encoding="GBK"?>' + voc(*VOC_OBJECTS)).encode(encoding))
    assert load_rows("a.xml").classes == 3
    labels = yc.load_labels("a.xml", skip_difficult=True)
    assert (len(labels.sizes), labels.skipped["difficult"]) == (2, 1)


def test_voc_list_of_one_class():
    write("Annotations/frame 1.xml", voc(*VOC_OBJECTS[:2]))
    write("Annotations/2.xml", voc(VOC_OBJECTS[2]))
    write("Annotations/3.xml", voc(*VOC_OBJECTS))
    assert load_rows(write("ImageSets/Main/car_train.txt", "frame 1\r\n2  1\r\n3 -1\r\n")).images == 2


def test_voc_size_of_zero_comes_from_the_image():
    write("Annotations/a.xml", voc(*VOC_OBJECTS, size="<size><width>0</width><height>0</height></size>"))
    with pytest.raises(yc.LabelError, match="image_size="):
        yc.load_labels("Annotations")
    load_rows("Annotations", image_size=(200, 100))
    image("JPEGImages/a.jpg", (200, 100))
    load_rows("Annotations")


@pytest.mark.parametrize(
    "content, cause",
    [
        (voc(bndbox(1, 1, "2,5", 3)), "'2,5'"),
        (voc("<name>a</name>"), "no <xmin>"),
        (voc("<name>R&D</name>"), "well-formed"),
        ('<!DOCTYPE annotation [<!ENTITY n "5">]>' + voc(bndbox(1, 1, "2&n;", 3)), "not a plain number"),
        ('<!DOCTYPE annotation [<!ENTITY n SYSTEM "n.dat">]>' + voc(bndbox(1, 1, "&n;", 3)), "not a plain number"),
    ],
)
def test_malformed_voc(content, cause):
    write("n.dat", "50")
    write("set/a.xml", voc(*VOC_OBJECTS))
    write("set/b.xml", content)
    with pytest.raises(yc.LabelError, match=f"b.xml:2: .*{cause}"):
        yc.load_labels("set")
    assert load_rows("set", skip_bad=True).skipped["bad"] == 1


@pytest.mark.parametrize("name", ["a.xml", "train.txt"])
def test_empty_export(name):
    with pytest.raises(yc.LabelError, match="is empty"):
        yc.load_labels(write(name, ""))


def coco(*extra):
    boxes = [[10, 10, 20, 20], ["0.5", 0, 60, 25], [80, -9, 170, 79]]
    notes = [{"image_id": id_, "category_id": 90, "bbox": box} for id_, box in zip((7, "7", 7.0), boxes, strict=True)]
    images = [{"id": 7, "width": 200, "height": 100}, {"id": 8, "width": 5, "height": 5}]
    return write("a.json", json.dumps({"annotations": [*notes, *extra], "images": images}))


def test_coco_leaves_crowds_out_and_counts_backgrounds():
    labels = load_rows(coco({"image_id": 7, "bbox": [0, 0, 9, 9], "iscrowd": 1}))
    assert (labels.images, labels.classes) == (2, 1)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
@pytest.mark.parametrize("area", ["1", "NaN", "1e999", '"\\ud800"'])
def test_coco_that_is_not_strict_json_reads_the_same(encoding, area):
    text = edited(coco().read_text(), '"bbox"', f'"area": {area}, "id": "é", "bbox"')
    load_rows(write("a.json", text.encode(encoding)))


def test_a_fault_far_down_a_coco_file_is_named_by_its_number():
    with pytest.raises(yc.LabelError, match=r"annotation number 5004 has the bbox '\[1, 2\]'"):
        yc.load_labels(coco(*[{"image_id": 7, "bbox": [1, 2, 3, 4]}] * 5000, {"image_id": 7, "bbox": [1, 2]}))
    assert len(yc.load_labels("a.json", skip_bad=True).sizes) == 5003


@pytest.mark.parametrize(
    "note, cause",
    [
        ({"id": 4, "image_id": 7, "bbox": [1, 2, None, 4]}, "id '4' has the bbox"),
        ({"image_id": 7, "bbox": "1234"}, "number 4 has the bbox"),
        (["no", "object"], "number 4 has the bbox"),
        ({"bbox": [1, 2, 3, 4]}, "lacks"),
    ],
)
def test_malformed_coco(note, cause):
    with pytest.raises(yc.LabelError, match=cause):
        yc.load_labels(coco(note))
    assert load_rows("a.json", skip_bad=True).skipped["bad"] == 1


@pytest.mark.parametrize(
    "content, cause",
    [
        ('{\n"images" []}', "2: This is not valid JSON"),
        ('{"images": [{"file_name": "a', "cut off"),
        ("[]", "no lists of"),
        ("", "is empty"),
        ('{"a": [1,\n]}', "trailing comma"),
        ("// a\n{}", "at '// a"),
    ],
)
def test_json_that_is_not_coco(content, cause):
    with pytest.raises(yc.LabelError, match=cause):
        yc.load_labels(write("a.json", content))
