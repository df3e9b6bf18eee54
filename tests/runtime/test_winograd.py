import copy

import pytest
import torch
from torch import nn

from sotlab.core.errors import SotlabError
from sotlab.runtime.cpu import winograd
from sotlab.runtime.cpu.winograd import FrozenWinograd, TrainedWinograd, pays_for
from sotlab.runtime.threads import torch_threads

SHAPES = [(3, 1, 1), (3, 1, 2), (5, 1, 2), (11, 2, 1)]


def assert_near(found, expected):
    assert found.shape == expected.shape
    assert (found - expected).norm() <= 3e-4 * expected.norm()  # The 9x9 tiles round the most.


@pytest.mark.parametrize(("kernel", "stride", "groups"), SHAPES)
@pytest.mark.parametrize("size", [(11, 11), (12, 17), (38, 21)])
@pytest.mark.parametrize(("threads", "chunk"), [(1, 10**6), (2, 10**6), (2, 2000)])
def test_it_has_a_direct_convolutions_outputs_and_gradients(
    monkeypatch, kernel, stride, groups, size, threads, chunk
):
    monkeypatch.setattr(winograd, "_CHUNK_FLOATS", chunk)
    direct = nn.Conv2d(6, 4, kernel, stride, groups=groups, bias=groups == 1)
    tiled, inputs = copy.deepcopy(direct), torch.randn(3, 6, *size, requires_grad=True)
    tiled.__class__ = TrainedWinograd
    weights = torch.randn_like(direct(inputs))

    def results(conv):
        outputs = conv(inputs)
        return outputs, *torch.autograd.grad(outputs, (inputs, *conv.parameters()), weights)

    with torch_threads(threads):
        for found, expected in zip(results(tiled), results(direct), strict=True):
            assert_near(found, expected)
        assert_near(FrozenWinograd(direct, relu=True)(inputs.detach()), direct(inputs).relu())
        assert torch.get_num_threads() == threads


@pytest.mark.parametrize("kernel", [3, 5])
@pytest.mark.parametrize(("groups", "bias"), [(1, True), (2, False)])
@pytest.mark.parametrize("size", [(5, 5), (12, 17)])
def test_each_output_of_a_small_kernel_equals_a_direct_convolutions(kernel, groups, bias, size):
    conv = nn.Conv2d(6, 4, kernel, groups=groups, bias=bias).requires_grad_(False)
    inputs = torch.randn(3, 6, *size)
    torch.testing.assert_close(FrozenWinograd(conv)(inputs), conv(inputs), atol=1e-4, rtol=1e-4)


def test_nan_is_not_hidden_by_the_relu():
    outputs = FrozenWinograd(nn.Conv2d(2, 2, 3), relu=True)(torch.full((1, 2, 6, 6), torch.nan))
    assert outputs.isnan().all()


@pytest.mark.parametrize("shape", [(1, 2, 2, 9), (1, 3, 9, 9)])
def test_an_input_that_does_not_fit_is_refused_as_by_pytorch(shape):
    with pytest.raises(RuntimeError):
        FrozenWinograd(nn.Conv2d(2, 2, 3))(torch.zeros(shape))


@pytest.mark.parametrize("setting", [{"stride": 2}, {"padding": 1}, {"dilation": 2}])
def test_other_convolutions_are_left_alone(setting):
    assert pays_for(nn.Conv2d(256, 256, 3))
    assert not pays_for(nn.Conv2d(256, 256, 3, **setting))


def test_second_derivatives_are_refused_with_the_remedy():
    conv, inputs = nn.Conv2d(2, 2, 3), torch.randn(1, 2, 6, 6, requires_grad=True)
    conv.__class__ = TrainedWinograd
    with pytest.raises(SotlabError, match=r"runtime\.winograd=false"):
        torch.autograd.grad(conv(inputs).sum(), inputs, create_graph=True)
