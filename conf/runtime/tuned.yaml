_target_: sotlab.runtime.runtime.Runtime
fold_batch_norm: true
channels_last: true
precision: auto # Of the backbone: bf16-mixed where that is native, else 32-true. Or 16-mixed.
winograd: true # For large float32 convolutions on a CPU.
compile: false # torch.compile. It takes up to a minute for each new shape.
onnx: true # On a CPU, a network with a box head tracks in ONNX Runtime, in float32.
keep_memory: true # The process reuses up to 512 MB that it has freed.
decode_ahead: true
# Runs that advance in one batch, which gives batch_fps in place of fps. auto is 32 on a GPU except
# on GOT-10k, and else 1. held_out batches only the held-out videos.
side_by_side: auto
# On a CPU, so many processes share the runs. auto is one for each core, but only one where the
# speed will be published.
processes: auto
