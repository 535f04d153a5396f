"""What `predict` reads and writes around a model: lists of photos, drawn photos and draft labels."""
