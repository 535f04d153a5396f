"""AlexeyAB's `darknet partial` saved files of these lengths. pjreddie's is from its source."""

import pytest
from support import write

import yolo_cfgtool as yc

START = (
    "[net]\nbatch=1\nwidth=32\nheight=32\nchannels=3\n[convolutional]\nfilters=8\nsize=3\npad=1\ncbn=1\n"
    "[convolutional]\nfilters=8\nsize=3\npad=1\ngroups=2\n"
)
HEAD = "\n[convolutional]\nfilters=7\nactivation=linear\n[yolo]\nanchors=9,9\nnum=1\nmask=0\nclasses=2\n"


@pytest.mark.parametrize(
    ("layer", "trainer", "length"),
    [
        ("[conv_lstm]\noutput=8\npad=1\npeephole=1\nbatch_normalize=1", "alexeyab", 29_200),
        ("[conv_lstm]\noutput=8\npad=1\nbottleneck=1\ngroups=2", "alexeyab", 9520),
        ("[crnn]\noutput=6\nhidden=4\npad=1\nbatch_normalize=1", "alexeyab", 5208),
        ("[implicit]\nfilters=8\n[route]\nlayers=-2", "alexeyab", 2480),
        ("[connected]\noutput=5\nbatch_normalize=1\n[route]\nlayers=-2", "alexeyab", 166_368),
        ("[convolutional]\nfilters=8\nsize=3\npad=1\ngroups=2\nshare_index=1", "alexeyab", 2448),
        ("[batchnorm]", "alexeyab", 2576),
        ("[batchnorm]", "pjreddie", 2576 - 4 * (3 * 8 + 8)),  # it reads no `cbn`, and no biases here
    ],
)
def test_each_kind_of_layer_has_its_length(layer, trainer, length):
    config = write("a.cfg", START + layer + HEAD)
    weights = write("a.weights", b"\0\0\0\0\2".ljust(length, b"\0"))
    assert yc.compare(config, weights, trainer=trainer).agrees
