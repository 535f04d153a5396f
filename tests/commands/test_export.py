import ast
import json
import os
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from networks import BODIES, COMMON, NEWER, SIZE, cfg_of, conv, head, noise, section, write_network
from support import FIXTURES, SAMPLE, codes, line_of, record, run, write

import yolo_cfgtool as yc
from yolo_cfgtool.exporting import heads

DETECTIONS = json.loads((FIXTURES / "trainers/detections.json").read_text())
CASES = [(trainer, name) for trainer, bodies in BODIES.items() for name in bodies]


def outputs_of(path, image=None):
    image = noise() if image is None else image
    return onnxruntime.InferenceSession(path).run(None, {"images": image[None]})


def assert_as_recorded(rows, case):
    for class_id, *wanted in DETECTIONS[case]:
        found = np.column_stack([rows[:, 4] * rows[:, 5 + class_id], rows[:, :4] / np.tile(SIZE, 2)])
        assert np.isclose(found, wanted, rtol=1e-4, atol=1e-5).all(axis=1).any()


@pytest.mark.parametrize(("trainer", "name"), CASES)
def test_it_finds_what_the_fork_found(trainer, name):
    yc.export(write_network(BODIES[trainer][name], trainer), "m.onnx", trainer=trainer)
    onnx.checker.check_model("m.onnx", full_check=True)
    assert_as_recorded(outputs_of("m.onnx")[0][0], f"{trainer} {name}")


@pytest.mark.parametrize("name", BODIES["alexeyab"])
def test_opencv_finds_the_same(name):
    cv2 = pytest.importorskip("cv2")
    yc.export(write_network(BODIES["alexeyab"][name]), "m.onnx")
    network = cv2.dnn.readNetFromONNX("m.onnx")
    network.setInput(noise()[None])
    assert_as_recorded(network.forward()[0], f"alexeyab {name}")


@pytest.mark.parametrize("name", ["two-heads", "region", "corner-points", "new-coords"])
def test_raw_heads_decode_by_the_cfg_and_by_the_export_itself(name):
    run("export", write_network(BODIES["alexeyab"][name]), "--raw")
    for config in "net.cfg", "net.onnx":
        found = yc.decode(outputs_of("net.onnx"), config)
        assert_as_recorded(np.column_stack([found.xywh, np.ones(len(found)), found.scores]), f"alexeyab {name}")


def test_show_check_and_compare_read_the_export():
    weights = write_network(COMMON["two-heads"], letter_box=1)
    names = write("n.names", "it's\n猫 {0}\n")
    result = yc.export(weights, "m.onnx", names=names, trainer="hank-ai")
    exported = yc.load_config("m.onnx")
    assert [h.to_dict() for h in exported.heads] == [h.to_dict() for h in yc.load_config("net.cfg").heads]
    assert (exported.trainer, exported.resize, exported.size) == ("hank-ai", "letterbox", SIZE)
    assert exported.names == result.names == ("it's", "猫 {0}")
    metadata = {entry.key: entry.value for entry in onnx.load("m.onnx").metadata_props}
    assert ast.literal_eval(metadata["names"]) == {0: "it's", 1: "猫 {0}"}
    assert metadata["stride"] == "8"
    assert yc.check("m.onnx", SAMPLE).current.iou == yc.check("net.cfg", SAMPLE).current.iou
    assert yc.compare("m.onnx", "net.cfg").agrees
    other = write("other.cfg", Path("net.cfg").read_text().replace("30,22", "22,30"))
    assert set(codes(yc.compare("m.onnx", other).problems)) == {"anchors"}


def test_damaged_metadata_is_an_error():
    yc.export(write_network(), "m.onnx")
    write("m.onnx", Path("m.onnx").read_bytes().replace(b'"version":1', b'"version":7'))
    assert "newer" in run("show", "m.onnx", status=2).err


def test_another_size_and_one_channel():
    result = yc.export(write_network(COMMON["region"], channels=1), "m.onnx", size=(32, 160))
    assert result.outputs == {"output0": (1, 2 * 8 * 40, 7)}
    rows = outputs_of("m.onnx", noise((32, 160), 1))[0][0]
    assert 28 < rows[:, 0].max() < 32
    assert 156 < rows[:, 1].max() < 160


REFUSED = [
    (conv(xnor=1), "xnor=1"),
    (conv(binary=1), "binary=1"),
    (conv(coordconv=1), "coordconv=1"),
    (conv(flipped=1), "flipped=1"),
    (conv(dontloadscales=1), "dontloadscales=1"),
    (conv(activation="silu"), "activation=silu"),
    (conv(groups=3), "groups=3"),
    (conv(dilation=2, pad=0), "dilation=2"),
    (conv(share_index=0), "share_index=0"),
    (section("maxpool", size=2, stride=2, maxpool_zero_nonmax=1), "maxpool_zero_nonmax=1"),
    (section("maxpool", size=2, stride=2, padding=6), "padding=6"),
    (section("maxpool", maxpool_depth=1, out_channels=5), "out_channels=5"),
    (section("upsample", stride=-5), "stride=-5"),
    (section("reorg", stride=5), "stride=5"),
    (section("reorg", stride=8), "stride=8"),
    (section("route", layers=-1, groups=2, group_id=2), "group_id=2"),
    (section("route", layers=-1, groups=5), "groups=5"),
    (conv(stride=2, antialiasing=1) + section("route", layers=-1), "layers=-1"),
    (conv() + section("shortcut", **{"from": 1}, alpha=0.5), "alpha=0.5"),
    (conv() + section("shortcut", **{"from": 1}, activation="hard_mish"), "activation=hard_mish"),
    (conv() + section("shortcut", **{"from": 1}, weights_type="per_feature"), "weights_type=per_feature"),
    (conv() + section("sam", **{"from": 1}, activation="swish"), "activation=swish"),
    (conv() + section("scale_channels", **{"from": 1}), "from=1"),
    (section("crnn", output=8, hidden=8, pad=1), "[crnn]"),
    (section("normalization"), "[normalization]"),
    (section("wavelet"), "[wavelet]"),
    (head(), "[yolo]"),
]
REFUSED_HEADS = [
    (head("region", tree="a.tree"), "tree=a.tree"),
    (head("region", softmax=0), "softmax=0"),
    (head("region", classfix=-1), "classfix=-1"),
    (head(new_coords=1), "new_coords=1"),
    (head(anchors="9,14"), "anchors=9,14"),
]


