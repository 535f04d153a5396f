"""Darknet's .cfg."""
