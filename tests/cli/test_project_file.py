import json
import shutil
from pathlib import Path

import pytest
from support import FIXTURES, MODEL, TWO_HEADS, random_sizes, record, run, write, write_sizes

# As stored by the first release that read it. Later ones must still do so.
FIRST_VERSION = """version = 1
[[models]]
config = "cfg/a.cfg"
labels = "tall"
trainer = "hank-ai"
allow-missing-data = true
ignore = ["unused-anchor"]

[[models]]
config = 'cfg\\m.yaml'
labels = ["wide"]
size = [512, 512]
anchor_t = 3.5
generations = 5
"""


@pytest.fixture
def project():
    write("cfg/a.cfg", TWO_HEADS)
    write("cfg/m.yaml", MODEL)
    write_sizes(random_sizes(300) * [0.3, 1], "tall")
    write_sizes(random_sizes(300) * [1, 0.3], "wide")
    return write("yolo-cfgtool.toml", FIRST_VERSION)


@pytest.mark.parametrize("shared", [False, True])
def test_each_model_goes_with_its_own_settings_from_any_folder(project, shared, monkeypatch):
    if shared:
        project.unlink()
        write("pyproject.toml", "\ufeff[tool.yolo-cfgtool]\r\n" + FIRST_VERSION.replace("[[", "[[tool.yolo-cfgtool."))
    write("cfg/pyproject.toml", "[project]\nname = 'other'\n")
    monkeypatch.chdir("cfg")
    first, second = map(json.loads, run("check", "--json", status=1).out.splitlines())
    assert (first["config"], first["trainer"], second["size"]) == ("a.cfg", "hank-ai", [512, 512])
    run("update", "a.cfg")
    run("check", "./a.cfg")
    run("check", "--tolerance", 0.02, status=1)
    run("update", "--tolerance", 0.02)
    run("check", "--tolerance", 0.02)
    run("lint", "--strict")


def test_flags_win(project):
    found = record("check", "cfg/a.cfg", "--trainer", "pjreddie", "--labels", "wide", "--labels", "wide", status=1)
    assert (found["trainer"], found["labels"]["boxes"]) == ("pjreddie", 600)


def test_the_search_ends_at_the_repositorys_root(project, monkeypatch):
    write("inner/.git", "")
    monkeypatch.chdir("inner")
    assert "no config to read" in run("check", status=2).err


@pytest.mark.parametrize(
    "old, new, said",
    [
        ("generations", "tolerence", "unknown key 'tolerence'"),
        ("version = 1", "labels = 'x'", "go under [[models]]"),
        ("version = 1", "version = 2", "Upgrade"),
        ('"hank-ai"', '"darknet"', "`trainer` cannot be"),
        ("= true", '= "yes"', "`allow-missing-data` cannot be"),
        ("3.5", '"high"', "`anchor-t` cannot be"),
        ('config = "cfg/a.cfg"', "config = 5", "needs a path"),
        ("'cfg\\m.yaml'", '"cfg\\m.yaml"', "single quotes"),
    ],
)
def test_a_faulty_file_is_named(project, old, new, said):
    write(project, FIRST_VERSION.replace(old, new))
    err = run("check", status=2).err
    assert err.startswith("yolo-cfgtool.toml: ") and said in err


def test_a_trained_model_pins_its_config_and_settings():
    for name in (
        "trained/v5.yaml",
        "trained/v5-best.pt",
        "deploy/hailo.json",
        "trained/dn-csp.cfg",
        "trained/dn-csp.weights",
    ):
        shutil.copy(FIXTURES / name, ".")
    write_sizes(random_sizes(300) * [1, 0.3], "wide")
    models = "[[models]]\nconfig = 'v5.yaml'\nlabels = 'wide'\ncompare = ['hailo.json', 'v5-best.pt']\n"
    write("yolo-cfgtool.toml", models + "[[models]]\nconfig = 'dn-csp.cfg'\ncompare = 'dn-csp.weights'\n")
    assert run("compare").out.count("agrees with") == 3
    run("update", "v5.yaml", "--force")
    assert "update v5.yaml --from v5-best.pt" in run("compare", status=1).out
    run("compare", "dn-csp.cfg")
    run("update", "v5.yaml", "--from", "v5-best.pt")
    run("compare")
    Path("v5-best.pt").unlink()
    run("compare", status=2)
    assert "not compared" in run("compare", "--allow-missing-data").err


@pytest.mark.parametrize(
    "source, meant",
    [("data/lables/a.txt", True), ("data.yaml", True), ("data/other/a.txt", False), ("data/labels2", False)],
)
def test_a_near_miss_is_asked_about(source, meant):
    write_sizes([[9, 9]], "data/labels")
    write("data.yaml", "train: data/lables")
    err = run("check", write("a.cfg", TWO_HEADS), "--labels", source, "--allow-missing-data").err
    assert (f"Did you mean {Path('data/labels')}" in err) == meant


def test_a_backslash_in_double_quotes_is_refused_and_not_taken_for_missing_data():
    write("yolo-cfgtool.toml", '[[models]]\nconfig = "m.cfg"\nlabels = "set\\train.txt"\nallow-missing-data = true\n')
    assert "single quotes" in run("check", status=2).err
