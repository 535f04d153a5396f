"""Darknet's forks read one cfg differently, and forks of YOLOv5 bring their own modules."""

import numpy as np
import pytest
from support import LABELS, LIST, MODEL, TWO_HEADS, codes, edited, line_of, record, run, write

import yolo_cfgtool as yc

COUNT = edited(MODEL, "anchors:\n", "anchors: 3\nunused:\n")


def errors(text, trainer):
    return [problem.code for problem in yc.lint(write("model", text), trainer=trainer) if problem.severity == "error"]


@pytest.mark.parametrize(
    "old, new, fatal_in",
    [
        ("\n", "\r\n", "pjreddie"),
        ("# A small", "\ufeff# A small", "alexeyab pjreddie"),
        ("[yolo]", "[yolo] # note", "alexeyab pjreddie"),
        ("[yolo]", "[ yolo ]", "hank-ai"),
        ("[yolo]", "[YOLO]", "alexeyab hank-ai pjreddie"),
        ("num=6", ";num=9\nnum=6", "hank-ai"),
        ("num=6", "num=6 ; six", "hank-ai"),
        ("num=6", "num=6 # six", ""),
        ("num=6", "num=6\nnum=6", "hank-ai"),
        ("num=6", "num=6\ncoords=4", "hank-ai"),
        ("0,1,2", "0,1,2 # was 1,2", "pjreddie"),
        ("0,1,2", "0,1,2,", "alexeyab pjreddie"),
        (LIST, LIST + ",", "pjreddie"),
        (LIST, LIST.replace(",  ", " "), "alexeyab pjreddie"),
        ("=leaky", "=mish", "pjreddie"),
        ("=leaky", "=leaky # slope 0.1", "alexeyab pjreddie"),
        ("[upsample]", "[shortcut]\nfrom=3\n[upsample]", "alexeyab hank-ai"),
    ],
)
def test_each_fork_lexes_in_its_own_way(old, new, fatal_in):
    text = edited(TWO_HEADS, old, new)
    assert " ".join(fork for fork in ("alexeyab", "hank-ai", "pjreddie") if errors(text, fork)) == fatal_in


def test_pjreddie_ignores_the_keys_of_later_forks():
    path = write("a.cfg", edited(TWO_HEADS, "num=6", "num=6\nscale_x_y=2"))
    outputs = yc.encode([[100, 100, 50, 50]], [0], yc.load_config(path))
    ours, theirs = (yc.decode(outputs, yc.load_config(path, trainer=name)).filter(0.5) for name in (None, "pjreddie"))
    np.testing.assert_allclose([ours.xywh[0, 0], theirs.xywh[0, 0]], [100, 102], atol=1e-3)


def test_a_list_with_blanks_is_updated_as_hank_ai_reads_it():
    run("update", write("a.cfg", edited(TWO_HEADS, LIST, LIST.replace(",  ", " "))), *LABELS, "--trainer", "hank-ai")
    assert record("check", "a.cfg", *LABELS, "--trainer", "hank-ai")["trainer"] == "hank-ai"


def test_the_layers_tell_yolov7_and_the_trainer_must_suit_the_file():
    v7 = edited(MODEL, "C3", "SPPCSPC")
    assert [yc.load_config(write("m.yaml", text)).trainer for text in (MODEL, v7)] == ["yolov5", "yolov7"]
    assert "YOLOv5 has no module 'SPPCSPC'" in yc.lint("m.yaml", trainer="yolov5")[0].message
    assert "--trainer yolov5 or yolov7" in run("show", "m.yaml", "--trainer", "pjreddie", status=2).err


@pytest.mark.parametrize("trainer, arguments", [("yolov5", "[8, 16, 3, 2]"), ("yolov7", "[16, 3, 2]")])
def test_conv2d_takes_its_trainers_arguments(trainer, arguments):
    text = edited(MODEL, "Conv, [16, 3, 2]", f"nn.Conv2d, {arguments}")
    assert [head.stride[0] for head in yc.load_config(write("m.yaml", text), trainer=trainer).heads] == [8, 16, 32]


def test_the_empty_from_of_the_first_release():
    outputs = "".join(f"  - [{index}, 1, nn.Conv2d, [na * (nc + 5), 1, 1]]\n" for index in (4, 3, 2))
    text = edited(MODEL, "  - [[2, 7, 4], 1", outputs + "  - [[], 1")
    assert [head.stride[0] for head in yc.load_config(write("m.yaml", text)).heads] == [8, 16, 32]
    assert not yc.lint("m.yaml")


def test_one_anchor_per_head_is_a_count():
    assert (
        len(record("update", write("m.yaml", COUNT.replace("anchors: 3", "anchors: 1")), *LABELS)["fitted"]["anchors"])
        == 3
    )


def test_an_unknown_head_with_only_a_count_needs_strides():
    write("m.yaml", edited(COUNT, "Detect", "Fusing"))
    assert "--strides" in run("update", "m.yaml", *LABELS, status=2).err
    assert [head["stride"][0] for head in record("update", "m.yaml", *LABELS, "--strides", "8, 32")["heads"]] == [8, 32]


@pytest.mark.parametrize(
    "text, strides",
    [
        (edited(MODEL, "Conv, [16", "Own, [16"), [8, 16, 32]),
        (edited(TWO_HEADS, "channels=3\n", "channels=3\n[own]\n"), [32, 16]),
    ],
    ids=["yaml", "cfg"],
)
def test_strides_stand_in_for_those_that_a_layer_hides(sample, text, strides):
    change = yc.update(yc.load_config(write("model", text), strides=strides), sample)
    assert [head.stride[0] for head in change.heads] == strides and "untraced-strides" not in codes(change.warnings)
    with pytest.raises(yc.ConfigError, match="one for each"):
        yc.load_config("model", strides=strides[1:])


def test_strides_cannot_contradict_the_layers():
    assert "at strides 32,16" in run("show", write("a.cfg", TWO_HEADS), "--strides", "16,32", status=2).err


@pytest.mark.parametrize(
    "text, code, at",
    [
        (edited(MODEL, "Conv, [16", "Own, [16").replace("[-1, 3]", "[-1, 2]"), "shape", "[-1, 2]"),
        (edited(MODEL, "Conv, [16", "Own, [16").replace("[-1, 3]", "[-1, -9]"), "shape", "[-1, -9]"),
        (edited(TWO_HEADS, "channels=3\n", "channels=3\n[own]\n"), "shape", "-1, 3"),
        (edited(TWO_HEADS, "[yolo]\nmask = 0", "[own]\nfilters=30\n[yolo]\nmask = 0"), "filters", "[yolo]\nmask = 0"),
    ],
    ids=range(4),
)
def test_faults_behind_an_unknown_layer_are_warnings(text, code, at):
    assert (line_of(text, at), "warning", code) in [
        (each.line, each.severity, each.code) for each in yc.lint(write("model", text))
    ]
    assert not errors(text, None)


@pytest.mark.parametrize("trainer, score", [("yolov5", 0.25), ("yolov7", 0.5)])
def test_score_of_a_one_class_model(trainer, score):
    config = yc.load_config(write("m.yaml", edited(MODEL, "nc: 2", "nc: 1")), 64, trainer=trainer)
    assert yc.decode([np.zeros((18, side, side)) for side in (8, 4, 2)], config).scores.max() == score
