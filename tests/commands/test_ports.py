"""Anchors in source code: they are found, compared and rewritten, and no other number is touched."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from support import FIXTURES, TWO_HEADS, codes, edited, needs, record, run, write, yolo_cfg

import yolo_cfgtool as yc

OLD = np.array([11, 15, 22, 19, 25, 41, 63, 52, 84, 130, 210, 175], float)
NEW = np.array([6.25, 9.75, 17.25, 8.25, 20.75, 30.25, 55.25, 28.75, 47.25, 96.25, 160.75, 120.25])
CELLS = np.repeat([16, 32], 6)
SWAPPED = [*range(6, 12), *range(6)]
NOISE = "mean = [123, 117, 104]\nstrides = [16, 32]\ncolours = [9, 9, 9, 30, 30, 30, 90, 90, 90, 250, 250, 250]\n"


def slots(count, between=", ", each="@"):
    return between.join([each] * count)


# In each text, an @ stands for the next number. With it: how a number is written, and the order and unit if unusual.
PORTS = {
    "table.cpp": (f"/* {{1, 2}} */ const int anchor[2][6] = {{{{{slots(6)}}},\n{{{slots(6)}}}}};", "%d"),
    "floats.cpp": (f"std::array<float, 12> kAnchors{{{slots(12)}}};", "%.0f.f"),
    "items.cpp": (
        "".join(f"ncnn::Mat anchors(6);\n{''.join(f'anchors[{n}] = @;' for n in range(6))}\n" for _ in "ab"),
        "%.1ff",
    ),
    "pushed.cpp": (slots(12, "\n", "anchors.push_back(@);"), "%d"),
    "define.h": (f"#define ANCHORS {{ {slots(6)}, \\\n {slots(6)} }}", "%d"),
    "parts.py": (f"anchors_small = np.array([{slots(6)}]).reshape(3, 2)\nanchors_large = ({slots(6)})", "%d"),
    "by_stride.py": (
        f'"""anchors = [{", ".join("7" * 12)}]"""\nANCHORS = {{32: [{slots(6)}], 16: [{slots(6)}]}}',
        "%d",
        SWAPPED,
    ),
    "flag.py": (f"parser.add_argument('--anchors', type=str, default='{slots(12, ',')}')", "%d"),
    "twice.py": (
        f"def a():\n    anchors = [{slots(12)}]\ndef b():\n    return decode(x, anchors=[{slots(12)}])",
        "%.1f",
    ),
    "Model.cs": (
        f"int[][] Anchors {{ get; set; }} =\n  new int[][] {{ {slots(6, each='new int[] { @, @ }')} }};",
        "%d",
    ),
    "Model.swift": (f"let anchors: [(Float, Float)] = [{slots(6, each='(@, @)')}] // was 1, 2", "%.2f"),
    "Model.kt": (f"val anchors = listOf({slots(6, each='Anchor(@, @)')})", "%df"),
    "model.js": (f"const ANCHORS = [{slots(6, each='{ width: @, height: @ }')}];", "%d"),
    "shader.hlsl": (f"static float2 anchors[] = {{ {slots(6, each='float2(@, @)')} }};", "%.5f", slice(None), CELLS),
    "infer.ini": (f"; anchors=1;2\n[model]\nanchors={slots(12, ';')}\nclasses=2\n", "%d"),
    "zoo.yaml": (
        f"post:\n  anchors:\n    strides: [16, 32]\n    sizes:\n    - [{slots(6)}]\n    - [{slots(6)}]\n",
        "%d",
    ),
}


def filled(name, values):
    text, style, order, unit = (*PORTS[name], slice(None), 1)[:3] + (PORTS[name][3:] or (1,))
    is_whole = style == "%d"
    numbers = iter(np.tile((np.round(values) if is_whole else values / unit)[order], 2))
    return NOISE * name.endswith(".py") + re.sub("@", lambda _: style % next(numbers), text) + "\n"


def model(values, name="model.cfg", classes=2):
    return write(name, yolo_cfg((16, 32), np.reshape(values, (-1, 2)).tolist(), classes=classes))


def numbers_in(text):
    return [float(number) for number in re.findall(r"\d+\.?\d*", text)]


@pytest.mark.parametrize("name", PORTS)
def test_only_the_anchors_change_and_they_keep_their_order_and_unit(name, monkeypatch):
    before = filled(name, OLD).replace("\n", "\r\n")
    assert "anchors" in record("compare", model(OLD), write(name, before))["checked"]
    assert set(codes(yc.compare(model(NEW), name).problems)) == {"anchors"}
    run("update", name, "--from", "model.cfg")
    after = Path(name).read_bytes().decode()
    if PORTS[name][1] != "%d":
        monkeypatch.setitem(PORTS, name, (PORTS[name][0], "%.5f", *PORTS[name][2:]))
    np.testing.assert_allclose(numbers_in(after), numbers_in(filled(name, NEW)), atol=1e-4)
    assert re.sub(r"\d+\.?\d*", "", after) == re.sub(r"\d+\.?\d*", "", before)
    assert yc.compare("model.cfg", name).agrees


@needs("g++")
def test_a_rewritten_cpp_file_compiles_and_has_the_new_values():
    main = 'int main() { for (float side : kAnchors) printf("%g ", side); printf("%d", OBJ_CLASS_NUM); }'
    write("a.cpp", f"#include <array>\n#include <cstdio>\n#define OBJ_CLASS_NUM 2\n{filled('floats.cpp', OLD)}{main}")
    values = np.r_[NEW[:-1], 120]
    run("update", "a.cpp", "--from", model(values))
    subprocess.run(["g++", "-Wall", "-Werror", "a.cpp", "-o", "a"], check=True)
    assert numbers_in(subprocess.check_output(["./a"], text=True)) == [*values, 2]


def test_widths_and_heights_in_lists_of_their_own():
    write("a.py", f"anchor_w = {OLD[::2].tolist()}\nanchor_h = {OLD[1::2].tolist()}\n")
    assert numbers_in(yc.update_from("a.py", model(NEW)).text) == [*NEW[::2], *NEW[1::2]]


def test_a_set_without_a_name_is_known_by_its_values_or_must_be_picked():
    text = "Layer layers[] = {{\n  {{16, {{{}}}}},\n  {{32, {{{}}}}},\n}};\nint num_classes = 2;\n"
    write("a.h", text.format("10,14, 23,27, 37,58", "81,82, 135,169, 344,319"))
    run("update", "a.h", "--from", model(OLD))
    assert "a.h:2" in run("compare", model(NEW), "a.h", status=2).err
    run("update", "a.h:2", "--from", "model.cfg")
    assert numbers_in(Path("a.h").read_text()) == [16, *NEW[:6].round(), 32, *NEW[6:].round(), 2]


def test_sets_that_differ_are_listed_and_can_be_picked():
    write("a.py", f"ANCHORS_A = {OLD.tolist()}\nANCHORS_B = {(2 * OLD).tolist()}\n")
    assert re.search(r"a\.py:1 \(ANCHORS_A.*a\.py:2 \(ANCHORS_B", run("compare", model(OLD), "a.py", status=2).err)
    assert yc.compare("model.cfg", "a.py:1").agrees and not yc.compare("model.cfg", "a.py:ANCHORS_B").agrees
    assert "No set of 6 anchors" in run("compare", "model.cfg", "a.py:9", status=2).err


@pytest.mark.parametrize(
    "text",
    [
        NOISE,
        f"# anchors = {OLD.tolist()}",
        f"conv_bias = {[5, 9, 4, 7, 8, 3, 6, 2, 9, 5, 4, 8]}",
        f"bias = {np.linspace(1.1, 1.9, 12).round(2).tolist()}",
        "anchors = [" + ", ".join(f"{side:g} / 416" for side in OLD) + "]",
        "anchor_masks = [[0, 1, 2, 3, 4, 5], [6, 7, 8, 9, 10, 11]]",
        f"anchors = {(OLD / 416).round(3).tolist()}",
        "anchors0 = [1,2,3,4,5,6]\nanchors1 = [7,8,9,10,11,12]\nanchors2 = [13,14,15,16,17,18]",
        "\0binary",
    ],
    ids=range(9),
)
def test_other_numbers_are_never_taken_for_anchors(text):
    run("update", write("a.py", text), "--from", model(NEW), status=2)
    assert Path("a.py").read_text() == text


def test_an_unfinished_string_takes_the_rest_of_its_line_and_no_more():
    write("a.py", "note = '" + " \\'" * 50 + f" \\\nanchors = {OLD.tolist()}")
    assert yc.compare(model(OLD), "a.py").agrees


def test_units_can_be_stated():
    write("a.py", "anchors = [1.5, 2, 3, 2.5, 4, 5, 6, 5, 8, 9, 12, 11]")
    assert numbers_in(yc.update_from("a.py", model(NEW), units="pixels").text) == NEW.tolist()
    assert numbers_in(yc.update_from("a.py", "model.cfg", units="cells").text) == pytest.approx(NEW / CELLS, abs=1e-5)


def test_masks_are_compared_and_left_to_the_user():
    write("a.py", f"anchors = {OLD.tolist()}\nmasks = [[3, 4, 5], [1, 2, 3]]\n")
    assert codes(yc.compare(model(OLD), "a.py").problems) == ["masks"]
    assert "masks" in codes(yc.update_from("a.py", model(NEW)).problems)
    assert yc.compare(write("odd.cfg", edited(model(OLD).read_text(), "0,1,2", "1,2,3")), "a.py").agrees


def test_class_counts_that_differ_are_left_unchecked():
    write("a.py", f"anchors = {OLD.tolist()}\nnum_classes = 80\nnc = 20\nmax_class_count = 9\nclasses = [5]\n")
    found = yc.compare(model(OLD), "a.py")
    assert "classes" in found.unchecked and "80 at a.py:2, 20 at a.py:3)" in found.warnings[0].message


def test_another_program_is_not_overwritten():
    write("other.py", f"import sys\nanchors = {OLD.tolist()}")
    write("a.py", f"anchors = {OLD.tolist()}")
    assert "would be lost" in run("update", "a.py", "--from", write("a.cfg", TWO_HEADS), "-o", "other.py", status=2).err


def test_one_command_puts_a_whole_project_right():
    write("best.pt", (FIXTURES / "trained" / "v5-autoanchor.pt").read_bytes())
    write("model.yaml", (FIXTURES / "trained" / "v5.yaml").read_bytes())
    write("post.h", "#define OBJ_CLASS_NUM 80\n#define BOX_SIZE (5 + OBJ_CLASS_NUM)\n")
    write("post.cc", f"const float anchors[18] = {{{(FIXTURES / 'deploy' / 'anchors.txt').read_text()}}};")
    write("labels.txt", "person\ncar\n")
    write(
        "yolo-cfgtool.toml",
        "[[models]]\nconfig = 'model.yaml'\ncompare = ['best.pt', 'post.h', 'post.cc', 'labels.txt']",
    )
    run("compare", status=1)
    assert "post.h:1: error classes" in run("update", "--from", "best.pt", status=1).out
    write("post.h", edited(Path("post.h").read_text(), "80", "3"))
    assert run("compare").out.count("agrees") == 4 and Path("labels.txt").read_text() == "bolt\nnut\nwasher\n"


@pytest.mark.parametrize(
    "line, counts",
    [
        ("#define NUM_CLASSES (80)", True),
        ("static const int kNumClasses{80};", True),
        ("num_classes: int = 80", True),
        ('settings = {"nc": 80, "size": 640}', True),
        ("model.classes = 80", False),
        ("net->num_classes = 80;", False),
        ("build(num_classes=80)", False),
        ("set_num_classes(80);", False),
        ("nc = 80 if is_coco else 20", False),
        ("nc = is_coco ? 91 : 80;", False),
    ],
)
def test_only_a_plain_definition_is_a_class_count_and_none_is_written(line, counts):
    write("a.py", f"anchors = {OLD.tolist()}\n{line}\nname = ''\n")
    printed = run("update", "a.py", "--from", model(NEW), status=int(counts)).out
    assert line in Path("a.py").read_text() and "a.py:1: anchors = [" in printed
    assert ("a.py:2: error classes" in printed) is counts


@pytest.mark.parametrize("declared, most", [("uint8_t", 255), ("unsigned char", 255), ("int8_t", 127)])
def test_an_anchor_must_fit_its_type(declared, most):
    text = f"const {declared} anchors[] = {{{', '.join(map(str, OLD.clip(max=100)))}}};"
    assert str(most) in yc.update_from(write("a.c", text), model(np.r_[NEW[:-1].clip(max=100), most])).text
    with pytest.raises(yc.ConfigError, match=f"too large for `{declared}`"):
        yc.update_from("a.c", model(np.r_[NEW[:-1].clip(max=100), most + 1]))


def test_sets_that_may_be_something_else_must_be_picked():
    write("a.py", f"face_anchors = {OLD.tolist()}\nhand_anchors = {OLD.tolist()}\n")
    assert "different names" in run("update", "a.py", "--from", model(NEW), status=2).err
    assert yc.update_from("a.py:hand_anchors", model(NEW)).text.startswith(f"face_anchors = {OLD.tolist()}")
    write("b.py", f"dense_bias = {(OLD + 3).tolist()}\n")
    run("update", "b.py", "--from", model(NEW), status=2)
    assert yc.update_from(write("b.py", f"biases = {(OLD + 3).tolist()}\n"), model(NEW)).changed
