"""The hard positives that a job asks for."""

from dataclasses import dataclass
from typing import Annotated, Literal, Self

import torch
from pydantic import Field

from sotlab.core.progress import console
from sotlab.core.settings import checked
from sotlab.tasks.job import Job
from sotlab.tasks.parts import configure
from sotlab.training.pairs import PairDataset
from sotlab.training.positives.recipe import VaeRecipe
from sotlab.training.positives.sources import Blurred, HardPositives
from sotlab.training.positives.vaes import CachedVae, prepare_vaes, samples_of

POSITIVE_SETTINGS = ("ratio", "positives", "control_blur")


@dataclass(frozen=True)
class Positives:
    ratio: float
    source: Blurred | VaeRecipe

    @classmethod
    def of(cls, job: Job) -> Self:
        """Checks the settings, and trains nothing yet."""
        _, settings = job.part("augment").split(*POSITIVE_SETTINGS)
        ratio, kind, sigma = configure("augment", _checked_settings, settings)
        recipe = job.part("vae").build()
        asked = job.named("vae") or job.explicit_settings("vae") or kind == "blur"
        if asked and not ratio and job.sweep is None:
            console.print("augment.ratio is 0, so this run gets no hard positives.")
        return cls(ratio, recipe if kind == "vae" else Blurred(sigma))

    def add_to(self, pairs: PairDataset, cache_dir: str, device: torch.device) -> list[CachedVae]:
        """Returns the VAEs behind them, which are trained now unless the cache has them."""
        if not self.ratio:
            return []
        if isinstance(self.source, Blurred):
            pairs.positives = HardPositives(self.ratio, self.source)
            return []
        vaes = prepare_vaes(pairs.tracks, self.source, cache_dir, pairs.read, device)
        pairs.positives = HardPositives(self.ratio, samples_of(vaes))
        return vaes


@checked
def _checked_settings(
    ratio: Annotated[float, Field(ge=0, le=1000)],
    positives: Literal["vae", "blur"],
    control_blur: Annotated[float, Field(gt=0, le=32)],
) -> tuple[float, str, float]:
    return ratio, positives, control_blur
