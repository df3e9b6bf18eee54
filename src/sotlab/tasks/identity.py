"""All that decides a run's result. Two runs with one identity are the same experiment."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from hydra.utils import get_object

from sotlab.core.code_digests import trace_code
from sotlab.core.digests import file_digest, text_digest
from sotlab.tasks.parts import LIBRARIES, Part, Settings

# Where things are, who hears of them, and how fast. Data and weights count by their fingerprints.
_INCIDENTAL = re.compile(
    r"(output_dir|cache_dir|checkpoint|experiment|wandb|report|sweep|swept|hydra|\w+\.root|.*\._target_"
    r"|benchmark\.targets|data\.(workers|cache_mb)|trainer\.(enable_\w+|log_every_n_steps))(\..*)?"
)
_PLACEMENT = re.compile(r"trainer(\.(accelerator|devices|num_nodes|strategy))?")
_FINGERPRINTED = {
    "train": "the training videos",
    "val": "the held-out videos",
    "benchmark": "the benchmark's targets",
    "checkpoint": "the checkpoint",
    "images": "the training images",
    "train_frames": "the training frames",
    "val_frames": "the held-out frames",
    "benchmark_frames": "the benchmark's frames",
}
_MAX_FOLDER_FILES = 10_000


def is_incidental(key: str) -> bool:
    return bool(_INCIDENTAL.fullmatch(key))


def is_placement(key: str) -> bool:
    """Which devices do the work. The batches and the steps are the same on any."""
    return bool(_PLACEMENT.fullmatch(key))


def anywhere(identity: Settings, swept: Iterable[str] = ()) -> Settings:
    """Without the devices, unless a sweep compares them."""
    if any(map(is_placement, swept)):
        return identity
    return {key: value for key, value in identity.items() if not is_placement(key)}


def settings_in_force(config: Settings) -> Settings:
    """A recorded config by dotted key, with each group's option, less what can have no effect."""
    values = {key: value for key, value in config.items() if key != "choices"}
    flat = {**config["choices"], **dict(_flattened(values))}
    if not flat.get("augment.ratio"):
        idle: tuple[str, ...] = ("vae", "augment.positives", "augment.control_blur")
    else:
        idle = ("vae",) if flat["augment.positives"] == "blur" else ("augment.control_blur",)
    if flat["task"] != "train":
        idle += ("trainer",)
    return {key: value for key, value in flat.items() if not {key, key.split(".")[0]} & {*idle}}


def recorded_identity(settings: Settings, fingerprints: Mapping[str, object]) -> Settings:
    """The part that needs no code to be at hand."""
    identity = {key: value for key, value in settings.items() if not is_incidental(key)}
    return identity | {_FINGERPRINTED[key]: digest for key, digest in fingerprints.items()}


def identity_of(
    config: Settings, parts: Iterable[Part], fingerprints: Mapping[str, object], engine: list[str]
) -> Settings:
    """`engine` names the modules that do the task's work, beside the parts.

    Keys are worded for a message. Those that start with "the" hold digests.
    """
    settings = settings_in_force(config)
    identity = recorded_identity(settings, fingerprints)
    code, named = {"sotlab": engine}, {}
    for part in parts:
        if part.group not in settings:
            continue
        own = dict(_flattened({part.group: part.components | part.settings}, into_lists=True))
        targets = [part.target, *(one for key, one in own.items() if key.endswith("._target_"))]
        ours = [target for target in targets if not target.startswith(LIBRARIES)]
        code[f"the {part.group}"] = [one for target in ours for one in _modules_of(target)]
        named[f"the {part.group}"] = targets
        # A plug-in may load weights of its own. Our own words, such as blur, are never paths.
        is_plug_in = not all(target.startswith(("sotlab.", *LIBRARIES)) for target in targets)
        for key, value in own.items():
            may_be_path = isinstance(value, str) and (is_plug_in or key.endswith(".weights"))
            if may_be_path and (digest := _path_digest(value, config["output_dir"])):
                identity[f"the file in {key}"] = digest
    for owner, modules in code.items():
        sources, versions = trace_code(*modules)
        lines = [*named.get(owner, ()), *map(str, sorted(sources.items()))]
        identity[f"the code of {owner}"] = text_digest(lines)
        identity |= {f"{library}'s version": version for library, version in versions.items()}
    as_read_back: Settings = json.loads(json.dumps(identity, default=str))
    return as_read_back


def differences(earlier: Settings, present: Settings) -> list[str]:
    return [
        key if key.startswith("the ") else f"{key} ({earlier.get(key)}, now {present.get(key)})"
        for key in earlier | present
        if earlier.get(key) != present.get(key)
    ]


def _flattened(node: Any, into_lists: bool = False, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        if isinstance(value, dict) or (into_lists and isinstance(value, list)):
            yield from _flattened(value, into_lists, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _modules_of(target: str) -> list[str]:
    """Name the module in a target's path, and the one that defines it, which may be another."""
    named = target.rpartition(".")[0]
    return [named, getattr(get_object(target), "__module__", None) or named]


def _path_digest(text: str, output_dir: str) -> str | None:
    path = Path(os.path.expanduser(text))
    if os.path.isfile(path):
        return file_digest(path)
    # Text that names a folder around the run does so by accident, and every run changes that one.
    around = (Path.cwd(), Path(output_dir).resolve())
    if not os.path.isdir(path) or any(one.is_relative_to(path.resolve()) for one in around):
        return None
    files = sorted(islice(filter(Path.is_file, path.rglob("*")), _MAX_FOLDER_FILES))
    return text_digest(f"{file} {file.stat().st_size} {file.stat().st_mtime_ns}" for file in files)
