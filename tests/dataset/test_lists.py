import numpy as np
import pytest
from support import ROWS, codes, image, load_rows, write

import yolo_cfgtool as yc
from yolo_cfgtool.commands.scaling import scale_to_input


@pytest.mark.parametrize(
    "line, label",
    [
        ("a.jpg", "a.txt"),
        ("a.jpg  \r", "a.txt"),
        ("a.txt", "a.txt"),
        ('"my photos/é 1.jpg"', "my photos/é 1.txt"),
        ("obj\\a.v2.JPEG", "obj/a.v2.txt"),
        ("cat_images/a.png", "cat_images/a.txt"),
        ("images/images_1.jpg", "labels/images_1.txt"),
        ("images/x/images/train/a.webp", "images/x/labels/train/a.txt"),
        ("VOC/JPEGImages/a.jpg", "VOC/labels/a.txt"),
        ("data/images/a.jpg", "data/images/a.txt"),
    ],
)
def test_label_of_an_image(line, label):
    write(f"set/{label}", ROWS)
    assert load_rows(write("set/train.txt", f"\n{line}\n\n")).images == 1


def test_labels_folder_wins_file_by_file():
    first, rest = ROWS.split("\n", 1)
    write("labels/a.txt", first)
    write("images/a.txt", "0 .5 .5 .9 .9")
    write("images/b.txt", rest)
    load_rows(write("train.txt", "images/a.jpg\nimages/b.jpg"))


def test_repeated_lines_count_again():
    write("a.txt", ROWS + "0 .5 .5 0 .1\n")
    labels = yc.load_labels(write("train.txt", "a.jpg\n" * 3))
    assert (labels.images, len(labels.sizes), labels.skipped["empty"]) == (3, 9, 3)


def test_backgrounds():
    write("a.txt", ROWS)
    write("empty.txt", "")
    image("bare.png", (8, 8))
    labels = load_rows(write("train.txt", "a.jpg\nempty.jpg\nbare.png\ngone.jpg"))
    assert (labels.images, codes(labels.warnings)) == (4, ["missing-labels"])
    assert (
        "2 images" in labels.warnings[0].message
        and "no image either for 1 (first: gone.jpg)" in labels.warnings[0].message
    )


def test_boxes_are_clipped_to_the_image():
    labels = yc.load_labels(write("a.txt", "0 0.95 0.0 0.3 0.4\n0 1.3 0.5 0.2 0.2\n0 0.5 0.5 0 0.2\n"))
    np.testing.assert_allclose(labels.sizes, [[0.2, 0.2]])
    assert labels.skipped["empty"] == 2


def test_boxes_keep_their_image_across_batches():
    for index in range(1, 1100):
        write(f"{index}.txt", "\n" * (index % 3) + f"{'0.0' if index % 7 else 0} .5 .5 {index / 2000} .1" * (index % 2))
    labels = yc.load_labels(write("train.txt", "".join(f"{index}.jpg\n" for index in range(1, 1100))))
    assert len(labels.sizes) == 550
    assert [f"{w * 2000:.0f}.jpg" for w in labels.sizes[:, 0]] == [
        labels.image_table.paths[i] for i in labels.image_of_box
    ]


def test_label_file_larger_than_one_read():
    assert len(yc.load_labels(write("a.txt", ROWS * 30_000)).sizes) == 90_000


def at_input(labels, resize, image_size=None, min_size=2):
    return scale_to_input(labels, (640, 320), resize, image_size, min_size)


def test_stretch_and_letterbox():
    write("labels/a.txt", "0 .5 .5 .2 .2")
    image("images/a.png", (400, 300))
    for line in ("images/a.png", "labels/a.txt"):
        labels = yc.load_labels(write("train.txt", line))
        np.testing.assert_allclose(at_input(labels, "stretch").sizes, [[128, 64]])
        np.testing.assert_allclose(at_input(labels, "letterbox", (1, 9)).sizes, [[256 / 3, 64]])


def test_exif_rotation_swaps_the_sides():
    from PIL import Image

    exif = Image.Exif()
    exif[0x0112] = 6
    image("a.jpg", (400, 300), exif=exif)
    np.testing.assert_allclose(at_input(yc.load_labels(write("a.txt", "0 .5 .5 .2 .2")), "letterbox").sizes, [[48, 64]])


def test_letterbox_without_the_image():
    labels = yc.load_labels(write("a.txt", "0 .5 .5 .2 .2"))
    with pytest.raises(yc.LabelError, match=r"image_size=.*resize='stretch'"):
        at_input(labels, "letterbox")
    np.testing.assert_allclose(at_input(labels, "letterbox", (100, 100)).sizes, [[64, 64]])


def test_small_means_both_sides():
    boxes = at_input(yc.load_labels(write("a.txt", "0 .5 .5 .001 .001\n0 .5 .5 .001 .5")), "stretch")
    assert (len(boxes.sizes), boxes.skipped["small"]) == (1, 1)


@pytest.mark.parametrize(
    "row, cause",
    [
        ("0, .5, .5, .1, .1", "commas"),
        ("0;.5;.5;.1;.1", "semicolons"),
        ("0 0,5 0,5 0,1 0,1", "decimal comma"),
        ("0 320 240 50 80", "pixels, divide"),
        ("0 .5 .5 .1 .1 .93", "six columns"),
        ("0 .5 .5 .1", "4 columns"),
        ("0 .5 .5 nan .1", "NaN"),
        ("0 .5 .5 inf .1", "far outside"),
        ("car .5 .5 .1 .1", "'car' is a word"),
        ("-1 .5 .5 .1 .1", "not a whole number"),
        ("0.5 .5 .5 .1 .1", "not a whole number"),
        ("inf .5 .5 .1 .1", "not a whole number"),
    ],
)
def test_malformed_row(row, cause):
    write("a.txt", f"{ROWS}\n{row}\n")
    with pytest.raises(yc.LabelError, match=f"a.txt:5: .*{cause}.*skip_bad=True"):
        yc.load_labels(write("train.txt", "a.jpg"))
    labels = yc.load_labels("train.txt", skip_bad=True)
    assert (len(labels.sizes), labels.skipped["bad"], codes(labels.warnings)) == (3, 1, ["bad-labels"])


def test_no_boxes_at_all():
    write("a.txt", "")
    with pytest.raises(yc.LabelError, match="no boxes in 1 image"):
        yc.load_labels(write("train.txt", "a.jpg"))
