import subprocess
import sys

import pytest
from support import ROOT, write


def test_a_type_checker_refuses_an_unknown_metric(monkeypatch):
    pytest.importorskip("mypy")  # the test extra has it
    monkeypatch.setenv("MYPYPATH", str(ROOT))
    write("use.py", "import yolo_cfgtool as yc\nyc.fit_anchors([], metric='iou')\nyc.fit_anchors([], metric='giou')\n")
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", "use.py"]
    out = subprocess.run(command, capture_output=True, text=True).stdout
    assert out.startswith("use.py:3: error") and "Found 1 error" in out
