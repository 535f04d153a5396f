import pytest
from support import SAMPLE

import yolo_cfgtool as yc


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")


@pytest.fixture(scope="session")
def sample():
    return yc.load_labels(SAMPLE)
