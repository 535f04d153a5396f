"""What differs on Windows."""

import os
from pathlib import Path

import pytest
from datasets import assert_prepared, photos, write_labels, write_names
from support import MODEL, TWO_HEADS, edited, run, write

import yolo_cfgtool as yc

pytestmark = pytest.mark.skipif(os.name != "nt", reason="needs Windows, or Wine")


@pytest.fixture
def meant():
    found = photos("set")
    os.rename("set/0.png", "set/caf\u00e9.png")
    found["set/caf\u00e9.png"] = found.pop("set/0.png")
    write_names("set")
    return write_labels(found, "set")


def test_darknet_gets_ascii_paths_and_names_from_notepad_are_audited(meant, monkeypatch):
    yc.prepare(write("a.cfg", TWO_HEADS), "set", "job")
    assert_prepared(meant)
    monkeypatch.chdir("job")
    assert (Path("train.txt").read_bytes() + Path("valid.txt").read_bytes()).isascii()
    write("obj.names", "pi\u00e9ton\r\nv\u00e9lo\r\nbus\r\n".encode("cp1252"))
    assert "train" in run("audit", "a.cfg", "--labels", "obj.data", status=None).out


def test_the_training_command_has_no_empty_argument(meant):
    assert all(yc.prepare(write("a.yaml", MODEL), "set", "job").command)


def test_wildcards_are_expanded():
    write("a.cfg", TWO_HEADS)
    write("b[1].cfg", edited(TWO_HEADS, "filters=21", "filters=9"))
    assert "b[1].cfg:" in run("lint", "*.cfg", status=1).out
