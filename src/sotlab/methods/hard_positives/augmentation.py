"""The augmentation that pastes generated targets into some of the pairs."""

import math
from fractions import Fraction
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from sotlab.core.crops import Window
from sotlab.core.errors import require
from sotlab.core.frames import Image
from sotlab.core.sequence import Sequence
from sotlab.core.settings import configured, switched_off
from sotlab.data.augmentation import Augmentation
from sotlab.data.labelled_frames import LabelledFrame
from sotlab.data.training_data import TrainingData
from sotlab.methods.hard_positives.patches import paste_patch
from sotlab.methods.hard_positives.recipe import VaeRecipe
from sotlab.methods.hard_positives.sources import Blurred, Source
from sotlab.methods.hard_positives.vae_log import log_vaes
from sotlab.methods.hard_positives.vaes import CachedVae, prepare_vaes, samples_of
from sotlab.training.run_logger import RunLogger

SWITCHES = {
    ("ratio", 0): ("vae", "positives", "control_blur", "generated_in"),
    ("positives", "blur"): ("vae",),
    ("positives", "vae"): ("control_blur",),
}


class HardPositives(Augmentation):
    """An augmentation that gives hard positives to any method that samples pairs."""

    @configured("augment/none")
    def __init__(
        self,
        ratio: Annotated[float, Field(ge=0, le=1000)],
        positives: Literal["vae", "blur"],
        control_blur: Annotated[float, Field(gt=0, le=32)],
        generated_in: Literal["search", "exemplar", "both"],
        vae: VaeRecipe | None = None,
        **settings: Any,
    ) -> None:
        super().__init__(**settings)
        self.share = Fraction(ratio) / (Fraction(ratio) + 1)
        self.replaced_crops = {"exemplar": (0,), "search": (1,), "both": (0, 1)}[generated_in]
        self.recipe = vae if ratio and positives == "vae" else None
        self.source: Source = Blurred(control_blur)
        self.vaes: list[CachedVae] = []
        require(
            not ratio or positives == "blur" or vae is not None,
            "augment.ratio needs a VAE. Add vae=small.",
        )
        self.unused_settings = switched_off(
            SWITCHES, "augment", {"ratio": ratio, "positives": positives}
        )

    def prepare(self, data: TrainingData) -> None:
        """Train the VAEs that the cache lacks."""
        if self.recipe:
            self.vaes = prepare_vaes(
                data.tracks, self.recipe, data.cache_dir, data.read, data.device
            )
            self.source = samples_of(self.vaes)

    def log(self, logger: RunLogger) -> None:
        if self.vaes:
            log_vaes(self.vaes, logger)

    def replace_target(
        self,
        crop: Image,
        window: Window,
        frame: LabelledFrame,
        place: tuple[Sequence, int],
        index: int,
        rng: np.random.Generator,
    ) -> Image | None:
        """Replace the target at `ratio` of every `ratio` + 1 indices, evenly over the batches."""
        is_due = math.floor((index + 1) * self.share) > math.floor(index * self.share)
        if not is_due or place[0].is_still:
            return None
        # A separate random stream keeps all other samples the same in every arm of an ablation.
        return paste_patch(crop, window, self.source(*place, frame, rng.spawn(1)[0]), frame.box)
