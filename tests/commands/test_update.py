import os
from pathlib import Path

import numpy as np
import pytest
from support import (
    LIST,
    MODEL,
    REGION,
    TWO_HEADS,
    cfg_with_heads,
    changed_keys,
    codes,
    edited,
    plain_score,
    random_sizes,
    run,
    write,
    write_sizes,
    yolo_cfg,
)

import yolo_cfgtool as yc

NINE = [(10, 12), (18, 28), (35, 24), (40, 70), (70, 50), (66, 110), (120, 100), (160, 200), (340, 300)]


def update(text, labels, **options):
    return yc.update(yc.load_config(write("a.cfg", text)), labels, **options)


def labels_of(sizes):
    return yc.load_labels(write_sizes(sizes))


def test_stale_anchors_are_replaced_once(sample):
    change = update(TWO_HEADS, sample)
    assert change.reasons == ("fit",) and changed_keys(TWO_HEADS, change.text) == {"anchors"}
    assert Path("a.cfg").read_text() == TWO_HEADS
    assert change.write() and Path("a.cfg").read_text() == change.text
    again = update(change.text, sample)
    assert (again.stale, again.write(), again.current.iou) == (False, False, change.fitted.iou)


def test_region_scores_are_of_the_cells_as_written(sample):
    change = update(REGION, sample)
    cells = np.array(change.text.split("anchors = ")[1].split("\n")[0].split(","), float)
    assert np.array_equal(cells, cells.round(4)) and cells.max() < 13
    assert change.fitted.iou == pytest.approx(plain_score(sample.sizes * 416, cells.reshape(-1, 2) * 32), abs=1e-7)


def test_region_without_a_stride_is_refused(sample):
    with pytest.raises(yc.ConfigError, match="cannot be traced"):
        update(edited(REGION, "[region]", "[forked]\n[region]"), sample)


def test_anchors_within_the_tolerance_stay_unless_forced(sample):
    assert not update(TWO_HEADS, sample, tolerance=0.5).changed
    assert update(TWO_HEADS, sample, tolerance=0.5, force=True).changed


@pytest.mark.parametrize("strides", [(8, 16, 32), (32, 16, 8), (16, 32, 8)])
def test_each_head_is_fitted_to_its_band_whatever_the_file_order(strides):
    sizes = random_sizes(3000).round()
    change = update(yolo_cfg(strides, NINE), labels_of(sizes), force=True)
    bands = np.digitize(np.sqrt(sizes.prod(1)), [48, 96])
    for band, head in enumerate(sorted(change.heads, key=lambda head: head.stride)):
        own = sizes[bands == band]
        assert head.mask == (3 * band, 3 * band + 1, 3 * band + 2)
        assert plain_score(own, head.anchors) == pytest.approx(plain_score(own, yc.fit_anchors(own, 3)), abs=1e-3)


def test_heads_without_boxes_keep_anchors_that_suit_them_and_else_get_squares():
    large = labels_of(random_sizes(500, median=250, spread=0.1))
    fine, middle, _ = update(yolo_cfg((8, 16, 32), NINE), large, force=True).heads
    assert (*fine.anchors, *middle.anchors) == tuple(NINE[:6])
    fine, middle, _ = update(yolo_cfg((8, 16, 32), NINE), large, num=6).heads
    assert {*fine.anchors} < {*NINE[:3]} and {*middle.anchors} < {*NINE[3:6]}
    fine, middle, _ = update(yolo_cfg((8, 16, 32), [(400, 400)] * 6), large).heads
    assert (*fine.anchors, *middle.anchors) == ((29, 29), (40, 40), (57, 57), (81, 81))


@pytest.mark.parametrize("assign", ["stride", "area"])
@pytest.mark.parametrize("text", [TWO_HEADS, REGION, MODEL], ids=["yolo", "region", "yaml"])
def test_labels_of_one_size_get_a_verdict_and_that_size(text, assign):
    labels, path = labels_of([[104, 26]] * 50), write("model", text)
    change = yc.update(yc.load_config(path, 416), labels, assign=assign, tolerance=0.02)
    anchors = [anchor for head in change.heads for anchor in head.anchors]
    assert change.stale and change.write() and (104, 26) in anchors and len(set(anchors)) == len(anchors)
    assert not yc.check(yc.load_config(path, 416), labels, assign=assign).stale


