"""Labels that can be read, or nearly, but are probably not what was meant."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import MODEL, ROWS, TWO_HEADS, codes, edited, image, record, run, write

import yolo_cfgtool as yc
from yolo_cfgtool.dataset.formats.yolo_rows import _has_keypoints
from yolo_cfgtool.dataset.headers import inspect_images

VOC = (
    "<annotation><size><width>100</width><height>200</height></size><object><name>a</name>"
    "<bndbox><xmin>{}</xmin><ymin>10</ymin><xmax>{}</xmax><ymax>90</ymax></bndbox></object></annotation>"
)


@pytest.mark.parametrize(
    "name, text, named",
    [
        ("a.txt", "0 .5 .5 .1 .2 .47 .45 .53 .45 .5 .5 .48 .55 .52 .55", "landmarks"),
        ("a.txt", "0 .5 .5 .4 .6" + " -1" * 10, "landmarks"),
        ("a.txt", "0 .5 .5 .5 .6 .4 .4 2 .6 .45 1 0 0 0 .5 .7 2", "keypoints"),
        ("a.txt", "imagesource:GoogleEarth\n10 10 60 11 55 40 9 30 ship 0", "DOTA"),
    ],
)
@pytest.mark.parametrize("whole_folder", [False, True])
def test_other_formats_are_named(name, text, named, whole_folder):
    path = write(f"set/{name}", text)
    with pytest.raises(yc.LabelError, match=named):
        yc.load_labels(path.parent if whole_folder else path)


def test_outlines_are_not_taken_for_keypoints():
    rng = np.random.default_rng(0)
    for corners in rng.choice([4, 4, 5, 7, 12], 20_000):
        angles = rng.uniform(0, 7) + (np.arange(corners) + rng.uniform(-0.3, 0.3, corners)) * 2 * np.pi / corners
        outline = rng.uniform(0, 1, 2) + rng.uniform(0.005, 0.5, 2) * np.c_[np.cos(angles), np.sin(angles)]
        assert not _has_keypoints([0, *outline.clip(0, 1).ravel().tolist()])


@pytest.mark.parametrize(
    "name, text, code, where",
    [
        ("b.txt", ROWS + "0 .4 .5 -.1 .2", "negative-size", "b.txt:4"),
        ("b.xml", VOC.format(50, 20), "negative-size", "b.xml"),
        ("b.xml", VOC.format(90, 190), "clipped-boxes", "b.xml"),
    ],
)
def test_odd_sizes_are_named(name, text, code, where):
    (warning,) = yc.load_labels([write("a.txt", ROWS), write(name, text)]).warnings
    assert warning.code == code and warning.message.startswith(where)


@pytest.mark.parametrize("line", ["a.jpg", "a.JPG 1", "a.xml"])
def test_voc_ids_with_an_extension(line):
    write("Annotations/a.xml", VOC.format(10, 50))
    assert len(yc.load_labels(write("ImageSets/Main/train.txt", line)).sizes) == 1


def test_a_label_whose_image_is_gone_is_left_out():
    for name in "abc":
        write(f"labels/{name}.txt", ROWS)
    for name in "ab":
        image(f"images/{name}.png", (64, 64))
    result = record("check", write("m.yaml", MODEL), "--labels", "images", "--tolerance", 1)
    assert (result["labels"]["images"], result["labels"]["boxes"], result["labels"]["skipped"]["imageless"]) == (
        2,
        6,
        3,
    )
    assert "c.txt" in result["warnings"][0]["message"]


@pytest.mark.parametrize(
    "text, class_id, names, said, unsaid",
    [
        (TWO_HEADS, 7, None, "odd.txt has class 7", "--classes"),
        (TWO_HEADS, 2, None, "--classes 3", "odd.txt"),
        (TWO_HEADS, 2, "[a, b]", "odd.txt has class 2", "--classes"),
        (TWO_HEADS, 4, "[a, b, c, d, e, f]", "--classes 6", "odd.txt"),
        (edited(MODEL, "nc: 2", "nc: 1"), 2, "[a, b, c]", "", "warning classes"),
    ],
    ids=range(5),
)
def test_a_stray_class_id_is_named_not_adopted(text, class_id, names, said, unsaid):
    write("set/a.txt", ROWS)
    write("set/odd.txt", f"{class_id} .5 .5 .1 .1")
    source = write("data.yaml", f"train: set\nnames: {names}") if names else "set"
    err = run("check", write("model", text), "--labels", source, "--image-size", 64, "--tolerance", 1).err
    assert said in err and unsaid not in err


@pytest.mark.parametrize("suffix", ["jpg", "png"])
@pytest.mark.parametrize("trainer, size", [("alexeyab", [312, 416]), ("pjreddie", [416, 312])])
def test_exif_rotation_is_the_trainers(suffix, trainer, size):
    exif = Image.Exif()
    exif[0x0112] = 6
    image(f"a.{suffix}", (400, 300), exif=exif)
    config = yc.load_config(write("a.cfg", TWO_HEADS), trainer=trainer)
    assert yc.check(config, yc.load_labels(write("a.txt", "0 .5 .5 1 1")), resize="letterbox").boxes.sizes.tolist() == [
        size
    ]


@pytest.mark.parametrize(
    "trainer, size", [("alexeyab", [640 * 2 / 3, 320]), ("pjreddie", [640, 480]), ("yolov5", [640, 480])]
)
def test_letterbox_scale_is_the_trainers(trainer, size):
    config = yc.load_config(write("model", MODEL if "yolo" in trainer else TWO_HEADS), (640, 320), trainer=trainer)
    labels = yc.load_labels(write("a.txt", "0 .5 .5 1 1"), image_size=(400, 300))
    np.testing.assert_allclose(yc.check(config, labels, resize="letterbox").boxes.sizes, [size])


@pytest.mark.parametrize(
    "suffix, options",
    [("jpg", {}), ("jpg", {"progressive": True, "icc_profile": bytes(9000)}), ("png", {}), ("bmp", {}), ("webp", {})],
)
def test_an_image_is_whole_with_data_behind_its_end_but_not_cut_off(suffix, options):
    path = Path(f"a.{suffix}")
    Image.effect_noise((300, 200), 50).save(path, **options)
    data = path.read_bytes()
    for content, whole in (data, True), (data + bytes(999), True), (data[:-2000], False):
        (header,) = inspect_images([str(write(path, content))])
        assert header["is_whole"] == whole and (not whole or (header["width"], header["height"]) == (300, 200))


@pytest.mark.parametrize("trainer, folder", [("alexeyab", "images"), ("hank-ai", "images"), ("pjreddie", "labels")])
def test_check_warns_when_the_trainer_will_not_find_the_labels(trainer, folder):
    config = yc.load_config(write("a.cfg", TWO_HEADS), trainer=trainer)
    for place in ("images", "labels"):
        label = write(f"set/{place}/a.txt", ROWS)
        warnings = yc.check(config, yc.load_labels(write("train.txt", "set/images/a.jpg")), image_size=64).warnings
        assert ("trainer-misreads" in codes(warnings)) == (place != folder)
        label.unlink()


@pytest.mark.parametrize("target", ["a.cfg", "set/a.txt", "set/empty.txt", "train.txt", "other.txt", "set/a.png"])
def test_an_output_never_replaces_a_config_or_data(target):
    for name, text in {"a.cfg": TWO_HEADS, "set/a.txt": ROWS, "set/empty.txt": "", "other.txt": ROWS}.items():
        write(name, text)
    image("set/a.png", (9, 9))
    flags = "anchors", "--labels", write("train.txt", "set/a.png\nset/empty.png"), "--num", 1
    before = Path(target).read_bytes()
    assert "would be lost" in run(*flags, "--plot" if "png" in target else "-o", target, status=2).err
    assert Path(target).read_bytes() == before
    assert [run(*flags, "-o", "anchors.txt").err.count("lost") for _ in range(2)] == [0, 0]


def test_odd_arguments_give_our_errors(sample):
    with pytest.raises(yc.OptionError, match="a path"):
        yc.check(7, sample)
    for call in (lambda: yc.decode([], 7), lambda: yc.encode([], [], 7)):
        with pytest.raises(yc.OptionError, match="a path"):
            call()
    with pytest.raises(yc.LabelError, match="no boxes"):
        yc.load_labels(
            write("a.json", json.dumps({"images": [{"id": 1, "file_name": "a\0/b.jpg"}], "annotations": []}))
        )
