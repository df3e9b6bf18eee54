"""Weights in the form of siamfc-pytorch, whose network is rebuilt here from its description."""

import pytest
import torch
from torch import nn

import sotlab
from sotlab.runs.checkpoints import Checkpoint

# Channels in and out, kernel, stride and groups.
LAYERS = [(3, 96, 11, 2, 1), (96, 256, 5, 1, 2), (256, 384, 3, 1, 1), (384, 384, 3, 1, 2)]


def their_blocks():
    blocks = []
    for at, (*sizes, groups) in enumerate(LAYERS):
        norm = nn.BatchNorm2d(sizes[1], eps=1e-6)
        for values in (norm.weight.data, norm.bias.data, norm.running_mean):
            values.uniform_(-1, 1)
        norm.running_var.uniform_(1e-6, 1e-4)  # Small ones show a wrong epsilon.
        norm.weight.data /= 200
        pool = [nn.MaxPool2d(3, 2)] * (at < 2)
        blocks.append(nn.Sequential(nn.Conv2d(*sizes, groups=groups), norm, nn.ReLU(), *pool))
    return [*blocks, nn.Sequential(nn.Conv2d(384, 256, 3, groups=2))]


@pytest.mark.parametrize("release", [1, 2])
@torch.no_grad()
def test_our_network_gives_their_score_maps(tmp_path, release):
    blocks = their_blocks()
    theirs = nn.Sequential(*(layer for block in blocks for layer in block)).eval()
    named = nn.ModuleDict({f"conv{at}": block for at, block in enumerate(blocks, start=1)})
    stored = nn.ModuleDict({"feature": theirs} if release == 1 else {"backbone": named})
    torch.save(stored.state_dict(), tmp_path / "siamfc_alexnet_e50.pth")
    ours = sotlab.load_tracker(tmp_path / "siamfc_alexnet_e50.pth", runtime="plain").network

    crops = [torch.randint(256, (1, side, side, 3), dtype=torch.uint8) for side in (127, 159)]
    exemplar, search = (theirs(one.permute(0, 3, 1, 2).float()) for one in crops)
    expected = 0.001 * nn.functional.conv2d(search, exemplar)[:, 0]
    assert (ours(*crops) - expected).abs().max() < 1e-3 * expected.std()


class Harmful:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_other_weights_are_refused_and_no_code_is_run(tmp_path):
    torch.save(nn.Linear(2, 2).state_dict(), file := tmp_path / "model.pth")
    with pytest.raises(sotlab.SotlabError, match="unknown network"):
        Checkpoint.read(file)
    torch.save({"feature.0.weight": Harmful(tmp_path / "ran")}, file)
    with pytest.raises(sotlab.SotlabError, match="damaged"):
        Checkpoint.read(file)
    assert not (tmp_path / "ran").exists()
