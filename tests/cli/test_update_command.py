import json
import subprocess
from argparse import Namespace
from pathlib import Path

import pytest
from support import LABELS, REGION, TWO_HEADS, needs, record, run, write

from yolo_cfgtool.cli import console


def test_report_says_what_was_assumed_and_what_follows():
    out = run("update", write("a.cfg", TWO_HEADS), *LABELS).out
    assert "Assuming trainer alexeyab, input 416x416, resize stretch. Use --trainer and --size if not." in out
    assert "480 boxes in 20 images" in out and "Wrote new anchors to a.cfg.\nNext, retrain" in out
    again = run("update", "a.cfg", *LABELS).out
    assert "already fit" in again and "retrain" not in again


def test_json_has_the_documented_keys():
    result = record("update", write("a.cfg", TWO_HEADS), *LABELS)
    assert " ".join(result).startswith("config trainer size resize metric labels current fitted stale reasons written")
    assert result["labels"] == {
        "images": 20,
        "boxes": 480,
        "skipped": {"empty": 0, "small": 0, "difficult": 0, "bad": 0},
    }
    assert result["heads"][1]["anchors"] + result["heads"][0]["anchors"] == result["fitted"]["anchors"]
    assert result["heads"] == record("show", "a.cfg")["heads"] and result["written"]


@needs("patch")
@pytest.mark.parametrize("name", ["a.cfg", 'my "new"\n+++ b.cfg'])
def test_diff_applies_and_writes_nothing(name):
    original = (b"# caf\xe9\x0c\n" + REGION.rpartition("\nbias")[0].encode() + b"\nnum=5").replace(b"\n", b"\r\n")
    config = write(name, original)
    diff = run("update", config, *LABELS, "--diff").raw
    run("update", config, *LABELS, "-o", "new.cfg")
    assert config.read_bytes() == original
    subprocess.run(["patch", "--binary", "-p0"], input=diff, check=True)
    assert config.read_bytes() == Path("new.cfg").read_bytes() != original


def test_output_is_written_even_if_unchanged():
    assert record("update", write("a.cfg", TWO_HEADS), *LABELS, "--tolerance", 1, "-o", "b.cfg")["written"]
    assert Path("b.cfg").read_text() == TWO_HEADS


def test_every_config_is_tried_and_the_highest_status_wins():
    result = run("update", "gone.cfg", write("a.cfg", REGION), *LABELS, "--json", status=2)
    failed, done = map(json.loads, result.out.splitlines())
    assert failed["error"]["path"] == "gone.cfg" and done["written"]
    assert result.err.startswith("gone.cfg: This cannot be read")


@pytest.mark.parametrize(
    "flags, message",
    [
        (["--labels", "gone.txt"], "gone.txt: This does not exist"),
        (["--labels", "bad.txt"], "bad.txt:1: There are commas"),
        ([*LABELS, "-o", "no/such/b.cfg"], "no/such/b.cfg: This cannot be written"),
        ([*LABELS, "--size", "0"], "--size is '0'"),
    ],
)
def test_bad_input_gives_one_message_and_leaves_the_config(flags, message):
    write("bad.txt", "0,.5,.5,.1,.1")
    result = run("update", write("a.cfg", REGION), *flags, status=2)
    assert result.err.startswith(message) and result.err.count("\n") == 1 and not result.out
    assert Path("a.cfg").read_text() == REGION


def test_flags_cannot_be_abbreviated_and_o_takes_one_config():
    assert "--forc" in run("update", "a.cfg", *LABELS, "--forc", status=2).err
    assert "one config" in run("update", "a.cfg", "b.cfg", *LABELS, "-o", "c.cfg", status=2).err


def test_quiet_hides_warnings():
    flags = ("update", write("a.cfg", TWO_HEADS), *LABELS, "--size", 320, "--diff")
    assert "warning size" in run(*flags).err and not run(*flags, "--quiet").err


def test_a_name_cannot_start_a_line_of_its_own():
    assert run("show", "a\n\x1b[2Jb.cfg", status=2).err.startswith("a\\n\\x1b[2Jb.cfg: ")


def test_show_table():
    lines = run("show", write("a.cfg", TWO_HEADS)).out.splitlines()
    assert " ".join(lines[2].split()) == "6 yolo 13x13 32 2 3,4,5 100,100, 180,180, 320,320"


@pytest.mark.parametrize("slow_after, shown", [(0, True), (3600, False)])
def test_bar_appears_only_for_a_slow_step(monkeypatch, capsys, slow_after, shown):
    monkeypatch.setattr(console, "_SLOW_SECONDS", slow_after)
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    assert list(
        console.Console(Namespace(json=False, quiet=False, output_format=None)).watcher()(range(3), "Reading")
    ) == [0, 1, 2]
    assert ("Reading" in capsys.readouterr().err) == shown
