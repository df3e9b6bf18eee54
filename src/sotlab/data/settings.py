"""The settings that apply to every training set. conf/config.yaml explains them."""

from typing import Annotated

from pydantic import Field, NonNegativeInt, PositiveInt
from pydantic.dataclasses import dataclass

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
    workers: Annotated[int, Field(ge=0, le=512)]
    cache_mb: NonNegativeInt
    reduced_decoding: bool
    crop_cache: bool
