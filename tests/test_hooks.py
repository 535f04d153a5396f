"""Both hooks under the real pre-commit, set up with the README's own block."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, TWO_HEADS, edited, git, needs, random_sizes, run, write, write_sizes


@pytest.mark.installs
@needs("git")
def test_hooks_guard_commits(checkout, tmp_path, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "cache"))
    block = re.search(r"```yaml\n(repos:.*?)```", (ROOT / "README.md").read_text(encoding="utf-8"), re.DOTALL)[1]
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
        run("update", "model.cfg", "--labels", "data/train")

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

    write("model.cfg", edited(Path("model.cfg").read_text(), "filters=21", "filters=255", 1))
    commit(blocked_by="error filters")
