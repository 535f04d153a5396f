"""`prepare` is certain or it stops: splits, backgrounds, frames and class ids."""

import json
import os
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from datasets import (
    NAMES,
    SIZE,
    assert_prepared,
    boxes_for,
    by_name,
    coco_text,
    photos,
    voc_text,
    write_labels,
    write_names,
    yolo_text,
)
from PIL import Image, ImageOps
from support import FIXTURES, codes, image, needs_links, record, run, write

import yolo_cfgtool as yc

CFG, YAML = FIXTURES / "two-heads.cfg", FIXTURES / "model.yaml"


def labelled(*paths):
    meant = {image(path, SIZE).as_posix(): boxes_for(path) for path in paths}
    for path, rows in meant.items():
        write(Path(path).with_suffix(".txt"), yolo_text(rows))
    write_names("set")
    return meant


def folder(name, count=4):
    return labelled(*(f"set/{name}/{index}.png" for index in range(count)))


def splits_of(source, **options):
    return {Path(os.path.relpath(each.path)).as_posix(): each.split for each in yc.load_dataset(source, **options)}


def refusal(*args):
    message = run("prepare", CFG, "--labels", *args, "-o", "job", status=2).err
    assert not Path("job").exists()
    return message


@pytest.mark.parametrize(
    "train, other, split",
    [
        ("train", "val_set", "val"),
        ("TrainData", "TestData", "test"),
        ("trainset", "valset", "val"),
        ("Training", "hold-out", "test"),
        ("pets-train", "pets-dev", "val"),
        ("dev/train", "dev/test", "test"),
        ("train/car", "val/train", "val"),
        ("street", "crash-test", "train"),
    ],
)
def test_folders_name_splits(train, other, split):
    expected = dict.fromkeys(folder(train), "train") | dict.fromkeys(folder(other), split)
    assert splits_of("set") == expected


@pytest.mark.parametrize("spelling", ["/content/drive/{}", "D:\\data\\{}", "./{}", "{} 0"])
def test_lists_tell_namesakes_apart_and_what_they_pass_over_is_counted(spelling):
    folder("a"), folder("b")
    lines = {"train": ["a/0.png", "a/1.png", "b/2.png"], "Valid": ["b/0.png", "a/2.png"]}
    for name, paths in lines.items():
        write(f"set/lists/{name}.txt", "".join(spelling.format(path) + "\r\n" for path in paths))
    assert splits_of("set") == {
        f"set/{path}": name[:5].lower().replace("valid", "val") for name in lines for path in lines[name]
    }
    assert yc.load_dataset("set").left_out == {"ignored": (3, 9)}


def test_trainval_and_the_lists_of_classes_move_nothing():
    write_labels(photos("set/kit/JPEGImages"), "set/kit/Annotations", "xml")
    lists = {
        "trainval": "0 1 2 3",
        "train": "0 1",
        "val": "2 3",
        "test": "4 5",
        "train_val": "2 3",
        "train_test": "4 5",
    }
    for name, ids in lists.items():
        write(f"set/kit/ImageSets/Main/{name}.txt", ids.replace(" ", "\n"))
    write("set/kit/ImageSets/Layout/val.txt", "0\n")
    for source in "set", "set/kit/Annotations":
        assert [each.split for each in yc.load_dataset(source)] == ["train", "train", "val", "val", "test", "test"]
        assert not yc.load_dataset(source).warnings


def test_a_data_file_of_any_name_counts_and_two_are_refused():
    train, val, _ = folder("a"), folder("b"), folder("c")
    write("set/mine.yml", f"train: a\nvalidation: b\nnames: {list(NAMES)}\n")
    assert splits_of("set") == dict.fromkeys(train, "train") | dict.fromkeys(val, "val")
    assert yc.load_dataset("set").left_out == {"ignored": (4, 12)}
    write("set/other.yaml", "train: b\nval: a\n")
    assert "other.yaml" in refusal("set")


def test_the_first_of_two_keys_in_a_data_file_counts_as_in_darknet():
    first = folder("a")
    write("set/first.txt", "\n".join(first))
    write("set/second.txt", "\n".join(folder("b")))
    write("set/obj.data", "train = set/first.txt\ntrain = set/second.txt\n")
    assert splits_of("set/obj.data") == dict.fromkeys(first, "train")


def test_several_sources_mean_their_folder_and_held_out_ones_alone_are_refused():
    folder("valid"), folder("test")
    assert "nothing to train on" in refusal("set")
    assert set(splits_of("set/valid").values()) == {"train"}
    folder("train")
    assert splits_of(["set/train", "set/valid", "set/test"]) == splits_of("set")


