from pathlib import Path

import numpy as np
import pytest
from support import MODEL, TWO_HEADS, changed_keys, codes, edited, image, record, run, write

import yolo_cfgtool as yc
from yolo_cfgtool.anchors.shape import Sample, best_shape, draw_boxes, shape_score


def labelled(box, photo, count=12):
    """A list of photos of one size, whose boxes are about `box` pixels."""
    rng = np.random.default_rng(0)
    for index in range(count):
        image(f"set/images/{index}.jpg", photo)
        sizes = np.divide(box, photo) * rng.uniform(0.7, 1.4, (8, 2))
        write(f"set/labels/{index}.txt", "".join(f"{n % 2} 0.5 0.5 {w:f} {h:f}\n" for n, (w, h) in enumerate(sizes)))
    return write("set/train.txt", "".join(f"./images/{index}.jpg\n" for index in range(count)))


@pytest.fixture
def receipts():
    return labelled((150, 20), (800, 1800))


def test_lines_of_text_get_a_tall_input_once(receipts):
    config = write("a.cfg", TWO_HEADS)
    width, height = record("update", config, "--labels", receipts, "--size", "auto")["size"]
    assert 3 * width < height <= 4 * width and 0.85 * 416**2 < width * height <= 416**2
    assert yc.load_config(config).size == (width, height) and not yc.check(config, receipts).stale
    assert changed_keys(TWO_HEADS, once := config.read_text()) == {"width", "height", "anchors"}
    assert "The input stays" in run("update", config, "--labels", receipts, "--size", "auto").out
    assert config.read_text() == once


def test_the_report_lets_a_person_decide_and_compare_finds_the_old_size(receipts):
    out = run("update", write("a.cfg", TWO_HEADS), "--labels", receipts, "--size", "auto", "-o", "b.cfg").out
    assert "median box" in out and "before  416x416" in out and "deployment's input must change" in out
    assert "416x416" in run("compare", "b.cfg", "a.cfg", status=1).out + run("compare", "b.cfg", "a.cfg", status=1).err


@pytest.mark.parametrize(("box", "is_offered"), [((150, 20), True), ((90, 200), False)])
def test_a_shape_is_offered_where_it_helps_and_never_taken(box, is_offered):
    config, labels = write("a.cfg", TWO_HEADS), labelled(box, (800, 1800))
    for result in (yc.update(config, labels), yc.prepare(config, labels, "job")):
        assert ("input-shape" in codes(result.warnings)) == is_offered
        assert tuple(result.to_dict()["size"]) == (416, 416)


def test_audit_lists_the_shape_first_and_larger_inputs_keep_it(monkeypatch):
    yc.prepare(write("a.cfg", TWO_HEADS), labelled((70, 12), (800, 1800)), "job")
    monkeypatch.chdir("job")
    first, present, *larger, tiled = yc.audit("a.cfg", "obj.data").alternatives
    assert tiled.tiles == 3 * 6
    assert present.size == (416, 416) and larger and all(3 * each.size[0] < each.size[1] for each in (first, *larger))
    assert "update a.cfg --labels obj.data --trainer alexeyab --size auto" in run("audit").out
    assert tuple(record("update", "--size", "auto")["size"]) == first.size


def test_a_yaml_trains_on_a_larger_square_and_exports_a_rectangle(monkeypatch):
    labels = labelled((24, 24), (1920, 1080))
    result = record("prepare", write("m.yaml", MODEL), "--labels", labels, "--size", "auto", "-o", "job")
    assert (result["size"], result["export_size"]) == ([832, 832], [832, 480]) and "832" in result["command"]
    monkeypatch.chdir("job")
    assert "size = [832, 480]" in Path("yolo-cfgtool.toml").read_text()
    again = record("update", "--size", "auto")
    assert again["export_size"] == [832, 480] and not again["written"]


@pytest.mark.parametrize(("trainer", "random"), [("alexeyab", 1), ("pjreddie", 0)])
def test_random_is_switched_off_where_it_would_train_on_squares(receipts, trainer, random):
    config = yc.load_config(write("a.cfg", TWO_HEADS + "random=1\n"), trainer=trainer)
    assert yc.update(config, receipts, size="auto").text.endswith(f"random={random}\n")


@pytest.mark.parametrize("size", ["auto:", "auto:x", "auto:0", "auto:31", "auto:416x416", "auto:99999", "automatic"])
def test_a_budget_that_cannot_be_met_writes_nothing(receipts, size):
    config = write("a.cfg", TWO_HEADS)
    assert "auto:" in run("update", config, "--labels", receipts, "--size", size, status=2).err
    assert config.read_text() == TWO_HEADS


def test_only_a_command_that_writes_may_choose(receipts):
    assert "choose" in run("check", write("a.cfg", TWO_HEADS), "--labels", receipts, "--size", "auto", status=2).err
    write("yolo-cfgtool.toml", '[[models]]\nconfig = "a.cfg"\nlabels = "set/train.txt"\nsize = "auto"\n')
    assert "cannot be auto" in run("update", status=2).err


def test_a_smaller_budget_keeps_the_square_of_everyday_boxes():
    config = write("a.cfg", edited(TWO_HEADS, "height=416", "height = 416  # tall"))
    text = yc.update(config, labelled((100, 100), (900, 900)), size="auto:320").text
    assert "width=320\nheight = 320  # tall" in text


def test_a_side_counts_no_larger_than_in_the_photo():
    sample = Sample(np.array([[0.1, 0.1]]), np.array([[160.0, 640]]), np.ones(1))
    assert shape_score(sample, (320, 320), "stretch", 16) == pytest.approx(1 / 2 * 2 / 3)
    assert shape_score(sample, (320, 320), "letterbox", 16) == pytest.approx(1 / 3 * 2 / 3)
    assert best_shape(sample, (320, 320), 320**2, "stretch", 16, 32) == (160, 640)


def test_the_present_shape_stays_until_another_scores_three_percent_more():
    gains = {True: [], False: []}
    for ratio in np.linspace(1, 3, 41):
        sample = Sample(np.array([[0.05 * ratio, 0.05]]), np.full((1, 2), np.nan), np.ones(1))
        sizes = [(w, h) for w in range(32, 900, 32) for h in range(32, 900, 32) if w * h <= 416**2]
        best = max(shape_score(sample, size, "stretch", 16) for size in sizes)
        stays = best_shape(sample, (416, 416), 416**2, "stretch", 16, 32) == (416, 416)
        gains[stays].append(best / shape_score(sample, (416, 416), "stretch", 16))
    assert 1.025 < max(gains[True]) < 1.03 <= min(gains[False]) < 1.035


@pytest.mark.parametrize(("common", "rare", "share"), [(900, 30, 1 / 2), (900, 15, 1 / 3), (90_000, 30, 1 / 2)])
def test_classes_count_equally_from_thirty_boxes(common, rare, share):
    classes = np.repeat([0, 1], [common, rare])
    rows, weights = draw_boxes(classes)
    assert np.average(classes[rows], weights=weights) == pytest.approx(share, abs=1e-3)
