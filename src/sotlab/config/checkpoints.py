"""How a checkpoint's stored parts enter a job's config, and what a job stores of its own."""

import copy
import os
import re
from dataclasses import replace
from typing import Any

from sotlab.config.component import Component, is_hydra_key, nested_targets, parameters_of
from sotlab.config.job import Job
from sotlab.config.options import STORED_GROUPS, read_built_in
from sotlab.core.errors import SotlabError, require
from sotlab.core.settings import Settings, flatten
from sotlab.runs.checkpoints import Checkpoint, StoredPart

_EXPORTED = {
    "backbone": {"_target_": "sotlab.runtime.onnx.backbone.OnnxBackbone"},
    "network": {"_target_": "sotlab.runtime.onnx.network.OnnxNetwork"},
}
_SOURCE_KEY = re.compile(
    "weights|model|arch|pretrained|checkpoint|ckpt|repo|hub|url|host|path|file|dir|folder|root"
)


def with_checkpoint(job: Job) -> Job:
    """Merge `checkpoint=` into the config. Only what the user gave wins over it."""
    if (checkpoint := _checkpoint_for(job)) is None:
        return job
    config, choices, optional = copy.deepcopy(job.config), dict(job.choices), set(job.optional)
    for group in filter(checkpoint.parts.__contains__, STORED_GROUPS):
        stored = checkpoint.parts[group]
        choices[group], files = _option_for(job, checkpoint, group)
        given = _given_settings(job, group)
        component = Component(group, merged(files.pop(group), given))
        if group == "tracker" and not component.takes("network"):
            require(
                "tracker" in job.given,
                f"{checkpoint.path} names tracker={stored.name}, which takes no trained weights. "
                "Name another checkpoint, or that tracker without one.",
            )
            return job
        if choices[group] == stored.name:
            own = _is_built_in(component, stored.name) or checkpoint.holds_as_graph(group)
            settings = _trusted_settings(checkpoint, component, given, own)
            component = Component(group, merged(merged(component.config, settings), given))
        config[group] = component.config
        # An option's file may also set other groups' values, as naming it would.
        for other in files.keys() - set(STORED_GROUPS):
            config[other] = merged(config[other] | files[other], _given_settings(job, other))
            optional |= {f"{other}.{key}" for key in files[other]} - job.given
    return replace(job, config=config, choices=choices, optional=optional, checkpoint=checkpoint)


def stored_parts(job: Job) -> dict[str, StoredPart]:
    """Describe the parts that the job has built, without any import path."""
    parts = {}
    for group in filter(job.usage.reads, STORED_GROUPS):
        component, name = job.component(group), job.choices[group]
        built_in, settings = _is_built_in(component, name), _without_hydra_keys(component.settings)
        settings = _without_weights(settings) if built_in else settings
        parts[group] = StoredPart(
            name=name, built_in=built_in, settings=settings, classes=_classes(component)
        )
    return parts


def _checkpoint_for(job: Job) -> Checkpoint | None:
    """Read the named checkpoint, or else the tracker's own, unless the job trains a network."""
    if job.config["checkpoint"] is not None:
        return Checkpoint.read(job.config["checkpoint"])
    path = getattr(job.component("tracker").target, "default_checkpoint", None)
    if path is None or job.choices["task"] == "train":
        return None
    checkpoint = Checkpoint.read(path)
    if any(_is_changed_by_a_file(job, group, checkpoint) for group in ("network", "backbone")):
        return None
    # The tracker's file has its defaults, whatever they were when the weights were made.
    return replace(
        checkpoint, parts={k: one for k, one in checkpoint.parts.items() if k != "tracker"}
    )


def _is_changed_by_a_file(job: Job, group: str, checkpoint: Checkpoint) -> bool:
    """Tell whether an experiment describes another size of the stored part."""
    stored = checkpoint.parts.get(group)
    if stored is None or job.choices[group] != stored.name:
        return False
    chosen = job.config[group]
    return any(
        chosen.get(key) != value and f"{group}.{key}" not in job.given
        for key, value in stored.settings.items()
    )


