"""`audit` against what the real trainers did with the same small projects."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from projects import RECORDED, lay_out
from support import FIXTURES, LINUX, codes, image, record, run, write

import yolo_cfgtool as yc


@pytest.mark.parametrize(
    "case, trainer",
    [pytest.param(case, name, id=f"{case['name']}-{name}") for case in RECORDED["cases"] for name in case["outcome"]],
)
def test_the_verdict_is_the_trainers(case, trainer):
    if os.name == "nt" and case["name"].endswith(("list-trailing-space", "list-backslashes")):
        pytest.skip("This was recorded on Linux, and Windows opens such paths.")
    outcome = case["outcome"][trainer]
    result = outcome.get("with_opencv", outcome["result"])
    found = yc.audit(*lay_out(case["family"], case["write"], case["replace"], case["delete"]), trainer=trainer)
    # The trainer runs, and what it passes over may well be meant, so these are warnings.
    only_warns = case["name"].endswith(("missing-label", "cutmix", "list-repeats-image")) and result != "fatal"
    assert found.passed == (result == "fine" or only_warns), found.problems
    if case.get("advice") or only_warns:
        assert set(codes(found.problems)) - {"stale-anchors"}
    if outcome["result"] in ("fine", "loses"):
        assert found.splits["train"].loaded == outcome["boxes"]


@pytest.mark.parametrize("family, trainer", [("darknet", "alexeyab"), ("darknet", "pjreddie"), ("yolo", "yolov7")])
def test_a_sound_project_draws_no_warning(family, trainer):
    found = yc.audit(*lay_out(family), trainer=trainer)
    assert not found.problems and found.splits == {"train": (4, 24, 24, [12, 12]), "val": (2, 12, 12, [6, 6])}


def test_every_bad_row_of_every_split_is_listed_and_the_report_folds_them():
    names = [f"set/labels/{name}.txt" for name in ("train/a", "train/c", "val/e")]
    config, data = lay_out("yolo", dict.fromkeys(names, "0 .5 .5 .1\n0 1.7 .5 .1 .1\n"))
    problems = record("audit", config, "--labels", data, status=1)["problems"]
    assert [(Path(each["path"]), each["line"]) for each in problems if each["code"] == "bad-row"] == [
        (Path(name), line) for name in names for line in (1, 2)
    ]
    out = run("audit", config, "--labels", data, status=1).out
    assert out.count("error bad-row") == 3 and "There are 3 more of bad-row" in out
    run("audit", config, "--labels", data, "--ignore", "bad-row")


@pytest.mark.parametrize(
    "trainer, change, code, passes",
    [
        ("pjreddie", ("train.txt", "\n", "\r\n"), "list-crlf", False),
        ("pjreddie", ("obj.data", "\n", "\r\n"), "split", False),
        ("alexeyab", ("train.txt", "data/obj/a", "\ufeffdata/obj/a"), "list-bom", False),
        pytest.param("alexeyab", ("train.txt", "a.jpg", "a.jpg "), "bad-image", False, marks=LINUX),
        ("alexeyab", ("obj.data", "=train.txt", "=train.txt # mine"), "split", False),
        ("alexeyab", ("obj.names", "dog\n", "dog\n\n"), "names", False),
        ("alexeyab", ("valid.txt", "e.jpg", "a.jpg"), "split-overlap", True),
        ("alexeyab", ("data/obj/a.txt", "0.1875\n", "0.1875 "), "bad-row", True),
        ("alexeyab", ("data/obj/a.txt", "0.6875\n", "0.6875\n# done\n"), "bad-row", True),
        ("alexeyab", ("data/obj/a.txt", "0.1875\n", "0.1875\n# more\n"), "bad-row", False),
        ("alexeyab", ("data/obj/a.txt", " 0.125", "\u00a00.125"), "bad-row", False),
        ("alexeyab", ("data/obj/a.txt", " 0.125", " 0.002"), "empty-box", False),
        ("alexeyab", ("model.cfg", "max_batches=10", ""), "schedule", False),
        ("yolov5", ("data.yaml", "nc: 2\nnames: [cat, dog]", "names: [cat, dog, no]"), "empty-class", True),
        ("yolov5", ("data.yaml", "[cat, dog]", "{1: cat, 2: dog}"), "names", False),
        ("yolov5", ("data.yaml", "nc: 2", "test: gone"), "split", True),
        ("yolov7", ("data.yaml", "train: set/", "path: set\ntrain: "), "split", False),
        ("yolov7", ("set/labels/train/a.txt", "0.0375\n", "0.0375\n\n"), "empty-line", False),
        ("yolov5", ("model.yaml", "Conv, [24", "MP, [24"), "unknown-layer", False),
        ("yolov5", ("model.yaml", "[-1, 1, Conv, [24", "[-1, Conv, [24"), "syntax", False),
    ],
)
def test_faults_that_follow_from_the_trainers_rules(trainer, change, code, passes):
    found = yc.audit(*lay_out("yolo" if "yolo" in trainer else "darknet", replace=[change]), trainer=trainer)
    assert code in codes(found.problems) and found.passed == passes


def test_paths_are_not_repaired():
    lay_out("darknet")
    shutil.copytree(".", "../moved")
    shutil.rmtree("data")
    Path("train.txt").unlink()
    assert "start in '../moved'" in yc.audit("../moved/model.cfg", "../moved/obj.data").problems[0].message


def test_visibility_names_the_size_that_would_do():
    sides = np.r_[[6] * 3, [40] * 7] / 128
    rows = "".join(f"0 {0.05 + 0.1 * (index - (index == 9))} .5 {side} {side}\n" for index, side in enumerate(sides))
    config, data = lay_out(
        "darknet", {"data/obj/a.txt": rows.replace(" 0.05 ", " 0.06 "), "train.txt": "data/obj/a.jpg\n"}
    )
    seen = yc.audit(config, data).visibility
    assert (seen.under_stride, seen.unmatched, seen.enough_size) == (0.3, 0, (352, 352)) and seen.overwritten >= 0.1
    assert yc.audit(config, data, size=352).visibility.under_stride == 0
    assert "30.0% are smaller than the finest stride" in run("audit", config, "--labels", data).out


def test_a_source_that_no_trainer_reads_points_to_prepare():
    with pytest.raises(yc.LabelError, match="prepare"):
        yc.audit(FIXTURES / "two-heads.cfg", FIXTURES / "sample" / "coco.json")


def test_the_table_of_classes_shows_only_what_tells_something():
    config, data = lay_out("darknet", {"obj.names": "0\nnut\n"})
    rows = [line.split() for line in run("audit", config, "--labels", data).out.splitlines()]
    assert ["0", "12", "6"] in rows and ["1", "nut", "12", "6"] in rows
    for path in Path().glob("*/**/*.txt"):
        path.unlink()
    assert "\nclass " not in run("audit", config, "--labels", data, status=1).out


def test_overlap_is_found_by_content_and_not_by_name():
    config, data = lay_out(
        "darknet", {"data/val/a.jpg": "image 160x160", "data/val/a.txt": "0 .5 .5 .2 .2\n1 .5 .5 .3 .3"}
    )
    write("valid.txt", "data/val/a.jpg\ndata/obj/f.jpg\n")
    assert not yc.audit(config, data).problems
    shutil.copy("data/obj/b.jpg", "data/obj/f.jpg")
    assert [problem.code for problem in yc.audit(config, data).problems] == ["split-overlap", "copies-differ"]
    shutil.copy("data/obj/b.txt", "data/obj/f.txt")
    (problem,) = yc.audit(config, data).problems
    assert (problem.code, problem.path) == ("split-overlap", "data/obj/f.jpg") and "b.jpg" in problem.message


def test_a_class_without_validation_boxes_is_named():
    (problem,) = yc.audit(*lay_out("darknet", {f"data/obj/{name}.txt": "0 .5 .5 .2 .2" for name in "ef"})).problems
    assert problem.code == "empty-class" and "'dog') has no validation boxes" in problem.message


@pytest.mark.parametrize("trainer, warned", [("pjreddie", True), ("alexeyab", False)])
def test_a_rotated_image_is_named_if_the_trainer_does_not_turn_it(trainer, warned):
    files = lay_out("darknet")
    exif = Image.Exif()
    exif[0x0112] = 6
    image("data/obj/b.jpg", (160, 120), exif=exif)
    assert ("exif-rotation" in codes(yc.audit(*files, trainer=trainer).problems)) == warned


def test_boxes_keep_their_image_past_the_first_thousand():
    """A box on a strip is under the finest stride, and the same box on a square image is not."""
    config, data = lay_out("yolo", {"data.yaml": "train: many\nval: set/images/val\nnames: [cat, dog]\n"})
    square, strip = image("square.png", (64, 64)).read_bytes(), image("strip.png", (6400, 10)).read_bytes()
    for index in range(1250):
        write(f"many/{index:04}.png", strip if index >= 1000 else square)
        write(f"many/{index:04}.txt", "0 .5 .5 .05 .05")
    assert yc.audit(config, data).visibility.under_stride == 0.2
