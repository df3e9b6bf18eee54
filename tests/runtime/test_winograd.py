import pytest
import torch
from torch import nn

from sotlab.runtime.winograd import Winograd


@pytest.mark.parametrize("kernel", [3, 5])
@pytest.mark.parametrize(("groups", "bias"), [(1, True), (2, False)])
@pytest.mark.parametrize("size", [(5, 5), (12, 17)])
def test_it_equals_a_direct_convolution(kernel, groups, bias, size):
    conv = nn.Conv2d(6, 4, kernel, groups=groups, bias=bias).requires_grad_(False)
    inputs = torch.randn(3, 6, *size)
    torch.testing.assert_close(Winograd(conv)(inputs), conv(inputs), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("setting", [{"stride": 2}, {"padding": 1}, {"dilation": 2}])
def test_other_convolutions_are_left_alone(setting):
    assert Winograd.pays_for(nn.Conv2d(256, 256, 3))
    assert not Winograd.pays_for(nn.Conv2d(256, 256, 3, **setting))
