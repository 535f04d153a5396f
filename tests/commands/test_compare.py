import json
import re
import shlex
import tarfile
from pathlib import Path

import numpy as np
import pytest
from support import (
    FIXTURES,
    LABELS,
    MODEL,
    REGION,
    TWO_HEADS,
    changed_keys,
    codes,
    edited,
    record,
    run,
    write,
    yolo_cfg,
)

import yolo_cfgtool as yc

TRAINED, DEPLOY = FIXTURES / "trained", FIXTURES / "deploy"
STOCK, FITTED = TRAINED / "v5-best.pt", TRAINED / "v5-autoanchor.pt"
SETTINGS = sorted(DEPLOY.iterdir())
EACH_SETTING = pytest.mark.parametrize("path", SETTINGS, ids=lambda path: path.name)


def by_stride(path):
    return [head.anchors for head in sorted(yc.load_config(path).heads, key=lambda head: head.stride or 0)]


@pytest.mark.parametrize("path", [*SETTINGS, TRAINED / "v5.yaml"], ids=lambda path: path.name)
def test_a_file_is_compared_and_mended_with_only_its_numbers_changed(path):
    before = b"\xef\xbb\xbf" * (path.suffix == ".json") + path.read_bytes().replace(b"\n", b"\r\n")
    target = write(f"my {path.name}", before)
    assert yc.compare(STOCK, target).agrees and not record("update", target, "--from", STOCK)["written"]
    out = run("compare", FITTED, target, status=1).out
    assert re.search(
        r"has 10,13, 16,30, 33,23, but \S+ has 17.34,2.9, .* up to [\d.]+ times too narrow and [\d.]+ times too tall",
        out,
    )
    run(*shlex.split(out.splitlines()[-1].replace("\\", "/"))[1:])
    holds_integers = path.name in ("anchors.txt", "hailo.json")
    np.testing.assert_allclose(by_stride(target), np.round(by_stride(FITTED), 0 if holds_integers else 3), atol=1e-3)
    assert re.sub(rb"[\d.]+", b"", target.read_bytes()) == re.sub(rb"[\d.]+", b"", before)
    assert yc.compare(target, FITTED).agrees


@pytest.mark.parametrize("path", [DEPLOY / "depthai.json", DEPLOY / "hailo.json"], ids=lambda path: path.name)
@pytest.mark.parametrize("per_head", [1, 4])
def test_other_counts_of_anchors_and_classes_are_copied(path, per_head):
    reference = write("a.cfg", yolo_cfg((8, 16, 32), [(9 * n, 7 * n) for n in range(1, 3 * per_head + 1)], classes=5))
    assert {"anchors", "classes"} == set(codes(yc.compare(reference, path).problems))
    rewrite = yc.update_from(path, reference)
    assert rewrite.write(path.name) and by_stride(path.name) == by_stride(reference)
    assert yc.load_config(path.name).heads[0].classes == 5
    assert codes(rewrite.warnings) == ["names"] * ("bolt" in rewrite.text) + ["size"]


@pytest.mark.parametrize("name, reason", [("ncnn.param", "Its layers fix"), ("config.json", "3 class names for 5")])
def test_a_class_count_that_the_runtime_would_not_take_is_refused(name, reason):
    reference = write("a.cfg", yolo_cfg((8, 16, 32), [(9 * n, 7 * n) for n in range(1, 10)], classes=5))
    with pytest.raises(yc.ConfigError, match=reason):
        yc.update_from(DEPLOY / name, reference)


