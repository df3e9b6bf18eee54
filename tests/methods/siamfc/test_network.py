import pytest
import torch
from torch import nn
from torch.nn.functional import conv2d

from sotlab import SotlabError
from sotlab.backbones.alexnet import AlexNet, Slim
from sotlab.methods.siamfc.network import SiamFC, cross_correlate


def crops(side, count=2):
    return torch.randint(256, (count, side, side, 3), dtype=torch.uint8)


def test_cross_correlation_equals_a_convolution_of_each_sample():
    kernels, features = torch.randn(3, 5, 4, 4), torch.randn(3, 5, 9, 9)
    expected = torch.cat([conv2d(x, z[None]) for z, x in zip(kernels, features, strict=True)])
    torch.testing.assert_close(cross_correlate(kernels, features), expected, atol=1e-4, rtol=0)


def test_alexnet_has_the_originals_shapes():
    network = SiamFC(AlexNet())
    filters = [tuple(one.weight.shape) for one in network.modules() if isinstance(one, nn.Conv2d)]
    assert filters == [
        (96, 3, 11, 11),
        (256, 48, 5, 5),
        (384, 256, 3, 3),
        (384, 192, 3, 3),
        (256, 192, 3, 3),
    ]
    assert network.embed(crops(127)).shape == (2, 256, 6, 6)
    assert network(crops(127), crops(255)).shape == (2, 17, 17)
    assert network(crops(127), crops(239)).shape == (2, 15, 15)


def test_alexnet_can_start_from_the_papers_weights():
    assert AlexNet(init_std=0.01).layers[0].weight.std().item() == pytest.approx(0.01, rel=0.05)


def test_scores_are_eq_2_in_float32_under_autocast():
    network = SiamFC(Slim(8, 8), 63, 127, score_scale=0.5)
    nn.init.constant_(network.bias, 3)
    with torch.autocast("cpu", torch.bfloat16):
        z, x = network.embed(crops(63)), network.embed(crops(127))
        scores = network.score(z, x)
    assert (z.dtype, scores.dtype) == (torch.bfloat16, torch.float32)
    corner = 0.5 * (z.float() * x[..., :6, :6].float()).sum(dim=(1, 2, 3)) + 3
    torch.testing.assert_close(scores[:, 0, 0], corner)


def test_geometry_that_cannot_work_is_refused():
    with pytest.raises(SotlabError, match="whole strides of 4"):
        SiamFC(Slim(), 63, 126)
    with pytest.raises(SotlabError, match="cannot embed"):
        SiamFC(Slim(), 15, 127)
    liar = Slim()
    liar.stride = 8
    with pytest.raises(SotlabError, match="Correct its `stride`"):
        SiamFC(liar, 63, 127)
