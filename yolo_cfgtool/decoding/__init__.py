"""Raw head tensors to boxes, and back. Nothing here reads or writes a file."""
