"""The package as a user gets it: alone in a new environment, without extras and then with the one for ONNX."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from support import FIXTURES, MODEL, SAMPLE, TWO_HEADS, needs, write

import yolo_cfgtool as yc


@pytest.mark.installs
@needs("git")
@pytest.mark.parametrize("route", ["wheel", "git"])
def test_installed_tool_updates_exports_and_predicts(checkout, route):
    def call(program, *args):
        return subprocess.run(
            [Path("env", "Scripts" if os.name == "nt" else "bin", program), *args], capture_output=True, text=True
        )

    subprocess.run([sys.executable, "-m", "venv", "env"], check=True)
    source = f"git+{checkout.as_uri()}".replace("///", "//localhost/")  # an older pip wants a host
    if route == "wheel":
        call("pip", "wheel", "--no-deps", "--wheel-dir", "dist", checkout).check_returncode()
        (source,) = Path("dist").iterdir()
        with zipfile.ZipFile(source) as wheel:
            assert "yolo_cfgtool/py.typed" in wheel.namelist()
    call("pip", "install", source).check_returncode()

    assert call("yolo-cfgtool", "--version").stdout == f"yolo-cfgtool {yc.__version__}\n"
    configs = write("a.cfg", TWO_HEADS), write("m.yaml", MODEL)
    assert call("yolo-cfgtool", "update", *configs, "--labels", SAMPLE, "--force").stdout.count("Wrote") == 2
    assert call("python", "-m", "yolo_cfgtool", "check", *configs, "--labels", SAMPLE.with_name("voc")).returncode == 0
    assert "pip install matplotlib" in call("yolo-cfgtool", "anchors", "--labels", SAMPLE, "--plot", "a.png").stderr

    # Each grammar and each lazy import must have come along.
    model, settings = FIXTURES / "trained" / "v5-autoanchor.pt", list((FIXTURES / "deploy").iterdir())
    assert call("yolo-cfgtool", "compare", model, *settings).returncode == 1
    assert (
        call("yolo-cfgtool", "prepare", "m.yaml", "--labels", SAMPLE.with_name("coco.json"), "-o", "new").returncode
        == 0
    )
    results = FIXTURES / "results" / "new.json"
    assert call("yolo-cfgtool", "evaluate", results, "--labels", SAMPLE, "--report", "r.html").returncode == 0
    weights = model.with_name("dn-csp.weights")
    assert '".[onnx]"' in call("yolo-cfgtool", "export", weights, "-o", "my.onnx").stderr

    call(
        "pip", "install", f"{source}[onnx]" if route == "wheel" else f"yolo-cfgtool[onnx] @ {source}"
    ).check_returncode()
    call("yolo-cfgtool", "export", weights, "-o", "my.onnx").check_returncode()
    call("yolo-cfgtool", "predict", "my.onnx", SAMPLE, "--draw", "seen").check_returncode()
    assert len(list(Path("seen").iterdir())) == 20
