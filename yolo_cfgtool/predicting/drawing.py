"""Draws boxes, with their names and scores, on a photo."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ..core.colours import Colour, colour_of
from ..decoding.detections import Detections

Font = ImageFont.FreeTypeFont | ImageFont.ImageFont

# Pillow looks for these among the system's fonts. The later ones have Chinese, Japanese and Korean.
_FONT_FILES = (
    "DejaVuSans.ttf",
    "arial.ttf",
    "Arial Unicode.ttf",
    "NotoSansCJK-Regular.ttc",
    "wqy-zenhei.ttc",
    "msyh.ttc",
    "malgun.ttf",
    "Nirmala.ttf",
    "FreeSerif.ttf",
)
_NO_CHARACTER = "\uffff"
_SMALLEST_TEXT = 11  # pixels
_TEXT_SHARE = 1 / 45  # of the photo's side
_LINE_SHARE = 1 / 350


def draw_boxes(photo: Image.Image, found: Detections, names: Sequence[str]) -> None:
    """Draw on an RGB photo. Where names would cover each other, the surer box keeps its own."""
    canvas = ImageDraw.Draw(photo)
    side = (photo.width * photo.height) ** 0.5
    boxes = found.xyxy.round().astype(int).tolist()
    # Small objects on a large photo are looked at up close, so lines and text also suit the usual box.
    usual_box = float(np.median(found.xywh[:, 2:].max(axis=1))) if len(found) else 0
    line = max(round(min(side * _LINE_SHARE, usual_box / 14)), 1)
    text_size = max(round(min(side * _TEXT_SHARE, usual_box / 2.5)), _SMALLEST_TEXT)
    class_ids = found.class_ids.tolist()
    for (left, top, right, bottom), class_id in zip(reversed(boxes), reversed(class_ids), strict=True):
        outside = line // 2
        frame = left - outside, top - outside, max(right - 1, left) + outside, max(bottom - 1, top) + outside
        canvas.rectangle(frame, outline=colour_of(class_id), width=line)

    is_taken = np.zeros((photo.height // text_size + 2, photo.width // text_size + 2), bool)
    for (left, top, _, bottom), class_id, score in zip(boxes, class_ids, found.best_scores.tolist(), strict=True):
        font_file, name = _choose_font(names[class_id], class_id)
        font = _load_font(font_file, text_size)
        text = f"{name} {score:.2f}"
        width = round(font.getlength(text) + text_size / 2)
        height = round(1.3 * text_size)
        x = max(min(left - line // 2, photo.width - width), 0)
        for y in _list_places(top - line // 2, bottom, height, photo.height):
            cells = is_taken[
                y // text_size : (y + height - 1) // text_size + 1, x // text_size : (x + width) // text_size + 1
            ]
            if not cells.any():
                cells[:] = True
                colour = colour_of(class_id)
                canvas.rectangle((x, y, x + width, y + height - 1), fill=colour)
                canvas.text((x + text_size / 4, y + height / 2), text, _choose_ink(colour), font, anchor="lm")
                break


def _list_places(top: int, bottom: int, height: int, photo_height: int) -> Iterator[int]:
    """Yield where a name may start: above its box, inside it at the top and the bottom, or below it."""
    for y in top - height, max(top, 0), bottom - height, bottom:
        if 0 <= y <= photo_height - height:
            yield y


def _choose_ink(ground: Colour) -> str:
    red, green, blue = ground
    if 0.3 * red + 0.59 * green + 0.11 * blue > 130:
        return "black"
    return "white"


@cache
def _choose_font(name: str, class_id: int) -> tuple[str, str]:
    """Return a font that has all of a name, and that name on one line. If no font has it, the id stands for it."""
    name = " ".join(name.split())[:40]
    for file in *_FONT_FILES, "":
        with suppress(OSError):  # the system lacks this font
            if _has_characters(_load_font(file, _SMALLEST_TEXT), name):
                return file, name
    return "", f"class {class_id}"


def _has_characters(font: Font, text: str) -> bool:
    missing = bytes(font.getmask(_NO_CHARACTER))
    return all(bytes(font.getmask(character)) != missing for character in text.replace(" ", ""))


@cache
def _load_font(file: str, size: int) -> Font:
    """Load a font of the system, or without a name Pillow's own."""
    if file:
        return ImageFont.truetype(file, size)
    return ImageFont.load_default(size)
