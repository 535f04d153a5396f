"""Turns a darknet cfg and its weights into an ONNX graph that computes what darknet computes."""
