"""The examples in the README and the manual run as they are written."""

import inspect
import re
import shlex
import shutil
import subprocess
import sys

import pytest
from networks import write_network
from support import FIXTURES, LABELS, ROOT, record, run, write

import yolo_cfgtool as yc
from yolo_cfgtool.cli.dispatch import COMMANDS
from yolo_cfgtool.core.codes import ALL

README, DOCS = ROOT / "README.md", ROOT / "docs"
PAGES = [README, ROOT / "CHANGELOG.md", *sorted(DOCS.glob("*.md"))]


def text_of(page):
    return page.read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text_of(page), re.DOTALL | re.MULTILINE)


def commands(page):
    """The arguments of each call of the tool, also where it ends an install command."""
    calls = re.findall(r"(?:^|/)yolo-cfgtool (.*)", "".join(blocks(page, "sh")), re.MULTILINE)
    return [shlex.split(call) for call in calls]


def follow(line):
    program, *arguments = shlex.split(line)
    if call := re.search(r"(?:^|/)yolo-cfgtool (.*)", line):
        run(*shlex.split(call[1]))
    elif program == "python":
        subprocess.run([sys.executable, *arguments], check=True)
    elif program == "cp":
        shutil.copy(*arguments)


@pytest.fixture(autouse=True)
def with_fixtures(in_scratch_folder):
    shutil.copytree(FIXTURES, "fixtures")


def test_decoder_guide_passes_and_catches_a_wrong_anchor():
    test, port, _ = blocks(DOCS / "decoder.md", "python")
    exec(port + test, {})
    with pytest.raises(AssertionError):
        exec(port.replace("(24, 24)", "(24, 25)") + test, {})


def test_the_raw_heads_of_a_darknet_model_are_decoded():
    pytest.importorskip("onnxruntime")
    write_network(stem="my")
    exec(blocks(DOCS / "decoder.md", "python")[2], names := {})
    assert len(names["found"]) == yc.load_config("my.cfg").cost().predictions


@pytest.mark.parametrize("page", list(filter(commands, PAGES)), ids=lambda page: page.name)
def test_commands_run_in_the_order_of_their_page_and_show_real_output(page):
    for language, block in re.findall(r"(?ms)^```(\w+)\n(.*?)^```", text_of(page)):
        if language == "toml":
            write("yolo-cfgtool.toml", block)
        elif language == "sh":
            for line in block.splitlines():
                follow(line)
        elif language == "console":
            for example in re.split(r"(?m)^\$ yolo-cfgtool", block)[1:]:
                call, _, output = example.partition("\n")
                assert run(*shlex.split(call), status=int(": error " in output)).out.replace("\\", "/") == output
    for config in ("two-heads.cfg", "model.yaml"):
        assert yc.load_config(f"fixtures/{config}").text == yc.load_config(FIXTURES / config).text


def test_the_tutorials_model_scores_what_it_says():
    for line in "".join(blocks(DOCS / "tutorial.md", "sh")[:2]).splitlines():
        follow(line)
    assert yc.evaluate("job/backup/small_final.weights", "job").map50 == pytest.approx(0.936, abs=0.01)


def test_each_form_of_the_sample_holds_the_same_boxes():
    forms = "train.txt", "obj.data", "data.yaml", "images", "voc/ImageSets/Main/train.txt", "coco.json"
    first, *others = (record("anchors", "--labels", f"fixtures/sample/{form}") for form in forms)
    assert first["labels"]["boxes"] == 480
    for other in others:
        assert (other["labels"], other["fitted"]["anchors"]) == (first["labels"], first["fitted"]["anchors"])


@pytest.mark.parametrize("part, printed", [("search", "| best | 0."), ("decode", "80 classes |")])
def test_the_quick_benchmarks_run(part, printed):
    pytest.importorskip("sklearn")
    command = [sys.executable, ROOT / "benchmarks" / "run.py", "--only", part, *LABELS]
    assert printed in subprocess.check_output(command, text=True)


def test_changelog_opens_with_this_version():
    assert re.search("^## (.*)", text_of(ROOT / "CHANGELOG.md"), re.MULTILINE)[1] == yc.__version__


def test_the_detector_example_runs(capsys):
    (example,) = blocks(DOCS / "running.md", "python")
    exec(example, {})
    assert "[" in capsys.readouterr().out


def test_python_example_runs(capsys):
    (example,) = blocks(DOCS / "python.md", "python")
    exec(example, {})
    assert "+anchors = " in capsys.readouterr().out


def test_the_page_of_codes_has_each_code_with_its_severity():
    levels = {}
    for kind in ALL:
        levels.setdefault((kind.section, kind.name), kind.level)
    shown = {}
    for part in text_of(DOCS / "codes.md").split("\n## ")[1:]:
        section = part.split()[0].lower().removesuffix("s")
        for code, is_warning in re.findall(r"(?m)^\| `([a-z-]+)`( \(warning\))? \|", part):
            shown[section, code] = bool(is_warning) or section == "warning"
    assert shown == {key: level != "error" for key, level in levels.items()}


def test_every_code_is_used():
    source = "".join(map(text_of, (ROOT / "yolo_cfgtool").rglob("*.py")))
    declared = re.findall(r"(?m)^(\w+) = Code\(", source)
    assert len(declared) == len(ALL) and set(declared) <= set(re.findall(r"codes\.([A-Z_]+)", source))


def test_manual_names_every_public_name_and_flag():
    assert [getattr(yc, name).__name__ for name in yc.__all__] == yc.__all__
    assert not [name for name in yc.__all__ if f"`{name}" not in text_of(DOCS / "python.md")]
    helps = "".join(run(command, "--help").out for command in COMMANDS)
    flags = re.findall(r"^  (--[a-z-]+)", helps, re.MULTILINE)
    assert flags and not [word for word in flags if f"`{word}" not in text_of(DOCS / "commands.md")]


def test_the_page_of_python_has_each_keyword_and_member_that_it_names():
    rows = re.findall(r"(?m)^\| `(\w+)(\(.*?\))?`[^|]*\|([^|]*)\|", text_of(DOCS / "python.md"))
    for name, arguments, words in rows:
        named, thing = set(re.findall(r"`([a-z_0-9]+)[`(]", words)), getattr(yc, name)
        if arguments:
            parameters = inspect.signature(thing).parameters.values()
            keywords = {each.name for each in parameters if each.kind == each.KEYWORD_ONLY}
            inherited = set(inspect.signature(yc.check).parameters) if "check" in named else set()
            assert keywords - inherited == named - {"check"}, name
        else:
            others = [getattr(yc, other) for other in re.findall(r"`([A-Z]\w+)`", words)]
            members = {"len"}.union(
                *({*dir(each), *getattr(each, "__dataclass_fields__", ())} for each in (thing, *others))
            )
            assert named <= members, name
    assert len(rows) > 30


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
