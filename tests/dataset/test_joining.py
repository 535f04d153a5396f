"""Sources, copies, splits and classes become one data set, and all that is left out is counted."""

import json
import os
import shutil
from pathlib import Path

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
from support import FIXTURES, codes, edited, image, record, run, write

import yolo_cfgtool as yc

CFG, YAML = FIXTURES / "two-heads.cfg", FIXTURES / "model.yaml"


def named_set(folder="set", count=8, names=NAMES):
    write_names(folder, names)
    return write_labels(photos(folder, count, names=names), folder, names=names)


def only(meant, *names):
    return {path: [row for row in rows if row[0] in names] for path, rows in meant.items()}


def test_a_later_source_replaces_only_the_classes_that_it_declares():
    old = photos("jan")
    shutil.copytree("jan", "feb")
    new = {path: boxes_for(path + "!", ("nut",), 1) for path in old} | {"jan/0.png": []}
    sources = write("jan/a.json", coco_text(by_name(old))), write("feb/a.json", coco_text(by_name(new), ("nut",)))
    prepared = yc.prepare(CFG, sources, "job")
    corrected = {path: rows + new[path] for path, rows in only(old, "bolt", "gear").items()}
    assert_prepared(corrected | {"jan/0.png": old["jan/0.png"]})  # which the later source only lists
    assert prepared.left_out == {"repeated": (6, 5)} and "copies-differ" in codes(prepared.warnings)


def test_copies_in_one_source_that_each_have_half_the_labels_lose_nothing():
    meant = named_set()
    write("set/0.txt", yolo_text(meant["set/0.png"][:1]))
    write("set/again.txt", yolo_text(meant["set/0.png"][1:]))
    for name in ("again", "unlabelled"):
        shutil.copy("set/0.png", f"set/{name}.png")
    assert not {"copies-differ", "missing-labels"} & set(codes(yc.prepare(CFG, "set", "job").warnings))
    assert_prepared(meant)


def test_files_that_differ_only_in_the_middle_are_two_images():
    data = image("blank.bmp", (200, 200)).read_bytes()
    for index in range(3):
        write(f"set/{index}.bmp", data[:9000] + bytes([index % 2]) + data[9001:])
        write(f"set/{index}.txt", "0 .5 .5 .2 .2")
    assert len(yc.load_dataset("set")) == 2


def test_an_image_in_several_splits_is_held_out():
    train, val, test = (write_labels(photos(f"set/{split}"), f"set/{split}") for split in ("train", "val", "test"))
    for split, index in ("val", 0), ("test", 1):
        for suffix in (".png", ".txt"):
            shutil.copy(f"set/{split}/{index}{suffix}", f"set/train/leak{index}{suffix}")
    write_names("set")
    assert "split-overlap" in codes(yc.prepare(YAML, "set", "job").warnings)
    assert assert_prepared(train | val | test) == {path: path.split("/")[1] for path in train | val | test}


def test_a_split_is_drawn_afresh_if_nothing_is_left_to_train_on():
    meant = named_set(count=20)
    yc.prepare(CFG, write("data.yaml", "train: set\nval: set\ntest: set\n"), "job")
    assert set(assert_prepared(meant).values()) == {"train", "val"}


def test_a_set_of_copies_is_refused_with_the_reason():
    named_set()
    for index in range(1, 8):
        shutil.copy("set/0.png", f"set/{index}.png")
    with pytest.raises(yc.LabelError, match="other 7 are copies"):
        yc.prepare(CFG, "set", "job", ignore=["copies-differ"])


def test_a_given_validation_set_borrows_names_and_the_sources_own_is_accounted_for():
    meant = named_set("set/train") | write_labels(photos("far/away/held"), "far/away/held")
    named_set("set/val")
    prepared = yc.prepare(CFG, "set", "job", val="far/away/held")
    assert {path for path, split in assert_prepared(meant).items() if split == "val"} == {
        p for p in meant if "far" in p
    }
    assert prepared.left_out == {"ignored": (8, 24)}


def test_ids_without_names_are_not_joined_with_names():
    named_set("a/named")
    write_labels(photos("b/bare"), "b/bare")
    with pytest.raises(yc.LabelError, match=r"cannot be joined.*classes\.txt"):
        yc.load_dataset(["a/named", "b/bare"])


