# NanoTrack v2, in OpenCV.
_target_: sotlab.methods.adapters.opencv.nano
weights: ??? # A folder with nanotrack_backbone_sim.onnx and nanotrack_head_sim.onnx.
