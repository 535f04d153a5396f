"""Anchors, masks and class counts in source code and settings of any language."""
