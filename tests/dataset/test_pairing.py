"""Which image a label belongs to."""

import os
import shutil
from pathlib import Path

import pytest
from datasets import SIZE, boxes_for, by_name, coco_text, photos, voc_text, write_labels
from support import FIXTURES, codes, image, record, run, write

import yolo_cfgtool as yc


def paired(source, **options):
    """The left edges of each image's boxes, which tell the labels apart."""
    data = yc.load_dataset(source, **options)
    return {
        Path(each.path).as_posix(): sorted(round((x - w / 2) * SIZE[0]) for x, _, w, _ in each.xywh) for each in data
    }


def edges(meant):
    return {path: sorted(row[1] for row in rows) for path, rows in meant.items()}


@pytest.mark.parametrize(
    "labels, images, decoy",
    [
        ("set/label_2", "set/image_2", "set/image_3"),
        ("set/annotations/xmls", "set/images", "set/annotations/trimaps"),
        ("set/Annotations", "set/JPEGImages", "set/SegmentationObject"),
        ("set/Annotations", "set/street", "set/masks"),
        ("set/train_labels", "set/train_images", "set/val_images"),
        ("set/labels/train", "set/images", "set/images/val"),
        ("set/labels", "set/images", "set/images/old"),
        ("set/export", "set/images", "set/other"),
        ("set/train/labels", "set/images/train", "set/images/val"),
    ],
)
def test_the_right_folder_is_chosen_and_a_lost_image_is_not_replaced(labels, images, decoy):
    meant = write_labels(photos(images), labels, "xml")
    photos(decoy)
    os.remove(f"{images}/3.png")
    del meant[f"{images}/3.png"]
    assert paired(labels) == edges(meant)


def test_a_folder_that_is_gone_is_not_replaced_by_the_one_above():
    meant = write_labels(photos("set/images/v1", 9), "set/labels/v1")
    write_labels(photos("set/images", 2), "set/labels/v2")
    assert {path: own for path, own in paired("set/labels").items() if own} == edges(meant)


def test_labels_whose_own_folder_has_other_images_do_not_take_those_above_it():
    write_labels(photos("set/images"), "set/labels/train", "xml")
    image("set/images/train/other.png", SIZE)
    with pytest.raises(yc.MissingDataError, match="No image was found"):
        yc.load_dataset("set/labels/train")


def test_an_image_in_a_folder_of_another_name_keeps_the_label_beside_it():
    meant = write_labels(photos("set/street"), "set/Annotations", "xml")
    shutil.copy("set/Annotations/0.xml", "set/street/3.xml")
    del meant["set/street/3.png"]
    assert paired("set/Annotations") == edges(meant)


def test_the_label_whose_folder_matches_takes_an_image_from_one_in_a_subfolder():
    meant = write_labels(photos("set/images"), "set/labels", "xml")
    write_labels({"set/images/0.png": boxes_for(7)}, "set/labels/old", "xml")
    assert paired("set/labels") == edges(meant)
    assert yc.load_dataset("set/labels").left_out["no-image"].images == 1


def test_the_named_folder_is_searched_two_levels_down():
    meant = write_labels(photos("far/town/monday"), "set/labels", "xml")
    assert paired("set/labels", images="far") == edges(meant)


def test_stated_paths_may_count_from_the_working_directory():
    meant = photos("far/town")
    assert paired(write("some/other/place/all.json", coco_text(meant))) == edges(meant)


def test_flat_labels_find_images_in_several_subfolders():
    meant = photos("set/images/day", 4) | {image("set/images/night/x.png", SIZE).as_posix(): boxes_for(1)}
    write_labels(meant, "set/xml", "xml")
    assert paired("set/xml") == edges(meant)


def test_the_own_name_wins_over_a_stale_one_which_never_takes_a_labelled_image():
    meant = photos("set")
    for path, rows in meant.items():
        write(Path(path).with_suffix(".xml"), voc_text(rows, "0.png"))
    os.remove("set/2.png")
    del meant["set/2.png"]
    assert paired("set") == edges(meant)


def test_names_match_as_on_windows_and_macos():
    meant = {image(path, SIZE).as_posix(): boxes_for(path) for path in ("set/IMG_1.JPG", "set/cafe\u0301.png")}
    stated = dict(zip(("img_1.jpg", "caf\u00e9.png"), meant.values(), strict=True))
    assert list(paired(write("set/all.json", coco_text(stated))).values()) == list(edges(meant).values())


def test_a_stated_suffix_counts_unless_all_images_were_converted():
    meant = photos("set")
    stated = {name.replace(".png", ".jpg"): rows for name, rows in by_name(meant).items()}
    assert paired(write("set/all.json", coco_text(stated))) == edges(meant)
    image("set/9.png", SIZE)
    assert paired(write("set/all.json", coco_text(by_name(meant) | {"9.jpg": boxes_for(9)}))) == edges(meant)


@pytest.mark.parametrize("rival", ["set/images/b/1.png", "set/images/a/1.jpg"])
def test_two_candidates_are_an_error_that_shows_both(rival):
    write_labels(photos("set/images/a"), "set/labels")
    image(rival, SIZE)
    with pytest.raises(yc.LabelError, match=r"1\.txt: .*could be") as caught:
        yc.load_dataset("set/labels")
    assert {Path(word.strip(".")).as_posix() for word in caught.value.message.split()} >= {rival, "set/images/a/1.png"}
    assert len(yc.load_labels("set/labels").sizes) == 18
    shutil.copy("set/images/a/1.png", rival)
    assert len(yc.load_dataset("set/labels")) == 6


def test_two_labels_that_could_mean_one_image_are_an_error():
    meant = photos("set/images")
    stated = by_name(meant, "day/") | {"night/0.png": boxes_for(0)}
    with pytest.raises(yc.LabelError, match=r"Both the entry .*0\.png and the entry .*0\.png"):
        yc.load_dataset(write("set/all.json", coco_text(stated)))


@pytest.mark.parametrize("kind", ["txt", "xml", "coco"])
def test_images_elsewhere_are_suggested_and_can_be_named(kind):
    meant = photos("project/street")
    source = "project/round-2"
    if kind == "coco":
        write(f"{source}/all.json", coco_text(by_name(meant)))
    else:
        write_labels(meant, source, kind)
    error = run("prepare", FIXTURES / "model.yaml", "--labels", source, "-o", "job", status=2).err
    assert f"--images {Path('project/street')}" in error
    assert paired(source, images="project/street") == edges(meant)
    checked = record("check", FIXTURES / "model.yaml", "--labels", source, "--images", "project/street", status=None)
    assert checked["labels"]["boxes"] == 18


def test_images_without_labels_are_background_only_beside_labelled_ones():
    meant = write_labels(photos("set"), "set", "xml")
    backgrounds = [image(path, SIZE).as_posix() for path in ("set/sky.png", "set/negatives/wall.png")]
    photos("set/to do")
    data = yc.load_dataset("set")
    assert paired("set") == edges(meant) | {path: [] for path in backgrounds}
    assert data.left_out == {"ignored": (6, 0)} and set(codes(data.warnings)) == {"unlabelled-images", "missing-labels"}


@pytest.mark.parametrize("folders", [["site/camera/2026/01/02", "site/camera/2026/02/01"], ["/".join("abcdefghijkl")]])
def test_labels_that_mirror_their_images_are_paired_at_any_depth_and_in_order(folders):
    meant = {}
    for folder in folders:
        meant |= write_labels(photos(f"set/images/{folder}"), f"set/labels/{folder}", "txt")
    assert paired("set") == edges(meant)