@pytest.mark.parametrize(
    "name, flags",
    [
        ("clip{group}_frame_{member:04}", []),
        ("clip{group}_mp4-{member}_jpg.rf.{member:032}", []),
        ("p{group}_jpg.rf.{member:032}", []),
        ("clip{group}/frame{member}", []),
        ("field{group}_{member}_0_512_512", []),
        ("DJI_000{group}-00{member}", []),
        ("scene{group}/view{member}", []),
        ("0a1b2c{group}{member}-walk{group}.{member}", []),
        ("{member}-cow{group}", ["--group-by", r"cow\d+"]),
    ],
)
def test_a_drawn_split_keeps_groups_whole(name, flags):
    groups = [[f"set/{name.format(group=group, member=member)}.png" for member in range(4)] for group in range(6)]
    meant = labelled(*np.ravel(groups))
    assert "Names make 6 groups" in run("prepare", CFG, "--labels", "set", *flags, "-o", "job").out
    splits = assert_prepared(meant)
    assert sorted(len({splits[path] for path in group}) for group in groups) == [1] * 6
    assert 4 <= list(splits.values()).count("val") <= 8


def test_a_group_that_is_no_video_stays_whole_however_large():
    groups = [[f"set/{cow}-{index}.png" for index in range(10)] for cow in ("brown", "white")]
    meant = labelled(*np.ravel(groups))
    run("prepare", CFG, "--labels", "set", "--group-by", "brown|white", "-o", "job")
    splits = assert_prepared(meant)
    assert sorted(tuple({splits[path] for path in group}) for group in groups) == [("train",), ("val",)]


def test_one_video_is_cut_into_runs_and_a_counter_is_no_video():
    meant = labelled(*(f"set/walk_frame_{index}.png" for index in range(40)))
    assert "runs" in run("prepare", CFG, "--labels", "set", "-o", "job").out
    splits = assert_prepared(meant)
    assert (
        len({tuple(splits[f"set/walk_frame_{start + index}.png"] for index in range(8)) for start in range(0, 40, 8)})
        == 2
    )
    assert "split-groups" in [each["code"] for each in record("audit", f"job/{CFG.name}")["problems"]]
    shutil.rmtree("set")
    labelled(*(f"set/IMG_{index:04}.png" for index in range(20)))
    assert "image by image" in run("prepare", CFG, "--labels", "set", "-o", "again").out
    assert "matches no image" in run("prepare", CFG, "--labels", "set", "--group-by", "cow", "-o", "x", status=2).err


@pytest.mark.parametrize("unlabelled, stops", [(4, False), (5, True)])
def test_more_unlabelled_images_than_labelled_ones(unlabelled, stops):
    folder("train"), folder("val")
    for index in range(unlabelled):
        image(f"set/train/new{index}.png", SIZE)
    data = write("data.yaml", f"train: set/train\nval: set/val\nnames: {list(NAMES)}")
    assert ("unlabelled" in codes(yc.audit(YAML, data).problems)) is stops
    assert ("--ignore unlabelled" in run("prepare", CFG, "--labels", "set", "-o", "job", status=2 * stops).err) is stops
    assert len(yc.load_dataset("set", ignore=["unlabelled"])) == 8 + unlabelled


@pytest.mark.parametrize(
    "name, text",
    [
        ("1.TXT", "0 .5 .5 .2 .2"),
        ("1.png.txt", "0 .5 .5 .2 .2"),
        ("1.xml", "<other>cat</other>"),
        ("1.json", '{"a": 1}'),
    ],
)
def test_a_label_that_is_not_read_never_makes_a_background(name, text):
    if os.name == "nt" and name.endswith(".TXT"):
        pytest.skip("Windows finds this label.")
    meant = folder("all")
    os.remove("set/all/1.txt")
    write(f"set/all/{name}", text)
    listed = write("set/list.lst", "\n".join(meant))
    assert name in refusal(listed)
    assert yc.load_dataset(listed, skip_bad=True).left_out["bad-label"].images == 1


@needs_links
def test_a_dead_link_is_a_bad_label_to_prepare_and_audit():
    folder("all")
    os.remove("set/all/1.txt")
    os.symlink("gone", "set/all/1.txt")
    data = write("data.yaml", f"train: set/all\nval: set/all\nnames: {list(NAMES)}")
    assert "1.txt: This is a link" in refusal("set")
    assert "bad-row" in codes(yc.audit(YAML, data).problems)


