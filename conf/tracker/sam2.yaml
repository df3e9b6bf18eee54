# SAM 2.1, which needs the extra [sam2]. It takes seconds a frame on a CPU.
_target_: sotlab.methods.adapters.sam2.Sam2Tracker
model: facebook/sam2.1-hiera-tiny # Or -small, -base-plus or -large.
weights: null # A folder with that model's files. By default from the Hugging Face hub.
