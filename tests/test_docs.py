"""The examples in the README and the manual run as they are written."""

import re
import shutil

import pytest
from support import FIXTURES, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


@pytest.fixture(autouse=True)
def with_fixtures(in_scratch_folder):
    shutil.copytree(FIXTURES, "fixtures")


def test_decoder_guide_passes_and_catches_a_wrong_anchor():
    (example,) = blocks(ROOT / "docs" / "decoder.md", "python")
    right, wrong = {}, {}
    exec(example, right)
    exec(example.replace("(24, 24)", "(24, 25)"), wrong)
    for name in ("test_known_boxes_come_back", "test_every_slot_agrees_on_noise"):
        right[name]()
        with pytest.raises(AssertionError):
            wrong[name]()