def test_a_second_format_must_add_nothing_or_is_read_on_request():
    meant = write_labels(folder("all"), "set/all", "xml")
    assert len(yc.load_dataset("set")) == 4
    meant |= write_labels({image("set/all/x.png", SIZE).as_posix(): boxes_for(1)}, "set/all", "xml")
    assert "--ignore two-formats" in refusal("set")
    run("prepare", CFG, "--labels", "set", "--ignore", "two-formats", "-o", "job")
    assert_prepared(meant)


def test_corners_in_a_coco_file_stop_it():
    export = json.loads(coco_text(by_name(photos("set", 12))))
    for note in export["annotations"]:
        x, y, w, h = note["bbox"]
        note["bbox"] = [x, y, x + w, y + h]
    assert "two corners" in refusal(write("set/all.json", json.dumps(export)))


def marked_photos(orientation, suffix):
    """Each has a white patch, and the patch's corners as stored and as shown."""
    exif, corners = Image.Exif(), {}
    exif[0x0112] = orientation
    Path("set").mkdir()
    for index in range(5):
        photo = Image.new("RGB", (160, 96))
        photo.paste("white", stored := (16, 8, 48 + 16 * index, 40))
        photo.save(f"set/{index}{suffix}", exif=exif, lossless=True)
        photo.getexif()[0x0112] = orientation
        shown = ImageOps.exif_transpose(photo)
        corners[index] = {"stored": (photo.size, stored), "shown": (shown.size, shown.getbbox())}
    return corners


@pytest.mark.parametrize("trainer", ["alexeyab", "pjreddie", "yolov5"])
@pytest.mark.parametrize(
    "orientation, frame", [*((each, "shown") for each in range(1, 9)), *((each, "stored") for each in range(5, 9))]
)
def test_boxes_lie_on_their_object_as_the_trainer_loads_it(trainer, orientation, frame):
    for index, frames in marked_photos(orientation, ".png").items():
        size, corners = frames[frame]
        text = voc_text([("nut", *corners)]).replace(*map("<width>{0[0]}</width><height>{0[1]}".format, (SIZE, size)))
        write(f"set/{index}.xml", text)
    yc.prepare(YAML if trainer == "yolov5" else CFG, "set", "job", trainer=trainer)
    yc.prepare(CFG, "job", "again")
    for root, turns in ("job", trainer != "pjreddie"), ("again", True):
        with Image.open(next(Path(root).rglob("2.png"))) as photo:
            loaded = ImageOps.exif_transpose(photo) if turns else photo.copy()
        _, x, y, w, h = np.loadtxt(next(Path(root).rglob("2.txt"))) * [1, *loaded.size, *loaded.size]
        np.testing.assert_allclose([x - w / 2, y - h / 2, x + w / 2, y + h / 2], loaded.getbbox(), atol=0.01)


@pytest.mark.parametrize("suffix", [".webp", ".tiff"])
def test_a_photo_that_only_some_opencv_turns_is_saved_upright(suffix):
    for index in marked_photos(6, suffix):
        write(f"set/{index}.txt", f"0 0.5 0.5 0.2 0.{index + 1}")
    assert {each.size for each in yc.load_dataset("set")} == {(96, 160)}
    yc.prepare(CFG, "set", "job")
    with Image.open("job/data/2.png") as photo:
        assert photo.getbbox() == (56, 16, 88, 80) and not photo.getexif()