def test_an_archive_gets_the_names_with_the_class_count_and_depthai_takes_it(monkeypatch):
    monkeypatch.setenv("DEPTHAI_TELEMETRY", "0")
    dai = pytest.importorskip("depthai")
    settings = json.loads((DEPLOY / "config.json").read_text())
    model = settings["model"]
    model["metadata"] = {"name": "model", "path": "model.onnx"}
    model["inputs"][0] |= {"dtype": "uint8", "input_type": "image", "preprocessing": {}}
    for output in model["outputs"]:
        output |= {"dtype": "float32", "layout": "NCHW"}
    head = model["heads"][0]
    head |= {"parser": "YOLO", "outputs": ["out1", "out2", "out3"]}
    head["metadata"] |= {"classes": ["cat"], "n_classes": 1, "subtype": "yolov5"}
    run("update", write("config.json", json.dumps(settings | {"config_version": "1.0"})), "--from", FITTED)
    with tarfile.open("model.tar.xz", "w:xz") as archive:
        archive.add("config.json")
        archive.add(TRAINED / "v5-fitted.onnx", "model.onnx")
    with dai.Pipeline(createImplicitDevice=False) as pipeline:
        parser = pipeline.create(dai.node.DetectionParser)
        parser.setNNArchive(dai.NNArchive(Path("model.tar.xz").absolute()))
        assert (parser.getNumClasses(), parser.getClasses()) == (3, ["bolt", "nut", "washer"])
    loaded = dai.NNArchive(Path("model.tar.xz").absolute()).getConfig().model.heads[0].metadata
    np.testing.assert_allclose(loaded.anchors, by_stride(FITTED), atol=2e-3)


def test_fractions_do_not_agree_in_a_runtime_that_stores_integers():
    setting = write("hailo.json", re.sub(r"\[10,", "[10.25,", (DEPLOY / "hailo.json").read_text()))
    assert "only whole numbers" in run("compare", STOCK, setting, status=1).out
    assert "rounded" in codes(yc.update_from(setting, FITTED).warnings)


def test_ncnns_region_layer_holds_grid_cells():
    layer = "YoloDetectionOutput boxes 1 1 data output 0=2 1=5 -23304=10," + ",".join(["1.0"] * 10)
    param = write("a.param", f"7767517\n2 2\nInput data 0 1 data\n{layer}\n")
    assert codes(yc.compare(write("a.cfg", REGION), param).problems) == ["anchors"]
    run("update", param, "--from", "a.cfg")
    assert yc.load_config(param).heads[0].listed == yc.load_config("a.cfg").heads[0].listed


def test_agreement_says_on_what():
    result = record("compare", STOCK, DEPLOY / "anchors.txt")
    assert result["checked"] == ["anchors"] and {"classes", "masks"} < set(result["unchecked"])
    assert "anchors" in run("compare", TRAINED / "dn-csp.cfg", TRAINED / "dn-csp.weights").out
    raw = yc.compare(STOCK, TRAINED / "v7-raw.onnx")
    assert (raw.checked, codes(raw.problems)) == (("strides", "classes", "size"), ["classes"])


def test_only_a_fixed_export_makes_another_size_an_error():
    yc.update_from(DEPLOY / "hailo.json", FITTED).write("hailo.json")
    assert codes(yc.compare(TRAINED / "v5-fitted.onnx", "hailo.json").problems) == ["size"]
    assert "size" in codes(yc.compare(FITTED, "hailo.json").warnings) and yc.compare(FITTED, "hailo.json").agrees
    dynamic = TRAINED / "v5-dynamic.onnx"
    assert "size" in yc.compare(dynamic, "hailo.json").unchecked and record("show", dynamic)["size_assumed"]
    assert "assumed" in run("show", dynamic).out and "assumed" in run("show", dynamic, "--format", "c").out


@pytest.mark.parametrize("text", ["{}\n{}\n{}\n", "\ufeff{}\r\n{}\r\n{}", "0 {}\n1 {}\n2 {}\n"])
def test_class_names_are_compared_in_order_and_written(text):
    assert yc.compare(FITTED, write("labels.txt", text.format("bolt", "nut", "washer"))).agrees
    assert codes(yc.compare(FITTED, write("labels.txt", text.format("nut", "bolt", "washer"))).problems) == ["names"]
    run("update", "labels.txt", "--from", FITTED)
    assert Path("labels.txt").read_bytes() == text.format("bolt", "nut", "washer").encode()


