"""Each test breaks the rewriter in one way. Verification must notice, and nothing may be written."""

from pathlib import Path

import pytest
from support import MODEL, REGION, SAMPLE, TWO_HEADS, run, write

from yolo_cfgtool.core.model import Head
from yolo_cfgtool.models.darknet.config import DarknetConfig
from yolo_cfgtool.models.yolov5.config import YamlConfig

rewrite = DarknetConfig.rewrite


def assert_caught(text, fault, *flags):
    result = run("update", write("model", text), "--labels", SAMPLE, *flags, status=2)
    assert "failed verification" in result.err and fault in result.err
    assert Path("model").read_text() == text


def test_wrong_unit_is_caught_even_if_the_reader_shares_it(monkeypatch):
    monkeypatch.setattr(Head, "unit", (1.0, 1.0))
    assert_caught(REGION, "boxes of another size")


def test_swapped_masks_are_caught(monkeypatch):
    def swapping(*args):
        return rewrite(*args).replace("= 3,4,5\n", "@").replace("= 0,1,2\n", "= 3,4,5\n").replace("@", "= 0,1,2\n")

    monkeypatch.setattr(DarknetConfig, "rewrite", swapping)
    assert_caught(TWO_HEADS, "boxes of another size")


def test_swapped_yaml_rows_are_caught(monkeypatch):
    sound = YamlConfig.rewrite
    monkeypatch.setattr(YamlConfig, "rewrite", lambda config, rows, nc: sound(config, [rows[i] for i in (1, 0, 2)], nc))
    assert_caught(MODEL, "boxes of another size", "--force")


@pytest.mark.parametrize(
    "old, new, fault",
    [("filters=24", "filters=21", "filters"), ("classes=3", "classes=2", "classes"), ("num=6", "num=5", "num=5")],
)
def test_forgotten_keys_are_caught(monkeypatch, old, new, fault):
    monkeypatch.setattr(DarknetConfig, "rewrite", lambda *args: rewrite(*args).replace(old, new))
    assert_caught(TWO_HEADS, fault, "--classes", 3)