def _option_for(job: Job, checkpoint: Checkpoint, group: str) -> tuple[str, Settings]:
    """Return the name of the option to use, and what its file sets, by group."""
    stored, chosen = checkpoint.parts[group], job.choices[group]
    if checkpoint.holds_as_graph(group):
        require(group not in job.given, f"{checkpoint.path} holds its {group}. Remove {group}=.")
        return stored.name, {group: _EXPORTED[group]}
    is_named = group in job.given or ("method" in job.given and group != "backbone")
    if is_named or (chosen == stored.name and not _is_built_in(job.component(group), chosen)):
        return chosen, {group: job.component(group).config}
    if stored.built_in and (files := read_built_in(group, stored.name)):
        return stored.name, files
    raise SotlabError(
        f"{checkpoint.path} was trained with the plug-in {group} {stored.name!r}. Name its config "
        f"again: --config-dir DIR with {group}={stored.name} or its method= on the command line, "
        f"or {group}='DIR/{group}/{stored.name}.yaml' in load_tracker."
    )


def _trusted_settings(
    checkpoint: Checkpoint, component: Component, given: Settings, is_built_in: bool
) -> Settings:
    """Return the stored settings, unless the file would choose what is imported or opened."""
    group, stored = component.key, checkpoint.parts[component.key]
    classes, given_keys = _classes(component), dict(flatten(given, into_lists=True))
    # A checkpoint of 0.4 does not say which classes it was trained with.
    stored_classes = classes if stored.classes is None else stored.classes
    for key in stored_classes.keys() | classes.keys():
        trained = stored_classes.get(key)
        require(
            classes.get(key) == trained or f"{key}._target_" in given_keys,
            f"{checkpoint.path} was trained with {trained} as {group}.{key}, and the config has "
            f"{classes.get(key)}. Configure {group}.{key} as in training.",
        )
    present, parameters = dict(flatten(component.config, True)), parameters_of(component.target)
    for key, value in flatten(stored.settings, into_lists=True):
        require(
            not any(map(is_hydra_key, key.split("."))) and "${" not in str(value),
            f"{checkpoint.path} stores {group}.{key}, which is not a plain value. Restore it.",
        )
        is_choice = "Literal[" in str(getattr(parameters.get(key), "annotation", ""))
        is_known = is_built_in or is_choice or key in given_keys or value == present.get(key)
        require(
            is_known or not _may_name_a_source(key, value),
            f"{checkpoint.path} stores {group}.{key}={value!r}, which may name a file or a "
            "download. If you trust it, give that setting yourself, or put it in its config file.",
        )
    return _without_weights(stored.settings) if is_built_in else stored.settings


def _may_name_a_source(key: str, value: object) -> bool:
    """Take any text for a path or a model's name, unless it is a plain word under a plain key."""
    if not isinstance(value, str):
        return False
    return bool(_SOURCE_KEY.search(key) or re.search(r"[^\w+-]", value) or os.path.lexists(value))


def _is_built_in(component: Component, name: str) -> bool:
    files = read_built_in(component.key, name)
    return files is not None and files[component.key]["_target_"] == component.config["_target_"]


def _classes(component: Component) -> dict[str, str]:
    return {
        key: path.rpartition(".")[2] for key, path in nested_targets(component.settings).items()
    }


def _given_settings(job: Job, group: str) -> Settings:
    # An option of a nested group, such as network/head, gives that whole node.
    keys = {key.replace("/", ".") for key in job.given if re.match(f"{group}[./]", key)}

    def kept(node: Settings, prefix: str) -> Settings:
        return {
            name: value
            if f"{prefix}{name}" in keys or not isinstance(value, dict)
            else kept(value, f"{prefix}{name}.")
            for name, value in node.items()
            if any(f"{key}.".startswith(f"{prefix}{name}.") for key in keys)
        }

    return kept(job.config[group], f"{group}.")


def merged(base: Any, changes: Any) -> Any:
    if isinstance(base, dict) and isinstance(changes, dict):
        return base | {key: merged(base.get(key), value) for key, value in changes.items()}
    if isinstance(base, list) and isinstance(changes, list) and len(base) == len(changes):
        return list(map(merged, base, changes))
    return changes


def _without_hydra_keys(node: Any) -> Any:
    if isinstance(node, dict):
        return {key: _without_hydra_keys(one) for key, one in node.items() if not is_hydra_key(key)}
    return list(map(_without_hydra_keys, node)) if isinstance(node, list) else node


def _without_weights(settings: Settings) -> Settings:
    """Drop the place of the pretrained weights, since a checkpoint holds them itself."""
    return {key: value for key, value in settings.items() if key != "weights"}
