"""The feature maps of a timm model at chosen strides."""

from functools import partial
from pathlib import Path

import timm
import torch
from timm.layers.norm_act import BatchNormAct2d
from torch import Tensor, nn

from sotlab.backbones.weights import find_weights
from sotlab.core.errors import SotlabError, listing, require, suggest


class Stages(nn.Module):
    """A timm model up to the last stride, from (B, 3, H, W) RGB in 0-255 to a map per stride."""

    def __init__(
        self,
        model: str,
        strides: list[int],
        pretrained: bool,
        weights: str | Path | None,
        group: str,
    ) -> None:
        """Build the model. `group` names its group of settings in error messages."""
        super().__init__()
        # Only timm's own names pass. With a prefix such as hf-hub:, it would fetch a config.
        known = {*timm.list_models(), *timm.list_models(include_tags=True)}
        if model not in known or (config := timm.get_pretrained_cfg(model)) is None:
            raise SotlabError(f"timm has no {group}.model={model}. {suggest(model, known)}")
        indices = _stage_indices(model, strides, config.fixed_input_size, group)
        if pretrained:
            file = find_weights(model, config.hf_hub_id, weights, f"{group}.weights")
            self.model = _with_weights(model, indices, file)
        else:
            self.model = timm.create_model(model, features_only=True, out_indices=indices)
        _split_activations(self.model)
        self.channels: list[int] = self.model.feature_info.channels()  # type: ignore[union-attr,operator]
        self.mean: Tensor
        self.std: Tensor
        for name, values in (("mean", config.mean), ("std", config.std)):
            self.register_buffer(name, 255 * torch.tensor(values)[:, None, None], persistent=False)

    def forward(self, pixels: Tensor) -> list[Tensor]:
        maps: list[Tensor] = self.model((pixels - self.mean) / self.std)
        return maps


def _stage_indices(model: str, strides: list[int], fixed_size: bool, group: str) -> list[int]:
    remedy = f"Choose another {group}.model, such as resnet18.a1_in1k."
    require(not fixed_size, f"{model} does not take crops of any size. {remedy}")
    try:
        with torch.random.fork_rng(devices=[]):
            trial = timm.create_model(model, features_only=True)
    except RuntimeError as error:
        raise SotlabError(f"{model} gives no feature maps. {remedy}") from error
    require(
        getattr(trial, "output_fmt", "NCHW") == "NCHW",
        f"{model} gives maps with their channels last. {remedy}",
    )
    offered = [stage["reduction"] for stage in trial.feature_info.info]  # type: ignore[union-attr]
    require(
        set(strides) <= set(offered),
        f"{model} has no maps of stride {listing(strides)}. Its strides "
        f"are {listing(dict.fromkeys(offered))}. {remedy}",
    )
    last_of_each = {stride: index for index, stride in enumerate(offered)}
    return [last_of_each[stride] for stride in strides]


def _with_weights(model: str, indices: list[int], file: Path) -> nn.Module:
    source = {"file": str(file), "custom_load": False}
    create = partial(timm.create_model, model, pretrained=True, pretrained_cfg_overlay=source)
    try:
        # Only the whole model is loaded strictly, and so refuses another model's file.
        if not all(weights.isfinite().all() for weights in create().state_dict().values()):
            raise ValueError("It holds NaN or infinity.")
        return create(features_only=True, out_indices=indices)
    except Exception as error:  # Safetensors raises for a bad file, PyTorch for another model's.
        raise SotlabError(
            f"{file} is damaged, or not the weights of {model}. Download it again."
        ) from error


def _split_activations(model: nn.Module) -> None:
    """Converting timm's norm with an activation to SyncBatchNorm would drop the activation."""
    for name, layer in list(model.named_modules()):
        if isinstance(layer, BatchNormAct2d):
            norm = nn.BatchNorm2d(layer.num_features, layer.eps, layer.momentum, layer.affine)
            norm.load_state_dict(layer.state_dict(), strict=False)
            model.set_submodule(name, nn.Sequential(norm, layer.drop, layer.act))
