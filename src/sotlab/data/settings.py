"""The settings that apply to every training set. conf/config.yaml explains them."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveInt
from pydantic.dataclasses import dataclass

from sotlab.core.errors import require

ClipLength = Annotated[int, Field(ge=2)]


@dataclass(frozen=True)
class DataSettings:
    pairs_per_epoch: PositiveInt
    batch_size: Annotated[int, Field(ge=1, le=65_536)]
    max_frame_gap: NonNegativeInt
    max_videos: PositiveInt | None
    max_val_videos: PositiveInt | None
    max_val_frames: ClipLength | None
    val_starts: Annotated[int, Field(ge=1, le=1000)]
    min_gpu_batch: Annotated[int, Field(ge=1, le=4096)]
    workers: Annotated[int, Field(ge=0, le=512)] | Literal["auto"]
    cache_mb: NonNegativeInt
    reduced_decoding: bool
    crop_cache: bool

    def check_batch(self, ranks: int) -> None:
        require(
            self.pairs_per_epoch >= self.batch_size,
            f"data.pairs_per_epoch={self.pairs_per_epoch} does not fill one batch of "
            f"data.batch_size={self.batch_size}. Raise the first or lower the second.",
        )
        require(
            self.batch_size % ranks == 0,
            f"data.batch_size={self.batch_size} is the batch of all {ranks} ranks together, "
            "and cannot be shared equally. Change it, or the number of devices.",
        )
