"""A config's heads as a C header, for post-processors and firmware."""

import os
import re

from ..core.errors import ConfigError
from ..core.head_kinds import FORMULAS
from ..core.model import Head
from ..core.wording import format_number
from ..models.model import Config

_VARIANTS = {**{formula.name: formula.summary for formula in FORMULAS}, "other": "see the trainer's own code"}

_TEMPLATE = """\
/* The heads of {file}, written by `yolo-cfgtool show --format c`.{caveat} */
#ifndef {NAME}_HEADS_H
#define {NAME}_HEADS_H

#define {NAME}_INPUT_WIDTH {width}{assumed}
#define {NAME}_INPUT_HEIGHT {height}
#define {NAME}_NUM_HEADS {count}
#define {NAME}_NUM_CLASSES {classes}
#define {NAME}_MAX_ANCHORS {most}

/* centre = (cell + scale_x_y * sig(t) - (scale_x_y - 1) / 2) * stride + centre_shift * size */
enum {name}_decode {{
{variants}
}};

struct {name}_head {{
    enum {name}_decode decode;
    int grid_width, grid_height;
    float stride_x, stride_y;
    float scale_x_y, centre_shift;
    int classes, softmax;
    int entries; /* channels per anchor */
    int num_anchors;
    float anchors[{NAME}_MAX_ANCHORS][2]; /* width and height in input pixels, in slot order: the mask is applied */
}};

/* In the order of the network's outputs. */
static const struct {name}_head {name}_heads[{NAME}_NUM_HEADS] = {{
{heads}
}};

#endif"""


def c_header(config: Config) -> list[str]:
    """Return the lines of the header."""
    # Only these characters of the file's name are kept, so it cannot end the comment or an identifier.
    file = re.sub(r"[^A-Za-z0-9._-]", "_", os.path.basename(config.path))
    name = re.sub(r"[^a-z0-9]+", "_", os.path.splitext(file)[0].lower()).strip("_")
    name = name if name[:1].isalpha() else f"yolo_{name}".rstrip("_")
    prefix = name.upper()
    caveat = (
        "\n   These are defaults: training takes the classes from the data, and AutoAnchor may replace the anchors."
        if config.is_provisional
        else ""
    )
    return _TEMPLATE.format(
        file=file,
        caveat=caveat,
        name=name,
        NAME=prefix,
        assumed=" /* The size is assumed. */" if config.is_size_assumed else "",
        width=config.size[0],
        height=config.size[1],
        count=len(config.heads),
        classes=max(head.class_count for head in config.heads),
        most=max(len(head.mask) for head in config.heads),
        variants="\n".join(f"    {prefix}_DECODE_{key.upper()}, /* {how} */" for key, how in _VARIANTS.items()),
        heads="\n".join(_initializer(head, prefix, config.path) for head in config.heads),
    ).split("\n")


def _initializer(head: Head, prefix: str, path: str) -> str:
    if head.fault or not head.anchors:
        fault = head.fault or "This head's anchors are unknown."
        raise ConfigError(f"{fault} Give the config with the anchors that were trained.", path, head.line)
    if not (head.grid and head.stride):
        raise ConfigError("This head's stride cannot be traced. Pass --strides.", path, head.line)
    if head.classes is None:
        raise ConfigError("This does not specify its classes. Give the config or the trained model.", path)
    layout = head.decoding
    fields = {
        "decode": f"{prefix}_DECODE_{'OTHER' if layout.refusal else layout.formula.name.upper()}",
        "grid": f"{head.grid[0]}, {head.grid[1]}",
        "stride": _floats(*head.stride),
        "scale_x_y, centre_shift": _floats(layout.scale_x_y, layout.centre_shift),
        "classes, softmax": f"{head.class_count}, {layout.softmax:d}",
        "entries, num_anchors": f"{0 if layout.refusal else layout.entries(head.class_count)}, {len(head.anchors)}",
        "anchors": "{" + ", ".join(f"{{{_floats(*anchor)}}}" for anchor in head.anchors) + "}",
    }
    return "\n".join(["    {", *(f"        {value}, /* {name} */" for name, value in fields.items()), "    },"])


def _floats(*values: float) -> str:
    return ", ".join(f"{text}f" if "." in text else f"{text}.0f" for text in map(format_number, values))