@pytest.mark.parametrize(("body", "line"), [*((body + head(), line) for body, line in REFUSED), *REFUSED_HEADS])
def test_what_cannot_be_computed_is_refused_by_name_and_line(body, line):
    weights = write_network()
    text = cfg_of(body)
    with pytest.raises(yc.ConfigError) as caught:
        yc.export(weights, "m.onnx", config=write("odd.cfg", text))
    assert line.partition("=")[0] in caught.value.message
    assert (caught.value.path, caught.value.line) == ("odd.cfg", line_of(text, line + "\n"))
    assert not os.path.exists("m.onnx")


def test_a_layer_that_no_head_needs_is_left_out():
    weights = write_network(head() + section("route", layers=1) + conv(xnor=1) + section("route", layers=1) + head())
    assert yc.export(weights, "m.onnx").outputs == {"output0": (1, 4 * 24 * 16, 7)}


def test_a_misspelt_key_is_a_warning():
    assert "unknown-key" in codes(yc.export(write_network(head(scale_xy=1.2)), "m.onnx").warnings)


def with_float(data, index, value):
    return data[: 20 + 4 * index] + np.float32(value).tobytes() + data[24 + 4 * index :]


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda data: data[:-4], "bytes"),
        (lambda data: data + bytes(4), "bytes"),
        (lambda data: data[: 20 + 4 * (4 * 8 + 8 * 27)], "ends after layer 0"),
        (lambda data: with_float(data, 40, np.inf), "NaN"),
        (lambda data: with_float(data, 24, -1), "variance"),
        (lambda data: b"<html>Not found</html>", "no darknet weights"),
    ],
)
def test_bad_weights_are_refused(spoil, words):
    weights = write_network()
    write(weights, spoil(Path(weights).read_bytes()))
    assert words in run("export", weights, status=2).err
    assert not os.path.exists("net.onnx")


def test_a_wrong_graph_is_not_written(monkeypatch):
    fill = heads._fill
    monkeypatch.setattr(heads, "_fill", lambda pairs, head: fill(pairs, head)[:, :, ::-1])
    for flags in [], ["--raw"]:
        assert "verification" in run("export", write_network(NEWER["gaussian"]), *flags, status=2).err
    assert not os.path.exists("net.onnx")


def test_only_a_model_is_replaced():
    weights = write_network()
    for _ in range(2):
        run("export", weights, "-o", "m.onnx")
    for target in weights, "net.cfg", write("notes.onnx", "mine"):
        before = Path(target).read_bytes()
        run("export", weights, "-o", target, status=2)
        assert Path(target).read_bytes() == before


def test_weights_find_the_cfg_the_fork_and_the_names_of_their_folder():
    write("job/yolo-cfgtool.toml", '[[models]]\nconfig = "my.cfg"\nlabels = "obj.data"\ntrainer = "hank-ai"\n')
    write("job/obj.data", "classes=2\nnames=obj.names\n")
    write("job/obj.names", "cat\ndog\n")
    os.renames(write_network(stem="job/my"), "job/backup/my_best.weights")
    write("my.cfg", cfg_of(head(anchors="1,2,3,4")))  # a stock cfg of the same name
    for weights in "job/backup/my_best.weights", "my_2000.weights", "best.weights":
        write(weights, Path("job/backup/my_best.weights").read_bytes())
        result = record("export", weights)
        assert (Path(result["config"]), result["trainer"]) == (Path("job/my.cfg"), "hank-ai")
        assert result["names"] == ["cat", "dog"]


def test_a_cfg_that_could_be_either_of_two_is_asked_for():
    os.rename(write_network(), "best.weights")
    assert "--config" in run("export", "best.weights", status=2).err
    write("other.cfg", cfg_of(head()))
    write("yolo-cfgtool.toml", '[[models]]\nconfig = "net.cfg"\n[[models]]\nconfig = "other.cfg"\n')
    assert "net.cfg, other.cfg" in run("export", "best.weights", status=2).err


def test_names_must_suit_the_classes():
    assert "3 classes" in run("export", write_network(), "--names", write("n.names", "a\nb\nc\n"), status=2).err
    assert codes(yc.export("net.weights", "m.onnx").warnings) == ["names"]
    write("net.names", "a\nb\n")
    assert yc.export("net.weights", "m.onnx").names == ("a", "b")
