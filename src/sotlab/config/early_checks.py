"""Refuses the usual mistakes before PyTorch and Lightning are imported, which takes seconds."""

from collections.abc import Collection
from dataclasses import make_dataclass, replace
from typing import Any

from omegaconf import MISSING
from pydantic import ConfigDict, NonNegativeFloat
from pydantic.dataclasses import dataclass

from sotlab.config.benchmarks import checked_protocol, epochs_between_scores, open_benchmark
from sotlab.config.component import configure, nested_targets
from sotlab.config.datasets import data_settings, is_chosen, open_videos
from sotlab.config.job import Job
from sotlab.config.launching import check_trainer
from sotlab.config.options import STORED_GROUPS, method_groups
from sotlab.config.source_types import parameters_in_source, switches_in_source
from sotlab.config.trackers import names_weights, require_network, require_weights
from sotlab.config.usage import Usage
from sotlab.core.errors import require
from sotlab.core.progress import console
from sotlab.core.settings import switched_off
from sotlab.runs.checkpoints import existing_checkpoint
from sotlab.runs.resume import earlier_record
from sotlab.sweeps.folder import RESUMABLE_TASKS

_TASKS = ("train", "evaluate", "track", "vae", "export")
# PyTorch's own optimisers are checked by these.
_RATES = dict.fromkeys(("lr", "backbone_lr", "weight_decay"), NonNegativeFloat | None)


def check_early(job: Job) -> None:
    """Check a single run, as far as that needs no network."""
    if (task := job.choices["task"]) in RESUMABLE_TASKS:
        earlier_record(job.folder, task)
    if task in _TASKS:
        _check_settings(job, varying=set())
        _check_files(job, varying=set())
        _refuse_idle_groups(job)


def check_shared(job: Job, swept: Collection[str], runs_here: bool) -> None:
    """Check what this job has in common with all others of its sweep."""
    varying = {key.lstrip("+").partition("@")[0] for key in swept}
    for _ in job.usage.references:  # A setting may refer to one that refers to a swept one.
        varying |= {key for key, others in job.usage.references.items() if others & varying}
    if job.choices["task"] in _TASKS and not varying & {"task", "method", "experiment"}:
        _check_settings(job, varying)
        if runs_here:  # A cluster's nodes may have files that this machine lacks.
            _check_files(job, varying)


def _check_settings(job: Job, varying: set[str]) -> None:
    task, groups = job.choices["task"], _groups_of(varying)
    for group in {*method_groups(), "runtime"} & job.config.keys() - varying:
        if not (names_weights(job) and group in STORED_GROUPS):  # Only they know their parts.
            _check_values(job, group, varying)
    if task != "export" and "trainer" not in groups:
        check_trainer(job)
    if task in ("train", "vae") and "data" not in groups:
        data = data_settings(job)
        if task == "train":
            data.check_batch(ranks=1)
        _check_values(job, "data", varying)
    if task in RESUMABLE_TASKS and "benchmark" not in groups:
        checked_protocol("benchmark", job.config["benchmark"])
        _check_values(job, "benchmark", varying)
        if task == "train":
            epochs_between_scores(job)
    if not (names_weights(job) or groups & {"tracker", "checkpoint"}):
        _check_tracker(job)


def _check_files(job: Job, varying: set[str]) -> None:
    """Open sotlab's own readers, which keep an index of anything that is slow to read again."""
    task, groups, job = job.choices["task"], _groups_of(varying), _unread_copy(job)

    def is_fixed(group: str) -> bool:
        is_ours = str(job.config[group].get("_target_")).startswith("sotlab.")
        return is_ours and is_chosen(job, group) and group not in groups

    if job.config["checkpoint"] is not None and task != "vae" and "checkpoint" not in groups:
        existing_checkpoint(job.config["checkpoint"])
    is_scored = task in RESUMABLE_TASKS and job.choices["benchmark"] != "held_out"
    with console.muted():  # The task opens them again, and prints their notices then.
        if task in ("train", "vae") and is_fixed("data"):
            open_videos(job)
        if is_scored and is_fixed("benchmark"):
            open_benchmark(job)


def _groups_of(keys: set[str]) -> set[str]:
    return {key.partition(".")[0] for key in keys}


def _unread_copy(job: Job) -> Job:
    """Return a job on which reading a setting does not count for the real one."""
    return replace(job, usage=Usage(job.usage.references))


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
    """Refuse the settings of a method's groups that nothing takes, or that are switched off."""
    idle, causes = set(method_groups()) - set(STORED_GROUPS), {}
    waiting = {"train": ["model"], "vae": ["vae"]}.get(job.choices["task"], [])
    while waiting:
        idle.discard(group := waiting.pop())
        node = job.config.get(group) or {}
        parameters = parameters_in_source(target := str(node.get("_target_")))
        if parameters is None and group not in ("optimizer", "schedule"):
            return  # A plug-in may take any of them.
        waiting += idle & set(parameters or ())
        for name, cause in switched_off(switches_in_source(target), group, node).items():
            causes[f"{group}.{name}" if name in node else name] = cause
    job = _unread_copy(job)
    for key in (job.config.keys() | job.choices.keys()) - idle:
        job.usage.mark(key, job.config.get(key))
    for key, cause in causes.items():
        job.usage.mark_idle(key, cause)
    for key, refusal in job.unread().items():
        require(key.partition(".")[0] not in idle and key not in job.usage.idle, refusal)
