"""`--fix` changes what is certain, and never loses anything."""

import os
import shutil
import zipfile
from pathlib import Path

import pytest
from projects import lay_out, snapshot
from support import FIXTURES, LINUX, TWO_HEADS, codes, edited, needs_links, process, record, run, write

import yolo_cfgtool as yc

ROW = "0 0.5 0.5 0.25 0.25\n"
AUDIT = ["audit", "model.cfg", "--labels", "obj.data"]


@pytest.fixture
def messy():
    """A project with a fault in three files. Returns what it holds."""
    lay_out(
        "darknet",
        {"data/obj/a.txt": "\ufeff" + ROW, "data/obj/b.txt": "1.0 0.5 0.5 0.25 0.25\n"},
        [("train.txt", "data/obj/", "/content/drive/data/obj/")],
    )
    return snapshot()


def backups():
    return list(Path().glob("yolo-cfgtool-backup-*.zip"))


def restored():
    for backup in backups():
        with zipfile.ZipFile(backup) as archive:
            archive.extractall()
    return snapshot()


def test_fixes_are_applied_and_unzipping_undoes_them(messy):
    result = record(*AUDIT, "--fix")
    assert {"label-bom", "real-class"} <= {each["code"] for each in result["fixed"]}
    assert Path("data/obj/a.txt").read_text() == ROW and Path("data/obj/b.txt").read_text() == "1" + ROW[1:]
    assert Path("train.txt").read_text().startswith("data/obj/a.jpg\n")
    assert record(*AUDIT, "--fix")["backup"] is None and backups() == [Path(result["backup"])]
    assert restored() == messy


def test_diff_and_a_plain_audit_write_nothing(messy):
    assert "-/content/drive/data/obj/a.jpg\n" in run(*AUDIT, "--diff", status=None).out
    assert "--fix" in run(*AUDIT, status=1).out
    assert snapshot() == messy and not backups()


@pytest.mark.parametrize("row", ["7 0.5 0.5 0.2 0.2", "0 1.4 0.5 0.2 0.2", "0 0.5 0.5 0.2", "0 .1 .1 .5 .1 .5 .5"])
def test_what_is_uncertain_is_left(row):
    lay_out("darknet", {"data/obj/a.txt": row + "\n"})
    before = snapshot()
    assert not yc.audit(*AUDIT[1::2], fix=True).passed and snapshot() == before


def test_lint_fixes_filters_and_nothing_else():
    write("a.cfg", edited(TWO_HEADS, "filters=21", "filters=255").replace("\n", "\r\n"))
    assert yc.lint("a.cfg", fix=True) == [] and Path("a.cfg").read_bytes() == TWO_HEADS.replace("\n", "\r\n").encode()


@needs_links
def test_a_hard_link_in_another_folder_keeps_its_bytes(messy):
    os.link("data/obj/a.txt", "../twin.txt")
    run(*AUDIT, "--fix")
    assert Path("../twin.txt").read_bytes() == messy["data/obj/a.txt"] != Path("data/obj/a.txt").read_bytes()


@needs_links
def test_a_file_outside_the_working_directory_is_left(messy):
    os.symlink(os.path.abspath(shutil.move("data/obj/a.txt", "../a.txt")), "data/obj/a.txt")
    assert "in a folder that holds the file" in run(*AUDIT, "--fix", status=1).out
    assert Path("../a.txt").read_bytes() == messy["data/obj/a.txt"]


def test_one_read_only_file_stops_every_fix(messy, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: not path.endswith("b.txt"))  # root may write any file
    assert "b.txt: This file or its folder is read-only" in run(*AUDIT, "--fix", status=2).err
    assert snapshot() == messy and not backups()


@LINUX
def test_no_file_changes_if_the_disk_has_no_room_for_the_backup(messy):
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))"
    assert process([*AUDIT, "--fix"], full).returncode == 2
    assert snapshot() == messy and not backups()


@LINUX
@pytest.mark.parametrize("survived", range(4))
def test_a_kill_at_any_step_loses_nothing(messy, survived):
    kill = (
        f"calls, real = iter(range({survived}, -1, -1)), os.replace\n"
        "os.replace = lambda *args: real(*args) if next(calls) else os.kill(os.getpid(), 9)"
    )
    assert process([*AUDIT, "--fix"], kill).returncode == -9
    assert sum(snapshot()[name] != old for name, old in messy.items()) == max(survived - 1, 0)
    assert restored() == messy


def test_a_stale_yolov7_cache_is_found_and_removed():
    files = lay_out("yolo")
    shutil.copytree(FIXTURES / "trainers" / "yolov7-cache", "set/labels", dirs_exist_ok=True)
    assert yc.audit(*files, trainer="yolov7").passed
    write("set/labels/train/b.txt", ROW)
    assert "stale-cache" in codes(yc.audit(*files, trainer="yolov7").problems)
    assert yc.audit(*files, trainer="yolov7", fix=True).passed
    assert [path.name for path in Path("set/labels").glob("*.cache")] == ["val.cache"]


def test_a_cache_is_gone_before_any_label_changes(monkeypatch):
    files = lay_out("yolo", {"set/labels/train/b.txt": "\ufeff" + ROW})
    shutil.copytree(FIXTURES / "trainers" / "yolov7-cache", "set/labels", dirs_exist_ok=True)
    real = os.replace
    had_cache = {}

    def watching(draft, target):
        had_cache[Path(target).name] = Path("set/labels/train.cache").exists()
        real(draft, target)

    monkeypatch.setattr(os, "replace", watching)
    yc.audit(*files, trainer="yolov7", fix=True)
    assert had_cache["b.txt"] is False


@pytest.mark.parametrize("anchor, is_fixed", [("", True), ("&images ", False)])
def test_a_path_that_an_alias_shares_is_not_rewritten(anchor, is_fixed):
    val = "*images" if anchor else "set/images/val"
    text = f"train: {anchor}/content/set/images/train\nval: {val}\nnc: 2\nnames: [cat, dog]\n"
    files = lay_out("yolo", {"data.yaml": text})
    assert yc.audit(*files, fix=True).passed is is_fixed
    assert (Path("data.yaml").read_text() != text) is is_fixed


def test_only_decoding_finds_damage_inside_an_image():
    files = lay_out("yolo", {"set/images/train/b.png": "image 160x160 hole"}, delete=["set/images/train/b.jpg"])
    assert yc.audit(*files).passed and not yc.audit(*files, decode_images=True).passed


@pytest.mark.parametrize("names, warned", [("turn_left\nTurn Right\n", True), ("bright\ncleft\n", False)])
def test_classes_that_a_flip_would_swap(names, warned):
    found = yc.audit(*lay_out("darknet", {"obj.names": names}))
    assert any("flip=0" in problem.message for problem in found.problems) == warned


def test_missing_data_can_be_allowed():
    files = lay_out("darknet")
    shutil.rmtree("data")
    assert not yc.audit(*files).passed
    assert codes(yc.audit(*files, allow_missing_data=True).warnings) == ["missing-data"]
