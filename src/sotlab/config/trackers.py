"""Builds a job's network and its tracker."""

from functools import partial
from typing import NamedTuple

import torch
from torch import nn

from sotlab.config.job import Job
from sotlab.core.datasets import Benchmark
from sotlab.core.errors import require
from sotlab.core.tracker import Tracker
from sotlab.evaluation.runner import run_tracker
from sotlab.evaluation.sharing import Track
from sotlab.methods.adapters.interfaces import adapted
from sotlab.runtime.machine import CPU
from sotlab.runtime.runtime import Runtime


class BuiltTracker(NamedTuple):
    tracker: Tracker
    precision: str
    device: torch.device
    """Where its network is. It is the CPU for a tracker without one."""


def build_network(job: Job) -> nn.Module:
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
    def __init__(self, job: Job, device: torch.device) -> None:
        self.job, self.component = job, job.use(job.component("tracker"))
        self.runtime: Runtime = job.build("runtime")
        # An export runs on the CPU.
        self.device = CPU if job.checkpoint and job.checkpoint.graph else device
        self.needs_network = self.component.takes("network")

    def __call__(self, network: nn.Module | None) -> BuiltTracker:
        """Build a tracker on a frozen copy of the network."""
        runtime, device = self.runtime, self.device
        frozen = None if network is None else runtime.frozen(network, device)
        tracker = adapted(self.component.build(network=frozen, runtime=runtime, device=device))
        if not self.component.takes("runtime"):
            trains = self.job.choices["task"] == "train"
            for key in runtime.unused_settings(network, device, trains):
                self.job.usage.mark_idle(f"runtime.{key}", f"tracker={self.job.choices['tracker']}")
        # A tracker that brings its own network knows how that runs.
        precision = getattr(tracker, "precision", runtime.precision(network, device))
        uses_device = self.needs_network or self.component.takes("device")
        return BuiltTracker(tracker, precision, device if uses_device else CPU)

    def track_function(self, built: BuiltTracker, benchmark: Benchmark) -> Track:
        """Return the function that tracks any of a benchmark's runs, as the runtime says."""
        return partial(
            run_tracker,
            built.tracker,
            seed=self.job.config["seed"],
            side_by_side=self.runtime.side_by_side(built.device, benchmark),
            decode_ahead=self.runtime.decode_ahead,
            title=f"Tracking {benchmark.label}",
        )

    def trained_network(self) -> nn.Module | None:
        """Load the checkpoint's network, unless the tracker needs none."""
        require(
            not self.needs_network or self.job.checkpoint is not None,
            f"tracker={self.job.choices['tracker']} needs trained weights. Add checkpoint=FILE.",
        )
        return build_network(self.job) if self.needs_network else None

    def load(self) -> BuiltTracker:
        return self(self.trained_network())
