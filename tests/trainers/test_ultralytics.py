"""Data without a config, and what the ultralytics package did with the same projects."""

import json
import os
from pathlib import Path

import pytest
from datasets import assert_prepared, coco_text, photos, write_labels, write_names
from projects import RECORDED, lay_out
from support import FIXTURES, MODEL, SAMPLE, codes, edited, image, record, run, write

import yolo_cfgtool as yc

CASES = json.loads((FIXTURES / "trainers" / "ultralytics.json").read_text("utf-8"))
KNOWN = {case["name"]: case for case in RECORDED["cases"]}
ANCHOR_FREE = "nc: 3\nbackbone:\n- [-1, 1, Conv, [8, 3, 2]]\nhead:\n- [[0], 1, Detect, [nc]]\n"
DATA = "train: set/images/train\nval: set/images/val\nnames: [cat, dog]\n"


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_the_verdict_is_the_packages(case):
    if os.name == "nt" and case["name"].endswith(("trailing-space", "trailing-blank", "list-backslashes")):
        pytest.skip("This was recorded on Linux, and Windows opens such paths.")
    case = KNOWN.get(case["name"], {"replace": (), "delete": ()}) | case
    lay_out("yolo", case["write"], case["replace"], case["delete"])
    found = yc.audit(labels="sub/data.yaml" if os.path.exists("sub") else "data.yaml")
    assert found.trainer == "ultralytics"
    if case["boxes"] is None:
        assert not found.passed
    else:
        assert found.splits["train"].loaded == case["boxes"]
        is_lost = any(split.boxes > split.loaded for split in found.splits.values())
        assert found.problems if is_lost else found.passed or set(codes(found.problems)) & {"bad-image", "stale-cache"}


def test_a_relative_path_is_also_looked_for_in_the_packages_own_folder(monkeypatch):
    lay_out("yolo", {"data.yaml": f"path: mine\n{DATA}"})
    os.renames("set", "datasets/mine/set")
    monkeypatch.setenv("YOLO_CONFIG_DIR", os.getcwd())
    assert not yc.audit(labels="data.yaml").passed
    write("Ultralytics/settings.json", json.dumps({"datasets_dir": os.path.abspath("datasets")}))
    assert yc.audit(labels="data.yaml").passed


def test_a_data_file_alone_is_audited_for_darknet_with_its_own_class_count():
    lay_out("darknet")
    result = record("audit", "--labels", "obj.data")
    assert (result["config"], result["trainer"], result["splits"]["train"]["loaded"]) == (None, "alexeyab", 24)
    write(Path(Path("train.txt").read_text().split()[0]).with_suffix(".txt"), "2 0.5 0.5 0.2 0.2\n")
    assert "class-range" in run("audit", "--labels", "obj.data", status=1).out


def test_data_alone_is_fixed_and_guarded_through_the_project_file():
    lay_out("yolo", {"set/labels/train/a.txt": "0 0.5 0.5 0.2 0.2\n" * 2, "v8.yaml": ANCHOR_FREE})
    write("yolo-cfgtool.toml", '[[models]]\nlabels = "data.yaml"\n[[models]]\nconfig = "v8.yaml"\nlabels = "data.yaml"')
    assert run("audit", "--strict", status=1).out.count("duplicate-row") == 2
    assert "Fixed" in run("audit", "--fix", "--strict").out
    assert all("Passed over" in run(command).err for command in ("check", "update"))
    assert "anchor-free" in run("check", "v8.yaml", status=2).err


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ([], ["yolo", "model=yolo26n.pt", "imgsz=640"]),
        (["v8.yaml", "--size", 320, "--weights", "yolo11n.pt"], ["pretrained=yolo11n.pt", "imgsz=320"]),
        ([FIXTURES / "trained" / "v8.pt"], [f"model={FIXTURES / 'trained' / 'v8.pt'}"]),
        (["--trainer", "yolov5"], ["train.py", "--weights=yolov5s.pt"]),
    ],
)
def test_prepare_needs_no_anchors(given, words, monkeypatch):
    write("v8.yaml", ANCHOR_FREE)
    meant = write_labels(photos("d/images", 12), "d/labels")
    write_names("d")
    assert set(words) <= set(record("prepare", *given, "--labels", "d", "-o", "job")["command"])
    assert set(assert_prepared(meant).values()) == {"train", "val"}
    monkeypatch.chdir("job")
    assert record("audit")["splits"]["train"]["loaded"] > 20


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (["--trainer", "alexeyab"], "cfg"),
        (["--size", "auto"], "anchors"),
        (["--heads", "8,16"], "anchors"),
        (["m.yaml", "--trainer", "ultralytics"], "only anchor-free"),
        (["v8.yaml", "--trainer", "yolov5"], "only those with anchors"),
        (["seg.yaml"], "more than the boxes"),
    ],
)
def test_what_cannot_train_is_refused(given, cause):
    for name, text in {"m": MODEL, "v8": ANCHOR_FREE, "seg": edited(ANCHOR_FREE, "Detect", "Segment")}.items():
        write(f"{name}.yaml", text)
    assert cause in run("prepare", *given, "--labels", SAMPLE, "-o", "job", status=2).err and not os.path.exists("job")


@pytest.mark.parametrize(
    ("row", "key", "kind"),
    [
        ("0 0.3 0.3 0.7 0.3 0.7 0.7 0.5 0.6 0.3 0.7", "", "segmentation"),
        ("0 0.5 0.3 0.7 0.5 0.5 0.7 0.3 0.5", "", "oriented"),
        ("0 0.5 0.5 0.4 0.4 0.1 0.9 0.5 0.6", "kpt_shape: [2, 2]", "pose"),
    ],
)
def test_more_than_boxes_is_named_and_read_by_its_boxes(row, key, kind):
    lay_out("yolo", {"data.yaml": DATA + key, "set/labels/train/a.txt": row})
    assert kind in run("audit", "--labels", "data.yaml").err
    assert kind in run("prepare", "--labels", "data.yaml", "-o", "job").err
    assert Path("job/labels/train/a.txt").read_text() == "0 0.500000 0.500000 0.400000 0.400000\n"


@pytest.mark.parametrize(
    ("extra", "is_named"), [('"segmentation": [[1, 1, 5, 1, 5, 5]]', True), ('"segmentation": []', False)]
)
def test_cocos_outlines_are_not_dropped_in_silence(extra, is_named):
    meant = {Path(path).name: rows for path, rows in photos("d").items()}
    source = write("d/all.json", coco_text(meant).replace('"bbox"', f'{extra}, "bbox"'))
    assert ("boxes-only" in codes(yc.prepare(labels=source, folder="job").warnings)) == is_named


def test_a_classification_set_is_called_one():
    for path in ("train/cat/1", "train/dog/2", "val/cat/3", "val/dog/4"):
        image(f"pets/{path}.jpg", (32, 32))
    assert "classification" in run("audit", "--labels", "pets", status=1).out
    assert "classification" in run("prepare", "--labels", "pets", "-o", "job", status=2).err
