"""Applies the run-time options to a network."""

import copy
from dataclasses import dataclass
from typing import cast

import torch
from torch import Tensor, nn

from sotlab.runtime import layers
from sotlab.runtime.box_network import BoxNetwork
from sotlab.runtime.machine import CPU, has_native_bfloat16
from sotlab.runtime.runtime import Runtime

_DTYPES = {"bf16-mixed": torch.bfloat16, "16-mixed": torch.float16}


@dataclass(frozen=True)
class Tuning:
    """All options but folding affect only a network's `backbone`, which never learns online."""

    runtime: Runtime
    device: torch.device = CPU

    def unused_settings(self, network: nn.Module, trains: bool) -> set[str]:
        """List what cannot affect a network that tracks on this device, and perhaps trains too."""
        unused = set()
        if _backbone(network) is None:
            unused |= {"channels_last", "precision", "winograd", "compile"}
        if self._takes_onnx(network):
            unused |= (
                {"fold_batch_norm"} if trains else {"fold_batch_norm", "channels_last", "winograd"}
            )
        # An export has no parameters, and no choice.
        if not (isinstance(network, BoxNetwork) and any(True for _ in network.parameters())):
            unused.add("onnx")
        return unused

    def precision(self, network: nn.Module) -> str:
        """Return Lightning's name for the precision in which the network tracks."""
        return "32-true" if self._takes_onnx(network) else self.training_precision(network)

    def training_precision(self, network: nn.Module) -> str:
        backbone = _backbone(network)
        if backbone is None:
            return "32-true"
        if fixed := getattr(backbone, "fixed_precision", None):
            return str(fixed)
        if self.runtime.precision == "auto":
            return "bf16-mixed" if has_native_bfloat16(self.device) else "32-true"
        return self.runtime.precision

    def for_training(self, network: nn.Module) -> None:
        """Tune the backbone in place, keeping the keys of its checkpoints."""
        if (backbone := _backbone(network)) is None:
            return
        in_16_bits = self.training_precision(network) in _DTYPES
        if self.runtime.channels_last:
            backbone.to(memory_format=torch.channels_last)
        if self.runtime.compile:
            backbone.compile(dynamic=False)
        elif self.runtime.winograd and self.device.type == "cpu" and not in_16_bits:
            layers.train_by_winograd(backbone)

    def frozen[Network: nn.Module](self, network: Network) -> Network:
        """Return a frozen copy for tracking, so that the original can continue training."""
        runtime, device = self.runtime, self.device
        network = copy.deepcopy(network).eval().requires_grad_(False).to(device)
        layers.restore_convolutions(network)
        if self._takes_onnx(network):
            # Only these networks pay for importing ONNX.
            from sotlab.runtime.onnx.network import onnx_network

            return cast(Network, onnx_network(cast(BoxNetwork, network)))
        if runtime.fold_batch_norm:
            layers.fold_batch_norm(network)
        backbone = _backbone(network)
        if backbone is None or hasattr(backbone, "fixed_precision"):
            return network
        if runtime.channels_last:
            backbone.to(memory_format=torch.channels_last)
        if dtype := _DTYPES.get(self.precision(network)):
            backbone = network.backbone = layers.LowPrecision(backbone, dtype, device)
        elif runtime.winograd and device.type == "cpu" and not runtime.compile:
            layers.use_winograd(backbone)
        if runtime.compile:
            backbone.compile()
        return network

    def frozen_for(self, network: nn.Module, example: Tensor) -> nn.Module:
        """Freeze a network whose inputs are all like `example`, which lets ONNX Runtime run it."""
        if not self._prefers_onnx:
            return self.frozen(network)
        from sotlab.runtime.onnx.tracing import Traced

        return Traced(network, example)

    def _takes_onnx(self, network: nn.Module) -> bool:
        return self._prefers_onnx and isinstance(network, BoxNetwork)

    @property
    def _prefers_onnx(self) -> bool:
        """Sixteen bits and compiling are PyTorch's, so asking for either keeps a network there."""
        asks_for_pytorch = self.runtime.compile or self.runtime.precision in _DTYPES
        return self.runtime.onnx and self.device.type == "cpu" and not asks_for_pytorch


def _backbone(network: nn.Module | None) -> nn.Module | None:
    backbone = getattr(network, "backbone", None)
    return backbone if isinstance(backbone, nn.Module) else None
