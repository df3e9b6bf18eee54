"""How trackers and networks are run. These choices change speed and rounding, not the method."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from sotlab.core.datasets import HELD_OUT, Benchmark, Rules
from sotlab.core.processes import usual_processes
from sotlab.core.settings import configured
from sotlab.runtime.allocator import keep_freed_memory

NETWORK_SETTINGS = ("fold_batch_norm", "channels_last", "precision", "winograd", "compile", "onnx")
"""`Tuning` applies these. They mean nothing to a tracker without a network."""

_RUNS_ON_A_GPU = 32


@configured("runtime/plain")
@dataclass
class Runtime:
    """The run-time options, which conf/runtime/tuned.yaml explains."""

    fold_batch_norm: bool
    channels_last: bool
    precision: Literal["auto", "32-true", "bf16-mixed", "16-mixed"]
    winograd: bool
    compile: bool
    onnx: bool
    keep_memory: bool
    decode_ahead: bool
    side_by_side: PositiveInt | Literal["auto", "held_out"]
    processes: Annotated[int, Field(ge=1, le=1024)] | Literal["auto"]

    def __post_init__(self) -> None:
        if self.keep_memory:
            keep_freed_memory()

    def batch_size(self, on_gpu: bool, benchmark: Benchmark | None = None) -> int:
        """Count the runs that advance side by side."""
        if isinstance(self.side_by_side, int):
            return self.side_by_side
        return _RUNS_ON_A_GPU if on_gpu and not self._is_timed(benchmark) else 1

    def process_count(self, benchmark: Benchmark) -> int:
        """Count the processes that share the runs on a CPU."""
        if isinstance(self.processes, int):
            return self.processes
        return 1 if self._is_timed(benchmark) else usual_processes()

    def _is_timed(self, benchmark: Benchmark | None) -> bool:
        """Tell whether the speed will be published, as GOT-10k's server does."""
        return benchmark is not None and (
            benchmark.rules is Rules.GOT10K
            or (self.side_by_side == "held_out" and benchmark.name != HELD_OUT)
        )
