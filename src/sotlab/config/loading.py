"""`sotlab.load_tracker`, the way to a tracker from Python."""

import shutil
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from hydra.errors import HydraException
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from sotlab.config.checkpoints import merged, with_checkpoint
from sotlab.config.job import Job
from sotlab.config.options import BUILT_IN
from sotlab.config.overrides import NO_EXPERIMENT, quoted
from sotlab.config.trackers import TrackerFactory
from sotlab.core.errors import SotlabError, require
from sotlab.core.tracker import Tracker
from sotlab.launch.gpu_probe import default_device

_USERS_FILE = "given_file"


def load_tracker(
    checkpoint: str | Path | None = None,
    *,
    device: str | torch.device | None = None,
    method: str | Path | None = None,
    tracker: str | Path | None = None,
    network: str | Path | None = None,
    backbone: str | Path | None = None,
    runtime: str | Path = "tuned",
    **settings: Any,
) -> Tracker:
    """Return a tracker that is ready for `init` and `update`.

    Without a checkpoint it is `default`, which needs no training.
    The checkpoint knows its tracker and settings; keyword `settings` replace the tracker's.
    `method`, `tracker`, `network`, `backbone` and `runtime` take a built-in name or a YAML file.
    The device is by default the GPU, if there is one that works.
    """
    tracker = tracker or (None if checkpoint or method else "default")
    options = {
        "method": method,
        "tracker": tracker,
        "network": network,
        "backbone": backbone,
        "runtime": runtime,
    }
    job = _compose({group: option for group, option in options.items() if option})
    config = merged(job.config, {"checkpoint": checkpoint and str(checkpoint), "tracker": settings})
    given = [
        *(f"tracker.{key}" for key in settings),
        *[f"checkpoint={quoted(checkpoint)}"] * bool(checkpoint),
    ]
    job = with_checkpoint(replace(job, config=config, overrides=[*job.overrides, *given]))
    with torch.random.fork_rng(devices=[]):  # A network draws its first weights.
        built = TrackerFactory(job, torch.device(device or default_device())).load()
    job.refuse_unread()
    return built.tracker


def _compose(options: dict[str, str | Path]) -> Job:
    """Hydra finds a file only in its group's folder, so it is copied to one with its siblings."""
    overrides, names, roots = [NO_EXPERIMENT, "task=evaluate"], {}, []
    with tempfile.TemporaryDirectory(prefix="sotlab-") as scratch:
        for group, option in options.items():
            if str(option) not in (file.stem for file in (BUILT_IN / group).iterdir()):
                path = Path(option).expanduser().absolute()
                require(path.is_file(), f"{group}={option} is neither built in nor a YAML file.")
                Path(scratch, group).mkdir()
                for sibling in path.parent.glob("*.yaml"):
                    shutil.copyfile(sibling, Path(scratch, group, sibling.name))
                # Its own name may be that of a built-in option, which Hydra would take instead.
                shutil.copyfile(path, Path(scratch, group, f"{_USERS_FILE}.yaml"))
                names[group], option = path.stem, _USERS_FILE
                roots.append(path.parent.parent)
            overrides.append(f"{group}={option}")
        try:
            job = Job.of_command(overrides, [Path(scratch), *roots])
        except (HydraException, OmegaConfBaseException, YAMLError) as error:
            raise SotlabError(f"The config files cannot be composed: {error}") from error
    typed = [f"{group}={option}" for group, option in options.items()]
    return replace(job, choices=job.choices | names, overrides=typed)
