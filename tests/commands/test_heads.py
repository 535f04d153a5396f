"""`--heads` on generated networks, and on the fixtures as users write them."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest
import yaml
from hypothesis import given, strategies as st
from projects import lay_out
from support import LABELS, MODEL, REGION, SAMPLE, TWO_HEADS, codes, edited, examples, record, run, write, write_sizes

import yolo_cfgtool as yc
from yolo_cfgtool.commands.heads import strides_of, with_heads


def pyramid(levels, block, join):
    """Rows of inputs, kind and width for a backbone to stride 32, and a way back up. Also the layer of each head."""
    rows, skips = [], {}
    for level in range(1, 6):
        rows += [([-1], "down", 8 << level), *[([-1], "conv", 8 << level)] * block]
        skips[level] = len(rows) - 1
    heads = [len(rows) - 1]
    for level in range(4, 5 - levels, -1):
        rows += [([-1], "conv", 8 << level), ([-1], "up", 0), ([-1, skips[level]], join, 0)]
        rows += [([-1], "conv", 8 << level)] * (block + 1)
        heads.append(len(rows) - 1)
    return rows, heads


def cfg_of(rows, heads):
    convolution = "[convolutional]\nbatch_normalize=1\nfilters={}\nsize=3\nstride={}\npad=1\nactivation=leaky\n"
    sections = [
        {
            "down": convolution.format(width, 2),
            "conv": convolution.format(width, 1),
            "up": "[upsample]\nstride=2\n",
            "concat": f"[route]\nlayers=-1,{inputs[-1]}\n",
            "add": f"[shortcut]\nfrom={inputs[-1]}\n",
        }[kind]
        for inputs, kind, width in rows
    ]
    anchors = ", ".join(f"{200 >> level},{200 >> level}" for level in range(len(heads)))
    for index, layer in enumerate(heads):
        sections += [f"[route]\nlayers={layer}\n", "[convolutional]\nfilters=7\nsize=1\nactivation=linear\n"]
        sections.append(f"[yolo]\nmask={index}\nanchors={anchors}\nclasses=2\nnum={len(heads)}\n")
    numbered = [f"# {index}\n{section}" for index, section in enumerate(sections)]
    return "\n".join(["[net]\nwidth=64\nheight=96\nchannels=3\n", *numbered])


def yaml_of(rows, heads, style):
    modules = {"up": ("nn.Upsample", ["None", 2, "nearest"]), "concat": ("Concat", [1]), "add": ("Shortcut", [1])}
    layers = [
        [inputs if len(inputs) > 1 else -1, 1, *modules.get(kind, ("Conv", [width, 3, 1 + (kind == "down")]))]
        for inputs, kind, width in rows
    ]
    layers.append([heads[::-1], 1, "Detect", ["nc", "anchors"]])
    anchors = [[200 >> level] * 2 for level in range(len(heads))][::-1]
    model = {
        "nc": 2,
        "depth_multiple": 1,
        "width_multiple": 1,
        "anchors": anchors,
        "backbone": layers[:5],
        "head": layers[5:],
    }
    return yaml.dump(yaml.safe_load(repr(model)), default_flow_style=style, sort_keys=False)


@examples(150)
@given(
    st.integers(1, 3),
    st.integers(1, 2),
    st.sampled_from(["concat", "add"]),
    st.sampled_from(["cfg", True, False, None]),
    st.sampled_from(["\n", "\r\n"]),
    st.lists(st.sets(st.sampled_from([2, 4, 8, 16, 32]), min_size=1), min_size=1, max_size=2),
)
def test_any_reachable_strides_are_reached(levels, block, join, style, ending, steps):
    rows, heads = pyramid(levels, block, join)
    text = cfg_of(rows, heads) if style == "cfg" else yaml_of(rows, heads, style)
    name = "a.cfg" if style == "cfg" else "a.yaml"
    config = yc.load_config(write(name, text.replace("\n", ending)))
    for strides in steps:
        if max(strides) <= max(strides_of(config)):
            write(name, with_heads(config, sorted(strides)).config.text)
            config = yc.load_config(name)
            assert sorted(head.stride for head in config.heads) == [(stride, stride) for stride in sorted(strides)]
            assert not [problem for problem in yc.lint(name) if problem.severity == "error"]
    assert config.text.count("\n") == config.text.count(ending)
    for comment in re.finditer(r"(?m)^# (\d+)", config.text):
        assert int(comment[1]) == config.text.count("[", 0, comment.start()) - 1


@pytest.mark.parametrize("strides", [(8, 16, 32), (4, 16), (16,), (32,)])
def test_opencv_runs_the_changed_cfg(strides, sample):
    yc.update(write("a.cfg", TWO_HEADS), sample, heads=strides).write()
    network = pytest.importorskip("cv2").dnn.readNetFromDarknet("a.cfg", str(write("a.weights", bytes(8_000_000))))
    network.setInput(np.zeros((1, 3, 416, 416), np.float32))
    outputs = network.forward(network.getUnconnectedOutLayersNames())
    assert sorted(len(output) for output in outputs) == sorted(3 * (416 // stride) ** 2 for stride in strides)
    assert sum(map(len, outputs)) == record("show", "a.cfg")["cost"]["predictions"]


def test_bflops_are_counted_as_darknet_does():
    layers = "[convolutional]\nfilters=50\nsize=3\npad=1\n[maxpool]\nsize=2\nstride=2\n[convolutional]\nfilters=6\n"
    text = f"[net]\nwidth=1000\nheight=1000\nchannels=3\n{layers}[yolo]\nclasses=1\nanchors=9,9\n"
    expected = (2 * 27 * 50 * 1000**2 + 4 * 50 * 500**2 + 2 * 50 * 6 * 500**2) / 1e9
    assert record("show", write("a.cfg", text))["cost"] == {"predictions": 500**2, "bflops": pytest.approx(expected)}


@pytest.mark.parametrize("name, text, strides", [("a.cfg", TWO_HEADS, [8, 16, 32]), ("a.yaml", MODEL, [2, 4, 8, 16])])
def test_a_new_head_decodes_and_old_files_no_longer_agree(name, text, strides):
    strides = sorted({*strides, *strides_of(yc.load_config(write(name, text)))})
    out = run("update", name, *LABELS, "--heads", ",".join(map(str, strides)), "-o", f"new-{name}").out
    assert "Heads before" in out and "--weights" in out
    config = yc.load_config(f"new-{name}")
    boxes = yc.decode(yc.probe(config), config).filter(0.25)
    assert len(boxes) >= 3 * len(strides) and run("show", f"new-{name}", "--format", "c").out
    assert codes(yc.compare(config.path, name).problems) == ["heads"]
    assert not yc.update(config, SAMPLE, heads=strides).changed


def test_whichever_head_is_last_has_the_settings_that_darknet_reads(sample):
    config = write("a.cfg", TWO_HEADS + "random=1\njitter=.25\nmax=300\n")
    for strides in ([32], [8, 16, 32]):
        last = yc.update(config, sample, heads=strides).text.rpartition("[yolo]")[2]
        assert {"random=1", "jitter=.25", "max=300"} <= set(last.splitlines())


def test_adding_and_removing_a_head_gives_the_text_back():
    for name, text in (("a.cfg", TWO_HEADS), ("a.yaml", MODEL)):
        config = yc.load_config(write(name, text))
        strides = strides_of(config)
        assert (
            with_heads(with_heads(config, [strides[0] // 2, *strides]).config, strides).config.text.rstrip()
            == text.rstrip()
        )


@pytest.mark.parametrize(
    "text, strides, reason",
    [
        (TWO_HEADS, "16,32,64", "coarser than the coarsest"),
        (TWO_HEADS, "12,32", "never gives 12"),
        (TWO_HEADS, "16,16", "each head once"),
        (REGION, "16,32", "only one head"),
        (edited(MODEL, "Detect", "Segment"), "8,16", "'Segment' has more"),
        (edited(MODEL, "C3", "Forked"), "8,16", "cannot be traced"),
    ],
    ids=range(6),
)
def test_a_refusal_gives_its_reason_and_writes_nothing(text, strides, reason):
    assert reason in run("update", write("model", text), *LABELS, "--heads", strides, status=2).err
    assert Path("model").read_text() == text


def test_a_yaml_that_goes_deeper_than_its_heads_would_crash_in_validation(sample):
    rows, heads = pyramid(3, 1, "concat")
    config = write("a.yaml", yaml_of(rows, heads, None).replace("[16, 3, 2]", "[16, 4, 4]"))
    with pytest.raises(yc.ConfigError, match="Keep a head at stride 64"):
        yc.update(config, sample, heads=[16, 32])
    assert len(yc.update(config, sample, heads=[32, 64]).heads) == 2


@pytest.mark.parametrize("side, largest", [(160, 416), (700, 608)])
def test_audit_offers_what_helps_small_boxes_and_no_input_beyond_the_images(side, largest):
    rows = "".join(f"{index % 2} 0.{index + 1} 0.5 0.02{index} 0.02\n" for index in range(6))
    files = {
        f"data/obj/{name}.{kind}": text
        for name in "abcd"
        for kind, text in (("txt", rows), ("jpg", f"image {side}x{side}"))
    }
    lay_out("darknet", files)
    write("model.cfg", TWO_HEADS)
    found = yc.audit("model.cfg", "obj.data")
    assert "small-objects" in codes(found.problems)
    assert [(each.heads, each.too_small) for each in found.alternatives[:2]] == [([16, 32], 1), ([8, 16, 32], 0)]
    assert found.alternatives[min(len(found.alternatives), 4) - 1].size == (largest, largest)
    assert max(each.size[0] for each in found.alternatives) <= max(side, 416)
    command = re.search(
        r"yolo-cfgtool (update model.*)", run("audit", "model.cfg", "--labels", "obj.data", status=1).out
    )
    run(*shlex.split(command[1]))
    assert "small-objects" not in codes(yc.audit("model.cfg", "obj.data").problems)


def test_a_head_that_no_box_needs_is_named():
    labels = write_sizes([(10 + index % 23, 12 + index % 31) for index in range(300)])
    assert "--heads 16`" in run("update", write("a.cfg", TWO_HEADS), "--labels", labels).out


def test_prepare_and_the_project_file_take_heads():
    prepared = yc.prepare(write("a.cfg", TWO_HEADS), SAMPLE, "job", heads=[8, 32])
    assert strides_of(yc.load_config("job/a.cfg")) == [8, 32] and "heads at strides 8,32" in prepared.changes
    write("yolo-cfgtool.toml", f"[[models]]\nconfig = 'a.cfg'\nlabels = '{SAMPLE}'\nheads = [16]\n")
    assert [head["stride"] for head in record("update")["heads"]] == [[16, 16]]
