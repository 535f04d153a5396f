import pytest
from support import LIST, MODEL, REGION, TWO_HEADS, edited, line_of, record, run, write, yolo_cfg

import yolo_cfgtool as yc
from yolo_cfgtool.core.codes import ALL

CELLS = "0.4,0.4, 0.75,0.75, 1.5,1.5, 3.1,3.1, 5.6,5.6, 10,10"
SWAPPED = TWO_HEADS.replace("= 3,4,5", "@").replace("= 0,1,2", "= 3,4,5").replace("@", "= 0,1,2")


def case(base, old, new, code, fix, at=None):
    """`at` is text on the line of the problem; by default the new text is."""
    text = edited(base, old, new, 1)
    return pytest.param("m.yaml" if base is MODEL else "a.cfg", text, code, line_of(text, at or new), fix, id=code)


ERRORS = [
    case(
        TWO_HEADS,
        "[yolo]",
        "[shortcut]\nfrom=-1\nweights_type=per_channel\n[yolo]",
        "shortcut-weights",
        "weights_normalization=relu",
        at="weights_type",
    ),
    case(TWO_HEADS, "filters=21", "filters=35", "filters", "3 anchors x (5 + 2 classes). Set filters=21"),
    case(TWO_HEADS, "classes=2", "classes=5", "filters", "set filters=30", at="filters=21"),
    case(TWO_HEADS, "= 3,4,5", "= 2,3,4,5", "filters", "set filters=28", at="filters=21"),
    case(TWO_HEADS, "= 3,4,5", "= 3,4,5,", "filters", "set filters=28", at="filters=21"),
    case(TWO_HEADS, "filters=21", "filters=(classes+5)*3", "filters", "set filters=21"),
    case(TWO_HEADS, "[yolo]", "[Gaussian_yolo]", "filters", "set filters=33", at="filters=21"),
    case(TWO_HEADS, "[yolo]", "[route]\nlayers=-2\n[yolo]", "filters", "gets 128 channels", at="[yolo]"),
    case(REGION, "coords=4", "coords=6", "filters", "set filters=45", at="filters=35"),
    case(TWO_HEADS, "num=6", "num=9", "anchor-count", "set num=6", at=LIST),
    case(TWO_HEADS, "24,  48", "24  48", "anchor-count", "missing comma"),
    case(TWO_HEADS, f"anchors = {LIST}", "", "anchor-count", "has no anchors", at="[yolo]"),
    case(TWO_HEADS, "24,24", "-24,24", "anchor-value", "side of -24"),
    case(TWO_HEADS, "24,24", "24,x", "anchor-value", "'x'"),
    case(TWO_HEADS, "3,4,5", "4,5,6", "mask-range", "anchor 6"),
    case(TWO_HEADS, "# A", "\ufeff# A", "bom", "without one"),
    case(TWO_HEADS, "[yolo]", "[yolo] # coarse", "header-comment", "line of its own"),
    case(TWO_HEADS, "-1, 3", "-1, 2", "shape", "26x26 and 52x52"),
    case(TWO_HEADS, "layers = -3", "layers = -30", "shape", "not before it"),
    case(TWO_HEADS, "[upsample]", "[shortcut]\nfrom=1\n[upsample]", "shape", "cannot join", at="from=1"),
    case(TWO_HEADS, "[net]", "batch=4\n[net]", "syntax", "before the first section"),
    case(TWO_HEADS, "[net]", "[dropout]", "syntax", "not [net]"),
    case(TWO_HEADS, "[upsample]", "[upsample", "syntax", "closing bracket"),
    case(TWO_HEADS, "batch=1", "batch: 1", "syntax", "not key=value"),
    case(TWO_HEADS, "width=416", "Width=416", "syntax", "write width"),
    case(TWO_HEADS, "=leaky", "=silu", "activation", "uses ReLU"),
    case(TWO_HEADS, "=leaky", "=leaky # was mish", "activation", "line of its own"),
    case(TWO_HEADS, "pad=1\nactivation=linear", "", "head-activation", "by default", at="[convolutional]\nfilters=21"),
    case(TWO_HEADS, "channels=3", "", "channels", "channels=3", at="[net]"),
    case(TWO_HEADS, "num=6", "counters_per_class=5,6,7\nnum=6", "class-counters", "3 numbers for 2"),
    case(MODEL, "16,16, ", "", "row-length", "4 values, not 6", at="[8,8"),
    case(MODEL, "  - [8,8, 16,16, 32,32]", "", "anchor-count", "2 rows for 3 heads", at="anchors:"),
    case(MODEL, "70,70", "70,0", "anchor-value", "side of 0"),
    case(MODEL, "[-1, 3]", "[-1, 2]", "shape", "strides 8 and 16"),
    case(MODEL, "  - [50", "\t- [50", "syntax", "no tab"),
]
WARNINGS = [
    case(TWO_HEADS, "0,1,2", "1,2,3", "unused-anchor", "anchor 0 is in no mask"),
    case(TWO_HEADS, "0,1,2", "1,2,3", "shared-anchor", "anchor 3 is"),
    case(SWAPPED, "= 3,4,5", "= 3,4,5", "head-order", "stride-16 head has larger anchors than the stride-32"),
    case(MODEL, "50,50, 70,70, 90,90", "5,5, 7,7, 9,9", "head-order", "stride-8 head", at="[8,8"),
    case(yolo_cfg((8, 32), [(70, 70), (200, 200)]), "mask=0", "mask=0", "head-mismatch", "over 7.5 of its cells"),
    case(yolo_cfg((16, 32), [(9, 5), (50, 15)]), "mask=1", "mask=1", "head-mismatch", "smaller than one of its"),
    case(TWO_HEADS, f"2\nanchors = {LIST}", f"2\nanchors = {LIST}1", "lists-differ", "same list", at=f"{LIST}1"),
    case(TWO_HEADS, "classes=2\nnum=6\n\n", "classes=1\nnum=6\n\n", "classes-differ", "--classes", at="classes=2"),
    case(TWO_HEADS, LIST, CELLS, "units", "look like grid cells"),
    case(TWO_HEADS, LIST, ", ".join(["0.1,0.2"] * 6), "units", "multiply them by the input size"),
    case(REGION, "10,10", "320,320", "units", "divide them by the stride, 32"),
    case(TWO_HEADS, "classes=2", "classes=2\nclasses=7", "duplicate-key", "delete one", at="classes=7"),
    case(MODEL, "nc: 2", "nc: 80\nnc: 2", "duplicate-key", "line 3"),
    case(TWO_HEADS, "filters=21", "filters=21 #255", "inline-comment", "after `filters`"),
    case(REGION, "height=416", "height=430", "input-size", "multiple"),
    case(TWO_HEADS, "num=6", "new_coords=1\nnum=6", "new-coords", "activation=logistic"),
    case(TWO_HEADS, "[upsample]", "[upsampel]", "unknown-layer", "spelling"),
    case(TWO_HEADS, "batch=1", "bach=1", "unknown-key", "Did you mean batch?"),
    case(TWO_HEADS, "batch=1", "notruth=1", "unknown-key", "reads it: pjreddie"),
    case(MODEL, "C3", "Forked", "unknown-layer", "'Forked'"),
]


