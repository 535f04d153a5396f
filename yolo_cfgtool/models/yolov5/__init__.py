"""The model yaml of YOLOv5 and YOLOv7."""
