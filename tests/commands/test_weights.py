"""OpenCV 4 runs the old and the new network."""

import os
import struct
from pathlib import Path

import cv2
import numpy as np
import pytest
from datasets import photos, write_labels, write_names
from support import LABELS, MODEL, SAMPLE, TWO_HEADS, edited, record, run, write

import yolo_cfgtool as yc

# Filters, inputs of each and batch norm, for the convolutions of TWO_HEADS.
CONVOLUTIONS = [(8, 27, 1), (16, 72, 1), (32, 144, 1), (64, 288, 1), (128, 576, 1), (21, 128, 0), (21, 192, 0)]
HEADER = struct.pack("<3iq", 0, 2, 5, 640_000)
BODY = TWO_HEADS[: TWO_HEADS.index("[yolo]")]
REGION = BODY + "[region]\nanchors=1,1,2,2,9,9\nclasses=2\nnum=3\ncoords=4\nsoftmax=1\n"


def floats(convolutions=CONVOLUTIONS):
    rng, parts = np.random.default_rng(3), []
    for filters, inputs, is_normalised in convolutions:
        norm = [rng.uniform(0.9, 1.3, filters) * factor for factor in (1, 0.05, 1)] * is_normalised
        parts += [rng.normal(0, 0.2, filters), *norm, rng.normal(0, (2 / inputs) ** 0.5, filters * inputs)]
    return np.concatenate(parts).astype("<f4").tobytes()


@pytest.fixture(autouse=True)
def old(in_scratch_folder):
    write("old.cfg", TWO_HEADS)
    write("a.cfg", TWO_HEADS)
    return write("old.weights", HEADER + floats())


def outputs(config, weights):
    """Rows of the box, its objectness and its class scores."""
    net = cv2.dnn.readNetFromDarknet(str(config), str(weights))
    net.setInput(np.random.default_rng(5).random((1, 3, 96, 96), "f4"))
    return np.vstack(net.forward(net.getUnconnectedOutLayersNames()))


def share_found(rows, others):
    assert rows[:, 4].std() > 0.01
    return np.isclose(rows[:, None], others, rtol=1e-3, atol=1e-4).all(axis=2).any(axis=1).mean()


def carried(*flags):
    return record("update", "a.cfg", *LABELS, "--weights", "old.weights", *flags)["weights"]


@pytest.mark.parametrize("flags", [[], ["--num", 10], ["--heads", "8,16,32"]])
def test_the_new_pair_gives_the_old_boxes_and_no_others(flags):
    weights = carried(*flags)
    before, after = outputs("old.cfg", "old.weights"), outputs("a.cfg", "a-start.weights")
    assert weights["same_boxes"] and weights["kept_layers"] == 7 and bool(weights["new_layers"]) == ("--heads" in flags)
    assert share_found(before, after) == 1 and (after[:, 4] > 0.003).sum() == len(before)
    assert share_found(before, outputs("old.cfg", "a-start.weights")) < 0.5 if not flags else len(after) > len(before)
    assert Path("a-start.weights").read_bytes()[12:20] == bytes(8)
    assert Path("old.weights").read_bytes() == HEADER + floats() and yc.compare("a.cfg", "a-start.weights").agrees


def test_a_region_head_and_the_short_header():
    write("old.cfg", REGION)
    write("a.cfg", REGION)
    write("old.weights", struct.pack("<4i", 0, 1, 0, 500) + floats(CONVOLUTIONS[:6]))
    assert carried()["same_boxes"] and Path("a.cfg").read_text() != REGION
    assert share_found(outputs("old.cfg", "old.weights"), outputs("a.cfg", "a-start.weights")) == 1


def test_layers_behind_a_removed_head_move_up():
    weights = carried("--heads", "16")
    assert (weights["kept_layers"], weights["new_layers"], weights["same_boxes"]) == (6, 0, False)
    assert share_found(outputs("a.cfg", "a-start.weights"), outputs("old.cfg", "old.weights")) == 1


def test_each_slot_goes_to_the_closest_new_anchor():
    change = yc.update("a.cfg", SAMPLE, num=10, weights="old.weights")
    change.write()
    is_new = outputs("a.cfg", "a-start.weights")[:5, 4] < 0.003  # the slots of the first cell
    new = np.log(change.heads[0].anchors)
    distances = np.square(new[:, None] - np.log(yc.load_config("old.cfg").heads[0].anchors)).sum(axis=2)
    assert is_new.sum() == 2 and not is_new[distances.min(axis=1).argmin()]


@pytest.mark.parametrize(("flags", "columns"), [([], []), (["--weights-names", "old.names"], [(5, 7)])])
def test_other_classes_keep_the_boxes_and_the_scores_of_known_names(flags, columns):
    write_labels(photos("d/images", 12), "d/labels")
    write_names("d")
    write("old.names", "\ufeffGear\r\ncat\r\n")
    result = record("prepare", "a.cfg", "--labels", "d", "--weights", "old.weights", *flags, "-o", "job")
    assert result["command"][4:6] == ["a.cfg", "a-start.weights"]
    before, after = outputs("old.cfg", "old.weights"), outputs("job/a.cfg", result["weights"]["path"])
    old, new = ([*range(5), *(pair[side] for pair in columns)] for side in (0, 1))
    assert share_found(before[:, old], after[:, new]) == 1
    assert np.flatnonzero(after[:, 5:].any(axis=0)).tolist() == [column - 5 for _, column in columns]


