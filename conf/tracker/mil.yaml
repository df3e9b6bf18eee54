# Multiple instance learning, in OpenCV.
_target_: sotlab.methods.adapters.opencv.mil
