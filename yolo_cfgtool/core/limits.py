"""Sizes past which input is refused, so that a wrong file cannot exhaust memory."""

MB = 1024 * 1024

CONFIG_BYTES = 4 * MB
LABEL_BYTES = 64 * MB
LIST_BYTES = 2048 * MB
JSON_BYTES = 2048 * MB
YAML_DEPTH = 64
YAML_VALUES = 1_000_000  # with every alias expanded
ANCHORS = 128
BOXES = 50_000_000
CLASSES = 1_000_000
PIXELS = 1_000_000  # a side of the input, of an image or of an anchor
PHOTO_PIXELS = 500_000_000  # of an image that is decoded whole. Each takes four bytes
INDEX_BYTES = 16 * MB  # of an archive's directory, a checkpoint's pickle, or a tensor's storage up to its last value
PICKLE_STEPS = 1_000_000
ARCHIVE_BYTES = 512 * MB  # unpacked, up to the entry that is read
ONNX_BYTES = 2048 * MB
DUMP_BYTES = 1024 * MB


AUTO_SIDE = 8192  # of the square that `--size auto:N` may fill