def test_a_stated_size_must_fit_or_be_borne_out_by_the_boxes():
    meant = write_labels(photos("set"), "set", "xml")
    image("set/1.png", (SIZE[0] // 3, SIZE[1] // 3))
    assert len(yc.load_dataset("set")) == 6
    write("set/1.xml", voc_text([("nut", 1, 1, 9, 9)]))
    assert "1.xml: The label states a size" in refusal("set")
    write_labels(meant, "set", "xml")
    image("set/1.png", SIZE[::-1])
    assert "1.xml: The label states a size" in refusal("set")


def test_ids_stay_after_a_blank_or_repeated_name():
    folder("all")
    write("set/classes.txt", "bolt\nbolt\ngear\n\nwasher\n\n")
    assert yc.load_dataset("set").names == ("bolt", "bolt 1", "gear", "unnamed 3", "washer")
    write("set/classes.txt", "bolt\n\nnut\ngear\n")
    assert "classes.txt:2" in refusal("set")
    write_names("set"), write("set/obj.names", "nut\nbolt\ngear\n")
    assert "obj.names" in refusal("set")


@pytest.mark.parametrize("stray, stops", [(14, False), (15, True)])
def test_a_stray_id_without_names(stray, stops):
    folder("all")
    os.remove("set/classes.txt")
    write("set/all/0.txt", f"{stray} .5 .5 .1 .1")
    assert ("far above" in run("prepare", CFG, "--labels", "set", "-o", "job", status=2 * stops).err) is stops


def test_mirrored_classes():
    folder("all")
    write_names("set", ("TurnLeft", "TurnRight", "stop"))
    assert "flip=0" in record("prepare", CFG, "--labels", "set", "-o", "job")["changes"]
    assert "flip" in codes(yc.prepare(YAML, "set", "other").warnings)


def test_nothing_is_written_unless_the_accounts_add_up():
    folder("all", 6)
    data = yc.load_dataset("set")
    with pytest.raises(yc.WriteError, match="18 boxes, but 6 images and 17 boxes"):
        yc.prepare(CFG, replace(data, boxes=data.boxes.take(slice(1, None))), "job")
    assert not Path("job").exists()


def only_boxes(source):
    data = yc.load_dataset(source)
    return [
        sorted(
            (data.names[i], *(box * [*SIZE, *SIZE]).round().tolist())
            for i, box in zip(each.class_ids, each.xywh, strict=True)
        )
        for each in data
    ]


@pytest.mark.parametrize(
    "thing",
    [
        "<robndbox><cx>100</cx><cy>80</cy><w>60</w><h>20</h><angle>1.5708</angle></robndbox>",
        "<bndbox><xmin>70</xmin><ymin>70</ymin><xmax>130</xmax><ymax>90</ymax></bndbox>"
        "<attributes><attribute><name>rotation</name><value>270.0</value></attribute></attributes>",
    ],
)
def test_rotated_boxes_in_voc(thing):
    image("set/a.png", SIZE)
    write("set/a.xml", f"<annotation><object><name>nut</name>{thing}</object></annotation>")
    assert only_boxes("set") == [[("nut", 100, 80, 20, 60)]]


def test_cvats_masks_and_rotations_in_coco():
    image("set/a.png", SIZE)
    export = json.loads(coco_text({"a.png": [("nut", 70, 70, 130, 90), ("bolt", 70, 70, 130, 90)]}))
    for note in export["annotations"]:
        note.update(iscrowd=int(note["category_id"] == 5), attributes={"occluded": False, "rotation": 90})
    assert only_boxes(write("set/a.json", json.dumps(export))) == [
        [("bolt", 100, 80, 60, 20), ("nut", 100, 80, 20, 60)]
    ]


def test_cvats_groups():
    image("set/a.png", SIZE)
    shapes = [
        '<polygon label="nut" group_id="1" points="10,10;20,10;20,20"/>',
        '<polygon label="nut" group_id="1" points="40,10;50,10;50,30"/>',
        '<box label="bolt" group_id="1" xtl="0" ytl="0" xbr="10" ybr="10"/>',
        '<box label="bolt" group_id="1" xtl="20" ytl="0" xbr="30" ybr="10"/>',
    ]
    write(
        "set/a.xml",
        f'<annotations><image name="a.png" width="311" height="207">{"".join(shapes)}</image></annotations>',
    )
    assert only_boxes("set/a.xml") == [[("bolt", 5, 5, 10, 10), ("bolt", 25, 5, 10, 10), ("nut", 30, 20, 40, 20)]]


def test_label_studios_records_controls_and_images():
    photos("set", 2)
    place = {"x": 0, "y": 0, "width": 100, "height": 100, "original_width": 311, "original_height": 207}
    whole = 156, 104, 311, 207
    records = [
        {
            "id": 1,
            "image": "0.png",
            "annotation_id": day,
            "updated_at": f"2026-01-0{day}",
            "box": [place],
            "kind": [place | {"labels": [name]}],
        }
        for day, name in ((2, "nut"), (1, "bolt"))
    ]
    assert only_boxes(write("set/a.json", json.dumps(records))) == [[("nut", *whole)]]
    results = [
        {"from_name": "a", "to_name": side, "value": place | {"rectanglelabels": [side]}} for side in ("left", "right")
    ]
    task = {"data": {"right": "0.png", "left": "1.png"}, "annotations": [{"result": results}]}
    assert only_boxes(write("set/a.json", json.dumps([task]))) == [[("left", *whole)], [("right", *whole)]]
    results[0]["to_name"] = "other"
    assert "which of them" in refusal(write("set/a.json", json.dumps([task])))
