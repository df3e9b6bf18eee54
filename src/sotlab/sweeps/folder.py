"""The names of a sweep's job folders, and which command may resume in a used one."""

import re
import shlex
from pathlib import Path

from sotlab.core.digests import text_digest
from sotlab.core.errors import listing, require
from sotlab.core.files import read_json, write_json
from sotlab.core.run_files import RecordFile
from sotlab.core.settings import Settings, override_key
from sotlab.runs.folder import first_result, refuse_used_folder
from sotlab.runs.identity import is_placement
from sotlab.sweeps.values import as_typed

FORMAT_VERSION = 1
RESUMABLE_TASKS = ("train", "evaluate")
"""Only these can tell whether a finished job is still the one that is asked for."""

_PLAIN_VALUE = re.compile(r"[\w.+-]{1,40}")
_LONGEST_NAME = 200
_FREE_TO_CHANGE = re.compile(
    r"output_dir|cache_dir|(wandb|report|logger)(\..*)?|data\.(workers|cache_mb)|trainer\.enable_\w+"
    r"|runtime\.processes"
    r"|(runtime|trainer)\.precision"  # Each job compares the one that it comes to use.
    r"|sweep(\.(?!measure|frames).*)?"  # The measure is fixed before any result is known.
)


def job_name(values: Settings) -> str:
    """Name a job's folder by its swept values, as in loss=triplet,augment.ratio=5,seed=0."""
    words = (f"{key}={_for_a_name(as_typed(value))}" for key, value in values.items())
    name = ",".join(words).replace("/", ".") or "run"
    if len(name.encode()) <= _LONGEST_NAME:
        return name
    return f"{name.encode()[:_LONGEST_NAME].decode(errors='ignore')}-{text_digest([name])[:6]}"


def _for_a_name(value: str) -> str:
    if _PLAIN_VALUE.fullmatch(value):
        return value
    tail = re.sub(r"[^\w.+-]+", "_", value.rstrip("/").rpartition("/")[2])[-30:]
    return f"{tail}-{text_digest([value])[:6]}"


def _is_binding(override: str) -> bool:
    key = override_key(override)
    return not (_FREE_TO_CHANGE.fullmatch(key) or is_placement(key))


def claim_sweep_folder(folder: Path, task: str, swept: list[str], fixed: list[str]) -> None:
    """Claim the folder before Hydra writes to it. A used one lets a sweep only resume or grow."""
    path = folder / RecordFile.SWEEP
    settings = set(filter(_is_binding, fixed))
    if not (path.exists() and task in RESUMABLE_TASKS):
        refuse_used_folder(folder)
    elif first_result(folder):
        earlier = read_json(path, FORMAT_VERSION)
        binding = filter(_is_binding, earlier["fixed"])
        still_fixed = {one for one in binding if override_key(one) not in swept}
        changed = sorted(still_fixed ^ settings)
        changed += [f"no longer sweeping {key}" for key in earlier["swept"] if key not in swept]
        require(
            not changed,
            f"{folder} holds a sweep that differs in {listing(changed)}. It is not "
            "overwritten. Choose another output_dir. To take over the runs that are the same, add "
            f"{shlex.quote(f'sweep.reuse={folder}')}",
        )
    write_json(path, {"format_version": FORMAT_VERSION, "swept": swept, "fixed": sorted(settings)})
