import json
import os
from pathlib import Path

import numpy as np
import pytest
from finder import NAMES, SIZE, paint, scatter, write_finder, write_scenes
from networks import COMMON, noise, write_network
from PIL import Image
from support import FIXTURES, codes, record, run, write

import yolo_cfgtool as yc
from yolo_cfgtool.core import limits
from yolo_cfgtool.core.colours import colour_of
from yolo_cfgtool.core.placement import fit_inside, place, stretch
from yolo_cfgtool.inference.pixels import fill_input
from yolo_cfgtool.trainers import ALEXEYAB, YOLOV5

CORNERS = scatter(SIZE, (8, 20), 4)


def lines_of(*args, status=0):
    return [json.loads(line) for line in run("predict", *args, "--json", status=status).out.splitlines()]


def test_a_path_a_pillow_image_and_an_array_give_the_same_boxes():
    detector = yc.Detector(write_finder())
    photo = paint(SIZE, CORNERS)
    exif = Image.Exif()
    exif[274] = 8
    photo.rotate(-90, expand=True).save("turned.png", exif=exif)
    for image in "turned.png", Image.open("turned.png"), np.asarray(photo), np.asarray(photo.convert("RGBA")):
        found = detector(image)
        assert found.xyxy == pytest.approx(CORNERS)
        assert found.class_ids.tolist() == [0, 1, 0, 1]
    assert (detector.names, detector.size) == (NAMES, SIZE)


@pytest.mark.parametrize("array", [np.zeros((9, 9, 3)), np.zeros((3, 9, 9), "u1"), np.zeros((0, 9, 3), "u1")])
def test_an_array_that_could_be_misread_is_refused(array):
    with pytest.raises(yc.ImageError, match="uint8"):
        yc.Detector(write_finder())(array)


@pytest.mark.parametrize("size", [(288, 64), (96, 192), (48, 32)])
def test_padding_and_scale_are_undone(size):
    corners = np.array([[6, 6, 30, 24]])
    (box,) = yc.Detector(write_finder())(paint(size, corners)).xyxy
    assert box == pytest.approx(corners[0], abs=0.6)


def test_the_threshold_is_the_lowest_score_that_stays():
    photo = paint(SIZE, CORNERS)
    score = float(yc.Detector(write_finder())(photo).best_scores[2])
    assert [len(yc.Detector("finder.onnx", threshold=score + more)(photo)) for more in (0, 1e-4)] == [3, 2]


@pytest.mark.parametrize("size", [(37, 200), (300, 41), (20, 11), (96, 65)])
def test_a_photo_is_resized_as_opencv_does(size):
    cv2 = pytest.importorskip("cv2")
    pixels = np.random.default_rng(0).integers(0, 256, (size[1], size[0], 3), "u1")
    planes = fill_input(Image.fromarray(pixels), place(size, SIZE, stretch), SIZE, YOLOV5)
    assert planes.transpose(1, 2, 0) == pytest.approx(cv2.resize(pixels / 255, SIZE), abs=1e-4)


@pytest.mark.parametrize(("height", "is_last_row_lost"), [(98, False), (99, True)])
def test_darknet_aligns_the_corners_and_may_lose_the_last_row(height, is_last_row_lost):
    ramp = np.arange(height, dtype="u1")[:, None].repeat(50, axis=1)
    (plane,) = fill_input(Image.fromarray(ramp), place((50, height), (64, 96), stretch), (64, 96), ALEXEYAB)
    assert 255 * plane[:-1, -1] == pytest.approx(np.linspace(0, height - 1, 96)[:-1], abs=1e-3)
    assert (plane[-1] == 0).all() == is_last_row_lost