def test_darknets_own_names_files_are_not_taken():
    write_labels(photos("data/obj"), "data/obj")
    write("data/coco.names", "person\nbicycle\ncar\n")
    assert yc.load_dataset("data/obj").names is None
    write("data/parts.names", " bolt \nnut\ngear\n")
    assert yc.load_dataset("data/obj").names == NAMES
    assert f"(from {Path('data/parts.names')})" in run("prepare", CFG, "--labels", "data/obj", "-o", "job").out


def test_names_that_cannot_be_decoded_stop_only_prepare():
    named_set()
    write("set/classes.txt", "Mutter\nSchräubchen\nRad\n".encode("cp1252"))
    assert yc.load_labels("set").classes == 3
    with pytest.raises(yc.LabelError, match=r"classes\.txt: .*UTF-8"):
        yc.prepare(CFG, "set", "job")


@pytest.mark.parametrize("declared, written", [("GB2312", "gbk"), ("Shift_JIS", "shift_jis"), ("GBK", "utf-8")])
def test_xml_is_decoded_as_it_declares_unless_it_is_utf8(declared, written):
    image("set/a.png", SIZE)
    write(
        "set/a.xml", (f"<?xml version='1.0' encoding='{declared}'?>" + voc_text(boxes_for(0, ("人",)))).encode(written)
    )
    assert yc.load_dataset("set").names == ("人",)


@pytest.mark.parametrize(
    "flags, new",
    [
        ("--rename bolt=gear", {"bolt": "gear", "nut": "nut", "gear": "gear"}),
        ("--rename bolt=nut --rename nut=bolt", {"bolt": "nut", "nut": "bolt", "gear": "gear"}),
        ("--drop bolt --rename gear=cog", {"nut": "nut", "gear": "cog"}),
    ],
)
def test_rename_and_drop(flags, new):
    meant = named_set()
    result = record("prepare", CFG, "--labels", "set", *flags.split(), "-o", "job")
    assert_prepared({path: [(new[name], *box) for name, *box in rows] for path, rows in only(meant, *new).items()})
    assert result["left_out"] == ({} if len(new) == 3 else {"dropped-class": {"images": 0, "boxes": 8}})


def test_classes_without_names_go_by_id():
    write_labels(photos("set"), "set")
    assert yc.prepare(CFG, "set", "job", rename={2: "gear"}, drop=[0]).names == ["1", "gear"]


@pytest.mark.parametrize(
    "flags, said",
    [("--drop blot", "Did you mean 'bolt'"), ("--rename nut", "OLD=NEW"), ("--drop nut --rename nut=a", "both")],
)
def test_a_wrong_class_is_refused(flags, said):
    named_set()
    assert said in run("prepare", CFG, "--labels", "set", *flags.split(), "-o", "job", status=2).err


def test_odd_classes_are_pointed_out_with_their_flags():
    named_set(names=("nut", "Nut", "bolt", "spare part"))
    err = run("prepare", CFG, "--labels", "set", "-o", "job").err
    assert "--rename nut=Nut" in err and "warning empty-class" in err and "spare part" in err.partition("--drop")[2]


def test_every_box_is_written_or_counted():
    meant = photos("set")
    document = json.loads(coco_text(by_name(meant)))
    first = document["annotations"][0]
    extras = [{"iscrowd": 1}, {}, {"bbox": [5, 5, 0, 9]}, {"bbox": [900, 5, 9, 9]}, {"bbox": [5, 5, 0.3, 9]}]
    document["annotations"] += [first | extra for extra in extras]
    prepared = yc.prepare(CFG, write("set/a.json", json.dumps(document)), "job")
    assert_prepared(meant)
    assert prepared.left_out == {"crowd": (0, 1), "empty": (0, 2), "too-small": (0, 1), "repeated": (0, 1)}


def test_one_run_lists_every_bad_file_and_skipping_leaves_out_whole_images():
    meant = named_set(count=10)
    for index, row in (1, "0 9 9 9 9"), (2, "3 .5 .5 .1 .1"):
        write(f"set/{index}.txt", yolo_text(meant[f"set/{index}.png"]) + row)
    write("set/3.png", "<html>")
    write("set/4.png", Path("set/4.png").read_bytes()[:-40])
    failed = run("prepare", YAML, "--labels", "set", "-o", "job", "--json", status=2)
    assert [Path(line.partition(": ")[0]).name for line in failed.err.splitlines()] == [
        "1.txt:4",
        "2.txt:4",
        "3.png",
        "4.png",
    ]
    assert len(json.loads(failed.out)["error"]["others"]) == 3 and os.listdir() == ["set"]
    assert yc.prepare(YAML, "set", "job", skip_bad=True).left_out == {"bad-label": (4, 14)}
    assert_prepared({path: rows for path, rows in meant.items() if Path(path).stem not in "1234"})