@pytest.mark.parametrize("name, text", [("data.yaml", "names: {0: nut, 1: bolt, 2: washer}"), ("todo.txt", "buy milk")])
def test_a_data_yaml_or_a_note_is_never_written(name, text):
    run("compare", FITTED, write(name, text), status=1)
    run("update", name, "--from", FITTED, status=2)
    assert Path(name).read_text() == text


def test_external_data_is_read_or_missed_by_name():
    onnx = pytest.importorskip("onnx")
    onnx.save(
        onnx.load(TRAINED / "v5-fitted.onnx"),
        "m.onnx",
        save_as_external_data=True,
        location="m.data",
        size_threshold=0,
        convert_attribute=True,
    )
    assert "anchors" in record("compare", FITTED, "m.onnx")["checked"]
    Path("m.data").unlink()
    assert "external data" in run("show", "m.onnx", status=2).err


@pytest.mark.parametrize(
    "name, content, kind",
    [
        ("m.bin", b"\x1c\0\0\0TFL3", "TFLite"),
        ("m.mnn", b"\0", "MNN"),
        ("m.xml", b'<net name="m">\n<layers>', "OpenVINO"),
    ],
)
def test_other_models_are_refused_by_name(name, content, kind):
    assert re.search(f"{kind} .* checkpoint", run("show", write(name, content), status=2).err)


def test_what_a_file_does_not_tell_is_null():
    shown = record("show", DEPLOY / "anchors.txt")
    assert (shown["size"], shown["trainer"], shown["heads"][0]["stride"], shown["heads"][0]["classes"]) == (None,) * 4
    assert record("show", DEPLOY / "hailo.json")["size"] == record("show", DEPLOY / "config.json")["size"] == [640, 352]


@pytest.mark.parametrize(
    "old, new, agrees",
    [("10,13", "10.5,13", True), ("10,13", "10.6,13", False), ("10,13,  16,30", "16,30,  10,13", False)],
)
def test_half_a_pixel_is_allowed_but_slots_count(old, new, agrees):
    assert yc.compare(STOCK, write("a.txt", edited((DEPLOY / "anchors.txt").read_text(), old, new))).agrees == agrees


def test_a_list_that_starts_with_the_coarsest_head_agrees():
    assert yc.compare(STOCK, write("a.txt", "\n".join(map(str, np.ravel(by_stride(STOCK)[::-1]))))).agrees


def test_a_list_is_dealt_to_the_other_files_heads():
    run("anchors", *LABELS, "--num", 5, "-o", "five.txt")
    run("update", write("a.cfg", REGION), "--from", "five.txt")
    assert changed_keys(REGION, Path("a.cfg").read_text()) == {"anchors"} and yc.compare("a.cfg", "five.txt").agrees
    assert codes(yc.compare(STOCK, "five.txt").problems) == ["heads"]


def test_masks_that_share_an_anchor_are_copied_and_followed():
    odd = write("odd.cfg", edited(TWO_HEADS, "0,1,2", "1,2,3"))
    assert yc.update_from(write("a.cfg", TWO_HEADS), odd).text == odd.read_text()
    listed = write("six.txt", "12,12, 24,24, 48,48, 100,100, 180,180, 320,320")
    assert [
        (found.agrees, codes(found.warnings)) for found in (yc.compare(path, listed) for path in (odd, "a.cfg"))
    ] == [(True, []), (True, ["fixed-masks"])]


def test_a_yamls_class_count_is_neither_compared_nor_copied():
    rewrite = yc.update_from(write("m.yaml", MODEL), STOCK)
    assert rewrite.write() and "nc: 2" in rewrite.text and yc.compare(STOCK, "m.yaml").agrees
    assert yc.compare("m.yaml", DEPLOY / "hailo.json").agrees


