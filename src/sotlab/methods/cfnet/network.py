"""The correlation filter as a layer, and the Siamese network that has one."""

from typing import Annotated

import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat
from torch import Tensor, nn

from sotlab.core.errors import require
from sotlab.core.settings import configured
from sotlab.methods.correlation.fourier import gaussian_labels, hann_window
from sotlab.methods.siamfc.embedding import CropSize
from sotlab.methods.siamfc.network import SiamFC

# This scales a filter's peak response to SiamFC's, so that one score_scale suits both.
_PEAK = 1000


class CFNet(SiamFC):
    """A SiamFC whose template is a filter that tells the exemplar from its surroundings."""

    @configured("network/cfnet")
    def __init__(
        self,
        backbone: nn.Module,
        exemplar_size: CropSize,
        search_size: CropSize,
        context: NonNegativeFloat,
        score_scale: PositiveFloat,
        margin: Annotated[int, Field(ge=0, le=1024)],
        ridge: PositiveFloat,
        label_sigma: PositiveFloat,
    ) -> None:
        super().__init__(backbone, exemplar_size, search_size, context, score_scale)
        require(
            margin % self.stride == 0,
            f"network.margin={margin} must be a multiple of the backbone's stride, {self.stride}.",
        )
        self.margin, self.ridge = margin, ridge
        cells = self.feature_cells(self.geometry.exemplar_crop)
        self.log_gain = nn.Parameter(torch.zeros(()))
        # A filter's response is about 0 off its target, and logits need both signs.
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
    """Solve Eq. 7: the w that minimises |w ⋆ x - y|²/n + λ|w|² for each x of (B, C, m, m).

    The correlation is cyclic over the n = m² cells. Autograd yields the paper's Eq. 9.
    """
    samples, cells = torch.fft.rfft2(features), labels.numel()
    energy = (samples * samples.conj()).real.sum(dim=1, keepdim=True)
    duals = torch.fft.rfft2(labels) / (energy + cells * ridge)
    filters: Tensor = torch.fft.irfft2(duals.conj() * samples, labels.shape)
    return filters