def test_the_image_of_an_unreadable_file_is_no_background():
    meant = write_labels(photos("set"), "set", "xml")
    write("set/2.xml", "<annotation><obj")
    del meant["set/2.png"]
    yc.prepare(CFG, "set", "job", skip_bad=True)
    assert_prepared(meant)


def test_an_image_that_yolov5_would_rewrite_is_copied():
    write_labels(photos("set", suffix=".jpg"), "set")
    write("set/1.jpg", Path("set/1.jpg").read_bytes() + b"a phone's extra data")
    yc.prepare(YAML, "set", "job")
    assert [os.stat(f"set/{index}.jpg").st_nlink for index in range(3)] == [2, 1, 2]


def test_a_folder_prepared_inside_the_source_is_skipped():
    meant = named_set()
    yc.prepare(CFG, "set", "set/run", rename={"nut": "other"})
    assert not yc.prepare(CFG, "set", "job").left_out
    assert_prepared(meant)


def test_an_empty_folder_is_filled_and_stays_empty_on_failure(monkeypatch):
    named_set()
    os.mkdir("job")
    inode, rename = os.stat("job").st_ino, os.rename

    def failing(source, target):
        if Path(target) == Path("job/obj.names").resolve():
            raise OSError(5, "Input/output error")
        rename(source, target)

    with monkeypatch.context() as patch, pytest.raises(yc.WriteError, match="Input/output"):
        patch.setattr(os, "rename", failing)
        yc.prepare(CFG, "set", "job")
    assert not os.listdir("job")
    yc.prepare(CFG, "set", "job")
    assert os.stat("job").st_ino == inode


def test_a_folder_that_fails_its_audit_does_not_appear(monkeypatch):
    named_set()
    monkeypatch.setattr("yolo_cfgtool.trainers.writing._ROW", b"%d.0 %f %f %f %f\n")
    with pytest.raises(yc.WriteError, match="failed its audit"):
        yc.prepare(CFG, "set", "job")
    assert os.listdir() == ["set"]


@pytest.mark.parametrize("config, trainer", [(CFG, "pjreddie"), (YAML, "yolov5")])
def test_the_folder_needs_no_flags_from_anywhere(config, trainer, monkeypatch):
    named_set(count=30)
    yc.prepare(config, "set", "job", trainer=trainer, size=320)
    for folder, args in (".", [f"job/{config.name}"]), ("job", []):
        monkeypatch.chdir(folder)
        checked = record("check", *args)
        assert (checked["trainer"], checked["size"]) == (trainer, [320, 320])
        assert record("audit", *args)["splits"]["train"]["loaded"] == checked["labels"]["boxes"]


def test_a_loaded_data_set_stands_for_its_source():
    meant = named_set("set/train") | named_set("set/val", 3)
    data = yc.load_dataset("set")
    assert (len(data), data.names) == (11, NAMES) and {each.size for each in data} == {SIZE}
    assert yc.check(YAML, data).fitted.anchors.tolist() == yc.check(YAML, "set/train").fitted.anchors.tolist()
    yc.prepare(CFG, data, "job")
    assert assert_prepared(meant) == {Path(each.path).as_posix(): each.split for each in data}


@pytest.mark.parametrize("target", ["set/1.txt", "set/empty.txt", "set/classes.txt", "notes.md", "m.yaml", "set/1.png"])
def test_no_output_replaces_another_kind_of_file(target):
    named_set()
    for name, text in {"set/empty.txt": "", "notes.md": "# Notes", "m.yaml": YAML.read_text()}.items():
        write(name, text)
    listed = write("anchors.txt", "1,2, 3,4, 5,6, 7,8, 9,9, 10,10")
    before = Path(target).read_bytes()
    for command in (
        ("update", CFG, "--labels", "set", "--classes", 3),
        ("anchors", "--labels", "set"),
        ("update", listed, "--from", CFG),
    ):
        assert "would be lost" in run(*command, "-o", target, status=2).err
    assert Path(target).read_bytes() == before
    run(
        "update",
        CFG,
        "--labels",
        "set",
        "--classes",
        3,
        "-o",
        write("other.cfg", edited(CFG.read_text(), "416", "320")),
    )
