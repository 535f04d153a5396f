import re
from pathlib import Path

import numpy as np
import pytest
from finder import SIZE, paint, scatter, write_finder, write_scenes
from networks import write_network
from PIL import Image
from support import MODEL, record, run, write, yolo_cfg

import yolo_cfgtool as yc
from yolo_cfgtool.core import limits
from yolo_cfgtool.trainers import writing

PHOTO = (400, 300)
ANCHORS = [(8, 8), (16, 16), (30, 30), (60, 50)]


@pytest.fixture
def cfg():
    return write("net.cfg", yolo_cfg([4, 32], ANCHORS, size=SIZE, net="batch=8\nsubdivisions=1"))


@pytest.fixture
def scenes():
    return write_scenes(10, PHOTO, (6, 13), 12)


def find_objects(path):
    """Return the corners of what is visible of each object, by its number."""
    pixels = np.asarray(Image.open(path).convert("RGB"))
    objects = {}
    for green in np.unique(pixels[pixels[..., 0] == 250][:, 1]):
        rows, columns = np.nonzero((pixels[..., 0] == 250) & (pixels[..., 1] == green))
        objects[green // 8 - 1] = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
    return objects


def corners_of(image):
    centres, sizes = np.hsplit(image.xywh * np.tile(image.size, 2), 2)
    return np.hstack([centres - sizes / 2, centres + sizes / 2]).round().astype(int).tolist()


def tiles_in(folder):
    return [image for image in yc.load_dataset(folder) if "_tile_" in image.path]


@pytest.mark.parametrize("seed", range(25))
def test_each_object_comes_out_once_on_a_photo_of_any_shape(seed):
    random = np.random.default_rng(seed)
    size = tuple(random.integers((150, 110), 600).tolist())
    larger_than_a_tile = scatter(size, (70, 105), 1, seed)
    corners = scatter(size, (6, 30), 12, seed, larger_than_a_tile)
    found = yc.Detector(write_finder(), tile=True, overlap=random.choice([0.1, 0.2, 0.4]))(paint(size, corners))
    assert found.class_ids.tolist() == [0, 1] * 6
    pixels_per_input_pixel = max(np.divide(size, SIZE))
    assert found.xyxy == pytest.approx(corners, abs=2 * pixels_per_input_pixel)


def test_neighbours_in_a_crowd_stay_apart():
    corners = np.array([[x, y, x + 9, y + 9] for x in range(60, 120, 10) for y in range(30, 80, 10)])
    found = yc.Detector(write_finder(), tile=True)(paint(PHOTO, corners))
    assert found.xyxy == pytest.approx(corners, abs=0.01)


def test_a_small_object_on_a_large_one_of_its_class_stays():
    corners = np.array([[40, 40, 300, 250], [350, 10, 360, 20], [150, 120, 160, 130]])
    found = yc.Detector(write_finder(), tile=True)(paint(PHOTO, corners))
    assert found.xyxy == pytest.approx(corners, abs=5)


def test_labels_follow_the_pixels_and_only_slivers_have_none(cfg, scenes):
    prepared = yc.prepare(cfg, "set", "job", tile=True)
    slivers = 0
    for tile in tiles_in("job"):
        assert tile.size == SIZE
        whole = scenes[Path(tile.path).stem.partition("_")[0]]
        labels = dict(zip(map(tuple, corners_of(tile)), tile.class_ids.tolist(), strict=True))
        for number, corners in find_objects(tile.path).items():
            if tuple(corners) in labels:
                assert labels.pop(tuple(corners)) == number % 2
            else:
                slivers += 1
                visible = np.subtract(corners[2:], corners[:2]).prod()
                assert visible < 0.5 * (whole[number, 2:] - whole[number, :2]).prod()
        assert not labels
    assert 0 < slivers <= prepared.tiles.slivers
    assert (prepared.tiles.photos, prepared.tiles.boxes, prepared.left_out) == (10, 120, {})


def test_a_photo_and_its_tiles_share_a_split_and_few_tiles_are_empty(cfg, scenes):
    counts = record("prepare", cfg, "--labels", "set", "--tile", "-o", "job")["tiles"]
    splits = {(Path(image.path).stem.partition("_")[0], image.split) for image in yc.load_dataset("job")}
    assert len(splits) == 10
    tiles = list(Path("job/data").glob("*_tile_*.png"))
    empty = [tile for tile in tiles if not tile.with_suffix(".txt").read_text()]
    assert (counts["tiles"], counts["empty"]) == (len(tiles), len(empty))
    assert 0 < len(empty) <= len(tiles) / 5
    assert not any(find_objects(tile) for tile in empty)


@pytest.mark.parametrize("trainer", ["alexeyab", "pjreddie"])
def test_a_turned_photo_is_cut_as_it_is_shown(cfg, scenes, trainer):
    upright = Image.open("set/s0.png")
    exif = Image.Exif()
    exif[274] = 8
    upright.rotate(-90, expand=True).save("turned.png", exif=exif)
    upright.load()
    Path("turned.png").replace("set/s0.png")
    yc.prepare(cfg, "set", "job", tile=True, trainer=trainer)
    images = [image for image in yc.load_dataset("job") if Path(image.path).stem.partition("_")[0] == "s0"]
    assert len(images) > 5
    for image in images:
        left, top = map(int, re.findall(r"_(\d+)", Path(image.path).stem) or (0, 0))
        part = upright.crop((left, top, left + image.size[0], top + image.size[1]))
        assert Image.open(image.path).tobytes() == part.tobytes()


@pytest.mark.parametrize("name", ["net.cfg", "model.yaml", None])
def test_a_tiled_folder_passes_audit_and_check(cfg, scenes, name):
    write("model.yaml", MODEL)
    config = [name] if name else []
    made = run("prepare", *config, "--labels", "set", "--tile", "--size", 96, "-o", "job")
    assert "These images are 10 photos" in made.out
    problems = record("audit", "job", "--decode-images")["problems"]
    assert {problem["code"] for problem in problems} <= {"small-objects", "tiny-boxes"}
    if name:
        assert not record("check", "job")["stale"]


def test_evaluate_scores_the_whole_photos_in_tiles_without_being_told(cfg, scenes):
    prepared = yc.prepare(cfg, "set", "job", tile=True)
    scores = yc.evaluate(write_finder(), "job")
    assert (scores.images, scores.boxes, scores.map) == (2, 24, pytest.approx(1))
    assert prepared.splits["val"].images > 2
    assert yc.evaluate("finder.onnx", "job", tile=False).map < 0.5
    with pytest.raises(yc.OptionError, match="only its held-out photos"):
        yc.evaluate("finder.onnx", "job", split="train")


def test_results_for_tiles_are_scored_as_tiles_and_it_is_said(cfg, scenes):
    yc.prepare(cfg, "set", "job", tile=True)
    for image in yc.load_dataset("job"):
        if image.split == "val":
            rows = np.column_stack([image.class_ids, image.xywh, np.linspace(0.5, 0.9, len(image.xywh))])
            np.savetxt(write(f"results/{Path(image.path).stem}.txt", ""), rows, "%.6g")
    assert "These are scores of tiles" in run("evaluate", "results", "--labels", "job").out
    with pytest.raises(yc.ResultsError, match="Give both models"):
        yc.evaluate("results", "job", against=write_finder())


def test_weights_and_their_export_remember_the_tiles():
    paint(PHOTO, scatter(PHOTO, (6, 13), 3)).save("one.png")
    weights = write_network()
    write("yolo-cfgtool.toml", '[[models]]\nconfig = "net.cfg"\ntile = [48, 32]\noverlap = 0.3\n')
    yc.export(weights, "my.onnx")
    assert "tiles of 48x32 that overlap by 30%" in run("predict", weights, "one.png").out
    Path("yolo-cfgtool.toml").unlink()
    assert "tiles of 48x32 that overlap by 30%" in run("predict", "my.onnx", "one.png").out
    assert "tiles" not in run("predict", "my.onnx", "one.png", "--no-tile").out


def test_prepare_and_audit_offer_tiles_with_their_cost(cfg, scenes):
    assert "--tile" in run("prepare", cfg, "--labels", "set", "-o", "job").err
    offer = record("audit", "job")["alternatives"][-1]
    assert (offer["tiles"], offer["too_small"]) == (5 * 6, 0)
    assert offer["cost"]["predictions"] == 31 * yc.load_config("job/net.cfg").cost().predictions


def test_photos_that_fit_a_tile_are_not_cut(cfg):
    write_scenes(10, SIZE, (10, 20), 3)
    assert "Nothing was cut" in run("prepare", cfg, "--labels", "set", "--tile", "-o", "job").out


def test_a_huge_photo_is_cut_at_full_size_and_kept_shrunk(cfg, scenes, monkeypatch):
    monkeypatch.setattr(writing, "HUGE", 100_000)
    monkeypatch.setattr(writing, "_LONGEST_SHRUNK_SIDE", 200)
    yc.prepare(cfg, "set", "job", tile=True)
    assert {image.size for image in yc.load_dataset("job")} == {SIZE, (200, 150)}
    assert yc.evaluate(write_finder(), "job").map == pytest.approx(1)


def test_what_cannot_be_tiled_is_refused(cfg, scenes, monkeypatch):
    with pytest.raises(yc.OptionError, match="none to choose"):
        yc.prepare(cfg, "set", "new", tile=True, size="auto")
    assert "--tile" in run("prepare", cfg, "--labels", "set", "--overlap", 0.3, "-o", "new", status=2).err
    yc.prepare(cfg, "set", "job", tile=True)
    assert "cut into tiles already" in run("prepare", cfg, "--labels", "job", "-o", "new", status=2).err
    monkeypatch.setattr(limits, "PHOTO_PIXELS", 100_000)
    assert "limit for cutting" in run("prepare", cfg, "--labels", "set", "--tile", "-o", "new", status=2).err
    assert not Path("new").exists()
