"""How a network is run: precision, fused layers, threads and ONNX."""
