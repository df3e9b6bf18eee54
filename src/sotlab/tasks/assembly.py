"""Puts networks and trackers together from their parts."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import nn

from sotlab.core.errors import SotlabError, require
from sotlab.core.machine import CPU
from sotlab.core.runtime import Runtime
from sotlab.core.tracker import Tracker
from sotlab.tasks.checkpoints import Checkpoint
from sotlab.tasks.parts import Part


def load_tracker(
    checkpoint: str | Path | None = None,
    *,
    device: str | torch.device | None = None,
    tracker: str | Path | None = None,
    network: str | Path | None = None,
    backbone: str | Path | None = None,
    runtime: str | Path = "tuned",
    **settings: Any,
) -> Tracker:
    """A tracker that is ready for `init` and `update`.

    Without a checkpoint it is `default`, which needs no training.
    The checkpoint knows its tracker and settings; keyword `settings` replace the tracker's.
    `tracker`, `network`, `backbone` and `runtime` each take a built-in name or a YAML file.
    The device is by default the GPU, if there is one.
    """
    choices = {"tracker": tracker, "network": network, "backbone": backbone}
    parts = {group: _find(group, choice) for group, choice in choices.items() if choice}
    source = None if checkpoint is None else Checkpoint.read(checkpoint)
    if source:
        parts = source.parts(parts, {"tracker": settings})
    parts.setdefault("tracker", _find("tracker", "default"))
    parts["tracker"] = parts["tracker"].with_settings(settings)
    device = device or ("cuda" if torch.cuda.is_available() else "cpu")
    return build_tracker(
        parts, source, _find("runtime", runtime).build(), torch.device(device)
    ).tracker


class BuiltTracker(NamedTuple):
    tracker: Tracker
    precision: str
    device: torch.device
    """Where its network is. The CPU for a tracker without one."""


def build_network(parts: Mapping[str, Part], checkpoint: Checkpoint | None) -> nn.Module:
    """With the checkpoint's weights, or else with those that training starts from."""
    backbone = None
    if parts["network"].needs("backbone"):
        graph = checkpoint.graph if checkpoint else None
        backbone = parts["backbone"].build(graph=graph, restored=checkpoint is not None)
    network: nn.Module = parts["network"].build(backbone=backbone)
    if checkpoint:
        checkpoint.load_into(network)
    return network


def trained_network(parts: Mapping[str, Part], checkpoint: Checkpoint | None) -> nn.Module | None:
    """None for a tracker that needs none."""
    if not parts["tracker"].needs("network"):
        return None
    if checkpoint is None:
        raise SotlabError(
            f"tracker={parts['tracker'].name} needs trained weights. Add checkpoint=FILE."
        )
    return build_network(parts, checkpoint)


def build_tracker(
    parts: Mapping[str, Part], checkpoint: Checkpoint | None, runtime: Runtime, device: torch.device
) -> BuiltTracker:
    device = CPU if checkpoint and checkpoint.graph else device
    return tracker_of(parts["tracker"], trained_network(parts, checkpoint), runtime, device)


def tracker_of(
    part: Part, network: nn.Module | None, runtime: Runtime, device: torch.device
) -> BuiltTracker:
    frozen = None if network is None else runtime.frozen(network, device)
    tracker = part.build(network=frozen, runtime=runtime, device=device)
    # A tracker that brings its own network knows how that runs.
    precision = getattr(tracker, "precision", runtime.precision(network, device))
    return BuiltTracker(
        tracker, precision, device if frozen is not None or part.needs("device") else CPU
    )


def _find(group: str, choice: str | Path) -> Part:
    if part := Part.built_in(group, str(choice)):
        return part
    require(Path(choice).is_file(), f"{group}={choice} is neither built in nor a YAML file.")
    return Part.from_file(group, Path(choice))
