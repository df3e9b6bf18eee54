"""The settings of what training pairs show. conf/model/anchor_free.yaml explains them."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from sotlab.core.settings import Share


class Scenes(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)
    negative_share: Annotated[float, Field(ge=0, lt=1)]
    look_alikes: Annotated[int, Field(ge=0, le=100)]
    occluded_share: Share
    degraded_share: Share
    part_share: Share
    pasted_share: Share
    turn: Annotated[float, Field(ge=0, le=180)]
    flip_share: Share
    bend: Annotated[float, Field(ge=0, le=10)]
