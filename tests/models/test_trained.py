import collections
import contextlib
import json
import pickle
import random
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pytest
from support import FIXTURES, LABELS, codes, run, write

import yolo_cfgtool as yc

TRAINED = FIXTURES / "trained"
TRUTH = {entry["file"]: entry for entry in json.loads((TRAINED / "truth.json").read_text())}


def checkpoint(data, name="a.pt", method=zipfile.ZIP_STORED):
    with zipfile.ZipFile(name, "w", method) as archive:
        archive.writestr("a/data.pkl", data)
    return name


@pytest.mark.parametrize("name", [name for name, entry in TRUTH.items() if not entry["cause"]])
def test_a_model_gives_the_anchors_that_it_decodes_with(name):
    truth = TRUTH[name]
    config = yc.load_config(TRAINED / name, strides=truth["strides"] if name == "v5-state-dict.pt" else None)
    heads = sorted(config.heads, key=lambda head: head.stride)
    assert [(head.stride[0], head.classes) for head in heads] == [
        (stride, truth["classes"]) for stride in truth["strides"]
    ]
    np.testing.assert_allclose([head.anchors for head in heads], truth["anchors"], rtol=1e-3)
    assert (list(config.size), config.trainer) == (truth["size"] or [640, 640], f"yolov{name[1]}")
    assert codes(config.warnings) == ["anchor-order"] * ("coarse-first" in name)


@pytest.mark.parametrize("name", [name for name, entry in TRUTH.items() if entry["cause"]])
def test_a_model_without_anchors_says_why(name):
    assert TRUTH[name]["cause"] in run("show", TRAINED / name, status=2).err


def test_placeholders_are_called_out_and_a_state_dict_is_shown_in_cells():
    assert "placeholders" in run("show", TRAINED / "v5-count-unfitted.pt").err
    assert "in grid cells" in run("show", TRAINED / "v5-state-dict.pt").out


@pytest.mark.parametrize("name", ["v5-seg.pt", "v5-masks.onnx"])
def test_mask_coefficients_are_no_classes(name):
    config = yc.load_config(write("model", (TRAINED / name).read_bytes()), 64)
    found = yc.decode([np.zeros((45, side, side)) for side in (8, 4, 2)], config)
    assert found.scores.shape[1] == 2 and found.xywh[0].tolist() == [4, 4, 10, 13]


def test_a_model_is_checked_but_never_written():
    model = write("best.pt", (TRAINED / "v5-best.pt").read_bytes())
    assert "update the config" in run("check", model, *LABELS, "--tolerance", 0.02, status=1).out
    run("update", model, *LABELS, status=2)
    run("update", model, "--from", TRAINED / "v5-autoanchor.pt", status=2)
    run("update", TRAINED / "v5.yaml", *LABELS, "-o", model, status=2)
    assert model.read_bytes() == (TRAINED / "v5-best.pt").read_bytes()


@pytest.mark.parametrize(
    "name, data, named",
    [
        ("old.pt", pickle.dumps(0x1950A86A20F9469CFC6C, 2), "before torch 1.6"),
        ("best.engine", b"ftrt\0\0", "TensorRT"),
        ("best.pt", b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        ("best.pt", (TRAINED / "v5-best.pt").read_bytes()[:-999], "cut off"),
        ("best.onnx", (TRAINED / "v5-fitted.onnx").read_bytes()[:-999], "cut off"),
        ("best.weights", bytes(20), "`export`"),
        ("coco.json", b'{"images": []}', "No anchors"),
    ],
    ids=range(7),
)
def test_other_files_are_named(name, data, named):
    assert named in run("show", write(name, data), status=2).err


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    assert '".[onnx]"' in run("show", TRAINED / "v5-fitted.onnx", status=2).err


class Touch:
    def __reduce__(self):
        return subprocess.call, ([sys.executable, "-c", "open('ran', 'w')"],)


@pytest.mark.parametrize(
    "data, named",
    [
        (pickle.dumps({"model": Touch()}, 2), "no head"),
        (b"\x80\x02cthis\ns\n.", "no head"),
        (b"\x80\x02N" + b"\x85" * 200_000 + b".", "no head"),
        (b"\x80\x02}N" + b"q\x00h\x00\x86" * 200 + b"Ns.", "no head"),  # a key with 2**200 leaves
        (b"\x80\x02Nr\xff\xff\xff\x7f.", "no head"),  # the last index of the memo
        (b"\x80\x02}q\x00X\x08\0\0\0_modules}X\x01\0\0\0ah\x00ss.", "no head"),  # its own child
        (b"\x80\x04\x8e" + b"\xff" * 7 + b"\x3f.", "damaged"),
        (b"\x80\x02" + b"N" * 1_100_000, "1,000,000 steps"),
        (bytes(17 << 20), "limit of 16 MB"),
    ],
    ids=range(9),
)
def test_a_hostile_checkpoint_is_refused_and_nothing_in_it_runs(data, named):
    assert named in run("show", checkpoint(data, method=zipfile.ZIP_DEFLATED), status=2).err
    assert not Path("ran").exists() and "this" not in sys.modules


def test_newer_pickle_protocols_are_read():
    from yolo_cfgtool.models.trained.inert_pickle import load

    for protocol in range(2, 6):
        found = load(
            pickle.dumps({"a": collections.OrderedDict(b=(1, 2.5, None)), "c": Path("x"), (1,): {2}}, protocol)
        )
        assert list(found) == ["a", "c"] and found["a"].items == {"b": [1, 2.5, None]} and "Path" in found["c"].name


def mutated(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 3])):
        at, source = rng.randrange(len(data)), rng.randrange(len(data))
        data[at : at + rng.choice([1, 1, 1, 0, 4])] = rng.choice(
            [rng.randbytes(1), b"", b"\xff", b"0", data[source : source + 4]]
        )
    return bytes(data)


def read_or_refused(path):
    with contextlib.suppress(yc.CfgToolError):
        config = yc.load_config(path)
        assert config.heads
        return True
    return False


FUZZ_ROUNDS = 120


@pytest.mark.parametrize("name", ["v5-last.pt", "v50-autoanchor.pt", "v7-state-dict.pt"])
def test_any_damage_to_the_pickle_gives_a_config_or_our_error(name):
    rng, outcomes = random.Random(0), set()
    with zipfile.ZipFile(TRAINED / name) as archive:
        entries = {entry: archive.read(entry) for entry in archive.namelist()}
    for _ in range(FUZZ_ROUNDS):
        with zipfile.ZipFile("a.pt", "w") as archive:
            for entry, data in entries.items():
                archive.writestr(entry, data[:-4000] + mutated(data[-4000:], rng) if entry.endswith(".pkl") else data)
        outcomes.add(read_or_refused("a.pt"))
    assert outcomes == {True, False}


@pytest.mark.parametrize(
    "name",
    [
        "trained/v7-state-dict.pt",
        "trained/v5-dynamic.onnx",
        "trained/v50-grid.onnx",
        "archive",
        *(f"deploy/{path.name}" for path in sorted((FIXTURES / "deploy").iterdir())),
    ],
)
def test_any_damage_to_the_file_gives_a_config_or_our_error(name):
    path, rng = FIXTURES / name, random.Random(0)
    if name == "archive":
        with tarfile.open(path := Path("whole.tar.xz"), "w:xz") as archive:
            archive.add(FIXTURES / "deploy" / "config.json", "config.json")
    assert read_or_refused(path)
    name = f"a{''.join(path.suffixes)}"
    assert False in {read_or_refused(write(name, mutated(path.read_bytes(), rng))) for _ in range(FUZZ_ROUNDS)}
