import numpy as np
import pytest
from support import FIXTURES, MODEL, REGION, TWO_HEADS, edited, write

import yolo_cfgtool as yc
from yolo_cfgtool.decoding.formulas import sigmoid

GOLDEN = sorted(path for path in (FIXTURES / "decode").iterdir() if path.suffix != ".npz")


def load(text, **options):
    return yc.load_config(write("model", text), **options)


def zeros(config):
    return [np.zeros((len(head.mask) * (5 + head.classes), *head.grid[::-1]), "float32") for head in config.heads]


def golden(path):
    gold = np.load(path.with_suffix(".npz"))
    return gold, [gold[key] for key in sorted(gold) if key.startswith("raw_")], yc.load_config(path, size=(160, 96))


@pytest.mark.parametrize("path", GOLDEN, ids=lambda path: path.stem)
def test_agrees_with_the_trainer(path):
    gold, raw, config = golden(path)
    if path.suffix == ".cfg":
        resize = "letterbox" if gold["letterbox"] else "stretch"
        found, scores = yc.decode(raw, config, image_size=gold["image_size"], resize=resize), gold["scores"]
    else:
        found, scores = yc.decode(raw, config), gold["class_probs"] * gold["objectness"][:, None]
    order = np.lexsort(gold["index"].T[::-1])
    assert np.array_equal(found.index, gold["index"][order])
    for ours, theirs in (found.xywh, gold["boxes"]), (found.objectness, gold["objectness"]), (found.scores, scores):
        np.testing.assert_allclose(ours, theirs[order], rtol=1e-4, atol=1e-4)


def test_other_layouts_and_activation_give_the_same_boxes():
    _, raw, config = golden(FIXTURES / "decode" / "v7_idetect.yaml")
    expected, untouched = yc.decode(raw, config), [array.copy() for array in raw]
    five = [array.reshape(1, 2, 8, *array.shape[1:]).transpose(0, 1, 3, 4, 2) for array in raw]
    for outputs, activated in ([a[None] for a in raw], None), (five, False), ([sigmoid(a) for a in raw], True):
        found = yc.decode(outputs, config, activated=activated)
        np.testing.assert_allclose(found.xywh, expected.xywh, atol=1e-4)
        np.testing.assert_allclose(found.scores, expected.scores, atol=1e-6)
    assert all(map(np.array_equal, raw, untouched))


def test_logits_for_new_coords_must_be_declared():
    gold, _, config = golden(FIXTURES / "decode" / "yolo_new_coords.cfg")
    logits = [gold["logits_0"], gold["logits_1"]]
    with pytest.raises(yc.TensorError, match="activated=False"):
        yc.decode(logits, config)
    assert yc.decode(logits, config, activated=False).xywh.sum() == pytest.approx(gold["boxes"].sum(), rel=1e-5)


def test_yolov5_letterbox_is_undone_without_clipping():
    config = load(MODEL)
    found = yc.decode(yc.encode([[320, 100, 64, 32]], [0], config), config, image_size=(1280, 720)).filter(0.5)
    np.testing.assert_allclose(found.xyxy, [[576, -112, 704, -48]], atol=1e-3)


@pytest.mark.parametrize("text", [REGION, TWO_HEADS, MODEL], ids=["region", "yolo", "yolov5"])
@pytest.mark.parametrize("value", [-np.inf, -1e4, 1e4, np.inf])
def test_extreme_logits_stay_finite_and_warn_of_nothing(text, value):
    config = load(text, size=64)
    found = yc.decode([array + value for array in zeros(config)], config).nms(0.5)
    assert np.isfinite(found.xyxy).all() and np.isfinite(found.scores).all()


def test_grid_of_an_untraced_head_comes_from_its_tensor():
    forked = load(edited(REGION, "[region]", "[forked]\n[region]"))
    assert np.array_equal(yc.decode(zeros(load(REGION))[0], forked).xywh[0], [16, 16, 16, 16])


@pytest.mark.parametrize(
    "shapes, cause",
    [
        ([(21, 19, 19), (21, 38, 38)], r"\(21, 19, 19\), but \(21, 13, 13\).*size=\(608, 608\)"),
        ([(1, 13, 13, 21), (1, 26, 26, 21)], "NHWC"),
        ([(21, 26, 26), (21, 13, 13)], "swapped"),
        ([(507, 7), (2028, 7)], "already decoded"),
        ([(1, 2535, 7)], "already decoded"),
        ([(255, 13, 13), (255, 26, 26)], "check classes"),
        ([(4, 21, 13, 13), (4, 21, 26, 26)], "batch"),
        ([(1, 3, 13, 13, 85), (1, 3, 26, 26, 85)], "suits 80 classes"),
        ([(13, 13, 255), (26, 26, 255)], "suits 80 classes"),
        ([(3, 169, 7), (3, 676, 7)], "ncnn.*layout='ahwe'"),
        ([(3, 169, 85), (3, 676, 85)], "suits 80 classes"),
        ([(169 * 255,), (676 * 255,)], "suits 80 classes"),
        ([(21, 13, 13)], "one array per head"),
    ],
)
def test_wrong_shape_names_the_likely_cause(shapes, cause):
    with pytest.raises(yc.TensorError, match=cause):
        yc.decode([np.zeros(shape) for shape in shapes], load(TWO_HEADS))


@pytest.mark.parametrize(
    "text, cause",
    [
        (edited(MODEL, "Detect", "IBin"), "IBin"),
        (edited(MODEL, "Detect", "IKeypoint"), "IKeypoint"),
        (edited(MODEL, "Detect", "Decoupled"), "fork's own"),
        (REGION + "tree=names.tree\n", "tree"),
        (edited(TWO_HEADS, "num=6", "num=7"), "num=7"),
    ],
    ids=range(5),
)
def test_heads_that_the_formulas_do_not_describe_are_refused(text, cause):
    with pytest.raises(yc.TensorError, match=cause):
        yc.decode(zeros(load(text)), load(text))
    with pytest.raises(yc.TensorError, match=cause):
        yc.encode([], [], load(text))


def test_filter_and_nms():
    xywh = np.array([[10, 10, 10, 10], [11, 10, 10, 10], [10, 10, 10, 10], [16, 10, 10, 10], [90, 90, 5, 5.0]])
    scores = np.array([[0.8, 0], [0.9, 0], [0.5, 0.7], [0.6, 0], [0.1, 0]])
    found = yc.Detections(xywh, scores.max(1), scores, np.arange(5)[:, None].repeat(4, axis=1))
    assert found.filter(0.6).index[:, 0].tolist() == [0, 1, 2, 3]
    assert found.filter(0.6).nms(0.45).index[:, 0].tolist() == [1, 2, 3]
    assert found.nms(0.3).index[:, 0].tolist() == [1, 2, 4]
    assert found.filter(1).nms(0.5).xyxy.shape == (0, 4)
