"""The defaults that several functions and the command line's help share."""

ANCHOR_T = 4.0  # YOLOv5's own
MIN_SIZE = 2.0  # pixels; AutoAnchor leaves out the same boxes
TOLERANCE = 0.02  # docs/method.md says why
GENERATIONS = 1000
TOL = 0.005
