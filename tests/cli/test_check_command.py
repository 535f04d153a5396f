import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import (
    FIXTURES,
    LABELS,
    MODEL,
    REGION,
    TWO_HEADS,
    edited,
    needs,
    random_sizes,
    record,
    run,
    write,
    write_sizes,
)

import yolo_cfgtool as yc
from yolo_cfgtool.core import shell
from yolo_cfgtool.dataset.labels import read_labels

POSIX = pytest.mark.skipif(os.name == "nt", reason="POSIX quoting")


@pytest.mark.parametrize("text", [TWO_HEADS, REGION, MODEL], ids=["yolo", "region", "yaml"])
def test_stale_then_fresh(text, sample):
    config = write("model", text)
    assert yc.check(yc.load_config(config), sample, tolerance=0.02).reasons == ("fit",)
    out = run("check", config, *LABELS, "--tolerance", 0.02, status=1).out
    assert ("AutoAnchor will keep" in out) == (text is MODEL) and config.read_text() == text
    run("update", config, *LABELS, "--tolerance", 0.02)
    assert run("check", config, *LABELS).out.count("\n") == 1


def test_more_of_the_same_stays_fresh_and_other_data_does_not():
    first, more = (write_sizes(random_sizes(1500, seed=seed), f"set{seed}") for seed in (1, 2))
    other = write_sizes(random_sizes(1500, median=12) * [3, 0.4], "other")
    run("update", write("a.cfg", TWO_HEADS), "--labels", first)
    run("check", "a.cfg", "--labels", first, "--labels", more)
    run("check", "a.cfg", "--labels", first, "--labels", other, status=1)


@POSIX
def test_both_ways_out_can_be_pasted():
    shutil.copytree(FIXTURES / "sample", "-it's $HOME")
    flags = [
        "--labels=-it's $HOME/train.txt",
        "--size",
        "320x256",
        "--assign",
        "area",
        "--skip-bad",
        "--tolerance",
        0.01,
    ]
    write("-a; b.cfg", TWO_HEADS)
    out = run("check", *flags, "--", "-a; b.cfg", status=1).out
    update, accept = (shlex.split(line)[1:] for line in out.splitlines() if line.startswith("    yolo-cfgtool"))
    run(*accept)
    run(*accept[:-1], float(accept[-1]) - 0.001, status=1)
    run(*update)
    assert record("check", "./-a; b.cfg", *flags)["current"] == record(*update)["fitted"]


@POSIX
@needs("bash")
def test_any_name_survives_the_shell():
    words = ["a b", "it's", "$(touch x)", "line\nbreak", "caf\udce9", "é\t'"]
    line = shell.command_line(["printf", "%s\\0", *words])
    assert line.isprintable()
    assert os.fsdecode(subprocess.check_output(["bash", "-c", line])).split("\0")[:-1] == words


def test_windows_quoting():
    words = ["C:\\data\\a.cfg", "my set\\", "a&b", "it's $x"]
    assert list(map(shell._windows_word, words)) == ["C:\\data\\a.cfg", '"my set\\\\"', '"a&b"', "'it''s $x'"]


def test_no_tolerance_is_offered_for_a_broken_list():
    out = run("check", write("a.cfg", edited(TWO_HEADS, "num=6", "num=7")), *LABELS, status=1).out
    assert "num=7 needs 14 anchor values" in out and "No --tolerance" in out


def test_missing_data_can_be_allowed_but_bad_data_cannot():
    flags = ("check", write("a.cfg", TWO_HEADS), "--labels", write("train.txt", "far/a.jpg"))
    assert "far" in run(*flags, status=2).err
    assert "not checked" in run(*flags, "--allow-missing-data").err
    skipped = record(*flags, "--allow-missing-data")
    assert skipped["stale"] is None and list(skipped) == list(record("check", "a.cfg", *LABELS, status=1))
    write("far/a.txt", "0,1,2")
    run(*flags, "--allow-missing-data", status=2)


def test_labels_are_read_once_for_several_configs(monkeypatch):
    calls, load = [], read_labels
    monkeypatch.setattr("yolo_cfgtool.dataset.labels.read_labels", lambda *a, **k: calls.append(a) or load(*a, **k))
    run("check", write("a.cfg", TWO_HEADS), write("b.cfg", REGION), *LABELS, status=1)
    assert len(calls) == 1


def test_check_imports_only_what_it_uses():
    script = (
        "import sys, yolo_cfgtool.cli as c; c.main(sys.argv[1:]); open('modules', 'w').write(' '.join(sys.modules))"
    )
    subprocess.run([sys.executable, "-c", script, "check", FIXTURES / "region.cfg", *LABELS], check=True)
    loaded = set(Path("modules").read_text().split())
    unused = "decoding commands.update commands.audit models.lint models.yolov5 models.trained dataset.resolver"
    own = {f"yolo_cfgtool.{name}" for name in unused.split()}
    assert "yolo_cfgtool.commands.check" in loaded
    assert not loaded & {"yaml", "lxml", "msgspec", "tqdm", "PIL", "matplotlib", "sklearn", "configparser", *own}
