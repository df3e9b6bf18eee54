import pytest
import torch
from lightning.pytorch.plugins import TorchSyncBatchNorm
from torch import nn

from sotlab.core.runtime import Runtime
from sotlab.methods.siamfc.backbones import AlexNet, Slim


@pytest.mark.parametrize("backbone", [Slim, AlexNet])
def test_folding_batch_norm_changes_neither_the_result_nor_the_original(backbone):
    torch.manual_seed(0)
    network, pixels = backbone(), torch.rand(2, 3, 127, 127) * 255
    for _ in range(10):
        network(pixels)

    folded = Runtime(fold_batch_norm=True).frozen(network)

    assert not any(isinstance(layer, nn.BatchNorm2d) for layer in folded.modules())
    assert network.training
    torch.testing.assert_close(folded(pixels), network.eval()(pixels), atol=1e-4, rtol=1e-4)


def test_batch_norm_is_folded_during_and_after_training_on_several_gpus():
    network = torch.nn.Sequential(torch.nn.Conv2d(3, 4, 1), torch.nn.BatchNorm2d(4))
    synchronised = TorchSyncBatchNorm().apply(network)
    assert isinstance(Runtime().frozen(synchronised)[1], torch.nn.Identity)
    reverted = TorchSyncBatchNorm().revert(synchronised)
    assert isinstance(Runtime().frozen(reverted)[1], torch.nn.Identity)
