"""Both sides of each threshold that the manual states."""

import os
from pathlib import Path

import numpy as np
import pytest
from datasets import assert_prepared, photos, write_labels, write_names
from projects import lay_out
from support import FIXTURES, MODEL, codes, image, run, write, write_sizes, yolo_cfg

import yolo_cfgtool as yc
from yolo_cfgtool.commands.set_up import DataSummary, set_up
from yolo_cfgtool.commands.staleness import keeps_matching_anchors, measure_gaps, stale_reasons
from yolo_cfgtool.trainers import YOLOV5

CFG = FIXTURES / "two-heads.cfg"


@pytest.mark.parametrize(("centre", "is_fixed"), [(1.009, True), (1.011, False), (-0.009, True), (-0.011, False)])
def test_fix_moves_only_a_coordinate_within_a_hundredth_of_the_image(centre, is_fixed):
    config, data = lay_out("yolo")
    label = sorted(Path().rglob("labels/train/*.txt"))[0]
    write(label, text := f"0 {centre} 0.5 0.2 0.2\n")
    assert ("outside" in codes(yc.audit(config, data, fix=True).fixed)) == is_fixed
    assert (label.read_text() != text) == is_fixed


@pytest.mark.parametrize(
    ("classes", "images", "batches"), [(1, 10, 6000), (3, 6000, 6000), (3, 6001, 6001), (4, 10, 8000), (4, 8010, 8010)]
)
def test_training_lasts_for_the_classes_or_the_images(classes, images, batches):
    config, _ = set_up(yc.load_config(CFG), DataSummary(list("abcd")[:classes], images, 1))
    assert f"max_batches={batches}\n" in config.text.replace(" ", "")
    assert f"steps={batches * 8 // 10},{batches * 9 // 10}\n" in config.text.replace(" ", "")


def test_an_image_in_val_and_test_is_validated_on():
    meant = write_labels(photos("d/images", 5), "d/images")
    write_names("d")
    lists = {"train": (0, 1), "valid": (2, 3), "test": (3, 4)}
    for name, numbers in lists.items():
        write(f"d/{name}.txt", "".join(f"images/{number}.png\n" for number in numbers))
    yc.prepare(CFG, "d", "job")
    splits = assert_prepared(meant)
    assert [splits[path] for path in meant] == ["train", "train", "val", "val", "test"]


@pytest.mark.parametrize(("gone", "goes_on"), [(5, True), (6, False)])
def test_data_is_missing_once_over_half_of_the_images_are(gone, goes_on):
    for path in list(write_labels(photos("d/images", 10), "d/labels"))[:gone]:
        os.remove(path)
    for job in (lambda: yc.load_dataset("d"), lambda: yc.check(write("m.yaml", MODEL), "d")):
        if goes_on:
            assert "missing-images" in codes(job().warnings)
        else:
            with pytest.raises(yc.LabelError):
                job()


@pytest.mark.parametrize(("side", "small", "is_tiny"), [(1.99, 1, True), (2, 0, True), (2.99, 0, True), (3, 0, False)])
def test_boxes_under_two_pixels_are_left_out_and_under_three_are_named(side, small, is_tiny):
    sizes = [(side, side), (2.5 if small else 9, 30), *((20 + index, 30) for index in range(20))]
    verdict = yc.check(CFG, write_sizes(sizes))
    assert verdict.to_dict()["labels"]["skipped"]["small"] == small
    assert ("tiny-boxes" in codes(verdict.warnings)) == is_tiny


@pytest.mark.parametrize(("count", "side", "is_named"), [(2, 15.9, False), (3, 15.9, True), (3, 16, False)])
def test_small_objects_are_over_a_tenth_under_the_finest_stride(count, side, is_named):
    config = write("a.cfg", yolo_cfg((16, 32), [(20, 20), (90, 90)]))
    write_sizes([(side, side)] * count + [(40 + index, 60) for index in range(20 - count)])
    image("set/a.png", (832, 832))
    listed = write("train.txt", "set/a.png\n")
    assert ("small-objects" in codes(yc.audit(config, listed).problems)) == is_named


@pytest.mark.parametrize(
    ("iou", "recall", "tolerance", "reasons"),
    [(0.681, 1, 0.02, ()), (0.679, 1, 0.02, ("fit",)), (0.7, 0.98, 0.01, ()), (0.7, 0.979, 0.01, ("recall",))],
)
def test_anchors_are_stale_past_the_tolerance(iou, recall, tolerance, reasons):
    anchors = np.ones((1, 2))
    found = measure_gaps(yc.Fit(anchors, iou, 0, recall), yc.Fit(anchors, 0.7, 0, 1), "iou", 20, 0)
    assert stale_reasons(found, tolerance, False) == reasons


@pytest.mark.parametrize(("ratio", "recall"), [(3.99, 1), (4.01, 0.9)])
def test_an_anchor_matches_sides_within_a_factor_of_four(ratio, recall):
    config = write("a.cfg", yolo_cfg((32,), [(50, 50)]))
    sizes = [(50 * ratio, 50), *((40 + index, 50) for index in range(9))]
    assert yc.check(config, write_sizes(sizes)).current.recall == pytest.approx(recall)


@pytest.mark.parametrize(("recall", "keeps"), [(0.98, False), (0.9801, True)])
def test_a_yaml_keeps_anchors_whose_recall_is_over_98_percent(recall, keeps):
    assert keeps_matching_anchors(YOLOV5, yc.Fit(np.ones((1, 2)), 0.5, 0.5, recall), None) == keeps


@pytest.mark.parametrize(("burn_in", "found"), [(5999, False), (6000, True)])
def test_a_warm_up_must_end_before_training_does(burn_in, found):
    yc.prepare(FIXTURES / "two-heads.cfg", FIXTURES / "sample" / "train.txt", "job")
    text = Path("job/two-heads.cfg").read_text()
    assert "max_batches=6000" in text
    write("job/two-heads.cfg", text.replace("[net]", f"[net]\nburn_in={burn_in}"))
    assert ("warm-up outlasts" in run("audit", "job").out) == found
