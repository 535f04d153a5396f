"""Runs a trained model: from an image to its boxes."""
