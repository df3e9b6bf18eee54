"""A name that runs share exactly if they differ in nothing but their seed."""

import json
from pathlib import PurePath
from typing import Any

from sotlab.core.digests import text_digest
from sotlab.core.settings import Settings
from sotlab.runs.experiment import Experiment
from sotlab.runs.identity import is_incidental, is_placement

_NAMING = ("experiment", "method", "checkpoint")
_SILENT = ("seed", "task")
_LONGEST = 80


def arm_name(record: dict[str, Any], config: Settings) -> str:
    """Name the swept settings, or else the typed ones. A digest stands for all the rest."""
    experiment = Experiment.of(record, config).after(record.get("origin"))
    swept = record.get("swept", {}).keys() - {"seed", "trained"}
    words = [
        f"{key}={_shown(experiment.settings[key])}"
        for key in sorted(swept or set(experiment.asked))
        if key in experiment.settings and key not in _SILENT
        if key in (*_NAMING, *swept) or not (is_incidental(key) or is_placement(key))
    ]
    # Scores on different videos must not be averaged.
    scored_on = record["fingerprints"].get("benchmark"), config.get("benchmark", {}).get("protocol")
    digest = text_digest([json.dumps([experiment.identity, scored_on], sort_keys=True)])
    return f"{' '.join(words)[:_LONGEST]} #{digest[:5]}".lstrip()


def _shown(value: object) -> str:
    """Shorten a path to its end."""
    return "/".join(PurePath(value).parts[-3:]) if isinstance(value, str) else json.dumps(value)
