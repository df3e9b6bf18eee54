"""Puts networks and trackers together from their parts."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from torch import nn

from sotlab.core.errors import SotlabError, require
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
    **settings: Any,
) -> Tracker:
    """A tracker that is ready for `init` and `update`.

    The checkpoint knows its tracker and settings; keyword `settings` replace the tracker's.
    `tracker`, `network` and `backbone` each take a built-in name or a plug-in's YAML file.
    The device is by default the GPU, if there is one.
    """
    choices = {"tracker": tracker, "network": network, "backbone": backbone}
    parts = {group: _find(group, choice) for group, choice in choices.items() if choice}
    source = None if checkpoint is None else Checkpoint.read(checkpoint)
    if source:
        parts = source.parts(parts)
    require("tracker" in parts, "Give load_tracker a checkpoint, or a tracker that needs none.")
    parts["tracker"] = parts["tracker"].with_settings(settings)
    device = device or ("cuda" if torch.cuda.is_available() else "cpu")
    return build_tracker(parts, source, Runtime(), torch.device(device))


def build_network(parts: Mapping[str, Part]) -> nn.Module:
    backbone = parts["backbone"].build() if parts["network"].needs("backbone") else None
    network: nn.Module = parts["network"].build(backbone=backbone)
    return network


def build_tracker(
    parts: Mapping[str, Part], checkpoint: Checkpoint | None, runtime: Runtime, device: torch.device
) -> Tracker:
    network = None
    if parts["tracker"].needs("network"):
        if checkpoint is None:
            raise SotlabError(
                f"tracker={parts['tracker'].name} needs trained weights. Add checkpoint=FILE."
            )
        network = build_network(parts)
        checkpoint.load_into(network)
        network = runtime.frozen(network).to(device)
    tracker: Tracker = parts["tracker"].build(network=network)
    return tracker


def _find(group: str, choice: str | Path) -> Part:
    if part := Part.built_in(group, str(choice)):
        return part
    require(Path(choice).is_file(), f"{group}={choice} is neither built in nor a YAML file.")
    return Part.from_file(group, Path(choice))
