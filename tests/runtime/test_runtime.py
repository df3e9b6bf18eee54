import pytest
import torch
from lightning.pytorch.plugins import TorchSyncBatchNorm
from torch import nn

from sotlab.backbones.alexnet import AlexNet, Slim
from sotlab.config.job import Job
from sotlab.methods.particle.network import FusionNetwork
from sotlab.methods.siamfc.network import SiamFC
from sotlab.runtime.cpu.winograd import FrozenWinograd, TrainedWinograd
from sotlab.runtime.runtime import Runtime
from sotlab.runtime.tuning import Tuning


@pytest.mark.parametrize("backbone", [Slim, AlexNet])
def test_folding_batch_norm_changes_neither_the_result_nor_the_original(backbone):
    torch.manual_seed(0)
    network, pixels = backbone(), torch.rand(2, 3, 127, 127) * 255
    for _ in range(10):
        network(pixels)

    folded = Tuning(Runtime(fold_batch_norm=True)).frozen(network)

    assert not any(isinstance(layer, nn.BatchNorm2d) for layer in folded.modules())
    assert network.training
    torch.testing.assert_close(folded(pixels), network.eval()(pixels), atol=1e-4, rtol=1e-4)


def test_batch_norm_is_folded_during_and_after_training_on_several_gpus():
    network = torch.nn.Sequential(torch.nn.Conv2d(3, 4, 1), torch.nn.BatchNorm2d(4))
    synchronised = TorchSyncBatchNorm().apply(network)
    assert isinstance(
        Tuning(Runtime(fold_batch_norm=True)).frozen(synchronised)[1], torch.nn.Identity
    )
    reverted = TorchSyncBatchNorm().revert(synchronised)
    assert isinstance(Tuning(Runtime(fold_batch_norm=True)).frozen(reverted)[1], torch.nn.Identity)


def siamfc(backbone, *sizes):
    crops = [torch.randint(255, (3, side, side, 3), dtype=torch.uint8) for side in sizes]
    network = SiamFC(backbone, *sizes)
    for _ in range(3):
        network(*crops)
    return network.eval().requires_grad_(False), crops


def test_the_tuned_path_gives_alexnets_scores():
    network, crops = siamfc(AlexNet(), 127, 255)
    tuned = Tuning(Job.of_command([]).build("runtime")).frozen(network)
    assert sum(isinstance(layer, FrozenWinograd) for layer in tuned.modules()) == 5
    torch.testing.assert_close(tuned(*crops), network(*crops), atol=0, rtol=1e-4)


def test_a_network_that_is_tuned_for_training_keeps_its_keys_and_still_freezes():
    network, crops = siamfc(Slim(), 63, 127)
    keys, expected = list(network.state_dict()), network(*crops)
    tuning = Tuning(Job.of_command([]).build("runtime"))
    tuning.for_training(network)
    assert sum(isinstance(layer, TrainedWinograd) for layer in network.modules()) == 4
    assert list(network.state_dict()) == keys
    frozen = tuning.frozen(network)
    assert not any(isinstance(layer, nn.BatchNorm2d) for layer in frozen.modules())
    for one in (network, frozen):
        torch.testing.assert_close(one(*crops), expected, atol=1e-5, rtol=1e-4)


def test_in_bfloat16_the_scores_stay_float32_and_close():
    network, crops = siamfc(Slim(8, 8), 63, 127)
    scores = Tuning(Runtime(precision="bf16-mixed", fold_batch_norm=True)).frozen(network)(*crops)
    assert scores.dtype == torch.float32
    assert 1e-6 < (scores - network(*crops)).norm() / scores.norm() < 0.02


@pytest.mark.parametrize(
    ("instructions", "flag", "expected"),
    [("AVX512", True, "bf16-mixed"), ("AVX512", False, "32-true"), ("AVX2", True, "32-true")],
)
def test_bfloat16_is_chosen_only_where_it_is_native(monkeypatch, instructions, flag, expected):
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: instructions)
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": flag})
    tuning = Tuning(Runtime(precision="auto"))
    assert tuning.precision(SiamFC(Slim(8, 8), 63, 127)) == expected
    assert tuning.precision(FusionNetwork()) == "32-true"  # It learns while it tracks.
