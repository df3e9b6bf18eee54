"""How VAEs are trained and sampled. conf/vae/paper.yaml explains the settings."""

from dataclasses import asdict, dataclass
from typing import Annotated

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from sotlab.core.settings import Seed, Share, configured

_SAMPLING = ("samples", "temperature", "walk", "keep_colour")


@configured("vae/paper")
@dataclass(frozen=True)
class VaeRecipe:
    shared: bool
    latent_dim: Annotated[int, Field(ge=1, le=4096)]
    width: Annotated[int, Field(ge=1, le=512)]
    hidden: Annotated[int, Field(ge=1, le=16384)]
    steps: PositiveInt
    batch_size: Annotated[int, Field(ge=1, le=4096)]
    lr: PositiveFloat
    anneal: bool
    jitter: Share
    max_frames: Annotated[int, Field(ge=1, le=10_000)]
    seed: Seed
    samples: Annotated[int, Field(ge=2, le=1000)]
    temperature: NonNegativeFloat
    walk: Share
    keep_colour: bool
    spatial: bool
    kl_weight: PositiveFloat
    init_std: PositiveFloat | None

    @property
    def training(self) -> dict[str, object]:
        return {key: value for key, value in asdict(self).items() if key not in _SAMPLING}

    @property
    def sampling(self) -> dict[str, object]:
        return {key: getattr(self, key) for key in _SAMPLING}
