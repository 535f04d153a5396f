import numpy as np
import pytest
from support import MODEL, TWO_HEADS, record, run, write

import yolo_cfgtool as yc

BOXES = [[64, 96, 20, 30], [300.5, 180.25, 90, 60]]


@pytest.fixture
def outputs():
    return yc.encode(BOXES, [0, 1], yc.load_config(write("m.yaml", MODEL)))


def dump(arrays, suffix):
    for index, array in enumerate(arrays):
        np.save(f"{index}.npy", array) if suffix == "npy" else np.ascontiguousarray(array).tofile(f"{index}.{suffix}")
    return [f"{index}.{suffix}" for index in range(len(arrays))]


def assert_finds_the_boxes(*args, atol=0.05):
    found = sorted(record("decode", "m.yaml", *args)["boxes"], key=lambda box: box["class"])
    np.testing.assert_allclose([box["xywh"] for box in found], BOXES, atol=atol)


LAYOUTS = {
    "nchw": lambda array: array[None],
    "nhwc": lambda array: array.transpose(1, 2, 0),
    "ahwe": lambda array: array.reshape(3, 7, -1).transpose(0, 2, 1),
}


@pytest.mark.parametrize("suffix", ["npy", "bin"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(outputs, layout, suffix):
    assert_finds_the_boxes(
        *dump([LAYOUTS[layout](each).astype("f2") for each in outputs], suffix),
        "--layout",
        layout,
        "--dtype",
        "float16",
    )


def test_an_archive_may_hold_more_in_any_order(outputs):
    np.savez("all.npz", image=np.zeros(9), c=outputs[2], a=outputs[0], b=outputs[1])
    assert_finds_the_boxes("all.npz")


def test_quantised_values_need_their_scales(outputs):
    scales, zeros = (0.05, 0.04, 0.06), (-3, 9, -20)
    files = dump(
        [
            (each / scale + zero).round().clip(-128, 127).astype("i1")
            for each, scale, zero in zip(outputs, scales, zeros, strict=True)
        ],
        "bin",
    )
    assert_finds_the_boxes(*files, "--dtype", "int8", "--scale", "0.05,0.04,0.06", "--zero-point", "-3,9,-20", atol=2)
    assert "Pass its --scale" in run("decode", "m.yaml", *files, "--dtype", "int8", status=2).err
    assert (
        "one for each of the 3 heads"
        in run("decode", "m.yaml", *files, "--dtype", "int8", "--scale", "1,2", status=2).err
    )
    assert "--dtype" in run("decode", "m.yaml", *files, status=2).err


def test_a_logistic_in_the_export_is_noticed_even_when_quantised(outputs):
    files = dump([(255 / (1 + np.exp(-each)) - 128).round().astype("i1") for each in outputs], "npy")
    flags = *files, "--scale", 0.003922, "--zero-point", -128
    assert "Pass --activated" in run("decode", "m.yaml", *flags, status=2).err
    assert_finds_the_boxes(*flags, "--activated", atol=1)
    assert "--no-activated" in run("decode", "m.yaml", *dump(outputs, "npy"), "--activated", status=2).err


@pytest.mark.parametrize("data", [b"\x93NUMPY\x01\0\x10\0{'descr': (((   ", b"PK\x03\x04", b""])
def test_a_damaged_dump_is_named(data):
    assert run("decode", write("a.cfg", TWO_HEADS), write("0.npy", data), status=2).err.startswith(
        "0.npy: This is cut off"
    )


def test_against_reads_what_decode_prints_and_says_why_boxes_differ(outputs):
    args = "decode", "m.yaml", *dump(outputs, "npy"), "--image-size", "1280x720"
    assert "agrees" in run(*args, "--against", write("mine.txt", "\ufeff" + run(*args).out.replace("\n", "\r\n"))).out
    write("mine.txt", run(*args, "--resize", "stretch").out.replace("  ", ", "))
    assert "error letterbox: Your code undoes a stretch" in run(*args, "--against", "mine.txt", status=1).out
    assert "mine.txt:2: " in run(*args, "--against", write("mine.txt", "\n1 2 3 4 5"), status=2).err


def test_a_flat_dump_that_is_unexplained_may_have_another_layout(outputs):
    flat = "decode", "m.yaml", *dump([LAYOUTS["nhwc"](each) for each in outputs], "bin")
    against = "--against", write("mine.txt", run(*flat, "--layout", "nhwc").out)
    assert "pass --layout" in run(*flat, *against, status=1).out
    assert "--layout" not in run(*flat, *against, "--layout", "nchw", status=1).out
