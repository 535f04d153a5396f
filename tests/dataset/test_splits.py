"""Drawn splits, folders that are no known split, and photos that programs turn differently."""

import io
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps
from support import codes, image, record, run, write

import yolo_cfgtool as yc
from yolo_cfgtool.dataset import look_alikes

ROW = "0 0.5 0.5 0.2 0.2\n"


def scene(path, subject, shift=0):
    pixels = np.random.default_rng(subject).integers(0, 256, (8, 10, 3), np.uint8)
    write(Path(path).with_suffix(".txt"), ROW)
    Image.fromarray(pixels).resize((168, 128), Image.BICUBIC).crop((shift, 0, 160 + shift, 120)).save(path)


def splits(folder="job"):
    return {path.stem: path.parent.name for path in Path(folder, "images").glob("*/*")}


def test_copies_under_other_names_share_a_split():
    for index in range(60):
        scene(f"set/{index}.jpg", index % 30, shift=index // 30)
    assert "60 images stay with others" in " ".join(run("prepare", "--labels", "set", "-o", "job").out.split())
    drawn = splits()
    assert [drawn[str(index)] for index in range(30)] == [drawn[str(index)] for index in range(30, 60)]


def test_a_fixed_camera_leaves_the_split_to_its_names():
    for index in range(40):
        scene(f"set/day{index // 4}_{index}.jpg", 0)
        with open(f"set/day{index // 4}_{index}.jpg", "ab") as file:
            file.write(bytes(index))
    assert "fixed camera" in " ".join(run("prepare", "--labels", "set", "-o", "job").out.split())
    assert len({(name.partition("_")[0], split) for name, split in splits().items()}) == 10


def test_a_large_set_is_split_by_names_alone(monkeypatch):
    monkeypatch.setattr(look_alikes, "MOST_IMAGES", 9)
    for index in range(10):
        scene(f"set/{index}.jpg", index)
    assert "Names alone decide" in " ".join(run("prepare", "--labels", "set", "-o", "job").out.split())


@pytest.mark.parametrize("subject", [0, 9])
def test_audit_finds_a_look_alike_in_a_given_split(subject):
    for index in range(3):
        scene(f"set/train/{index}.jpg", index)
    scene("set/val/other.jpg", subject, shift=1)
    data = write("set/data.yaml", "train: train\nval: val\nnames: [a]\n")
    assert codes(yc.audit(None, data, decode_images=True).problems) == ["split-groups"] * (subject == 0)


def test_a_class_in_the_name_is_no_group():
    for index in range(240):
        scene(f"set/kind{'abcdef'[index % 6]}_{index}.jpg", index)
        write(f"set/kind{'abcdef'[index % 6]}_{index}.txt", f"{index % 6}{ROW[1:]}")
    assert all(all(split.classes) for split in yc.prepare(None, "set", "job").splits.values())


def test_a_few_clips_without_a_word_for_it_stay_whole():
    for index in range(40):
        scene(f"set/DJI_000{index // 10}-{index:04}.jpg", index)
    yc.prepare(None, "set", "job")
    assert len({(name[:8], split) for name, split in splits().items()}) == 4


def test_folders_with_one_name_each_are_told_apart():
    for index in range(30):
        scene(f"set/take{index}/rgb.jpg", index)
    assert 3 <= yc.prepare(None, "set", "job").splits["val"].images <= 10


def test_an_unknown_folder_beside_train_is_included_or_held_out():
    for index in range(12):
        scene(f"set/{'latest' if index < 3 else 'train'}/{index}.jpg", index)
    message = run("prepare", "--labels", "set", "-o", "job", status=2).err.replace("\\", "/")
    assert "set/latest: " in message
    assert "--ignore unknown-split" in message
    assert record("prepare", "--labels", "set", "--val", "set/latest", "-o", "job")["splits"]["val"]["images"] == 3
    assert len(yc.load_dataset("set", ignore=["unknown-split"])) == 12


def test_the_new_folder_may_not_lie_in_a_split():
    for index in range(12):
        scene(f"set/train/{index}.jpg", index)
    assert "outside" in run("prepare", "--labels", "set", "-o", "set/train/job", status=2).err
    run("prepare", "--labels", "set", "-o", "set/job")


def test_an_empty_validation_list_is_drawn():
    for index in range(12):
        scene(f"set/{index}.jpg", index)
    write("train.txt", "".join(f"set/{index}.jpg\n" for index in range(12)))
    write("val.txt", "\n")
    prepared = yc.prepare(None, write("obj.data", "train = train.txt\nvalid = val.txt\n"), "job")
    assert "val-split" in codes(prepared.warnings)
    assert prepared.splits["val"].images > 0


def test_a_download_of_open_images_takes_the_order_of_a_names_file():
    for index in range(8):
        name = ["Bell pepper", "Apple"][index % 2]
        image(f"set/{name}/{index}.jpg", (200, 100))
        write(f"set/{name}/Label/{index}.txt", f"{name} 20.5 10 120.5 60\n")
    assert yc.prepare(None, "set", "job", names=write("a.txt", "Fig\nBell pepper\nApple\n")).names[0] == "Fig"
    (label,) = Path("job/labels").glob("*/1.txt")
    assert label.read_text() == "2 0.352500 0.350000 0.500000 0.500000\n"
    with pytest.raises(yc.LabelError, match="lacks 1 class of the labels: Apple"):
        yc.prepare(None, "set", "other", names=write("b.txt", "Bell pepper\n"))


def test_a_names_file_names_bare_ids():
    for index in range(8):
        scene(f"set/{index}.jpg", index)
    assert yc.prepare(None, "set", "job", names=write("my-order.txt", "cat\ndog\n")).names == ["cat", "dog"]


STORED = Image.fromarray(np.random.default_rng(0).integers(0, 256, (4, 6), np.uint8)).resize((96, 64), Image.BICUBIC)
EXIF = b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0"
XMP = b'http://ns.adobe.com/xap/1.0/\0<x tiff:Orientation="6"/>'


def saved(kind, **options):
    STORED.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def jpeg(*notes, before=b"\xff\xdb"):
    segments = b"".join(b"\xff\xe1" + struct.pack(">H", len(note) + 2) + note for note in notes)
    return saved("JPEG", quality=95).replace(before, segments + before, 1)


def late_png():
    chunk = b"eXIf" + EXIF
    data = saved("PNG")
    return data[:-12] + struct.pack(">I", len(EXIF)) + chunk + struct.pack(">I", zlib.crc32(chunk)) + data[-12:]


@pytest.mark.parametrize(
    ("name", "data", "degrees"),
    [
        ("a.jpg", jpeg(XMP, b"Exif\0\0" + EXIF), -90),
        ("a.jpg", jpeg(b"Exif\0\0" + EXIF, before=b"\xff\xda"), -90),
        ("a.jpg", jpeg(XMP), 0),
        ("a.png", late_png(), -90),
        ("a.tif", saved("TIFF", tiffinfo={274: 6}), -90),
        ("a.webp", saved("WEBP", lossless=True, exif=EXIF), -90),
        ("a.avif", saved("AVIF", quality=100, exif=b"Exif\0\0" + EXIF), -90),
    ],
    ids=["xmp-first", "late-exif", "xmp-alone", "late-png", "grey-tiff", "webp", "avif"],
)
def test_a_photo_that_programs_turn_differently_is_written_upright(name, data, degrees):
    for index in range(4):
        scene(f"set/{index}.jpg", index)
    write(f"set/{name}", data)
    write("set/a.txt", ROW)
    source = write("data.yaml", "train: set\nval: set\nnames: [a]\n")
    assert "exif-rotation" in codes(yc.audit(None, source).problems)
    yc.prepare(None, "set", "job")
    (path,) = Path("job/images").glob("*/a.*")
    expected = np.asarray(STORED.rotate(degrees, expand=True), int)
    for seen in Image.open(path), ImageOps.exif_transpose(Image.open(path)):
        assert np.abs(np.asarray(seen.convert("L")) - expected).mean() < 2
    assert yc.audit(None, "job/data.yaml").problems == []


@pytest.mark.parametrize(
    ("name", "data"), [("a.jpg", jpeg(b"Exif\0\0" + EXIF, XMP)), ("a.avif", saved("AVIF"))], ids=["exif", "avif"]
)
def test_a_photo_that_all_agree_on_keeps_its_bytes_and_suffix(name, data):
    for index in range(4):
        scene(f"set/{index}.jpg", index)
    write(f"set/{name}", data)
    write("set/a.txt", ROW)
    yc.prepare(None, "set", "job")
    (path,) = Path("job/images").glob(f"*/{name}")
    assert path.read_bytes() == data
