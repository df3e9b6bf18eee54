"""A row's name says how it departs from the paper, wherever a table or a figure is taken."""

from collections.abc import Mapping
from typing import Any

from sotlab.config.job import Job
from sotlab.config.overrides import within
from sotlab.core.settings import Settings, override_key
from sotlab.papers.description import Paper
from sotlab.runs.identity import anywhere, flat_settings, recorded_identity

# These are the user's to choose under any recipe.
_FREE = ("task", "seed", "name", "benchmark", "runtime")
_TOY_DATA = ("data", "generated")


def row_name(paper: Paper, unchanged: Paper, key: str, dry_run: Job) -> str:
    name, namesake = paper.contenders[key].name, unchanged.contenders.get(key)
    marks = []
    if namesake and namesake.name == name and _departs(dry_run, unchanged.recipe(key)):
        marks.append("changed")
    elif paper.variant and paper.is_trained(key):
        marks.append(paper.variant)
    if paper.contenders[paper.owner(key)].checkpoint:
        marks.append("given weights")
    elif paper.is_trained(key) and training_source(_read_settings(dry_run)) == _TOY_DATA:
        marks.append("toy data")
    return name + (f" ({', '.join(marks)})" if marks else "")


def training_source(settings: Mapping[str, Any]) -> tuple[str, str]:
    """Return the group and the option that a run learnt from. A method may bring its own images."""
    roots = (key.removesuffix(".root") for key in settings if key.endswith(".root"))
    own = (one for one in roots if one in settings and one not in ("data", "benchmark"))
    group = next(own, "data")
    return group, settings[group]


def _departs(dry_run: Job, recipe: list[str]) -> bool:
    """Compare the values that were read, since a setting may repeat a default or have no effect."""
    if checkpoint := within(dry_run.overrides, "checkpoint"):
        tracker = [one for one in within(recipe, "tracker") if one in dry_run.overrides]
        recipe = tracker + checkpoint
    videos = [one for one in dry_run.overrides if override_key(one) == "data"]
    papers = dry_run.step([*recipe, *videos])
    expected = flat_settings(papers.config, papers.choices)
    actual = anywhere(recorded_identity(_read_settings(dry_run), {}))
    return any(
        expected.get(key) != value for key, value in actual.items() if not within([key], *_FREE)
    )


def _read_settings(dry_run: Job) -> Settings:
    settings = flat_settings(dry_run.config, dry_run.choices)
    return {key: value for key, value in settings.items() if dry_run.usage.reads(key)}
