# VitTrack, in OpenCV.
_target_: sotlab.methods.adapters.opencv.vit
weights: ??? # object_tracking_vittrack_2023sep.onnx, from OpenCV's model zoo.
