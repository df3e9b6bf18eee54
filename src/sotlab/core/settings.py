"""Checked constructor arguments: a bad setting is refused before any work starts."""

from typing import Annotated

from pydantic import ConfigDict, Field, validate_call

checked = validate_call(config=ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False))

Share = Annotated[float, Field(ge=0, le=1)]
Seed = Annotated[int, Field(ge=0, lt=2**32, strict=True)]
