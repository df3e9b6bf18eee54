"""Refuses a setting that no job of a sweep would read, before any job starts."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import product
from pathlib import Path

from hydra.core.override_parser.types import IntervalSweep, Override, RangeSweep

from sotlab.config.job import Job
from sotlab.core.errors import SotlabError
from sotlab.core.settings import override_key

SWEEP_SECTIONS = ("sweep", "report", "wandb")
"""The sweep's summary reads these, whatever its jobs do."""


def jobs_of(overrides: Iterable[Override]) -> list[tuple[str, ...]]:
    """List each job's overrides, as Hydra's own sweeper will."""
    return list(product(*map(_words_of, overrides)))


def trials_of(overrides: Iterable[Override]) -> list[tuple[str, ...]]:
    """List some jobs of a search, which together have each of its choices."""
    values = [_words_of(one) if one.is_choice_sweep() else [_one_word(one)] for one in overrides]
    count = max(map(len, values), default=1)
    return [tuple(words[at % len(words)] for words in values) for at in range(count)]


def _one_word(override: Override) -> str:
    match override.value():
        case IntervalSweep(end=value) | RangeSweep(start=value):
            return f"{override.get_key_element()}={value}"
    return str(override.input_line)


def refuse_unread_in_sweep(jobs: list[tuple[str, ...]], folders: tuple[Path, ...]) -> None:
    """Dry-run the jobs until each setting has been read. As a rule, the first reads them all."""
    unread: dict[str, str] | None = None
    tried = set()
    for words in jobs:
        deciding = tuple(one for one in words if override_key(one) not in ("seed", *(unread or ())))
        if deciding in tried:
            continue
        tried.add(deciding)
        try:
            job = replace(Job.of_command(words, folders), is_planned=True).dry_run()
        except Exception:
            return  # The job will report its own error, and may be the one that reads them.
        job.take(*SWEEP_SECTIONS)
        unread = {
            key: text for key, text in job.unread().items() if unread is None or key in unread
        }
        if not unread:
            return
    for message in (unread or {}).values():
        raise SotlabError(message)


def _words_of(override: Override) -> list[str]:
    if not override.is_discrete_sweep():
        return [str(override.input_line)]
    return [f"{override.get_key_element()}={value}" for value in override.sweep_string_iterator()]
