"""A prepared folder stands for its config, its labels and their settings."""

import os

import pytest
from support import FIXTURES, SAMPLE, codes, record, run, write

import yolo_cfgtool as yc

CFG = FIXTURES / "two-heads.cfg"
YAML = FIXTURES / "model.yaml"


@pytest.mark.parametrize("config", [CFG, YAML, None])
@pytest.mark.parametrize("flag", [[], ["--labels"]])
def test_it_is_an_argument(config, flag):
    yc.prepare(config, SAMPLE, "job", size=256)
    result = record("audit", *flag, "job")
    assert result["splits"]["val"]["loaded"] > 0
    assert (result["config"] is None) == (config is None)
    if config:
        assert record("check", *flag, "job")["size"] == [256, 256]
        assert not record("update", *flag, "job")["written"]
        assert record("lint", "job")["problems"] == []
    else:
        assert "no config" in run("check", *flag, "job", status=2).err


@pytest.mark.parametrize(
    ("outer", "flags", "side"), [("", [], 256), ("size = 320", [], 320), ("size = 320", ["--size", 384], 384)]
)
def test_it_gives_what_neither_flags_nor_an_outer_file_state(outer, flags, side):
    yc.prepare(YAML, SAMPLE, "job", size=256)
    write("yolo-cfgtool.toml", f"[[models]]\nconfig = 'job/model.yaml'\nlabels = 'job/data.yaml'\n{outer}\n")
    assert record("check", *flags, status=None)["size"] == [side, side]
    assert yc.check("job/model.yaml", "job/data.yaml", size=side).config.size == (side, side)


def test_darknet_is_audited_from_its_folder_though_an_outer_file_lists_it():
    yc.prepare(CFG, SAMPLE, "job")
    write("yolo-cfgtool.toml", "[[models]]\nconfig = 'job/two-heads.cfg'\nlabels = 'job/obj.data'\n")
    assert record("audit")["splits"]["train"]["loaded"] > 0


def test_without_a_project_file_the_subfolders_count():
    os.mkdir(".git")
    yc.prepare(CFG, SAMPLE, "job")
    assert record("check")["stale"] is False
    assert record("audit")["trainer"] == "alexeyab"


def test_another_folder_is_named():
    os.mkdir("photos")
    assert "did not make it" in run("audit", "photos", status=2).err


def test_small_objects_are_named_without_a_config():
    prepared = yc.prepare(None, SAMPLE, "job", size=32)
    assert "small-objects" in codes(prepared.warnings)
    result = record("audit", "job")
    assert result["visibility"]["under_stride"] > 0.5
    assert f"--size {result['visibility']['enough_size'][0]}" in result["problems"][0]["message"]


def test_an_anchor_free_model_is_not_said_to_start():
    yc.prepare(None, SAMPLE, "job")
    model = write("m.yaml", "nc: 2\nbackbone:\n  - [-1, 1, Conv, [8, 3, 2]]\nhead:\n  - [[0], 1, Detect, [nc]]\n")
    out = run("audit", model, "--labels", "job/data.yaml").out
    assert "not checked" in out
    assert "will start" not in out
