import ast

import pytest
from support import ROOT

import yolo_cfgtool as yc

PACKAGE = ROOT / "yolo_cfgtool"
# A part may import itself and the parts of lower levels. The package's plain modules are level 0.
LEVELS = {"config": 1, "labels": 1, "anchors": 1, "tensors": 1, "workflow": 2, "output": 3, "cli": 4}


@pytest.mark.parametrize("part", LEVELS)
def test_imports_go_one_way(part):
    imported = set()
    for path in (PACKAGE / part).rglob("*.py"):
        depth = len(path.relative_to(PACKAGE).parts)
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level == depth and node.module:
                imported.add(node.module.partition(".")[0])
    assert imported and not {name for name in imported if LEVELS.get(name, 0) >= LEVELS[part]}


def test_every_public_name_resolves():
    assert [getattr(yc, name).__name__ for name in yc.__all__] == yc.__all__
