"""Builds a job's network and its tracker."""

from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

from sotlab.config.job import Job
from sotlab.core.datasets import Benchmark
from sotlab.core.errors import require
from sotlab.core.tracker import Tracker
from sotlab.evaluation.runner import run_tracker
from sotlab.evaluation.sharing import Track, track_in_processes
from sotlab.methods.adapters.interfaces import adapted
from sotlab.runtime.runtime import NETWORK_SETTINGS, Runtime

if TYPE_CHECKING:  # A tracker such as KCF does not wait for PyTorch.
    import torch
    from torch import nn

    from sotlab.runtime.tuning import Tuning


class BuiltTracker(NamedTuple):
    tracker: Tracker
    precision: str
    device: str
    """Where its network is, as PyTorch names it. It is the CPU for a tracker without one."""


def names_weights(job: Job) -> bool:
    return job.config["checkpoint"] is not None or job.config.get("trained") is not None


def needs_torch(job: Job) -> bool:
    """Tell whether the job's tracker may use PyTorch, as any plug-in may."""
    if names_weights(job):
        return True
    tracker = job.component("tracker")
    is_plug_in = not str(tracker.config.get("_target_")).startswith("sotlab.")
    return is_plug_in or tracker.takes("network") or tracker.takes("device")


def require_network(job: Job, needs_network: bool) -> None:
    require(
        needs_network, f"tracker={job.choices['tracker']} has nothing to train. Add task=evaluate."
    )


def require_weights(job: Job, needs_network: bool) -> None:
    require(
        not needs_network or job.checkpoint is not None,
        f"tracker={job.choices['tracker']} needs trained weights. Add checkpoint=FILE.",
    )


def build_network(job: Job) -> "nn.Module":
    """Build the network, with the checkpoint's weights if there is one."""
    checkpoint = job.checkpoint
    graph, parts = checkpoint and checkpoint.graph, {}
    if checkpoint and checkpoint.holds_as_graph("network"):
        parts["graph"] = graph
    elif job.component("network").takes("backbone") and "backbone" not in job.config["network"]:
        backbone = job.use(job.component("backbone"))
        parts["backbone"] = backbone.instantiate(graph=graph, restored=bool(checkpoint))
    network: nn.Module = job.build("network", **parts)
    if "method" in job.given:
        job.take("method")
    if checkpoint:
        job.take("checkpoint")
        checkpoint.load_into(network)
    return network


class TrackerFactory:
    def __init__(self, job: Job, device: "str | torch.device") -> None:
        self.job, self.component = job, job.use(job.component("tracker"))
        self.runtime: Runtime = job.build("runtime")
        # An export runs on the CPU.
        self.device = "cpu" if job.checkpoint and job.checkpoint.graph else str(device)
        self.needs_network = self.component.takes("network")

    @cached_property
    def tuning(self) -> "Tuning":
        import torch

        from sotlab.runtime.tuning import Tuning

        return Tuning(self.runtime, torch.device(self.device))

    def __call__(self, network: "nn.Module | None") -> BuiltTracker:
        """Build a tracker on a frozen copy of the network."""
        job, frozen, precision, unused = self.job, None, "32-true", set(NETWORK_SETTINGS)
        if network is not None:
            frozen, precision = self.tuning.frozen(network), self.tuning.precision(network)
            unused = self.tuning.unused_settings(network, trains=job.choices["task"] == "train")
        device = self.tuning.device if needs_torch(job) else None
        tracker = adapted(self.component.build(network=frozen, runtime=self.runtime, device=device))
        for key in () if self.component.takes("runtime") else sorted(unused):
            job.usage.mark_idle(f"runtime.{key}", f"tracker={job.choices['tracker']}")
        # A tracker that brings its own network knows how that runs.
        precision = getattr(tracker, "precision", precision)
        uses_device = self.needs_network or self.component.takes("device")
        return BuiltTracker(tracker, precision, self.device if uses_device else "cpu")

    def track_function(self, built: BuiltTracker, benchmark: Benchmark) -> Track:
        """Return the function that tracks any of a benchmark's runs, as the runtime says."""
        runtime, title = self.runtime, f"Tracking {benchmark.label}"
        batch_size = runtime.batch_size(built.device.startswith("cuda"), benchmark)
        track = partial(
            run_tracker,
            built.tracker,
            seed=self.job.config["seed"],
            side_by_side=batch_size,
            decode_ahead=runtime.decode_ahead,
            title=title,
        )
        return partial(track_in_processes, track, self.process_count(built, benchmark), title)

    def process_count(self, built: BuiltTracker, benchmark: Benchmark) -> int:
        runtime = self.runtime
        is_alone = built.device == "cpu" and runtime.batch_size(False, benchmark) == 1
        # Compiled code starts threads of its own, which a fork would lose.
        can_fork = is_alone and built.tracker.can_fork and not runtime.compile
        return runtime.process_count(benchmark) if can_fork else 1

    def trained_network(self) -> "nn.Module | None":
        """Load the checkpoint's network, unless the tracker needs none."""
        require_weights(self.job, self.needs_network)
        return build_network(self.job) if self.needs_network else None

    def load(self) -> BuiltTracker:
        return self(self.trained_network())
