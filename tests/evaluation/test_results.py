import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scored import NAMES, as_json, as_set, as_txt, coco_labels, coco_results, guessed, reference, shares, truth
from support import codes, image, run, write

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
    lambda rows: by_stems(rows, 1),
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


def score_of(results, labels, **options):
    result = yc.evaluate(results, labels, **options)
    assert result.problems == []
    return result.map


@pytest.fixture
def true_score():
    return pytest.approx(reference(coco_labels(TRUTH), FOUND)[..., 0].mean(), abs=1e-4)


def test_the_boxes_tell_file_names_from_cocos_ids(true_score):
    labels = coco_labels(TRUTH)
    for entry in labels["images"]:
        entry["file_name"] = f"{223 - entry['id']}.jpg"
    by_names = [each | {"image_id": 223 - each["image_id"]} for each in coco_results(FOUND)]
    labels = as_json(labels, "truth.json")
    assert score_of(as_json(by_names), labels) == true_score
    assert score_of(as_json(coco_results(FOUND)), labels) == true_score
    astray = [each | {"bbox": [0, 0, 1, 1]} for each in by_names]
    assert "do not show which" in run("evaluate", as_json(astray), "--labels", labels, status=2).err


def rename(old, new):
    for kind, suffix in ("images", "jpg"), ("labels", "txt"):
        os.renames(f"set/{kind}/val/{old}.{suffix}", f"set/{kind}/val/{new}.{suffix}")


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("night/p0", "night_p0"),
        ("night/p0", "night/p0"),
        ("night/q", "q"),
        ("classes", "classes"),
        ("q.dark", "q.dark"),
        ("q", "q.jpg"),
        ("P0", "P0"),
    ],
)
def test_each_naming_of_txt_files(name, written, true_score):
    labels = as_set(TRUTH)
    if name == "P0" and os.path.exists("set/images/val/P0.jpg"):
        pytest.skip("This file system ignores case.")
    rename("p1", name)
    os.renames(f"{as_txt(FOUND)}/p1.txt", f"found/{written}.txt")
    assert score_of("found", labels) == true_score


def test_names_that_their_writer_cannot_tell_apart_stop_it():
    labels = as_set(TRUTH)
    rename("p1", "p0.dark")
    assert "p0.dark" in run("evaluate", by_darknet_valid(FOUND[FOUND[:, 0] != 1]), "--labels", labels, status=2).err
    rename("p2", "1")
    rename("p3", "01")
    results = as_json([{"image_id": 1, "category_id": 0, "bbox": [1, 2, 3, 4], "score": 0.5}])
    assert "01.jpg" in run("evaluate", results, "--labels", labels, status=2).err


@pytest.mark.parametrize("folder", ["test", "day"])
def test_results_for_namesakes_in_another_folder_stop_it(folder):
    labels = as_set(TRUTH)
    for index in range(24 * (folder == "day")):  # only its files show that this is another folder
        image(f"day/p{index}.jpg", (48, 27))
    text = Path(by_darknet_test(FOUND)).read_text().replace("C:\\users\\new\\", f"{folder}/")
    assert "--split" in run("evaluate", write("result.json", text), "--labels", labels, status=2).err


@pytest.mark.parametrize(("covered", "found"), [(11, ["few-images"]), (12, [])])
def test_results_must_name_half_of_the_images(covered, found):
    results = as_txt(FOUND[FOUND[:, 0] < covered])
    result = yc.evaluate(results, as_set(TRUTH))
    assert (result.covered, codes(result.problems)) == (covered, found)
    assert yc.evaluate(results, "set/data.yaml", ignore=["few-images"]).passed


@pytest.mark.parametrize(
    ("ids", "numbering"), [((0, 1, 2), "from-0"), ((1, 2, 3), "from-1"), ((1, 3, 5), "categories")]
)
def test_the_boxes_tell_how_classes_are_counted(ids, numbering, true_score):
    results = [each | {"category_id": ids[each["category_id"] // 2]} for each in coco_results(FOUND)]
    result = yc.evaluate(as_json(results), as_json(coco_labels(TRUTH), "truth.json"))
    assert (result.numbering, result.map) == (numbering, true_score)


def test_a_numbering_that_nothing_shows_is_asked_for():
    results = as_json([{"image_id": "p0", "category_id": 1, "bbox": [0, 0, 2, 2], "score": 0.01}])
    args = "evaluate", results, "--labels", as_set(TRUTH[:6])
    assert "--numbering from-0 or --numbering from-1" in run(*args, status=2).err
    assert "from 1, as was asked" in run(*args, "--numbering", "from-1").out


def test_rows_of_name_score_and_corners(true_score):
    for index in range(24):
        rows = FOUND[FOUND[:, 0] == index].tolist()
        lines = (f"{NAMES[int(c)]} {score} {x} {y} {x + w} {y + h}\n" for _, c, x, y, w, h, score in rows)
        write(f"found/p{index}.txt", "".join(lines))
    assert score_of("found", as_set(TRUTH)) == true_score


def test_a_score_before_the_box_is_named():
    rows = np.c_[TRUTH, np.linspace(0.9, 0.01, len(TRUTH))]
    for index in range(24):
        lines = (f"{row[1]:.0f} {row[6]} {' '.join(map(str, shares(row)))}\n" for row in rows if row[0] == index)
        write(f"found/p{index}.txt", "".join(lines))
    assert codes(yc.evaluate("found", as_set(TRUTH)).problems) == ["box-layout"]


@pytest.mark.parametrize("scale", [1, 0.5])
def test_photos_that_were_halved_after_labelling(scale, true_score):
    for index in range(24):
        image(f"p{index}.jpg", (240, 135))
    results = [each | {"bbox": [value * scale for value in each["bbox"]]} for each in coco_results(FOUND)]
    assert score_of(as_json(results), as_json(coco_labels(TRUTH), "truth.json")) == true_score


@pytest.mark.parametrize("turns_photos", [True, False])
def test_turned_photos_that_were_labelled_as_they_are_stored(turns_photos, true_score):
    exif = Image.Exif()
    exif[274] = 6
    for index in range(24):
        image(f"p{index}.jpg", (480, 270), exif=exif if index % 2 else b"")
    results = coco_results(FOUND)
    for each in results:
        if turns_photos and each["image_id"] % 2:
            x, y, width, height = each["bbox"]
            each["bbox"] = [270 - y - height, x, height, width]
    assert score_of(as_json(results), as_json(coco_labels(TRUTH), "truth.json")) == true_score


@pytest.mark.parametrize(
    ("rows", "cause"), [([[1, 2, 3]], "shape"), ([[1, 2, 3, 4, 1, 0.9]], "class id"), ("x", "no table")]
)
def test_bad_rows_in_memory(rows, cause):
    with pytest.raises(yc.ResultsError, match=cause):
        yc.evaluate({"p0.jpg": rows}, as_set(TRUTH))
