"""Lets an interrupted run continue in the precision that it began in, on any hardware."""

from dataclasses import replace

from sotlab.config.checkpoints import merged
from sotlab.config.job import Job
from sotlab.runs.folder import first_result
from sotlab.runs.identity import PRECISION_SETTINGS
from sotlab.runs.reading import is_finished, is_run
from sotlab.runs.record import read_record

_CHOICES = ("32-true", "bf16-mixed", "16-mixed")


def with_recorded_precision(job: Job) -> Job:
    """Replace `auto`. A finished run is no result for other hardware, which a dry run lacks."""
    is_begun = is_run(job.folder) and first_result(job.folder)
    if not is_begun or (is_finished(job.folder) and not job.is_dry_run):
        return job
    config, recorded = job.config, read_record(job.folder).get("precision", {})
    for work, setting in PRECISION_SETTINGS.items():
        group = setting.partition(".")[0]
        if config[group].get("precision") == "auto" and recorded.get(work) in _CHOICES:
            config = merged(config, {group: {"precision": recorded[work]}})
    return replace(job, config=config)
