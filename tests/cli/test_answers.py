"""Answers fit the mistake, and claims are true."""

import shlex
import shutil

import pytest
from datasets import SIZE, boxes_for, voc_text
from support import FIXTURES, LABELS, MODEL, SAMPLE, codes, image, record, run, write

import yolo_cfgtool as yc

CFG = FIXTURES / "two-heads.cfg"
PHOTO = FIXTURES / "sample" / "images" / "00.png"
WEIGHTS = FIXTURES / "trained" / "dn-region.weights"


@pytest.mark.parametrize(
    ("args", "kind"),
    [
        (["evaluate", CFG, *LABELS], "a darknet cfg"),
        (["evaluate", PHOTO, *LABELS], "a photo"),
        (["decode", CFG, WEIGHTS, PHOTO], "darknet's weights"),
        (["check", CFG, "--labels", WEIGHTS], "darknet's weights"),
        (["check", FIXTURES / "sample" / "obj.data", *LABELS], "darknet's .data file"),
        (["prepare", "--labels", CFG, "-o", "job"], "a darknet cfg"),
        (["show", PHOTO], "a photo"),
    ],
)
def test_a_file_of_the_wrong_kind_is_named(args, kind):
    assert f"This is {kind}, and not " in run(*args, status=2).err


def test_one_cause_is_one_message_whose_advice_loses_nothing():
    for index in range(20):
        image(f"set/images/{index}.png", SIZE)
        for name in ("bolt", "nut"):
            write(f"set/labels/{name}/{index}.xml", voc_text(boxes_for((index, name), [name])))
    message = run("prepare", "--labels", "set", "-o", "job", status=2).err.replace("\\", "/")
    assert len(message.splitlines()) == 2
    assert "--skip-bad" not in message
    assert len(record("prepare", "--labels", "set", "-o", "job", status=2)["error"]["others"]) == 39
    flags = shlex.split(message.partition("join them with ")[2].partition(". If not")[0])
    assert sum(split["loaded"] for split in record("prepare", *flags, "-o", "job")["splits"].values()) == 120


def test_a_hook_is_told_how_to_get_an_extra(monkeypatch):
    from yolo_cfgtool.core import extras

    monkeypatch.setenv("PRE_COMMIT", "1")
    with pytest.raises(yc.OptionError, match=r"additional_dependencies: \[no_such_extra\]"):
        extras.required("no_such_extra", "this")


def test_a_yaml_keeps_anchors_that_match_though_a_fit_scores_more():
    config = write("m.yaml", MODEL)
    verdict = yc.check(config, SAMPLE, size=1024)
    assert verdict.current.recall > 0.98
    assert verdict.fitted.fitness > verdict.current.fitness + 0.02
    assert not verdict.stale
    assert yc.check(config, SAMPLE, size=1024, tolerance=0.02).reasons == ("fit",)
    assert "--force" in run("prepare", config, *LABELS, "--size", 1024, "-o", "job").out
    assert yc.update(config, SAMPLE, size=1024).action == "kept"
    assert yc.update(config, SAMPLE, size=1024, force=True).action == "fitted"


@pytest.mark.parametrize("name", ["v8.onnx", "v8.pt"])
def test_an_anchor_free_model_has_names_to_compare(name):
    model = FIXTURES / "trained" / name
    names = yc.compare(model, write("a.names", "x\n"))
    assert codes(names.problems) == ["names"]
    assert yc.compare(model, write("port.py", "num_classes = 3\n")).checked == ("classes",)
    assert codes(yc.compare(model, write("port.py", "num_classes = 80\n")).problems) == ["classes"]


@pytest.mark.parametrize(
    "fallback", ["if class_count == 0: class_count = 1", "if (class_count < 1) {\n  class_count = 1;\n}"]
)
def test_a_fallback_is_no_class_count(fallback):
    port = write("port.py", f"anchors = [12,12, 24,24, 48,48, 100,100, 180,180, 320,320]\n{fallback}\n")
    assert yc.compare(CFG, port).checked == ("anchors",)


def test_a_picked_set_is_compared_whatever_its_numbers():
    write("port.cpp", "std::vector<float> bias {13,13, 25,25, 49,49, 101,101, 190,190, 330,330};\n")
    assert codes(yc.compare(CFG, "port.cpp:bias").problems) == ["anchors"] * 2


def test_a_port_may_hold_only_the_anchors_that_the_masks_use():
    config = write("m.cfg", CFG.read_text().replace("0,1,2", "1,2,3"))
    assert yc.compare(config, write("port.py", "anchors = [24,24, 48,48, 100,100, 180,180, 320,320]\n")).agrees


def test_an_agreeing_list_of_names_has_no_caveat():
    model = FIXTURES / "trained" / "v5-autoanchor.pt"
    names = write("a.names", "\n".join(yc.load_config(model).names))
    assert "Not checked" not in run("compare", model, names).out


@pytest.mark.parametrize(
    ("more", "trainer", "found"),
    [("", "alexeyab", True), ("", "hank-ai", False), ("weights_normalization=relu", "alexeyab", False)],
)
def test_a_weighted_shortcut_needs_its_normalisation(more, trainer, found):
    shortcut = f"[shortcut]\nfrom=-1\nweights_type=per_feature\n{more}\n[yolo]"
    config = write("m.cfg", CFG.read_text().replace("[yolo]", shortcut, 1))
    assert ("shortcut-weights" in codes(yc.lint(config, trainer=trainer))) == found


def test_the_settings_of_ultralytics_are_found_under_xdg_config_home(monkeypatch, tmp_path):
    shutil.copytree(FIXTURES / "sample", tmp_path / "sets" / "street")
    write(tmp_path / "xdg/Ultralytics/settings.json", f'{{"datasets_dir": "{(tmp_path / "sets").as_posix()}"}}')
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "xdg"))
    data = write("data.yaml", "path: street\ntrain: images\nval: images\nnames: [a, b]\n")
    assert yc.audit(None, data).splits["train"].loaded == 480