def test_iou_thresh_trains_a_box_whose_best_anchor_is_in_no_mask():
    text, labels = edited(TWO_HEADS, "0,1,2", "1,2,3\niou_thresh=0.2"), labels_of([[12, 12], [8, 8]])
    verdict = yc.check(yc.load_config(write("a.cfg", text)), labels)
    assert verdict.current.iou == pytest.approx(0.25 / 2) and "the 1 box whose" in verdict.warnings[-1].message


def test_num_helps_where_sizes_are_too_few_for_the_present_count():
    change = update(TWO_HEADS, labels_of([[10, 10], [200, 200]]), num=2)
    assert change.fitted.anchors.tolist() == [[10, 10], [200, 200]] and change.stale


def test_area_deals_one_fit_out_and_warns_of_a_mismatch():
    sizes = random_sizes(500, median=250, spread=0.1).round()
    change = update(yolo_cfg((32, 16, 8), NINE), labels_of(sizes), assign="area")
    areas = [w * h for head in reversed(change.heads) for w, h in head.anchors]
    assert areas == sorted(areas) and "head-mismatch" in codes(change.warnings)


def test_heads_of_one_stride_keep_their_order_of_size(sample):
    first, second = update(yolo_cfg((16, 16), NINE[5::-1]), sample, force=True).heads
    assert (first.mask, second.mask) == ((3, 4, 5), (0, 1, 2))


def test_unneeded_heads_of_one_stride_settle_in_one_update():
    large = labels_of(random_sizes(200, median=250, spread=0.1))
    change = update(yolo_cfg((8, 32, 8), [(45, 45), (200, 200), (90, 90)]), large, force=True)
    assert not update(change.text, large, force=True).changed
    change = update(yolo_cfg((8, 32, 8), [(10, 10), (200, 200), (90, 90)]), large, force=True)
    assert [head.anchors for head in change.heads[::2]] == [((10, 10),), ((40, 40),)]
    assert not update(change.text, large, force=True).changed


def test_untraced_heads_are_fitted_by_area_in_their_present_order(sample):
    change = update(edited(TWO_HEADS, "channels=3\n", "channels=3\n[forked]\n"), sample)
    assert change.heads[0].mask == (3, 4, 5) and "untraced-strides" in codes(change.warnings)
    assert np.array_equal(change.fitted.anchors, yc.fit_anchors(sample.sizes * 416, 6))


@pytest.mark.parametrize(
    "edits, reason",
    [
        ([("3,4,5", "@"), ("0,1,2", "3,4,5"), ("@", "0,1,2")], "head-order"),
        ([("0,1,2", "1,2,3")], "fit"),
        ([("num=6", "num=9")], "no-anchors"),
        ([("3,4,5", "4,5,6")], "no-anchors"),
    ],
)
def test_good_values_are_kept_when_masks_alone_are_wrong(sample, edits, reason):
    good = broken = update(TWO_HEADS, sample, seed=3, decimals=1).text
    for old, new in edits:
        broken = edited(broken, f"{old}\n", f"{new}\n")
    change = update(broken, sample)
    assert reason in change.reasons and change.text == good


def test_boxes_whose_best_anchor_is_in_no_mask_score_nothing():
    labels = labels_of([[12, 12], [24, 24], [48, 48], [100, 100], [180, 180], [320, 320]])
    change = update(edited(TWO_HEADS, "0,1,2", "1,2,3"), labels)
    assert change.current.iou == pytest.approx(5 / 6) and len(change.current.anchors) == 5
    assert "untrained-boxes" in codes(change.warnings)


def test_low_recall_is_stale_even_where_the_score_is_close():
    labels = labels_of([[300, 300]] * 900 + [[290, 290]] * 40 + [[w, w] for w in range(4, 9)] * 12)
    change = update(yolo_cfg([32], [(290, 290), (300, 300)]), labels, tolerance=0.05)
    assert change.reasons == ("recall",)


@pytest.mark.parametrize("anchors", ["0,12," + LIST[6:], "12,12", ""])
def test_unusable_anchors_are_stale(sample, anchors):
    change = update(edited(TWO_HEADS, LIST, anchors), sample)
    assert (change.current, change.reasons) == (None, ("no-anchors",))
    assert not update(change.text, sample).stale


def test_num_gives_extras_to_the_finest_heads(sample):
    change = update(yolo_cfg((32, 16, 8), NINE), sample, num=11, classes=7)
    assert [len(head.mask) for head in change.heads] == [3, 4, 4]
    assert [line for line in change.text.split() if "filters" in line][1:] == ["filters=36", "filters=48", "filters=48"]


