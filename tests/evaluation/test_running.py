"""Made-up exports that put out known boxes, in each exporter's form, and the real ones of the fixtures."""

import cv2
import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from PIL import Image
from scored import NAMES, as_set, truth
from support import FIXTURES, codes, run, write

import yolo_cfgtool as yc
from yolo_cfgtool.core.boxes import from_corners, unsuppressed

TRUTH = truth(1, 8)
CLASSES = TRUTH[:, 1].astype(int)
# In an input of 160x160, the image of 480x270 is a third as large, with 35 rows of padding above it.
CORNERS = np.c_[TRUTH[:, 2:4], TRUTH[:, 2:4] + TRUTH[:, 4:6]] / 3 + [0, 35, 0, 35]
XYWH = np.c_[(CORNERS[:, :2] + CORNERS[:, 2:]) / 2, CORNERS[:, 2:] - CORNERS[:, :2]]
STRETCHED = np.c_[TRUTH[:, 2:4], TRUTH[:, 2:4] + TRUTH[:, 4:6]] / [480, 270, 480, 270]
ONE_HOT, SURE = np.eye(3)[CLASSES] * 0.9, np.full(8, 0.9)


def model(*outputs, shape=(1, 3, 160, 160), kind=TensorProto.FLOAT, **metadata):
    arrays = [numpy_helper.from_array(np.asarray(output, "f4")) for output in outputs]
    nodes = [helper.make_node("Constant", [], [f"o{index}"], value=array) for index, array in enumerate(arrays)]
    results = [helper.make_tensor_value_info(node.output[0], TensorProto.FLOAT, None) for node in nodes]
    graph = helper.make_graph(nodes, "made-up", [helper.make_tensor_value_info("images", kind, shape)], results)
    made = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    helper.set_model_props(made, {key: str(value) for key, value in metadata.items()})
    onnx.save(made, "m.onnx")
    return "m.onnx"


def padded(rows, per_cell=3):
    """Each row twice, for NMS to remove, and rows of nothing for the other cells at strides 8, 16 and 32."""
    return np.vstack([rows, rows, np.zeros((525 * per_cell - 16, rows.shape[1]))])[None]


V5 = padded(np.c_[XYWH, SURE, ONE_HOT])
FORMS = {
    "yolov5": lambda: model(V5),
    "half, batches and channels last": lambda: model(V5, shape=(4, 160, 160, 3), kind=TensorProto.FLOAT16),
    "masks": lambda: model(padded(np.c_[XYWH, SURE, ONE_HOT, -XYWH]), np.zeros((1, 4, 40, 40))),
    "anchor-free": lambda: model(padded(np.c_[XYWH, ONE_HOT], 1).transpose(0, 2, 1), task="detect"),
    "anchor-free by rows": lambda: model(padded(np.c_[XYWH, ONE_HOT], 1)),
    "yolov6": lambda: model(np.insert(padded(np.c_[XYWH, ONE_HOT], 1), 4, 1, axis=2)),
    "boxes and confs": lambda: model(padded(STRETCHED)[:, :, None], padded(ONE_HOT)),
    "rt-detr": lambda: model(np.c_[from_corners(STRETCHED), ONE_HOT][None], task="detect"),
    "rt-detr with classes": lambda: model(np.c_[from_corners(STRETCHED), SURE, CLASSES][None], task="detect"),
    "yolov7 with nms": lambda: model(np.c_[np.zeros(8), CORNERS, CLASSES, SURE]),
    "ultralytics with nms": lambda: model(np.r_[np.c_[CORNERS, SURE, CLASSES], np.zeros((9, 6))][None], task="detect"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_output_gives_its_boxes(form):
    result = yc.evaluate(FORMS[form](), as_set(TRUTH))
    assert (result.map, result.predictions) == (1, 8)
    assert codes(result.problems) == ["cut-scores"] * ("nms" in form)


def test_raw_heads_need_their_config():
    config = yc.load_config(write("m.yaml", (FIXTURES / "model.yaml").read_text().replace("nc: 2", "nc: 3")), 160)
    path, labels = model(*(head[None] for head in yc.encode(XYWH, CLASSES, config))), as_set(TRUTH)
    assert "--config" in run("evaluate", path, "--labels", labels, status=2).err
    assert yc.evaluate(path, labels, config="m.yaml").map == pytest.approx(1)


def test_a_free_input_needs_a_size():
    path, labels = model(V5, shape=("batch", 3, "height", "width")), as_set(TRUTH)
    assert "--size" in run("evaluate", path, "--labels", labels, status=2).err
    assert yc.evaluate(path, labels, size=160).map == 1


def test_classes_in_another_order_are_matched_by_name():
    path = model(padded(np.c_[XYWH, SURE, ONE_HOT[:, ::-1]]), names=dict(enumerate(NAMES[::-1])))
    result = yc.evaluate(path, as_set(TRUTH))
    assert result.map == 1 and codes(result.problems) == ["class-order"]


@pytest.mark.parametrize("step", [0.63, 1.3, 2.5])
def test_a_whole_export_in_int8_is_named_with_its_cure(step):
    out = run("evaluate", model(np.round(V5 / step) * step), "--labels", as_set(TRUTH), status=1).out
    assert "zero-scores" in out and "int8" in out


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: model(np.ones((1, 1000))), "no detector"),
        (lambda: model(V5[:, :1001]), "no known heads"),
        (lambda: model(padded(np.c_[XYWH, SURE, ONE_HOT], 4)), "or without"),
        (lambda: model(V5 * [1, 1, -1, 1, 1, 1, 1, 1]), "in pixels"),
        (lambda: model(V5, task="obb"), "obb"),
        (lambda: model(V5, shape=(1, 77)), "not one image"),
        (lambda: model(V5 * np.nan), "NaN"),
        (lambda: write("m.onnx", "<html>"), "cannot load"),
    ],
)
def test_what_is_no_detector_is_refused(make, cause):
    assert cause in run("evaluate", make(), "--labels", as_set(TRUTH), status=2).err


