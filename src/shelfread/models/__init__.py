"""The embedded networks, and the ONNX Runtime sessions that run them."""
