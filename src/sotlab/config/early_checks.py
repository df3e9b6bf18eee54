"""Refuses the usual mistakes before PyTorch and Lightning are imported, which takes seconds."""

from collections.abc import Collection
from dataclasses import make_dataclass, replace
from typing import Any

from omegaconf import MISSING
from pydantic import ConfigDict, NonNegativeFloat
from pydantic.dataclasses import dataclass

from sotlab.config.benchmarks import open_benchmark
from sotlab.config.component import configure, nested_targets
from sotlab.config.datasets import data_settings, is_chosen, open_videos
from sotlab.config.job import Job
from sotlab.config.launching import check_trainer
from sotlab.config.options import STORED_GROUPS, method_groups
from sotlab.config.source_types import parameters_in_source
from sotlab.config.trackers import require_network, require_weights
from sotlab.config.usage import Usage
from sotlab.core.errors import require
from sotlab.core.progress import console
from sotlab.runs.checkpoints import existing_checkpoint
from sotlab.runs.resume import earlier_record
from sotlab.sweeps.folder import RESUMABLE_TASKS

_TASKS = ("train", "evaluate", "track", "vae", "export")
# PyTorch's own optimisers are checked by these.
_RATES = dict.fromkeys(("lr", "backbone_lr", "weight_decay"), NonNegativeFloat | None)


def check_early(job: Job, swept: Collection[str] | None = None) -> None:
    """Check what needs no network. In a sweep, leave to each job what depends on `swept` keys."""
    task, varying = job.choices["task"], {key.lstrip("+").partition("@")[0] for key in swept or ()}
    if task not in _TASKS or varying & {"task", "method", "experiment"}:
        return
    if swept is None and task in RESUMABLE_TASKS:
        earlier_record(job.folder, task)
    job = replace(job, usage=Usage(job.usage.references))

    def is_fixed(*groups: str) -> bool:
        return not any(key.partition(".")[0] in groups for key in varying)

    has_weights = job.config["checkpoint"] is not None or job.config.get("trained") is not None
    for group in {*method_groups(), "runtime"} & job.config.keys() - varying:
        if not (has_weights and group in STORED_GROUPS):  # Only the checkpoint knows its parts.
            _check_values(job, group, varying)
    if task != "export" and is_fixed("trainer"):
        check_trainer(job)
    if job.config["checkpoint"] is not None and task != "vae" and is_fixed("checkpoint", "seed"):
        existing_checkpoint(job.config["checkpoint"])
    if not has_weights and is_fixed("tracker"):
        _check_tracker(job)
    if swept is None:
        _refuse_idle_groups(job)
    with console.capture():  # The task opens them again, and says what there is to say.
        if task in ("train", "vae") and is_fixed("data"):
            data_settings(job)
            if is_chosen(job, "data"):
                open_videos(job)
        is_scored = task in ("train", "evaluate") and is_chosen(job, "benchmark")
        if is_scored and is_fixed("benchmark", "data") and job.choices["benchmark"] != "held_out":
            open_benchmark(job)


def _check_values(job: Job, group: str, varying: Collection[str]) -> None:
    node = job.config[group] or {}
    types = parameters_in_source(str(node.get("_target_"))) or {}
    types = _RATES | types if group == "optimizer" else types
    given = {
        name: value
        for name, value in node.items()
        if name in types and f"{group}.{name}" in job.given and f"{group}.{name}" not in varying
        if value != MISSING and not nested_targets({name: value})
    }
    if given:
        fields = make_dataclass(group, [(name, types[name]) for name in given])
        checker: Any = dataclass(fields, config=ConfigDict(allow_inf_nan=False))
        configure(group, checker, given)


def _check_tracker(job: Job) -> None:
    parameters = parameters_in_source(str(job.config["tracker"].get("_target_")))
    if parameters is not None and job.choices["task"] == "train":
        require_network(job, "network" in parameters)
    # A tracker that takes a device may bring weights of its own.
    elif parameters and "device" not in parameters and job.choices["task"] in ("evaluate", "track"):
        require_weights(job, "network" in parameters)


def _refuse_idle_groups(job: Job) -> None:
    """Refuse the settings of a method's groups that neither the task nor the model takes."""
    idle = set(method_groups()) - set(STORED_GROUPS)
    waiting = {"train": ["model"], "vae": ["vae"]}.get(job.choices["task"], [])
    while waiting:
        idle.discard(group := waiting.pop())
        parameters = parameters_in_source(str((job.config.get(group) or {}).get("_target_")))
        if parameters is None and group not in ("optimizer", "schedule"):
            return  # A plug-in may take any of them.
        waiting += idle & set(parameters or ())
    job = replace(job, usage=Usage(job.usage.references))
    for key in (job.config.keys() | job.choices.keys()) - idle:
        job.usage.mark(key, job.config.get(key))
    for key, refusal in job.unread().items():
        require(key.partition(".")[0] not in idle, refusal)
