"""The feature maps of a timm model at chosen strides."""

from pathlib import Path

import timm
import torch
from timm.layers.norm_act import BatchNormAct2d
from torch import Tensor, nn

from sotlab.backbones.timm_models import Standardise, config_of, create_model
from sotlab.core.errors import SotlabError, listing, require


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
        self.name = model
        config = config_of(model, group)
        indices = _stage_indices(model, strides, config.fixed_input_size, group)
        options = {"features_only": True, "out_indices": indices}
        self.model = create_model(model, pretrained, weights, group, **options)
        _split_activations(self.model)
        self.channels: list[int] = self.model.feature_info.channels()  # type: ignore[union-attr,operator]
        self.standardise = Standardise(config)

    def forward(self, pixels: Tensor) -> list[Tensor]:
        maps: list[Tensor] = self.model(self.standardise(pixels))
        return maps

    def drop_unused_layers(self) -> None:
        """Remove the blocks after the last map, which timm's mobile networks keep and run."""
        if isinstance(blocks := getattr(self.model, "blocks", None), nn.Sequential):
            self.model.blocks = blocks[: self.model.feature_info.get_dicts()[-1]["stage"]]  # type: ignore[union-attr,operator]

    def freeze_up_to(self, stride: int) -> None:
        """Freeze the layers that make the maps of at most this stride."""
        stages = self.model.feature_info.info  # type: ignore[union-attr]
        if ends := [one["module"] for one in stages if one["reduction"] <= stride]:  # type: ignore[union-attr]
            layers = dict(self.model.named_modules())
            # A flattened model joins the parts of a name with underscores.
            last = layers.get(ends[-1]) or layers[ends[-1].replace(".", "_")]
            for layer in layers.values():
                if layer is last:
                    break
                for weight in layer.parameters(recurse=False):
                    weight.requires_grad_(False)
            last.requires_grad_(False)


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


def _split_activations(model: nn.Module) -> None:
    """Converting timm's norm with an activation to SyncBatchNorm would drop the activation."""
    for name, layer in list(model.named_modules()):
        if isinstance(layer, BatchNormAct2d):
            norm = nn.BatchNorm2d(layer.num_features, layer.eps, layer.momentum, layer.affine)
            norm.load_state_dict(layer.state_dict(), strict=False)
            model.set_submodule(name, nn.Sequential(norm, layer.drop, layer.act))