@pytest.mark.parametrize("name", ["v5-fitted", "v5-dynamic", "v5-masks", "v50-grid", "v7-end2end", "v8"])
def test_real_exports_run(name):
    assert "at 128x128" in yc.evaluate(FIXTURES / "trained" / f"{name}.onnx", as_set(TRUTH), size=128).how[0]


def test_an_input_that_is_not_square():
    rows = np.c_[XYWH - [0, 32, 0, 0], SURE, ONE_HOT]
    output = np.vstack([rows, np.zeros((3 * (20 * 12 + 10 * 6 + 5 * 3) - 8, 8))])[None]
    assert yc.evaluate(model(output, shape=(1, 3, 96, 160)), as_set(TRUTH)).map == 1


def test_each_heads_recall_is_for_the_boxes_as_the_model_saw_them():
    rows = np.array([[0, 0, 0, 0, 120, 120]], float)  # 40 pixels in a square of 160, but 14 in this input
    output = np.zeros((1, 3 * (20 * 4 + 10 * 2 + 5), 7))
    result = yc.evaluate(model(output, shape=(1, 3, 32, 160)), as_set(rows), config=FIXTURES / "model.yaml")
    assert [head["boxes"] for head in result.heads] == [1, 0, 0]


def test_nms_is_opencvs_also_across_its_blocks():
    rng = np.random.default_rng(0)
    xywh, classes = np.c_[rng.uniform(50, 150, (900, 2)), rng.uniform(30, 60, (900, 2))], rng.integers(2, size=900)
    rectangles = np.c_[xywh[:, :2] - xywh[:, 2:] / 2, xywh[:, 2:]].tolist()
    expected = cv2.dnn.NMSBoxesBatched(rectangles, np.linspace(1, 0.1, 900).tolist(), classes.tolist(), 0, 0.6).tolist()
    assert np.flatnonzero(unsuppressed(xywh, classes, 0.6)).tolist() == expected
    assert np.flatnonzero(unsuppressed(xywh, classes, 0.6, most=150)).tolist() == expected[:150]


def test_a_score_is_objectness_times_class():
    assert yc.evaluate(model(V5), as_set(TRUTH)).threshold == pytest.approx(0.81)


def test_a_photo_is_turned_before_the_model_sees_it():
    labels, exif = as_set(TRUTH), Image.Exif()
    exif[274] = 6
    Image.new("RGB", (270, 480)).save("set/images/val/p0.jpg", exif=exif)
    assert yc.evaluate(model(V5), labels).map == 1
