import errno
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml
from support import FIXTURES, MODEL, ROWS, TWO_HEADS, codes, edited, image, run, write

import yolo_cfgtool as yc

SAMPLE = FIXTURES / "sample"
TRAINERS = ["alexeyab", "hank-ai", "pjreddie", "yolov5", "yolov7"]


def stock(trainer):
    return write("m.yaml", edited(MODEL, "C3", "Bottleneck")) if "yolo" in trainer else write("a.cfg", TWO_HEADS)


def audited(prepared, monkeypatch):
    """The folder passes `audit` and `check` from where its command is run."""
    config, data = (
        next(word for word in prepared.command if word.endswith(end))
        for end in ((".cfg", "m.yaml"), ("obj.data", "data.yaml"))
    )
    with monkeypatch.context() as patch:
        patch.chdir(prepared.folder if prepared.command[0] == "darknet" else "..")
        found = yc.audit(config, data, trainer=prepared.config.trainer)
        assert found.passed and "stale-anchors" not in codes(found.problems), found.problems
        assert not yc.check(yc.load_config(config, trainer=found.trainer), yc.load_labels(data)).stale
    assert {name: split.classes for name, split in found.splits.items()} == {
        name: split.classes for name, split in prepared.splits.items()
    }
    assert found.names == [
        " ".join(name.splitlines()) if prepared.command[0] == "darknet" else name for name in prepared.names
    ]
    return found


def snapshot(root):
    return {path: path.read_bytes() for path in Path(root).rglob("*") if path.is_file()}


def labelled(*paths, rows=ROWS):
    for path in map(Path, paths):
        image(path, (64, 48))
        write(path.with_suffix(".txt"), rows)


@pytest.mark.parametrize("trainer", TRAINERS)
@pytest.mark.parametrize("source", ["train.txt", "obj.data", "labels", "voc", "coco.json"])
def test_every_source_makes_a_folder_for_every_trainer(trainer, source, monkeypatch):
    before = snapshot(shutil.copytree(SAMPLE, "set"))
    shutil.copytree("set/images", "set/voc/JPEGImages", ignore=shutil.ignore_patterns("*.txt"))
    prepared = yc.prepare(stock(trainer), f"set/{source}", "job", trainer=trainer)
    assert sum(split.loaded for split in audited(prepared, monkeypatch).splits.values()) == 480
    assert prepared.names == ["person", "vehicle"]
    assert before.items() <= snapshot("set").items()


@pytest.mark.skipif(os.name == "nt", reason="POSIX names")
@pytest.mark.parametrize("trainer", TRAINERS)
def test_odd_names_stay_text_and_do_not_collide(trainer, monkeypatch):
    files = [
        "a/x.png",
        "b/x.png",
        "b/X.jpg",
        "raw images.v2.jpeg",
        'it\'s "猫" $(x).png',
        "line\nbreak.png",
        "c.tif" if trainer != "pjreddie" else "c.bmp",
    ]
    labelled(*(f"set/{name}" for name in files))
    names = ["no", "a: 'b' #c", "猫\nx"]
    write("set/data.yaml", yaml.safe_dump({"train": ".", "names": names}))
    prepared = yc.prepare(stock(trainer), "set", "my [job] 'é'", trainer=trainer, val_share=0.5)
    assert (
        prepared.names == names and sum(split.loaded for split in audited(prepared, monkeypatch).splits.values()) == 21
    )


def test_the_printed_command_is_the_one_to_paste():
    out = run("prepare", write("-a b.cfg", TWO_HEADS).absolute(), "--labels", SAMPLE / "coco.json", "-o", "my job").out
    enter, train = map(shlex.split, out.splitlines()[-2:])
    assert enter == ["cd", "my job"]
    assert train[:5] == ["darknet", "detector", "train", "obj.data", os.path.join(".", "-a b.cfg")]


def test_a_cfg_is_set_up_for_training(monkeypatch):
    text = edited(TWO_HEADS, "batch=1", "batch=1\nbatch=32\nmosaic=1\nletter_box=1\nmax_batches=500200\nmax_epochs=9")
    crowd = "".join(f"3 {0.2 + index / 500} .5 .1 .1\n" for index in range(230))
    labelled("set/a.png", "set/b.png", rows=crowd)
    prepared = yc.prepare(
        write("a.cfg", edited(text, "num=6", "num=6\ncounters_per_class=1,2")),
        "set",
        "job",
        trainer="hank-ai",
        size=(320, 256),
    )
    lines = set(Path("job/a.cfg").read_text().split())
    assert lines >= {
        "batch=64",
        "#batch=32",
        "subdivisions=16",
        "width=320",
        "height=256",
        "mosaic=0",
        "max=230",
        "classes=4",
    }
    assert lines >= {"max_batches=8000", "steps=6400,7200", "scales=0.1,0.1", "policy=steps", "#max_epochs=9"}
    assert "mosaic=0" in prepared.changes and audited(prepared, monkeypatch).splits["train"].loaded == 230


def test_other_faults_of_the_config_are_refused_at_their_own_line():
    with pytest.raises(yc.ConfigError, match=r"a\.cfg:15: .*activation 'silu'"):
        yc.prepare(write("a.cfg", edited(TWO_HEADS, "leaky", "silu", 1)), SAMPLE, "job")
    assert os.listdir() == ["a.cfg"]


def val_names(folder):
    return {Path(line).stem for line in Path(folder, "valid.txt").read_text().splitlines()}


def test_an_image_keeps_its_split_as_the_set_grows():
    for count in (40, 80):
        labelled(*(f"set/{index}.png" for index in range(count)))
        yc.prepare(stock("alexeyab"), "set", f"job{count}")
    assert (
        val_names("job40") == {name for name in val_names("job80") if int(name) < 40}
        and 8 < len(val_names("job80")) < 26
    )


