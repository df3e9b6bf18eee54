"""SAM 2.1 (Ravi et al., 2024) as a tracker: the box around the mask that it propagates."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from huggingface_hub import constants, snapshot_download

from sotlab.core.boxes import Floats
from sotlab.core.errors import SotlabError, require
from sotlab.core.frames import Image
from sotlab.core.progress import console
from sotlab.core.settings import configured
from sotlab.core.tracker import ABSENT, BatchTracker, Estimate
from sotlab.runtime.machine import CPU

# The hub's pickled copy is never used.
_FILES = ["*.json", "*.safetensors"]


@dataclass
class TrackState:
    session: Any
    box: Floats
    frame: int = 0


class Sam2Tracker(BatchTracker[TrackState]):
    @configured("tracker/sam2")
    def __init__(self, model: str, weights: str | Path | None, device: torch.device = CPU) -> None:
        try:
            from transformers import Sam2VideoModel, Sam2VideoProcessor
            from transformers.utils import logging
        except ImportError as error:
            raise SotlabError(
                "tracker=sam2 needs transformers. Install sotlab with the extra [sam2]."
            ) from error
        folder = _downloaded(model) if weights is None else Path(weights).expanduser()
        require(
            (folder / "config.json").is_file(),
            f"tracker.weights={folder} has no config.json. Name a folder with {model}.",
        )
        logging.disable_progress_bar()
        logging.set_verbosity_error()  # It warns of its own model's settings.
        options: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
        try:
            self.processor = Sam2VideoProcessor.from_pretrained(folder, **options)
            network, loading = Sam2VideoModel.from_pretrained(
                folder, use_safetensors=True, output_loading_info=True, **options
            )
        except Exception as error:  # It passes on the errors of several libraries.
            raise SotlabError(f"{folder} does not hold SAM 2 for videos: {error}") from error
        require(not loading["missing_keys"], f"{folder} lacks weights of SAM 2 for videos.")
        self.network, self.device = network.to(device).eval(), device

    def start(self, image: Image, box: Floats) -> TrackState:
        state = TrackState(self.processor.init_video_session(inference_device=self.device), box)
        corners = np.clip([box[:2], box[:2] + box[2:]], 0, image.shape[1::-1])
        self.processor.add_inputs_to_inference_session(
            state.session,
            frame_idx=0,
            obj_ids=1,
            input_boxes=[[corners.ravel().tolist()]],
            original_size=image.shape[:2],
        )
        self._segment(state, image)
        return state

    def advance(self, states: list[TrackState], images: list[Image]) -> list[Estimate]:
        estimates = []
        for state, image in zip(states, images, strict=True):
            mask, confidence = self._segment(state, image)
            if is_seen := bool(mask.any()):
                state.box = np.array(cv2.boundingRect(mask), np.float64)
            estimates.append(Estimate(state.box.copy(), confidence if is_seen else ABSENT))
        return estimates

    @torch.inference_mode()
    def _segment(self, state: TrackState, image: Image) -> tuple[Image, float]:
        """Return the (height, width) mask in the next frame, and the chance that it shows."""
        inputs = self.processor(images=image.copy(), device=self.device, return_tensors="pt")
        found = self.network(state.session, frame_idx=state.frame, frame=inputs.pixel_values[0])
        (masks,) = self.processor.post_process_masks([found.pred_masks], [image.shape[:2]])
        self._forget(state)
        state.frame += 1
        confidence = float(found.object_score_logits.sigmoid())
        return masks[0, 0].to(CPU, torch.uint8).numpy(), confidence

    def _forget(self, state: TrackState) -> None:
        """A session would keep about 17 MB of each frame, though it looks back only a few."""
        settings = self.network.config
        reach = max(settings.num_maskmem, settings.max_object_pointers_in_encoder)
        state.session.processed_frames.pop(state.frame)
        state.session.output_dict_per_obj[0]["non_cond_frame_outputs"].pop(
            state.frame - reach, None
        )


def _downloaded(model: str) -> Path:
    with suppress(OSError, ValueError):
        folder = Path(snapshot_download(model, allow_patterns=_FILES, local_files_only=True))
        if any(folder.glob("*.safetensors")):
            return folder
    constants.HF_HUB_DISABLE_TELEMETRY = True  # It is too late to set the environment variable.
    console.print(f"Downloading {model} from the Hugging Face hub.")
    try:
        return Path(snapshot_download(model, allow_patterns=_FILES))
    except Exception as error:  # The client passes on the errors of several libraries.
        raise SotlabError(
            f"{model} is not cached, and could not be downloaded ({type(error).__name__}). On any "
            "machine, download its files into a folder, and add tracker.weights=FOLDER."
        ) from error
