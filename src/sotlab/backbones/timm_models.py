"""Building timm's models from checked names and files, and the input that they expect."""

from functools import partial
from pathlib import Path
from typing import Any

import timm
import torch
from timm.models import PretrainedCfg
from torch import Tensor, nn

from sotlab.backbones.weights import find_weights
from sotlab.core.errors import SotlabError, suggest


def config_of(model: str, group: str) -> PretrainedCfg:
    """Look a model up. `group` names its group of settings in error messages."""
    # Only timm's own names pass. With a prefix such as hf-hub:, it would fetch a config.
    known = {*timm.list_models(), *timm.list_models(include_tags=True)}
    if model not in known or (config := timm.get_pretrained_cfg(model)) is None:
        raise SotlabError(f"timm has no {group}.model={model}. {suggest(model, known)}")
    return config


def create_model(
    model: str, pretrained: bool, weights: str | Path | None, group: str, **options: Any
) -> nn.Module:
    if not pretrained:
        return timm.create_model(model, **options)
    file = find_weights(model, config_of(model, group).hf_hub_id, weights, f"{group}.weights")
    source = {"file": str(file), "custom_load": False}
    create = partial(timm.create_model, model, pretrained=True, pretrained_cfg_overlay=source)
    try:
        # Only the whole model is loaded strictly, and so refuses another model's file.
        whole = create()
        if not all(one.isfinite().all() for one in whole.state_dict().values()):
            raise ValueError("It holds NaN or infinity.")
        return create(**options) if options else whole
    except Exception as error:  # Safetensors raises for a bad file, PyTorch for another model's.
        raise SotlabError(
            f"{file} is damaged, or not the weights of {model}. Download it again."
        ) from error


class Standardise(nn.Module):
    """Scales (B, 3, H, W) RGB in 0-255 as in a model's pretraining."""

    mean: Tensor
    std: Tensor

    def __init__(self, config: PretrainedCfg) -> None:
        super().__init__()
        for name, values in (("mean", config.mean), ("std", config.std)):
            self.register_buffer(name, 255 * torch.tensor(values)[:, None, None], persistent=False)

    def forward(self, pixels: Tensor) -> Tensor:
        return (pixels - self.mean) / self.std
