"""Backbones as ONNX graphs: writing them, quantising them and running them."""

import os

# ONNX Runtime reports its use to its makers, unless told before its import.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
