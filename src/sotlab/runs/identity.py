"""All that decides a run's result. Two runs with one identity are the same experiment."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from itertools import islice
from pathlib import Path
from pkgutil import resolve_name

from sotlab.core.code_digests import trace_code
from sotlab.core.digests import file_digest, text_digest
from sotlab.core.settings import Settings, flatten

PLACEMENT = ("accelerator", "devices", "num_nodes", "strategy")
"""These trainer settings say where the work is done."""

PRECISION_SETTINGS = {"training": "trainer.precision", "tracking": "runtime.precision"}

# These say where things are, who hears of them, and how fast they go. Data and weights count by
# their fingerprints, and an experiment or a method by the settings that it makes.
_INCIDENTAL = re.compile(
    r"(output_dir|cache_dir|checkpoint|trained|experiment|method|wandb|report|sweep|hydra|(trainer\.)?logger"
    r"|.*\.(root|_target_)|data\.(.*\.)?(masks|annotations)|benchmark\.(targets|also)|data\.(workers|cache_mb)"
    r"|runtime\.processes|trainer\.(enable_\w+|log_every_n_steps))(\..*)?"
)
_FINGERPRINTED = {
    "train": "the training videos",
    "val": "the held-out videos",
    "benchmark": "the benchmark's targets",
    "images": "the training images",
    "train_frames": "the training frames",
    "val_frames": "the held-out frames",
    "benchmark_frames": "the benchmark's frames",
}
# The code of these cannot change a box, or else their fingerprints would show it.
_WITHOUT_CODE = ("data", "benchmark", "logger")
_LIBRARIES = ("torch.", "lightning.", "albumentations.")
_MAX_FOLDER_FILES = 10_000


def is_incidental(key: str) -> bool:
    return bool(_INCIDENTAL.fullmatch(key))


def is_placement(key: str) -> bool:
    return key == "trainer" or key.removeprefix("trainer.") in PLACEMENT


def is_named_in_arm(key: str) -> bool:
    """Tell whether a setting that the user has changed belongs in the name of the run's arm."""
    is_silent = key.partition(".")[0] in ("seed", "task", "benchmark") or is_placement(key)
    return key == "checkpoint" or not (is_silent or is_incidental(key))


def anywhere(identity: Settings, swept: Iterable[str] = ()) -> Settings:
    """Leave out the devices, unless a sweep compares them."""
    if any(map(is_placement, swept)):
        return identity
    return {key: value for key, value in identity.items() if not is_placement(key)}


def flat_settings(config: Settings, choices: Mapping[str, str]) -> Settings:
    """Return each group's option, and each setting by its dotted key."""
    return {**choices, **dict(flatten(config))}


def recorded_identity(settings: Settings, fingerprints: Mapping[str, object]) -> Settings:
    """Return the part of an identity that needs no code to be at hand."""
    identity = {key: value for key, value in settings.items() if not is_incidental(key)}
    return identity | {
        _FINGERPRINTED.get(key, f"the {key}"): one for key, one in fingerprints.items()
    }


def identity_of(
    config: Settings, choices: Mapping[str, str], fingerprints: Mapping[str, object]
) -> Settings:
    """Return a run's identity. Keys are worded for a message, and "the ..." holds a digest."""
    identity = recorded_identity(flat_settings(config, choices), fingerprints)
    for group, node in config.items():
        leaves = dict(flatten({group: node}, into_lists=True))
        targets = [one for key, one in leaves.items() if key.endswith("._target_")]
        if group in _WITHOUT_CODE or not targets:
            continue
        own = [target for target in targets if not target.startswith(_LIBRARIES)]
        sources, versions = trace_code(
            *(module for target in own for module in _modules_of(target))
        )
        identity[f"the code of the {group}"] = text_digest(
            [*targets, *map(str, sorted(sources.items()))]
        )
        identity |= {f"{library}'s version": version for library, version in versions.items()}
        # A plug-in may load weights of its own. A callback's files are more often its output.
        is_plug_in = group != "callbacks" and not all(one.startswith("sotlab.") for one in own)
        for key, value in leaves.items():
            may_be_path = isinstance(value, str) and (is_plug_in or key.endswith(".weights"))
            if may_be_path and (digest := _path_digest(value, config["output_dir"])):
                identity[f"the file in {key}"] = digest
    # A setting may name the run's own folder, which differs between the seeds of an arm.
    folder = json.dumps(config["output_dir"])[1:-1]
    as_read_back: Settings = json.loads(
        json.dumps(identity, default=str).replace(f"{folder}/", "./").replace(f'"{folder}"', '"."')
    )
    return as_read_back


def differences(earlier: Settings, present: Settings) -> list[str]:
    return [
        key if key.startswith("the ") else f"{key} ({earlier.get(key)}, now {present.get(key)})"
        for key in earlier | present
        if earlier.get(key) != present.get(key)
    ]


def _modules_of(target: str) -> list[str]:
    """Name the module in a target's path, and the one that defines it, which may be another."""
    named = target.rpartition(".")[0]
    return [named, getattr(resolve_name(target), "__module__", None) or named]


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
