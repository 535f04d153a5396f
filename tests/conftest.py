import shutil

import pytest
from support import ROOT, SAMPLE, git

import yolo_cfgtool as yc


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")


@pytest.fixture(scope="session")
def sample():
    return yc.load_labels(SAMPLE)


@pytest.fixture(scope="session")
def checkout(tmp_path_factory):
    """A git repository of the package as it is on disk now, committed or not."""
    folder = tmp_path_factory.mktemp("checkout")
    shutil.copytree(ROOT / "yolo_cfgtool", folder / "yolo_cfgtool")
    for name in ("pyproject.toml", "README.md", ".pre-commit-hooks.yaml", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    for command in (["init"], ["add", "."], ["commit", "-m", "all"]):
        git(*command, cwd=folder).check_returncode()
    return folder
