import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from scored import NAMES, as_json, as_set, as_txt, coco_labels, coco_results, guessed, reference, shares, truth
from support import codes, run, write

import yolo_cfgtool as yc

TRUTH = truth()
FOUND = guessed(TRUTH)


def by_stems(rows, first_class=0, names=False):
    return as_json(
        [
            {"image_id": f"p{i:.0f}", "category_id": int(c) + first_class, "bbox": box, "score": score}
            | ({"file_name": f"p{i:.0f}.jpg"} if names else {})
            for i, c, *box, score in rows.tolist()
        ]
    )


def by_darknet_test(rows):
    """Darknet does not escape the backslashes of Windows."""
    entry = (
        '{{"class_id":{:.0f}, "name":"{}", "relative_coordinates":'
        '{{"center_x":{}, "center_y":{}, "width":{}, "height":{}}}, "confidence":{}}}'
    )
    frames = [
        f'{{\n "frame_id":{index}, \n "filename":"C:\\users\\new\\p{index}.jpg", \n "objects": [ \n'
        + ",\n".join(entry.format(row[1], NAMES[int(row[1])], *shares(row), row[6]) for row in rows if row[0] == index)
        + "\n ] \n}"
        for index in range(24)
    ]
    return write("result.json", ("[\n" + ", \n".join(frames) + "\n]").replace("\n", "\r\n"))


def by_darknet_valid(rows):
    for class_id, name in enumerate(NAMES):
        own = rows[rows[:, 1] == class_id].tolist()
        lines = (f"p{i:.0f} {score} {x + 1} {y + 1} {x + w + 1} {y + h + 1}\n" for i, _, x, y, w, h, score in own)
        write(f"results/comp4_det_test_{name}.txt", "".join(lines))
    return "results"


def as_saved_on_windows(rows):
    for path in Path(as_txt(rows, "run/labels")).iterdir():
        path.write_bytes(f"{path.read_text()}\n".replace("\n", "\r\n").encode("utf-16"))
    write("run/labels/classes.txt", "bolt\nnut\ngear\n")
    return "run"


WRITERS = [
    as_txt,
    as_saved_on_windows,
    by_stems,
    lambda rows: by_stems(rows, 1, True),
    by_darknet_test,
    by_darknet_valid,
]


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("has_coco_labels", [False, True])
def test_every_program_gives_the_same_score(writer, has_coco_labels):
    labels = as_json(coco_labels(TRUTH), "truth.json") if has_coco_labels else as_set(TRUTH)
    result = yc.evaluate(writer(rows := FOUND[FOUND[:, 0] != 3]), labels)
    assert result.map == pytest.approx(reference(coco_labels(TRUTH), rows)[..., 0].mean(), abs=1e-4)
    assert (result.images, result.predictions, result.problems) == (24, len(rows), [])


def test_shares_need_no_images_and_pixels_need_their_size():
    expected = yc.evaluate(as_txt(FOUND), as_set(TRUTH))
    shutil.rmtree("set/images")
    result = yc.evaluate("found", "set/data.yaml")
    assert result.map == pytest.approx(expected.map) and set(result.sizes.values()) == {None}
    assert "--image-size" in run("evaluate", by_stems(FOUND), "--labels", "set/data.yaml", status=2).err
    assert yc.evaluate("found.json", "set/data.yaml", image_size=(480, 270)).sizes == pytest.approx(expected.sizes)


def test_another_split_is_chosen_by_any_of_its_names():
    as_set(TRUTH)
    write("set/data.yaml", f"train: images/val\ntest: images/val\nnames: {list(NAMES)}\n")
    assert "--split" in run("evaluate", as_txt(FOUND), "--labels", "set/data.yaml", status=2).err
    result = yc.evaluate("found", "set/data.yaml", split="Testing")
    assert (result.split, result.images) == ("test", 24)


def test_a_bad_label_stops_it_unless_its_image_is_left_out():
    labels = as_set(TRUTH)
    write("set/labels/val/p0.txt", "0 0.5 0.5\n")
    assert "--skip-bad" in run("evaluate", as_txt(FOUND), "--labels", labels, status=2).err
    assert yc.evaluate("found", labels, skip_bad=True).images == 23


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("0 0.5 0.5 0.1 0.1", "--save-conf"),
        ("0 0.5 0.5 0.1 nan 0.3", "NaN"),
        ("0 0.5 0.5 0.1 0.1 87", "percent"),
        ("0.9 0.5 0.5 0.1 0.1 1", "class id"),
        ("0,0.5,0.5,0.1,0.1,0.3", "1 field"),
        ("bolt 0.5 0.5 0.1 0.1 0.3", "Write `class"),
    ],
)
def test_one_bad_row_gives_no_score(row, cause):
    write(f"{as_txt(FOUND)}/p5.txt", f"0 0.5 0.5 0.1 0.1 0.9\n\n{row}\n")
    result = run("evaluate", "found", "--labels", as_set(TRUTH), status=2)
    assert "p5.txt:3: " in result.err and cause in result.err and not result.out


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("r.json", '[{"image_id": 1, "category_id": 1, "bbox": [1, 2, 3, 4]}]', "`score`"),
        ("r.json", '[{"image_id": 1, "category_id": 1, "bbox": [1, 2, 3, NaN], "score": 1}]', "NaN"),
        ("r.json", '[{"image_id": 1, "category_id"', "cut off"),
        ("r.json", '{"images": []}', "no list of predictions"),
        ("r.json", '[{"image_id": "else", "category_id": 1, "bbox": [1, 2, 3, 4], "score": 1}]', "else"),
        ("best.pt", "PK", "ONNX"),
    ],
)
def test_other_files_are_refused_by_name(name, text, cause):
    message = run("evaluate", write(name, text), "--labels", as_set(TRUTH), status=2).err
    assert message.startswith(name) and cause in message


def test_no_predictions_is_no_pass():
    assert codes(yc.evaluate(write("r.json", "[]"), as_set(TRUTH)).problems) == ["zero-scores"]


def test_a_few_other_images_and_classes_are_named():
    write(f"{as_txt(np.r_[FOUND, [[0, 7, 1, 1, 9, 9, 0.5]]])}/other.txt", "0 0.5 0.5 0.1 0.1 0.9\n")
    assert codes(yc.evaluate("found", as_set(TRUTH)).problems) == ["other-images", "other-classes"]


def test_two_images_of_one_name_are_not_guessed_between():
    labels = as_set(TRUTH)
    for kind, suffix in ("images", "jpg"), ("labels", "txt"):
        os.renames(f"set/{kind}/val/p1.{suffix}", f"set/{kind}/val/more/p0.{suffix}")
    assert "may be" in run("evaluate", as_txt(FOUND), "--labels", labels, status=2).err


def test_file_names_that_look_like_cocos_ids_are_named():
    labels = coco_labels(TRUTH)
    for entry in labels["images"]:
        entry["file_name"] = f"{223 - entry['id']}.jpg"
    results = [
        each | {"image_id": 223 - each["image_id"], "category_id": each["category_id"] // 2}
        for each in coco_results(FOUND)
    ]
    assert codes(yc.evaluate(as_json(results), as_json(labels, "truth.json")).problems) == ["image-ids"]