@pytest.mark.parametrize("name, text, code, line, fix", ERRORS + WARNINGS)
def test_problem_has_its_line_and_its_fix(name, text, code, line, fix):
    severity = "error" if code in {error.id for error in ERRORS} else "warning"
    problem = next(problem for problem in yc.lint(write(name, text)) if problem.code == code)
    assert (problem.line, problem.severity) == (line, severity) and fix.lower() in problem.message.lower()


def test_every_code_has_a_case():
    assert {each.id for each in ERRORS + WARNINGS} == {kind.name for kind in ALL if kind.section == "lint"}


@pytest.mark.parametrize(
    "text",
    [
        TWO_HEADS,
        REGION,
        MODEL,
        edited(TWO_HEADS, "batch=1", "batch=1 # for testing").replace("\n", "\r\n"),
        edited(TWO_HEADS, "num=6", "num=6\nnew_coords=1").replace("linear", "logistic"),
        edited(MODEL, "[2, 7, 4]", "[4, 7, 2]"),
        edited(MODEL, "anchors:\n", "anchors: 3\nunused:\n"),
        yolo_cfg((32, 16, 8), [(120, 120), (60, 60), (9, 9)]),
    ],
    ids=range(8),
)
def test_sound_configs(text):
    result = run("lint", write("model", text), "--strict")
    assert result.out + result.err == ""


def test_statuses_and_ignore():
    write("a.cfg", edited(TWO_HEADS, "0,1,2", "1,2,3"))
    assert run("lint", "a.cfg").out.startswith(f"a.cfg:{line_of(TWO_HEADS, '0,1,2')}: warning shared-anchor: ")
    run("lint", "a.cfg", "--strict", status=1)
    assert not run("lint", "a.cfg", "--strict", "--ignore", "shared-anchor", "--ignore", "unused-anchor").out
    write("b.cfg", TWO_HEADS.encode("utf-16"))
    assert list(record("lint", "b.cfg", status=1)["problems"][0]) == [
        "path",
        "line",
        "severity",
        "code",
        "message",
        "fixable",
    ]
    assert "UTF-16" in run("lint", "gone.cfg", "b.cfg", status=2).out
    assert "one of activation, " in run("lint", "a.cfg", "--ignore", "typo", status=2).err


@pytest.mark.parametrize(
    "name, text",
    [
        ("setup.cfg", "[metadata]\nname = x\n[Region]\n"),
        ("classifier.cfg", "[net]\n[softmax]\n# [yolo]\n"),
        ("ci.yaml", "a: !ref [b]\n---\ntags:\n  [yolo]\nc: {{ d }}\n"),
        ("hyp.yaml", "anchors: 3\nlr0: 0.01\n"),
        ("free.yaml", edited(MODEL, "anchors:\n", "anchors: 1\nunused:\n").replace("Detect", "DetectX")),
        ("v9.yaml", edited(MODEL, "Detect, [nc, anchors]", "DDetect, [nc]")),
        ("lock.yaml", "packages:\n" + "  a: {b: c}\n" * 400_000),
    ],
    ids=range(7),
)
def test_other_files_are_passed_over(name, text):
    assert "Skipped" in run("lint", write(name, text), "--strict").err
    assert yc.lint(name) == []