def test_region_and_yolo_heads_in_one_file_keep_their_units(sample):
    text = cfg_with_heads(("region", 32, 2, "anchors=1,1,2,2\nnum=2"), ("yolo", 8, 2, "anchors=1,1,2,2\nnum=2"))
    region, yolo = update(text, sample).heads
    assert np.array_equal(np.array(region.listed) * 32, region.anchors) and yolo.listed == yolo.anchors
    assert np.prod(region.anchors, 1).min() > 48**2 > np.prod(yolo.anchors, 1).max()


def test_warnings_about_labels_and_config():
    write("a.txt", "0 .5 .5 .002 .3\n" + "".join(f"0 .5 .5 .{side} .{side}\n" for side in range(1, 9)))
    change = update(edited(TWO_HEADS, "filters=21", "filters=30", 1), yc.load_labels("a.txt"))
    assert codes(change.warnings) == ["tiny-boxes", "few-boxes", "filters", "classes"]
    assert "Set filters=21" in change.warnings[2].message and "classes=1" in change.warnings[3].message


@pytest.mark.parametrize(
    "options",
    [
        {"num": 0},
        {"num": 10**9},
        {"num": 2.5},
        {"classes": 0},
        {"tolerance": -1},
        {"tolerance": float("nan")},
        {"metric": "giou"},
        {"resize": "pad"},
        {"anchor_t": 1},
        {"decimals": -1},
        {"image_size": (1, 2, 3)},
    ],
)
def test_senseless_options(sample, options):
    with pytest.raises(yc.OptionError, match=f"^{next(iter(options))} is "):
        update(TWO_HEADS, sample, **options)


@pytest.mark.skipif(os.name == "nt", reason="POSIX permissions and links")
def test_write_keeps_permissions_and_follows_links(sample):
    real = write("real/a.cfg", TWO_HEADS)
    real.chmod(0o640)
    Path("link.cfg").symlink_to(real)
    change = yc.update(yc.load_config("link.cfg"), sample)
    change.write()
    assert (real.read_text(), real.stat().st_mode & 0o777) == (change.text, 0o640)
    assert Path("link.cfg").is_symlink() and os.listdir("real") == ["a.cfg"]


def test_read_only_file_is_refused(sample):
    change = update(TWO_HEADS, sample)
    Path("a.cfg").chmod(0o444)
    with pytest.raises(yc.WriteError, match="read-only"):
        change.write()
    assert Path("a.cfg").read_text() == TWO_HEADS


@pytest.mark.parametrize("target", [None, "./a.cfg"])
def test_file_that_changed_meanwhile_is_refused(sample, target):
    change = update(TWO_HEADS, sample)
    write("a.cfg", TWO_HEADS + "# mine\n")
    with pytest.raises(yc.WriteError, match="changed since"):
        change.write(target)
    assert Path("a.cfg").read_text().endswith("# mine\n") and os.listdir() == ["a.cfg"]


def test_boxes_that_crowd_a_bands_edge_leave_the_heads_in_order():
    change = update(yolo_cfg((8, 16), NINE[:2]), labels_of([[47.6, 48.3]] * 40 + [[47.4, 48.7]] * 40))
    assert np.prod(change.heads[0].anchors) < np.prod(change.heads[1].anchors)


def test_a_seed_whose_fit_check_would_refuse_gives_way_to_the_default():
    labels = labels_of(random_sizes(3000))
    changes = [update(yolo_cfg([32], NINE), labels, tolerance=0, decimals=1, seed=seed) for seed in range(6)]
    assert min(change.fitted.iou for change in changes) < changes[0].fitted.iou
    assert min(change.result.iou for change in changes) == changes[0].fitted.iou


@pytest.mark.parametrize(
    "old, new, code", [("-1, 3", "-1, 2", "shape"), ("classes=2", "classes=2\nclasses=7", "duplicate-key")]
)
def test_faults_that_spoil_training_are_warned_of(sample, old, new, code):
    assert code in codes(update(edited(TWO_HEADS, old, new), sample).warnings)


def test_fewer_classes_than_the_labels_have_are_refused():
    write("a.txt", "".join(f"{side % 3} .5 .5 .{side} .{side}\n" for side in range(1, 9)))
    config = write("a.cfg", TWO_HEADS)
    for flags in [], ["--classes", 2]:
        assert "--classes 3" in run("update", config, "--labels", "a.txt", *flags, status=2).err
    assert config.read_text() == TWO_HEADS and "classes" in codes(yc.check(config, "a.txt").warnings)
    assert "classes" not in codes(yc.update(config, "a.txt", classes=3).warnings)
