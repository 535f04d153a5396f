import pytest
from support import LIST, REGION, TWO_HEADS, cfg_with_heads, codes, edited, line_of, write

import yolo_cfgtool as yc


def load(text, **options):
    return yc.load_config(write("a.cfg", text), **options)


def summary(config):
    return [(head.layer, head.kind, head.grid, head.classes, head.mask, head.anchors) for head in config.heads]


def test_heads_come_in_file_order_with_their_own_anchors():
    assert summary(load(TWO_HEADS)) == [
        (6, "yolo", (13, 13), 2, (3, 4, 5), ((100, 100), (180, 180), (320, 320))),
        (11, "yolo", (26, 26), 2, (0, 1, 2), ((12, 12), (24, 24), (48, 48))),
    ]


@pytest.mark.parametrize(
    "old, new",
    [
        ("\n", "\r\n"),
        ("\n", "\r\r\n"),
        ("\n", "\r"),
        ("\n\n", "\n"),
        ("\n", " \t\n\t "),
        ("# A small", "\ufeff# A small"),
        ("[yolo]", "[ yolo ]"),
        ("[yolo]", "[yolo] # a head"),
        ("[convolutional]", "[conv]"),
        ("[net]", "[network]"),
        ("filters=21", "filters=21 #255"),
        ("classes=2", "cla sses = 2 ; two"),
        ("classes=2", "classes=2\nclasses=80"),
        ("classes=2", "classes=\nclasses=2"),
        ("classes=2", ";classes=80\n#classes=80\nClasses=80\nclasses=+2.9"),
        ("0,1,2", "0,1,2 # was 1,2,3"),
        ("320,320", "3 20,3.2e2,"),
    ],
)
def test_other_spellings_mean_the_same(old, new):
    assert summary(load(edited(TWO_HEADS, old, new).rstrip())) == summary(load(TWO_HEADS))


def test_missing_keys_take_darknets_defaults():
    (head,) = load("[net]\nwidth=64\nheight=32\n[yolo]\nanchors=5,6").heads
    assert (head.classes, head.mask, head.anchors, head.stride) == (20, (0,), ((5, 6),), (1, 1))


def test_trailing_comma_in_a_mask_adds_anchor_zero():
    assert load(edited(TWO_HEADS, "3,4,5", "3,4,")).heads[0].mask == (3, 4, 0)


def test_region_anchors_are_cells_of_the_traced_grid():
    text = cfg_with_heads(("region", 16, 1, "anchors=2,3\nnum=1\nmask=7"), size=(640, 256))
    assert load(text).heads[0].anchors == ((32, 48),)
    assert load(REGION).heads[0].anchors[0] == (16, 16)


def test_size_replaces_the_input_with_a_warning():
    config = load(TWO_HEADS, size=(640, 320))
    assert (config.size, config.heads[0].grid, codes(config.warnings)) == ((640, 320), (20, 10), ["size"])
    assert not load(TWO_HEADS, size=416).warnings


@pytest.mark.parametrize(
    "layers, grid",
    [
        ("[conv]\nsize=3\nstride=2\npad=1", (23, 15)),
        ("[conv]\nsize=3\nstride=2", (22, 14)),
        ("[conv]\nsize=3\npad=7\npadding=4\ndilation=3", (45, 30)),
        ("[conv]\nsize=3\npadding=4", (51, 36)),
        ("[conv]\nstride=3\nstride_y=5", (15, 6)),
        ("[conv]\nstride=2\nantialiasing=2", (22, 15)),
        ("[conv]\nstride=2\nantialiasing=1\n[route]\nlayers=-1", (45, 30)),
        ("[maxpool]\nstride=4", (12, 8)),
        ("[maxpool]\nsize=2\nstride=2\npadding=0", (22, 15)),
        ("[maxpool]\nstride=2\nmaxpool_depth=1", (45, 30)),
        ("[local_avgpool]\nstride=2", (23, 15)),
        ("[upsample]", (90, 60)),
        ("[upsample]\nstride=-2", (22, 15)),
        ("[reorg]\nstride=2", (22, 15)),
        ("[reorg3d]\nstride=2\nreverse=1", (90, 60)),
        ("[deconvolutional]\nsize=2\nstride=2", (90, 60)),
        ("[crop]\ncrop_width=9\ncrop_height=7", (9, 7)),
        ("[dropout]\n[avgpool]\n[scale_channels]\nfrom=-2", (45, 30)),
        ("[dropout]\n[dropout]\n[shortcut]\nfrom=0", (45, 30)),
        ("[dropout]\n[forked]\n[route]\nlayers=-1,-2", (45, 30)),
        ("[dropout]\n[upsample]\n[route]\nlayers=-1,-2", None),
        ("[dropout]\n[route]\nlayers=-9", None),
        ("[forked]\n[conv]", None),
        ("[conv]\nstride=0", None),
    ],
)
def test_grid_after(layers, grid):
    assert load(f"[net]\nwidth=45\nheight=30\n{layers}\n[yolo]\nanchors=1,1").heads[0].grid == grid


@pytest.mark.parametrize(
    "old, new, cause",
    [
        (LIST, "data/anchors.txt", "is not a size"),
        (LIST, LIST.replace(",  ", "; "), "is not a size"),
        ("3,4,5", "3-5", "not a list of numbers"),
        ("3,4,5", "3 4 5", "not a list of numbers"),
        ("  100,100", "\n100,100", "cannot continue"),
        ("anchors = ", "anchors\u00a0= ", "U+00A0"),
        ("width=416", "Width=416", "Write width"),
        ("classes=2", 'classes="2"', "without quotes"),
        ("[yolo]", "[YOLO]", "Write [yolo]"),
        ("num=6", "<<<<<<< HEAD", "merge conflict"),
        ("num=6", "num=2000000000", "limit of 128"),
    ],
)
def test_refusals_name_the_line_and_the_cause(old, new, cause):
    text = edited(TWO_HEADS, old, new, 1)
    with pytest.raises(yc.ConfigError) as caught:
        load(text)
    assert cause in caught.value.message
    assert (caught.value.path, caught.value.line) == ("a.cfg", line_of(text, new.strip()))


@pytest.mark.parametrize(
    "content, cause",
    [
        ("[net]\nwidth=8\nheight=8\n[softmax]\n", "has no .region."),
        ("", "is empty"),
        (TWO_HEADS.replace("[net]", ""), "first section is not"),
        (TWO_HEADS.replace("width=416", ""), "pass size"),
        (TWO_HEADS.encode("utf-16"), "UTF-16"),
    ],
    ids=["classifier", "empty", "no net", "no width", "utf-16"],
)
def test_files_that_are_no_detector(content, cause):
    with pytest.raises(yc.ConfigError, match=cause):
        load(content)


def test_a_number_in_the_comment_of_a_route_is_an_input_everywhere():
    """Darknet splits the whole line at its commas."""
    text = TWO_HEADS
    config = yc.load_config(write("a.cfg", text.replace("[upsample]", "[route]\nlayers=-1 # was -2,-1\n[upsample]", 1)))
    route = next(layer for layer in config.layers if "# was" in layer.section.options[0].comment)
    assert route.sources == [route.number - 1] * 2
    assert route.output.channels == 2 * route.input.channels
    assert config.graph.nodes[route.number].inputs == tuple(route.sources)
