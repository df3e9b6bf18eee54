"""A name that runs share exactly if they differ in nothing but their seed."""

import json
from pathlib import PurePath
from typing import Any

from sotlab.core.digests import text_digest
from sotlab.runs.experiment import Experiment
from sotlab.runs.identity import is_named_in_arm
from sotlab.runs.spec import RunSpec

_RECIPES = ("experiment", "method")


def arm_name(record: dict[str, Any], run: RunSpec) -> str:
    """Name the recipe and what the command changes in it. A digest stands for all the rest."""
    experiment = Experiment.of(record, run.config).after(record.get("origin"))
    settings, changed = experiment.settings, sorted(set(experiment.asked) - run.restated())
    recipe = _RECIPES if settings["task"] == "train" else ()
    words = [
        f"{key}={_shown(settings[key])}"
        for key in dict.fromkeys([*recipe, *changed])
        if key in settings and (key in _RECIPES or is_named_in_arm(key))
    ]
    # Scores on different videos must not be averaged.
    protocol = run.config.get("benchmark", {}).get("protocol")
    scored_on = record["fingerprints"].get("benchmark"), protocol
    digest = text_digest([json.dumps([experiment.identity, scored_on], sort_keys=True)])
    return " ".join([*words, f"#{digest[:5]}"])


def _shown(value: object) -> str:
    """Shorten a path to its end."""
    return "/".join(PurePath(value).parts[-3:]) if isinstance(value, str) else json.dumps(value)
