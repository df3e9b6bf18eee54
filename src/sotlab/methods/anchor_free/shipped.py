"""The weights that come with the package. docs/anchor-free.md says how they were made."""

import json
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import load_file

from sotlab.backbones.pyramid import FeaturePyramid
from sotlab.methods.anchor_free.network import AnchorFreeNetwork

SHIPPED_WEIGHTS = Path(__file__).with_name("model.safetensors")
# A run's identity covers the code, and through this line the weights.
SHA256 = "a7a2f498fee77eeb62ae0cc8ff3ec8a0913fa9004da1e0310f38507bc11fa0de"


def shipped_network() -> AnchorFreeNetwork:
    """Build the network for another tracker's use. tracker=anchor_free loads it as a checkpoint."""
    with safe_open(SHIPPED_WEIGHTS, "pt") as file:
        parts = json.loads(file.metadata()["sotlab"])["sotlab"]["parts"]
    with torch.random.fork_rng(devices=[]):
        backbone = FeaturePyramid(**parts["backbone"]["settings"], restored=True)
        network = AnchorFreeNetwork(backbone, **parts["network"]["settings"])
    weights = load_file(SHIPPED_WEIGHTS)
    network.load_state_dict({key.removeprefix("network."): one for key, one in weights.items()})
    return network
