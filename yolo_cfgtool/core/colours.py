"""A colour for each class, the same on drawn photos and on the report's page."""

import colorsys

Colour = tuple[int, int, int]

# Okabe and Ito's, which colour-blind readers can tell apart.
_FIRST = ((230, 159, 0), (86, 180, 233), (0, 158, 115), (240, 228, 66), (0, 114, 178), (213, 94, 0), (204, 121, 167))
_GOLDEN_RATIO = 0.618034
_SHADES = ((0.9, 1.0), (0.45, 1.0), (0.85, 0.75))  # saturation and brightness


def colour_of(class_id: int) -> Colour:
    """Return red, green and blue. Later classes step round the hues so that neighbours differ most."""
    if 0 <= class_id < len(_FIRST):
        return _FIRST[class_id]
    red, green, blue = colorsys.hsv_to_rgb(class_id * _GOLDEN_RATIO % 1, *_SHADES[class_id % len(_SHADES)])
    return round(255 * red), round(255 * green), round(255 * blue)
