"""The hooks under the real pre-commit, set up with the README's own block."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, TWO_HEADS, edited, git, needs, random_sizes, run, write, write_sizes

import yolo_cfgtool as yc


@pytest.mark.installs
@needs("git")
def test_hooks_guard_commits(checkout, tmp_path, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "cache"))
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    block, project = (re.search(rf"```{kind}\n(.*?)```", readme, re.DOTALL)[1] for kind in ("yaml", "toml"))
    write("yolo-cfgtool.toml", project)
    block = re.sub(r"repo: .*", f"repo: {checkout.as_posix()}", block)
    write(
        ".pre-commit-config.yaml",
        re.sub(r"rev: .*", f"rev: '{git('rev-parse', 'HEAD', cwd=checkout).stdout.strip()}'", block),
    )
    git("init").check_returncode()
    subprocess.run([sys.executable, "-m", "pre_commit", "install"], check=True)

    def commit(blocked_by=None):
        git("add", "--all")
        before = Path("model.cfg").read_bytes()
        result = git("commit", "--allow-empty", "-m", "step")
        assert (result.returncode != 0) == bool(blocked_by) and (blocked_by or "Passed") in result.stdout, result.stdout
        assert Path("model.cfg").read_bytes() == before
        return result.stdout

    def update():
        run("update")

    write("model.cfg", TWO_HEADS)
    write("setup.cfg", "[metadata]\nname = x\n")
    assert "not checked" in commit()

    write_sizes(random_sizes(400) * [0.5, 1], "data/train/tall")
    commit(blocked_by="yolo-cfgtool update model.cfg")
    update()
    commit()

    write_sizes(random_sizes(2000) * [1, 0.2], "data/train/wide")
    commit(blocked_by="Stale")
    update()
    commit()

    os.remove("data/train/wide/a.txt")
    commit(blocked_by="Stale")
    update()
    commit()

    anchors = [anchor for head in yc.load_config("model.cfg").heads[::-1] for anchor in head.anchors]
    write("deploy/anchors.txt", ", ".join(f"{w},{h + 5}" for w, h in anchors))
    commit(blocked_by="--from model.cfg")
    run("update", "deploy/anchors.txt", "--from", "model.cfg")
    commit()
    pushed = subprocess.run(
        [sys.executable, "-m", "pre_commit", "run", "--hook-stage", "pre-push"], capture_output=True
    )
    assert b"YOLO" not in pushed.stdout

    write("model.cfg", edited(Path("model.cfg").read_text(), "filters=21", "filters=255", 1))
    commit(blocked_by="error filters")
