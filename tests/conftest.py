import importlib
import shutil
from importlib.util import find_spec
from types import SimpleNamespace

import pytest
from support import ROOT, SAMPLE, git

import yolo_cfgtool as yc
from yolo_cfgtool.core import extras

# The test extra has all of these. Where one cannot be installed, as under Wine, the tests that need it are skipped.
ABSENT = {name for name in ("cv2", "matplotlib", "onnx", "onnxruntime", "sklearn") if find_spec(name) is None}
NEEDS = {
    "cli/test_plots.py": "matplotlib",
    "decoding/test_opencv_agrees.py": "cv2",
    "commands/test_weights.py": "cv2",
    "commands/test_export.py": "onnxruntime",
    "commands/test_predict.py": "onnxruntime",
    "commands/test_tiles.py": "onnxruntime",
    "evaluation/test_running.py": "onnxruntime",
}
collect_ignore = [path for path, name in NEEDS.items() if name in ABSENT]


@pytest.fixture(autouse=True)
def skip_without_an_extra(monkeypatch):
    def import_or_skip(name):
        return pytest.skip(f"needs {name}") if name in ABSENT else importlib.import_module(name)

    monkeypatch.setattr(extras, "importlib", SimpleNamespace(import_module=import_or_skip))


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
