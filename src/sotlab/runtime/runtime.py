"""How a network is run. These choices change speed and rounding, not the method."""

import copy
from typing import Literal, TypeVar, cast

import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from sotlab.core.datasets import HELD_OUT, Benchmark, Rules
from sotlab.core.settings import configured
from sotlab.runtime import layers
from sotlab.runtime.box_network import BoxNetwork
from sotlab.runtime.machine import CPU, has_native_bfloat16, keep_freed_memory

Network = TypeVar("Network", bound=nn.Module)

_DTYPES = {"bf16-mixed": torch.bfloat16, "16-mixed": torch.float16}
_RUNS_ON_A_GPU = 32


class Runtime:
    """The run-time options. All but folding affect only a `backbone`, which never learns online.

    conf/runtime/tuned.yaml explains the settings.
    """

    @configured("runtime/plain")
    def __init__(
        self,
        fold_batch_norm: bool,
        channels_last: bool,
        precision: Literal["auto", "32-true", "bf16-mixed", "16-mixed"],
        winograd: bool,
        compile: bool,
        onnx: bool,
        keep_memory: bool,
        decode_ahead: bool,
        side_by_side: PositiveInt | Literal["auto", "held_out"],
    ) -> None:
        self.fold_batch_norm, self.channels_last = fold_batch_norm, channels_last
        self.winograd, self.compile = winograd, compile
        self.onnx, self.decode_ahead = onnx, decode_ahead
        self._precision, self._side_by_side = precision, side_by_side
        if keep_memory:
            keep_freed_memory()

    def unused_settings(
        self, network: nn.Module | None, device: torch.device, trains: bool
    ) -> list[str]:
        """List what cannot affect a network that tracks on this device, and perhaps trains too."""
        unused = set() if network is not None else {"fold_batch_norm"}
        if _backbone(network) is None:
            unused |= {"channels_last", "precision", "winograd", "compile"}
        if self._takes_onnx(network, device):
            unused |= {"fold_batch_norm", "winograd", *["channels_last"] * (not trains)}
        # An export has no parameters, and no choice.
        if not (isinstance(network, BoxNetwork) and any(True for _ in network.parameters())):
            unused.add("onnx")
        return sorted(unused)

    def side_by_side(self, device: torch.device, benchmark: Benchmark | None = None) -> int:
        if isinstance(self._side_by_side, int):
            return self._side_by_side
        # GOT-10k's server publishes the speed in a submission's files.
        is_timed = benchmark and (
            benchmark.rules is Rules.GOT10K
            or (self._side_by_side == "held_out" and benchmark.name != HELD_OUT)
        )
        return _RUNS_ON_A_GPU if device.type == "cuda" and not is_timed else 1

    def precision(self, network: nn.Module | None, device: torch.device) -> str:
        """Return Lightning's name for the precision in which the network tracks."""
        if self._takes_onnx(network, device):
            return "32-true"
        return self.training_precision(network, device)

    def training_precision(self, network: nn.Module | None, device: torch.device) -> str:
        backbone = _backbone(network)
        if backbone is None:
            return "32-true"
        if fixed := getattr(backbone, "fixed_precision", None):
            return str(fixed)
        if self._precision == "auto":
            return "bf16-mixed" if has_native_bfloat16(device) else "32-true"
        return self._precision

    def tune_for_training(self, network: nn.Module) -> None:
        """Tune the backbone in place, keeping the keys of its checkpoints."""
        if (backbone := _backbone(network)) is None:
            return
        if self.channels_last:
            backbone.to(memory_format=torch.channels_last)
        if self.compile:
            backbone.compile(dynamic=False)

    def frozen(self, network: Network, device: torch.device = CPU) -> Network:
        """Return a frozen copy for tracking, so that the original can continue training."""
        network = copy.deepcopy(network).eval().requires_grad_(False).to(device)
        if self._takes_onnx(network, device):
            # Only these networks pay for importing ONNX.
            from sotlab.runtime.onnx.network import onnx_network

            return cast(Network, onnx_network(cast(BoxNetwork, network)))
        if self.fold_batch_norm:
            layers.fold_batch_norm(network)
        backbone = _backbone(network)
        if backbone is None or hasattr(backbone, "fixed_precision"):
            return network
        if self.channels_last:
            backbone.to(memory_format=torch.channels_last)
        if dtype := _DTYPES.get(self.precision(network, device)):
            backbone = network.backbone = layers.LowPrecision(backbone, dtype, device)
        elif self.winograd and device.type == "cpu" and not self.compile:
            layers.use_winograd(backbone)
        if self.compile:
            backbone.compile()
        return network

    def frozen_for(self, network: nn.Module, example: Tensor, device: torch.device) -> nn.Module:
        """Freeze a network whose inputs are all like `example`, which lets ONNX Runtime run it."""
        if not self._prefers_onnx(device):
            return self.frozen(network, device)
        from sotlab.runtime.onnx.tracing import Traced

        return Traced(network, example)

    def _takes_onnx(self, network: nn.Module | None, device: torch.device) -> bool:
        return self._prefers_onnx(device) and isinstance(network, BoxNetwork)

    def _prefers_onnx(self, device: torch.device) -> bool:
        """Sixteen bits and compiling are PyTorch's, so asking for either keeps a network there."""
        asks_for_pytorch = self.compile or self._precision in _DTYPES
        return self.onnx and device.type == "cpu" and not asks_for_pytorch


def _backbone(network: nn.Module | None) -> nn.Module | None:
    backbone = getattr(network, "backbone", None)
    return backbone if isinstance(backbone, nn.Module) else None