@pytest.mark.parametrize("source, val", [("data.yaml", None), ("set", None), ("set/train", "set/valid")])
def test_the_sources_own_split_is_kept(source, val):
    labelled("set/train/a.png", "set/train/b.png", "set/valid/c.png", "set/test/d.png")
    write("data.yaml", "train: set/train\nval: set/valid\n")
    assert yc.prepare(stock("alexeyab"), source, "job", val=val).splits["train"].images == 2 and val_names("job") == {
        "c"
    }


def test_sources_that_number_their_classes_differently_are_joined_by_name():
    labelled("one/a.png", "two/b.png", rows="0 .5 .5 .2 .2\n")
    write("one/classes.txt", "cat\ndog\n")
    write("two/classes.txt", "dog\nbird\n")
    prepared = yc.prepare(stock("alexeyab"), "one", "job", val="two")
    assert (prepared.names, prepared.splits["val"].classes) == (["cat", "dog", "bird"], [0, 1, 0])


def test_coco_ids_become_a_run_and_its_images_are_found_nearby():
    for name in "ab":
        image(f"coco/train2017/{name}.jpg", (200, 100))
    document = {
        "categories": [{"id": 18, "name": "dog"}, {"id": 3, "name": "car"}],
        "images": [{"id": name, "file_name": f"{name}.jpg", "width": 200, "height": 100} for name in "ab"],
        "annotations": [
            {"image_id": name, "category_id": 18, "bbox": box}
            for name in "ab"
            for box in ([150, 0, 100, 50], [9, 9, 0, 9])
        ],
    }
    prepared = yc.prepare(stock("alexeyab"), write("coco/annotations/train.json", json.dumps(document)), "job")
    assert prepared.names == ["car", "dog"] and prepared.splits["train"][1:3] == (2, 1)
    np.testing.assert_allclose(np.loadtxt("job/data/a.txt"), [1, 0.875, 0.25, 0.25, 0.5])


def test_a_bad_image_is_refused_or_skipped():
    labelled("set/a.png", "set/b.png", "set/c.png")
    write("set/c.png", "")
    with pytest.raises(yc.LabelError, match=r"c\.png.*skip_bad"):
        yc.prepare(stock("alexeyab"), "set", "job")
    assert "bad-labels" in codes(yc.prepare("a.cfg", "set", "job", skip_bad=True).warnings)


def test_only_an_empty_folder_is_filled():
    Path("job").mkdir()
    yc.prepare(stock("yolov5"), SAMPLE, "job")
    before = snapshot(".")
    with pytest.raises(yc.WriteError, match="not an empty folder"):
        yc.prepare("m.yaml", SAMPLE, "job")
    with pytest.raises(yc.WriteError, match="without `images`"):
        yc.prepare("m.yaml", SAMPLE, "images/job", trainer="yolov7")
    assert snapshot(".") == before


def test_images_are_copied_where_links_fail_and_a_full_disk_leaves_nothing(monkeypatch):
    def fail(*args):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "link", fail)
    audited(yc.prepare(stock("alexeyab"), SAMPLE / "coco.json", "job"), monkeypatch)
    monkeypatch.setattr(shutil, "copyfile", fail)
    with pytest.raises(yc.WriteError, match="No space"):
        yc.prepare("a.cfg", SAMPLE, "deep/er/job")
    assert sorted(os.listdir()) == ["a.cfg", "job"]


@pytest.mark.skipif(os.name == "nt", reason="POSIX signals")
@pytest.mark.parametrize("name, leftovers", [("SIGTERM", 0), ("SIGKILL", 2)])
def test_a_kill_leaves_no_half_made_folder(name, leftovers):
    args = ["prepare", str(stock("alexeyab")), "--labels", str(SAMPLE), "-o", "job"]
    script = f"import os; os.link = lambda *args: os.kill(os.getpid(), {getattr(signal, name):d})\n"
    script += "import sys, yolo_cfgtool.cli as cli; sys.exit(cli.main(sys.argv[1:]))"
    assert subprocess.run([sys.executable, "-c", script, *args]).returncode != 0
    assert not Path("job").exists() and len(os.listdir()) == 1 + leftovers
    run(*args)
    assert sorted(os.listdir()) == ["a.cfg", "job"]


@pytest.mark.skipif(os.name == "nt", reason="POSIX signals")
def test_a_kill_while_an_existing_folder_is_filled_can_be_repeated():
    args = ["prepare", "--labels", str(SAMPLE), "-o", "job"]
    os.mkdir("job")
    script = "import os, sys, yolo_cfgtool.cli as cli\nrename = os.rename\n"
    script += "os.rename = lambda *args: (rename(*args), os.kill(os.getpid(), 9))\nsys.exit(cli.main(sys.argv[1:]))"
    assert subprocess.run([sys.executable, "-c", script, *args]).returncode != 0
    assert {"images", "labels"} & set(os.listdir("job"))
    run(*args)
    assert sorted(os.listdir("job")) == ["data.yaml", "images", "labels", "yolo-cfgtool.toml"]


@pytest.mark.parametrize("exists", [False, True])
def test_a_second_run_cannot_spoil_the_first(exists, monkeypatch):
    if exists:
        os.mkdir("job")
    link = os.link

    def link_during_another_run(*args):
        monkeypatch.setattr(os, "link", link)
        with pytest.raises(yc.WriteError, match="Another run"):
            yc.prepare(None, SAMPLE, "job")
        link(*args)

    monkeypatch.setattr(os, "link", link_during_another_run)
    yc.prepare(None, SAMPLE, "job")
    assert len(yc.load_dataset("job")) == 20
