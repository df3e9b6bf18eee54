"""A timm vision transformer, opened up so that the tokens of several crops can pass together."""

from pathlib import Path

from pydantic import PositiveInt
from timm.layers.pos_embed import resample_abs_pos_embed
from timm.models.vision_transformer import VisionTransformer
from torch import Tensor, nn

from sotlab.backbones.timm_models import Standardise, config_of, create_model
from sotlab.backbones.weights import refuse_unused_weights
from sotlab.core.errors import SotlabError, require
from sotlab.core.settings import configured


class ViT(nn.Module):
    @configured("backbone/vit")
    def __init__(
        self,
        model: str,
        pretrained: bool,
        weights: str | Path | None,
        depth: PositiveInt | None,
        restored: bool = False,
    ) -> None:
        """Build the backbone. `restored` says that a checkpoint will replace all weights."""
        super().__init__()
        refuse_unused_weights(pretrained, weights, "backbone")
        self.standardise = Standardise(config_of(model, "backbone"))
        whole = create_model(model, pretrained and not restored, weights, "backbone")
        if not (
            isinstance(whole, VisionTransformer)
            and whole.pos_embed is not None
            and not hasattr(whole.patch_embed, "backbone")
        ):
            raise SotlabError(
                f"backbone.model={model} is not a plain vision transformer. Choose one such as "
                "vit_tiny_patch16_224.augreg_in21k_ft_in1k."
            )
        require(
            (depth or 0) <= len(whole.blocks),
            f"backbone.depth={depth} exceeds the {len(whole.blocks)} blocks of {model}. Lower it.",
        )
        self.patches: nn.Conv2d = whole.patch_embed.proj
        self.patch_size, self.channels = self.patches.stride[0], self.patches.out_channels
        self.blocks = nn.Sequential(whole.norm_pre, *whole.blocks[:depth], whole.norm)
        self._positions = whole.pos_embed.detach()[
            :, 0 if whole.no_embed_class else whole.num_prefix_tokens :
        ]

    def first_positions(self, cells: int) -> Tensor:
        """Return the pretrained position embeddings, resampled to (1, cells², C)."""
        grid: Tensor = resample_abs_pos_embed(self._positions, [cells] * 2, num_prefix_tokens=0)
        return grid.clone()

    def tokens(self, pixels: Tensor) -> Tensor:
        """Map (B, 3, H, W) RGB in 0-255 to (B, patches, C) tokens, row by row."""
        tokens: Tensor = self.patches(self.standardise(pixels)).flatten(2).transpose(1, 2)
        return tokens

    def forward(self, tokens: Tensor) -> Tensor:
        mixed: Tensor = self.blocks(tokens)
        return mixed
