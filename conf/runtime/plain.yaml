# Eager float32, the network as it was trained, one run at a time: the tuned path's reference.
_target_: sotlab.runtime.runtime.Runtime
fold_batch_norm: false
channels_last: false
precision: 32-true
winograd: false
compile: false
onnx: false
keep_memory: false
decode_ahead: false
side_by_side: 1
processes: 1
