"""The correlation filter as a layer, and the Siamese network that has one."""

from typing import Annotated

import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat
from torch import Tensor, nn

from sotlab.core.errors import require
from sotlab.core.settings import checked
from sotlab.methods.correlation.fourier import gaussian_labels, hann_window
from sotlab.methods.siamfc.network import CropSize, SiamFC

# A filter's answer to its target, at the size of SiamFC's, so that one score_scale suits both.
_PEAK = 1000


class CFNet(SiamFC):
    """The template is a filter that tells the exemplar from its own surroundings."""

    @checked
    def __init__(
        self,
        backbone: nn.Module,
        exemplar_size: CropSize = 127,
        search_size: CropSize = 255,
        context: NonNegativeFloat = 0.5,
        score_scale: PositiveFloat = 0.01,
        margin: Annotated[int, Field(ge=0, le=1024)] = 64,
        ridge: PositiveFloat = 10.0,
        label_sigma: PositiveFloat = 2.0,
    ) -> None:
        """conf/network/cfnet.yaml explains the settings."""
        super().__init__(backbone, exemplar_size, search_size, context, score_scale)
        require(
            margin % self.stride == 0,
            f"network.margin={margin} must be a multiple of the backbone's stride, {self.stride}.",
        )
        self.margin, self.ridge = margin, ridge
        cells = self.feature_cells(self.geometry.exemplar_crop)
        self.log_gain = nn.Parameter(torch.zeros(()))
        # A filter answers with about 0 off its target, and logits need both signs.
        nn.init.constant_(self.bias, -score_scale * _PEAK / 4)
        self.window: Tensor
        self.labels: Tensor
        for name, values in (
            ("window", hann_window((cells, cells))),
            ("labels", gaussian_labels((cells, cells), label_sigma)),
        ):
            self.register_buffer(name, torch.from_numpy(values), persistent=False)

    def template(self, exemplars: Tensor) -> Tensor:
        features = self.embed(exemplars).float()
        filters = correlation_filter(features * self.window, self.labels, self.ridge)
        # The filter's rim has only seen the sample wrap around.
        kept = slice(rim := self.margin // self.stride, len(self.window) - rim)
        return filters[..., kept, kept] * (_PEAK * self.log_gain.exp())


def correlation_filter(features: Tensor, labels: Tensor, ridge: float) -> Tensor:
    """Eq. 7: for each of (B, C, m, m) samples x, the w that minimises |w ⋆ x - y|²/n + λ|w|².

    The correlation is cyclic over the n = m² cells. Autograd yields the paper's Eq. 9.
    """
    samples, cells = torch.fft.rfft2(features), labels.numel()
    energy = (samples * samples.conj()).real.sum(dim=1, keepdim=True)
    duals = torch.fft.rfft2(labels) / (energy + cells * ridge)
    filters: Tensor = torch.fft.irfft2(duals.conj() * samples, labels.shape)
    return filters