def test_a_tile_that_is_enlarged_takes_nothing_from_beside_it():
    photo = Image.new("L", (60, 60), 255)
    photo.paste(51, (20, 20, 44, 36))
    assert fill_input(photo, place((24, 16), SIZE, fit_inside, origin=(20, 20)), SIZE, YOLOV5) == pytest.approx(0.2)


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("raw", [False, True])
def test_weights_and_their_export_find_the_same(channels, raw):
    weights = write_network(COMMON["two-heads"], channels=channels, letter_box=1)
    Image.fromarray((255 * noise((150, 60)).transpose(1, 2, 0)).astype("u1")).save("a.png")
    yc.export(weights, "m.onnx", raw=raw)
    direct, exported = (yc.Detector(model, threshold=0.3)("a.png") for model in (weights, "m.onnx"))
    assert len(direct) > 20
    assert exported.xywh == pytest.approx(direct.xywh, abs=1e-3)
    assert direct.xyxy.min() >= -1e-9
    assert (direct.xyxy.max(axis=0) <= np.array([150, 60, 150, 60]) + 1e-9).all()


def test_weights_are_scored_with_the_cfg_of_the_prepared_folder():
    write_scenes(10, SIZE, (8, 20), 3)
    run("prepare", FIXTURES / "trained/dn-csp.cfg", "--labels", "set", "-o", "job")
    write("best.weights", (FIXTURES / "trained/dn-csp.weights").read_bytes())
    result = run("evaluate", "best.weights", "--labels", "job", status=None)
    assert f"with {Path('job/dn-csp.cfg')} at 416x416, stretch, with scores from 0.005" in result.out
    assert "Stride" in result.out


def test_each_image_is_printed_with_its_objects_and_then_a_count():
    paint(SIZE, CORNERS[:3]).save("a.png")
    paint(SIZE, CORNERS[:0]).save("b.png")
    out = run("predict", write_finder(), "a.png", "b.png").out
    assert "a.png: 2 nut, 1 bolt\n  nut   0.95  from {},{} to {},{}\n".format(*CORNERS[0]) in out
    assert "b.png: nothing" in out
    assert "Found 3 objects in 2 images" in out
    first, _ = lines_of("finder.onnx", "a.png", "b.png")
    assert first == json.loads(json.dumps(yc.predict("finder.onnx", "a.png")[0].to_dict()))
    assert [(box["class"], box["name"]) for box in first["boxes"]] == [(0, "nut"), (1, "bolt"), (0, "nut")]


def test_folders_and_lists_give_each_image_once():
    write_scenes(3, SIZE, (8, 20), 1)
    write("set/._s0.png", b"what macOS leaves")
    write("lists/some.txt", '\ufeff"../set/s1.png"\r\n\r\nset\\s2.png\r\n')
    assert [Path(line["image"]).stem for line in lines_of(write_finder(), "lists/some.txt", "set")] == [
        "s1",
        "s2",
        "s0",
    ]
    for wrong, words in ("sett", "Did you mean set"), ("lists", "no images"), ("set/s0.txt", "no images"):
        assert words in run("predict", "finder.onnx", wrong, status=2).err


def test_an_unreadable_image_is_named_and_the_others_are_done(monkeypatch):
    write_scenes(2, SIZE, (8, 20), 1)
    write("set/cut.png", Path("set/s0.png").read_bytes()[:100])
    write("set/text.jpg", "no image")
    Image.new("RGB", (200, 200)).save("set/vast.png")
    monkeypatch.setattr(limits, "PHOTO_PIXELS", 200 * 200 - 1)
    result = run("predict", write_finder(), "set", "-o", "drafts", status=1)
    assert all(name in result.err for name in ("cut.png", "text.jpg", "vast.png", "limit"))
    assert sorted(os.listdir("drafts/images")) == ["s0.png", "s1.png"]
    found = yc.predict("finder.onnx", "set")
    assert (len(found), found.passed, codes(found.problems)) == (2, False, ["bad-image"] * 3)


