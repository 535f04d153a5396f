"""What a trainer stops at is an error of `audit`, for that trainer alone."""

import os
from pathlib import Path

import pytest
from support import FIXTURES, LINUX, TWO_HEADS, codes, edited, run, write

import yolo_cfgtool as yc
from yolo_cfgtool.dataset import headers

FORKS = ("alexeyab", "hank-ai", "pjreddie")


@pytest.fixture
def job(monkeypatch):
    yc.prepare(write("a.cfg", TWO_HEADS), FIXTURES / "sample" / "coco.json", "job", trainer="pjreddie")
    monkeypatch.chdir("job")


def change(path, old, new, count=1):
    write(path, edited(Path(path).read_text(), old, new, count))


def errors(trainer="alexeyab", config="a.cfg", data="obj.data"):
    return {problem.code for problem in yc.audit(config, data, trainer=trainer).problems if problem.severity == "error"}


@pytest.mark.parametrize(
    "path, old, new, code, stopping",
    [
        ("a.cfg", "channels=3", "channels=3\ncutmix=1", "mosaic", ["hank-ai"]),
        ("a.cfg", "channels=3", "channels=3\nmixup=3\nletter_box=1", "mosaic", FORKS[:2]),
        ("a.cfg", "channels=3", "channels=1", "channels", ["pjreddie"]),
        ("a.cfg", "[convolutional]", "[convolutional]\nsway=1\nrotate=1", "layer-settings", FORKS[:2]),
        ("a.cfg", "channels=3", "channels=3\n[softmax]", "layer-settings", FORKS),
        ("valid.txt", "\n", "\r\n", "validation-list", ["hank-ai"]),
        ("obj.data", "valid =", "vaild =", "data-file", FORKS),
        ("obj.data", "valid =", "val =", "data-file", FORKS),
    ],
)
def test_what_stops_a_fork(job, path, old, new, code, stopping):
    change(path, old, new)
    assert [fork for fork in FORKS if code in errors(fork)] == list(stopping)


@pytest.mark.parametrize("mark", ["#", "# ", ";"])
def test_a_key_that_is_commented_out_is_no_typing_mistake(job, mark):
    change("obj.data", "valid =", f"{mark}valid =")
    assert [fork for fork in FORKS if "data-file" in errors(fork)] == []


def test_a_layer_that_cannot_be_resized(job):
    write("a.cfg", Path("a.cfg").read_text() + "\nrandom=1\n")
    assert not errors("pjreddie")
    change("a.cfg", "[yolo]", "[dropout]\n[yolo]")
    assert [fork for fork in FORKS if "layer-settings" in errors(fork)] == ["pjreddie"]


def test_a_repeated_validation_image_is_fixed_and_counted(job):
    lines = Path("valid.txt").read_text()
    write("valid.txt", lines * 2)
    assert errors("hank-ai") == {"validation-list"} and not errors()
    assert "(3 times)" in run("audit", "a.cfg", "--labels", "obj.data", "--trainer", "hank-ai", "--fix").out
    assert Path("valid.txt").read_text() == lines


@LINUX
def test_fix_repairs_another_case_and_keeps_the_line_of_another_suffix(job):
    first, second, *_ = lines = Path("train.txt").read_text().splitlines()
    os.rename(first, first[:-3] + "PNG")
    os.rename(second, second[:-3] + "jpg")
    assert codes(yc.audit("a.cfg", "obj.data", fix=True).problems).count("bad-image") == 1
    assert Path("train.txt").read_text().splitlines() == [first[:-3] + "PNG", *lines[1:]]


@pytest.mark.parametrize("failure", [OSError(28, "No space left on device"), KeyboardInterrupt()])
@pytest.mark.parametrize("step", ["fsync", "replace"])
def test_a_fix_that_fails_midway_changes_nothing(job, monkeypatch, failure, step):
    change("obj.data", "backup = backup", "backup = new/backup")
    for path in "train.txt", "valid.txt", "a.cfg":
        write(path, "\ufeff" + Path(path).read_text())
    before, real, calls = (
        {path: path.is_file() and path.read_bytes() for path in Path().iterdir()},
        getattr(os, step),
        [],
    )

    def failing(*args):
        calls.append(args)
        if len(calls) == 4:
            raise failure
        real(*args)

    monkeypatch.setattr(os, step, failing)
    with pytest.raises((yc.WriteError, KeyboardInterrupt)):
        yc.audit("a.cfg", "obj.data", fix=True)
    assert {path: path.is_file() and path.read_bytes() for path in Path().iterdir()} == before


def test_what_only_the_yolo_family_minds(monkeypatch):
    yc.prepare(FIXTURES / "model.yaml", FIXTURES / "sample" / "coco.json", "job")
    args = "job/model.yaml", "job/data.yaml"
    write(args[1], "# 数据\n".encode("gbk") + Path(args[1]).read_bytes().replace(b"- person", b"- no"))
    assert not errors("yolov5", *args) and "encoding" in errors("yolov7", *args)
    assert "YAML reads the name 'no' as False" in run("audit", args[0]).out
    for height, expected in (17_895, set()), (17_896, {"bad-image"}):
        monkeypatch.setattr(headers, "_png", lambda *args, height=height: (b"PNG", 10_000, height, 1, False, 33))
        assert errors("yolov5", *args) == expected


def test_advice_suits_where_it_is_printed(job, monkeypatch):
    write("data/00.txt", "1 2 3\n")
    write("data/01.txt", "1 2 3\n")
    assert "Or pass --skip-bad to" in run("check", "a.cfg", status=2).err
    monkeypatch.setenv("PRE_COMMIT", "1")
    assert "Or pass `skip-bad = true` in yolo-cfgtool.toml to" in run("check", status=2).err
    monkeypatch.setenv("GITHUB_WORKSPACE", os.path.abspath(".."))
    assert "file=job/data/0" in run("check", "--output-format", "github", status=2).err
