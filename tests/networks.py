"""Small darknet networks, each with one thing that is easy to compute wrongly, and seeded weights for any cfg."""

import numpy as np

import yolo_cfgtool as yc
from yolo_cfgtool.models.darknet.arrays import list_layouts
from yolo_cfgtool.models.darknet.weights import NEW_HEADER

SIZE = (96, 64)


def section(name, **keys):
    return f"[{name}]\n" + "".join(f"{key}={value}\n" for key, value in keys.items())


def conv(filters=16, **keys):
    usual = {"size": 3, "stride": 1, "pad": 1, "batch_normalize": 1, "activation": "leaky"}
    return section("convolutional", filters=filters, **usual | keys)


def head(kind="yolo", activation="linear", **keys):
    entries = 11 if kind == "Gaussian_yolo" else 7
    usual = {"anchors": "1.5,2.5,4,3", "softmax": 1} if kind == "region" else {"mask": "0,1", "anchors": "9,14,30,22"}
    feeder = section("convolutional", filters=2 * entries, size=1, stride=1, activation=activation)
    return feeder + section(kind, classes=2, num=2, **usual | keys)


STEM = conv(8, stride=2) + conv(stride=2)
COMMON = {
    "plain": head(),
    "two-heads": conv(stride=2) + head() + section("route", layers=2) + section("upsample", stride=2) + head(),
    "even-pool": section("maxpool", size=2, stride=1) + head(),
    "odd-pool": section("maxpool", size=5, stride=3) + head(),
    "unpadded-pool": section("maxpool", size=3, stride=2, padding=0) + head(),
    "padding": conv(size=3, pad=0, padding=2) + conv(size=2, pad=0) + head(),
    "groups": conv(groups=4) + section("dropout", probability=0.5) + head(),
    "scaled-upsample": section("upsample", stride=3, scale=0.5) + head(),
    "summing-upsample": section("upsample", stride=-2) + head(),
    "region": head("region"),
    "wider-shortcut": conv(8) + section("shortcut", **{"from": -2}, activation="leaky") + head(),
    "narrower-shortcut": conv(24) + section("shortcut", **{"from": -2}, activation="linear") + head(),
    "activations": "".join(conv(activation=name) for name in ("relie", "ramp", "elu", "selu", "loggy")) + head(),
    "bounded-activations": "".join(conv(activation=name) for name in ("hardtan", "lhtan", "plse", "tanh")) + head(),
    "stair": conv(activation="stair") + head(),
    "connected": section("connected", output=16, activation="logistic", batch_normalize=1) + head(),
}
NEWER = {
    "gated-activations": "".join(conv(activation=name) for name in ("swish", "mish", "hard_mish", "gelu")) + head(),
    "shares": conv(activation="normalize_channels") + head(),
    "softmax-shares": conv(activation="normalize_channels_softmax") + head(),
    "lowered-shares": conv(activation="normalize_channels_softmax_maxval") + head(),
    "strides": conv(stride_x=2, stride_y=1) + section("maxpool", size=2, stride_x=1, stride_y=2) + head(),
    "dilation": conv(dilation=3) + head(),
    "antialiasing": conv(stride=2, antialiasing=1) + section("maxpool", size=2, stride=2, antialiasing=2) + head(),
    "shared-weights": conv() + conv(share_index=-1) + head(),
    "cross-batch-norm": conv(batch_normalize=0, cbn=1) + head(),
    "average-pool": section("local_avgpool", size=3, stride=2) + head(),
    "channel-pool": section("maxpool", maxpool_depth=1, out_channels=4, size=1, stride=1) + head(),
    "reorg3d": section("reorg3d", stride=2) + head(),
    "reversed-reorg3d": section("reorg3d", stride=2, reverse=1) + head(),
    "split-route": conv() + section("route", layers="-1,-2", groups=4, group_id=2) + head(),
    "weighted-shortcut": conv()
    + conv(8)
    + conv()
    + section("shortcut", **{"from": "-2,-3"}, weights_type="per_channel", weights_normalization="relu")
    + section(
        "shortcut", **{"from": -4}, weights_type="per_feature", weights_normalization="softmax", activation="mish"
    )
    + head(),
    "channel-scales": section("avgpool")
    + conv(size=1, activation="logistic")
    + section("scale_channels", **{"from": 1})
    + head(),
    "cell-scales": conv(1, activation="logistic") + section("scale_channels", **{"from": 1}, scale_wh=1) + head(),
    "attention": conv(activation="logistic") + section("sam", **{"from": 1}, activation="leaky") + head(),
    "scale-x-y": head(scale_x_y=1.3),
    "new-coords": head(activation="logistic", new_coords=1, scale_x_y=2),
    "gaussian": head("Gaussian_yolo", scale_x_y=1.1),
    "corner-points": head("Gaussian_yolo", yolo_point="left_top")
    + section("route", layers=1)
    + head("Gaussian_yolo", yolo_point="right_bottom"),
}
OLDER = {
    "reorg": section("reorg", stride=2) + head("region"),
    "reversed-reorg": section("reorg", stride=2, reverse=1) + head(),
    "activation-layer": section("activation", activation="elu") + head(),
}
BODIES = {
    "alexeyab": {
        **COMMON,
        **NEWER,
        **OLDER,
        "batch-norm": section("batchnorm") + head(),
        "implicit": section("implicit", filters=16, mean=1)
        + section("scale_channels", **{"from": 1})
        + section("empty")
        + head(),
    },
    "hank-ai": {  # it reports the boxes of no other head than [yolo]
        **{name: body for name, body in (COMMON | NEWER).items() if "[yolo]" in body},
        "relu6": conv(activation="relu6") + head(),
    },
    "pjreddie": {
        **COMMON,
        **OLDER,
        "logistic-region": section("logistic") + head("region", softmax=0),
        "strided-shortcut": conv(24, stride=2)
        + section("shortcut", **{"from": 1}, alpha=0.5, beta=2, activation="linear")
        + head(),
    },
}


def cfg_of(body, channels=3, **net):
    return (
        section("net", batch=1, subdivisions=1, width=SIZE[0], height=SIZE[1], channels=channels, **net) + STEM + body
    )


def write_weights(config, path):
    """Write weights whose values keep their scale through a deep network."""
    random = np.random.default_rng(7)
    with open(path, "wb") as file:
        file.write(NEW_HEADER)
        layouts = list_layouts(config)
        for layer, layout in zip(config.layers, layouts, strict=True):
            following = config.layers[min(layer.number + 1, len(layouts) - 1)]
            for name, array in layout.items():
                values = random.random((array.rows, array.columns)) - 0.5
                if name in ("scales", "variances"):
                    values += 1
                elif layer.name == "shortcut":
                    values = 3 * values + 0.8
                elif name == "weights" and array.columns > 1:
                    values *= (1.2 if following.name == "shortcut" else 4) / np.sqrt(array.columns)
                else:
                    values = values / 2 + array.start
                file.write(values.astype("<f4").tobytes())


def write_network(body=COMMON["plain"], trainer=None, stem="net", **net):
    """Write a cfg and its weights, and return the path of those."""
    with open(f"{stem}.cfg", "w") as file:
        file.write(cfg_of(body, **net))
    write_weights(yc.load_config(f"{stem}.cfg", trainer=trainer), f"{stem}.weights")
    return f"{stem}.weights"


def noise(size=SIZE, channels=3):
    """Return an input: channels, rows and columns."""
    return np.random.default_rng(3).random((channels, size[1], size[0])).astype("f4")
