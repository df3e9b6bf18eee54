"""--version and --help. A setting's explanation is its comment in the config files."""

import json
import re
import shutil
import textwrap
from collections.abc import Iterator
from importlib import metadata
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from omegaconf import DictConfig, OmegaConf

from sotlab.cli.arguments import first_value, rewritten
from sotlab.config.composing import compose
from sotlab.config.options import BUILT_IN
from sotlab.core.settings import flatten

_SETTING = re.compile(r"( *)(\w+):(.*?)(?: # (.*))?")
_KEY_WIDTH, _LONGEST_VALUE = 29, 12
_BENCHMARK = "benchmark=otb benchmark.root=DIR"
_SCORING = "benchmark.root benchmark.targets benchmark.protocol name report.enabled"
_MAIN_GROUPS = ("method", "experiment", "tracker", "data", "benchmark")


class _Task(NamedTuple):
    purpose: str
    example: str
    groups: str = ""
    settings: str = ""
    """Those of other files that matter most to it. Its own file's are always shown."""


_TASKS = {
    "train": _Task(
        "Train a tracker and score it. -m sweeps over lists of values",
        "-m method=siamfc loss=logistic,triplet seed=0,1,2",
        "method experiment data loss backbone",
        "data.root trainer.max_epochs data.pairs_per_epoch optimizer.lr augment.ratio "
        "vae.latent_dim seed wandb.mode",
    ),
    "evaluate": _Task(
        "Run a tracker on a benchmark",
        f"checkpoint=FILE {_BENCHMARK}",
        "tracker benchmark",
        f"checkpoint {_SCORING} wandb.mode",
    ),
    "track": _Task(
        "Follow objects through your own video",
        "video=clip.mp4 box=[120,80,40,60]",
        "tracker",
        "checkpoint",
    ),
    "score": _Task("Score saved boxes", f"results=DIR {_BENCHMARK}", "benchmark", _SCORING),
    "report": _Task(
        "Compare runs on one page",
        "runs=[DIR,DIR]",
        "benchmark",
        "benchmark.root sweep.baseline sweep.names sweep.margin report.max_targets",
    ),
    "paper": _Task(
        "Repeat a paper's tables and figures",
        f"paper=zhang2020_cpu data=vid data.root=DIR {_BENCHMARK}",
        "paper data",
        "data.root benchmark.root seed",
    ),
    "check": _Task(
        "List a data set's defects",
        "data=vid data.root=DIR",
        "data benchmark",
        "data.root benchmark.root",
    ),
    "export": _Task(
        "Write a checkpoint as ONNX", "checkpoint=FILE", "data", "checkpoint data.root"
    ),
    "vae": _Task(
        "Train the VAEs of hard positives alone",
        "data=vid data.root=DIR",
        "vae data",
        "data.root data.max_videos vae.latent_dim vae.shared seed",
    ),
    "dashboard": _Task(
        "Save a W&B workspace and report",
        "wandb.group=SWEEP",
        settings="wandb.project wandb.entity wandb.group",
    ),
    "speed": _Task("Time tracking and training", _BENCHMARK, "experiment runtime", "checkpoint"),
    "davis": _Task("Convert DAVIS 2016 to the VID layout", "source=DIR output_dir=DIR"),
}
# A group's setting is explained in the file of its usual option.
_USUAL = {
    "data": "vid",
    "benchmark": "otb",
    "trainer": "default",
    "optimizer": "muon",
    "augment": "none",
    "vae": "paper",
}


def asked_for_text(arguments: list[str]) -> str | None:
    """Return the version or the help, if the command asks for either."""
    if not {"--version", "--help", "-h"} & set(arguments):
        return None
    version = f"sotlab {metadata.version('sotlab')}"
    if "--version" in arguments:
        return version
    pairs = list(
        pairwise(part for one in arguments for part in re.split("(?<=^--config-dir)=", one))
    )
    folders = [Path(one).absolute() for flag, one in pairs if flag in ("--config-dir", "-cd")]
    words = [one for one in rewritten(arguments) if "=" in one and not one.startswith("-")]
    if not words:
        return "\n".join([f"{version}: single-object tracking experiments.", *_overview(folders)])
    config = compose(map(first_value, words), folders)
    return "\n".join(_task_help(config.hydra.runtime.choices["task"], config, folders))


def _overview(folders: list[Path]) -> Iterator[str]:
    yield from ("", "  sotlab [-m] [task=TASK] [GROUP=OPTION ...] [SETTING=VALUE ...]", "")
    yield "Alone, it runs the demo on generated videos. The tasks, of which train is the default:"
    yield from (_row(name, task.purpose) for name, task in _TASKS.items())
    yield from ("", "The main groups, and their options:")
    yield from (_options(group, folders) for group in _MAIN_GROUPS)
    groups = {file.parent.name for one in (BUILT_IN, *folders) for file in one.glob("*/*.yaml")}
    yield _row("Further groups", ", ".join(sorted(groups - {*_MAIN_GROUPS, "task"})))
    yield from ("", "For a task's settings: sotlab task=TASK --help")


def _task_help(name: str, config: DictConfig, folders: list[Path]) -> Iterator[str]:
    task, values = _TASKS.get(name, _Task(name, "")), dict(flatten(OmegaConf.to_container(config)))
    yield from (f"{task.purpose}.", "", f"  sotlab task={name} {task.example}", "", "Settings:")
    files = (one / f"task/{name}.yaml" for one in (BUILT_IN, *folders))
    texts = {
        key: text for key, text in _explanations(next(filter(Path.is_file, files))).items() if text
    }
    general = _explanations(BUILT_IN / "config.yaml")
    for key in task.settings.split() + ([] if name == "dashboard" else ["output_dir"]):
        group, _, inner = key.partition(".")
        texts[key] = (
            general.get(key) or _explanations(BUILT_IN / f"{group}/{_USUAL[group]}.yaml")[inner]
        )
    for key, text in texts.items():
        value = json.dumps(values[key]).strip('"') if key in values else "???"
        yield _row(key if value == "???" or len(value) > _LONGEST_VALUE else f"{key}={value}", text)
    if task.groups:
        yield from ("", "Groups, and their options:")
        yield from (_options(group, folders) for group in task.groups.split())
    yield from ("", "For all settings and their values, put --cfg job in the place of --help.")


def _explanations(file: Path) -> dict[str, str]:
    """Return the comment at the end of each setting's line, by its dotted key."""
    path: list[str] = []
    found = {}
    for line in file.read_text(encoding="utf-8").splitlines():
        if match := _SETTING.fullmatch(line):
            path[len(match[1]) // 2 :] = [match[2]]
            is_required = match[3].strip() == "???" and file.parent.name == "task"
            found[".".join(path)] = f"Required. {match[4]}" if is_required else match[4] or ""
    return found


def _options(group: str, folders: list[Path]) -> str:
    names = {file.stem for one in (BUILT_IN, *folders) for file in one.glob(f"{group}/*.yaml")}
    return _row(group, ", ".join(sorted(names)))


def _row(key: str, text: str) -> str:
    width = min(shutil.get_terminal_size((100, 24)).columns, 120)
    start = f"  {key} ".ljust(_KEY_WIDTH)
    return textwrap.fill(text, width, initial_indent=start, subsequent_indent=" " * _KEY_WIDTH)
