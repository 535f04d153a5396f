"""The examples in the README and the manual run as they are written."""

import re
import shlex
import shutil

import pytest
from support import FIXTURES, ROOT, record, run

import yolo_cfgtool as yc
from yolo_cfgtool.cli.dispatch import COMMANDS
from yolo_cfgtool.core.rules import Rule

README, DOCS = ROOT / "README.md", ROOT / "docs"
PAGES = [README, *sorted(DOCS.glob("*.md"))]


def text_of(page):
    return page.read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text_of(page), re.DOTALL | re.MULTILINE)


def commands(page):
    """The arguments of each call of the tool, also where it ends an install command."""
    calls = re.findall(r"(?:^|/)yolo-cfgtool (.*)", "".join(blocks(page, "sh")), re.MULTILINE)
    return [shlex.split(call) for call in calls]


@pytest.fixture(autouse=True)
def with_fixtures(in_scratch_folder):
    shutil.copytree(FIXTURES, "fixtures")


def test_decoder_guide_passes_and_catches_a_wrong_anchor():
    test, port = blocks(DOCS / "decoder.md", "python")
    exec(port + test, {})
    with pytest.raises(AssertionError):
        exec(port.replace("(24, 24)", "(24, 25)") + test, {})


@pytest.mark.parametrize("name", ["README.md", "docs/commands.md", "docs/choosing.md"])
def test_commands_run_in_the_order_of_their_page(name):
    outputs = [run(*args).out for args in commands(ROOT / name)]
    assert any(outputs)
    for config in ("two-heads.cfg", "model.yaml"):
        assert yc.load_config(f"fixtures/{config}").text == yc.load_config(FIXTURES / config).text


def test_every_label_example_reads_the_same_boxes():
    first, *others = (record(*args) for args in commands(DOCS / "labels.md"))
    assert first["labels"]["boxes"] == 480 and len(others) == 5
    for other in others:
        assert (other["labels"], other["fitted"]["anchors"]) == (first["labels"], first["fitted"]["anchors"])


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "console")], ids=lambda page: page.name)
def test_pages_show_real_output(page):
    for example in "".join(blocks(page, "console")).split("$ yolo-cfgtool ")[1:]:
        command, _, output = example.partition("\n")
        assert run(*shlex.split(command), status=None).out == output


def test_python_example_runs(capsys):
    (example,) = blocks(DOCS / "python.md", "python")
    exec(example, {})
    assert "+anchors = " in capsys.readouterr().out


def test_manual_lists_every_rule_as_it_is_declared():
    manual = "".join(map(text_of, PAGES))
    listed = set(re.findall(r"^\| `([a-z-]+)` \| (error|warning) \| (.*) \|$", manual, re.MULTILINE))
    assert listed == {(rule.code, rule.severity, rule.meaning) for group in Rule.__subclasses__() for rule in group}


def test_manual_names_every_public_name_and_flag():
    assert [getattr(yc, name).__name__ for name in yc.__all__] == yc.__all__
    assert not [name for name in yc.__all__ if f"`{name}" not in text_of(DOCS / "python.md")]
    helps = "".join(run(command, "--help").out for command in COMMANDS)
    flags = re.findall(r"^  (--[a-z-]+)", helps, re.MULTILINE)
    assert flags and not [word for word in flags if f"`{word}" not in text_of(DOCS / "commands.md")]


def test_ci_runs_the_readme_test_command():
    (command,) = (block for block in blocks(README, "sh") if "pytest" in block)
    assert command in text_of(ROOT / ".ci" / "run")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, section in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", text_of(page)):
        target = page.parent / path if path else page
        assert target.is_file()
        if section:
            headings = re.findall(r"^#+ (.*)", text_of(target).lower(), re.MULTILINE)
            assert section in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]
