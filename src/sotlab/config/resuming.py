"""Lets an interrupted run continue in the precision that it began in, on any hardware."""

from dataclasses import replace

from sotlab.config.checkpoints import merged
from sotlab.config.job import Job
from sotlab.core.settings import Settings
from sotlab.runs.folder import first_result
from sotlab.runs.identity import PRECISION_SETTINGS
from sotlab.runs.reading import is_finished, is_run
from sotlab.runs.record import read_record

_CHOICES = ("32-true", "bf16-mixed", "16-mixed")


def record_to_continue(job: Job) -> Settings:
    """Return the record whose choices for the hardware hold, or else nothing.

    A finished run must not stand for one on other hardware. But a dry run only checks the rest.
    """
    is_begun = is_run(job.folder) and first_result(job.folder)
    continues = is_begun and (job.is_dry_run or not is_finished(job.folder))
    return read_record(job.folder) if continues else {}


def with_recorded_precision(job: Job) -> Job:
    config, recorded = job.config, record_to_continue(job).get("precision", {})
    for work, setting in PRECISION_SETTINGS.items():
        group = setting.partition(".")[0]
        if config[group].get("precision") == "auto" and recorded.get(work) in _CHOICES:
            config = merged(config, {group: {"precision": recorded[work]}})
    return replace(job, config=config)