def test_a_state_dict_takes_its_strides_from_the_other_file():
    assert yc.compare(TRAINED / "v5-state-dict.pt", FITTED).agrees
    assert "--strides" in run("compare", TRAINED / "v5-state-dict.pt", DEPLOY / "anchors.txt", status=2).err


@EACH_SETTING
def test_heads_that_do_not_correspond_are_refused(path):
    target = write(path.name, path.read_bytes())
    assert "4 heads" in run("update", target, "--from", TRAINED / "v5-p6.pt", status=2).err
    assert target.read_bytes() == path.read_bytes() and codes(yc.compare(TRAINED / "v5-p6.pt", path).problems) == [
        "heads"
    ]


def test_a_packed_archive_is_read_only():
    with tarfile.open("model.tar.xz", "w:xz") as archive:
        archive.add(DEPLOY / "config.json", "config.json")
    assert (
        yc.compare(STOCK, "model.tar.xz").agrees
        and "To mend" not in run("compare", FITTED, "model.tar.xz", status=1).out
    )
    assert "never written" in run("update", "model.tar.xz", "--from", FITTED, status=2).err


def test_from_takes_no_labels():
    assert "Leave out --labels" in run("update", "a.cfg", "--from", STOCK, *LABELS, status=2).err


@pytest.mark.parametrize("name", ["dn-csp", "dn-weighted", "dn-region"])
def test_weights_are_measured_against_the_cfg(name):
    config, weights = TRAINED / f"{name}.cfg", TRAINED / f"{name}.weights"
    assert yc.compare(config, weights).agrees and yc.compare(weights, config).agrees
    assert "cut off" in run("compare", config, write("cut.weights", weights.read_bytes()[:-4]), status=1).out
    run("update", config, *LABELS, "--classes", 7, "-o", "seven.cfg")
    assert (
        f"suits {yc.load_config(config).heads[0].classes} class" in run("compare", "seven.cfg", weights, status=1).out
    )


@pytest.mark.parametrize("per_head", [2, 3])
def test_ncnn_itself_decodes_with_the_patched_param(sample, per_head):
    ncnn = pytest.importorskip("ncnn")
    stock = yc.load_config(write("a.cfg", yolo_cfg((32, 16, 8), [(9, 9)] * 9)))
    yc.update(stock, sample, num=3 * per_head, classes=3, decimals=1).write()
    yc.update_from(DEPLOY / "ncnn.param", "a.cfg").write("a.param")
    config = yc.load_config("a.cfg")
    anchors = np.concatenate([head.anchors for head in config.heads])
    boxes, classes = np.c_[np.linspace((50, 60), (370, 330), len(anchors)), anchors * 1.05], np.arange(len(anchors)) % 3
    outputs = yc.encode(boxes, classes, config)

    net = ncnn.Net()
    assert net.load_param("a.param") == net.load_model(str(write("a.bin", b""))) == 0
    with net.create_extractor() as extractor:
        for name, output in zip(("coarse", "middle", "fine"), outputs, strict=True):
            extractor.input(name, ncnn.Mat(output).clone())
        rows = np.array(extractor.extract("output")[1])
    rows = rows[np.argsort(rows[:, 2] + rows[:, 4])]
    np.testing.assert_allclose(
        np.c_[(rows[:, 2:4] + rows[:, 4:]) / 2, rows[:, 4:] - rows[:, 2:4]] * 416, boxes, atol=0.05
    )
    assert (rows[:, 0] - 1).tolist() == classes.tolist()


def test_an_archive_may_spell_its_layout_in_lower_case():
    text = edited((DEPLOY / "config.json").read_text(encoding="utf-8"), "NHWC", "nhwc")
    assert record("show", write("config.json", text))["size"] == [640, 352]


@pytest.mark.parametrize("name", ["a.cfg", "a.yaml", "a.json", "a.param", "a.pt", "a.onnx", "a.txt"])
def test_an_empty_file_is_named_as_such(name):
    assert f"{name}: This file is empty" in run("compare", STOCK, write(name, ""), status=2).err