def test_a_backbone_is_made_whole_in_the_same_way_each_time():
    backbone = floats(CONVOLUTIONS[:3])
    write("old.weights", HEADER + backbone)
    weights = carried("-o", "b.cfg")
    assert weights == {"path": "b-start.weights", "kept_layers": 3, "new_layers": 4, "same_boxes": False}
    whole = Path("b-start.weights").read_bytes()
    assert whole[20:].startswith(backbone) and len(whole) == len(HEADER + floats())
    assert outputs("b.cfg", "b-start.weights")[:, 4].max() < 0.003
    assert Path(carried()["path"]).read_bytes() == whole


def test_new_coords_keeps_its_floats_and_says_that_boxes_change():
    write("a.cfg", TWO_HEADS.replace("linear", "logistic").replace("num=6", "num=6\nnew_coords=1"))
    assert "The boxes change" in run("update", "a.cfg", *LABELS, "--weights", "old.weights").out
    assert sorted(np.fromfile("a-start.weights", "<f4", offset=20)) == sorted(np.frombuffer(floats(), "<f4"))


def test_a_gaussian_head_shifts_its_own_rows():
    write("a.cfg", BODY.replace("filters=21", "filters=11") + "[Gaussian_yolo]\nanchors=9,300\nnum=1\nclasses=2\n")
    write("old.weights", HEADER + (before := floats([*CONVOLUTIONS[:5], (11, 128, 0)])))
    carried()
    moved = (np.fromfile("a-start.weights", "<f4", offset=20) - np.frombuffer(before, "<f4"))[-11 * 129 :]
    assert np.flatnonzero(moved).tolist() == [4, 6]
    assert np.exp(moved[[4, 6]]) * yc.load_config("a.cfg").heads[0].anchors[0] == pytest.approx([9, 300], 1e-5)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (HEADER + floats()[:-40], "cut off"),
        (HEADER + floats()[:-1], "cut off"),
        (HEADER, "cut off"),
        (HEADER + floats([*CONVOLUTIONS[:5], (30, 128, 0), (30, 192, 0)]), "suits 5 classes"),
        (b"<!DOCTYPE html>\n<title>Not found</title>", "download"),
        (b"", "download"),
        (HEADER + floats()[:-4] + struct.pack("<f", np.nan), "NaN"),
    ],
    ids=range(7),
)
def test_other_weights_are_refused_and_nothing_is_written(content, cause):
    write("old.weights", content)
    for command in (["update"], ["prepare", "-o", "job"]):
        assert cause in run(*command, "a.cfg", *LABELS, "--weights", "old.weights", status=2).err
    assert Path("a.cfg").read_text() == TWO_HEADS and sorted(os.listdir()) == ["a.cfg", "old.cfg", "old.weights"]


@pytest.mark.parametrize(
    ("new", "name"), [("[local]\nfilters=128\n[route]", "[local]"), ("[route]\ndontload=1", "dontload")]
)
def test_a_layer_of_unknown_layout_is_refused_by_name(new, name):
    write("a.cfg", edited(TWO_HEADS, "[route]", new, 1))
    assert name in run("update", "a.cfg", *LABELS, "--weights", "old.weights", status=2).err


def test_no_file_is_replaced_and_a_diff_writes_none():
    run("update", "a.cfg", *LABELS, "--weights", "old.weights", "--diff")
    assert not Path("a-start.weights").exists()
    write("a-start.weights", "mine")
    assert "exists already" in run("update", "a.cfg", *LABELS, "--weights", "old.weights", status=2).err
    assert (Path("a.cfg").read_text(), Path("a-start.weights").read_text()) == (TWO_HEADS, "mine")


def test_a_yamls_trainer_carries_weights_over_itself():
    write("m.yaml", MODEL)
    assert "itself" in run("update", "m.yaml", *LABELS, "--weights", write("best.pt", "x"), status=2).err
    assert f"--weights={os.path.abspath('best.pt')}" in yc.prepare("m.yaml", SAMPLE, "job", weights="best.pt").command


def test_no_bias_makes_up_for_new_anchors_behind_another_activation():
    write("a.cfg", edited(TWO_HEADS, "activation=linear", "activation=leaky"))
    assert carried()["same_boxes"] is False


@pytest.mark.parametrize("flags", [["--size", "auto:608"], ["--classes", 3]])
def test_the_same_boxes_are_not_promised_at_another_size_or_for_other_classes(flags):
    assert carried(*flags)["same_boxes"] is False


@pytest.mark.parametrize(("names", "kept"), [(("A", "a"), 1), (("a", "c"), 1), (("c", "d"), 0)])
def test_a_name_in_another_case_counts_only_if_it_is_the_only_one(names, kept):
    write_labels(photos("set", 12, names=names), "set", names=names)
    write_names("set", names)
    prepared = yc.prepare("a.cfg", "set", "job", weights="old.weights", weights_names=write("old.names", "A\nb\n"))
    assert prepared.weights.kept_classes == kept