def test_drafts_of_any_photos_join_the_labels_that_exist():
    write_scenes(6, SIZE, (8, 20), 2)
    exif = Image.Exif()
    exif[274] = 6
    os.makedirs("new/day")
    os.makedirs("new/night")
    paint(SIZE, CORNERS, 1).save("new/day/a.png")
    paint(SIZE, CORNERS, 2).rotate(90, expand=True).save("new/night/a.png", exif=exif)
    paint(SIZE, CORNERS, 3).save("new/classes.webp", lossless=True)
    Image.new("I;16", SIZE, 30000).save("new/deep.tiff")
    before = sorted(Path("new").rglob("*"))
    assert "model-labelled" in run("predict", write_finder(), "new", "-o", "drafts").out
    assert sorted(Path("new").rglob("*")) == before
    drafts = {Path(image.path).stem: image for image in yc.load_dataset("drafts")}
    assert {stem: len(image.xywh) for stem, image in drafts.items()} == {
        "day_a": 4,
        "night_a": 4,
        "classes-2": 4,
        "deep": 0,
    }
    assert drafts["night_a"].xywh == pytest.approx(drafts["day_a"].xywh)
    assert Image.open(drafts["night_a"].path).size == SIZE
    assert Path("drafts/labels/classes.txt").read_text() == "nut\nbolt\n"
    joined = record("prepare", "--labels", "set", "--labels", "drafts", "-o", "job")
    assert sum(split["boxes"] for split in joined["splits"].values()) == 6 * 2 + 3 * 4


@pytest.mark.parametrize("flags", [["-o", "old"], ["--draw", "old"], ["-o", "new", "--draw", "new/seen"]])
def test_outputs_need_folders_of_their_own(flags):
    write_scenes(1, SIZE, (8, 20), 1)
    write("old/labels/s0.txt", "corrected")
    run("predict", write_finder(), "set", *flags, status=2)
    assert Path("old/labels/s0.txt").read_text() == "corrected"
    assert not os.path.exists("new")


@pytest.mark.parametrize("names", [("Schraube\nM8", "гайка"), ("\U000f0001", "x" * 300)])
def test_each_class_is_drawn_in_its_colour_whatever_its_name(names):
    corners = np.array([[30, 90, 150, 180], [180, 90, 270, 180]])
    paint((288, 192), corners).save("a.png")
    yc.predict(write_finder(names=names), "a.png", draw="seen", output="drafts")
    drawn = Image.open("seen/a.png")
    assert [drawn.getpixel((left, 140)) for left in (30, 180)] == [colour_of(0), colour_of(1)]
    assert drawn.getpixel((31, 84)) == colour_of(0)  # the ground of its name
    assert np.asarray(Image.open("drafts/images/a.png")).tolist() == np.asarray(Image.open("a.png")).tolist()
    assert len(Path("drafts/classes.txt").read_text("utf-8").splitlines()) == 2


def test_a_hundred_classes_have_a_hundred_colours():
    assert len({colour_of(class_id) for class_id in range(100)}) == 100


def test_names_can_be_given_and_must_suit_the_model():
    paint(SIZE, CORNERS[:1]).save("a.png")
    assert yc.predict(write_finder(), "a.png", names=write("n.names", "a\nb\n")).counts == {"a": 1}
    with pytest.raises(yc.OptionError, match="1 class"):
        yc.Detector("finder.onnx", names=write("n.names", "a\n"))
    assert "--names" in run("predict", write_finder(names=("0", "1")), "a.png").err


@pytest.mark.parametrize(("model", "words"), [("trained/v8.pt", "export it to ONNX"), ("two-heads.cfg", "--config")])
def test_another_kind_of_model_is_named(model, words):
    assert words in run("predict", FIXTURES / model, FIXTURES / "sample/images", status=2).err


def test_a_box_whose_numbers_are_multiples_of_its_score_is_not_taken_for_quantised():
    corners = np.array([[0, 0, 0, 0]] * 10 + [[24, 36, 30, 63]])
    assert yc.Detector(write_finder())(paint(SIZE, corners)).best_scores == pytest.approx([0.75])
