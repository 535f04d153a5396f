"""OpenCV's darknet importer shares no code with this project, so it checks the rewriter and the decoder together."""

import struct

import cv2
import numpy as np
import pytest
from support import write

import yolo_cfgtool as yc

WIDTH, HEIGHT, CLASSES = 192, 128, 3


def network(kind, strides, extra, channels):
    """Each head pools the input by its stride. Its convolution then passes the channels on unchanged."""
    text = f"[net]\nwidth={WIDTH}\nheight={HEIGHT}\nchannels={channels}\n[maxpool]\nsize=1\nstride=1\npadding=0\n"
    activation = "logistic" if "new_coords" in extra else "linear"
    for index, stride in enumerate(strides):
        mask = f"mask={index}\n" if kind == "yolo" else "softmax=1\ncoords=4\n"
        text += (
            f"[route]\nlayers=0\n[maxpool]\nsize={stride}\nstride={stride}\npadding=0\n"
            f"[convolutional]\nfilters=6\nsize=1\nstride=1\nactivation={activation}\n"
            f"[{kind}]\n{mask}anchors={','.join(['1,1'] * len(strides))}\nnum={len(strides)}\nclasses=1\n"
            f"thresh=0\nnms_threshold=0\n{extra}\n"
        )
    return text


@pytest.mark.parametrize(
    "kind, strides, extra",
    [
        ("region", [32], ""),
        ("region", [16], ""),
        ("yolo", [16, 4], ""),
        ("yolo", [4, 8, 16], "scale_x_y=1.1"),
        ("yolo", [8, 4], "scale_x_y=2\nnew_coords=1"),
    ],
)
def test_patched_cfg_decodes_alike(sample, kind, strides, extra):
    channels = 2 * (5 + CLASSES)
    path = write("a.cfg", network(kind, strides, extra, channels))
    change = yc.update(yc.load_config(path), sample, num=2 * len(strides), classes=CLASSES)
    change.write()

    identity = np.zeros(channels, "<f4").tobytes() + np.eye(channels, dtype="<f4").tobytes()
    weights = struct.pack("<3iQ", 0, 2, 0, 0) + identity * len(strides)
    net = cv2.dnn.readNetFromDarknet(np.frombuffer(path.read_bytes(), np.uint8), np.frombuffer(weights, np.uint8))
    pixels = np.random.default_rng(0).normal(-2, 1, (channels, HEIGHT, WIDTH)).astype("float32")
    net.setInput(pixels[None])
    theirs = np.concatenate(net.forward(net.getUnconnectedOutLayersNames()))

    pooled = [pixels.reshape(channels, HEIGHT // s, s, WIDTH // s, s).max((2, 4)) for s in strides]
    ours = yc.decode(pooled, yc.load_config(path), activated=False)
    head, slot, row, col = ours.index.T
    order = np.lexsort((slot, col, row, head))
    np.testing.assert_allclose(ours.xywh[order], theirs[:, :4] * [WIDTH, HEIGHT, WIDTH, HEIGHT], rtol=1e-4, atol=1e-3)
    np.testing.assert_allclose(ours.objectness[order], theirs[:, 4], atol=1e-5)
    scored = theirs[:, 5:] > 0  # OpenCV zeroes some scores of a [region] whatever the threshold
    assert scored.mean() > (0.1 if kind == "region" else 0.99)
    np.testing.assert_allclose(ours.scores[order][scored], theirs[:, 5:][scored], atol=1e-5)
