"""A row's name says how it departs from the paper, wherever a table or a figure is taken."""

from typing import cast

from omegaconf import OmegaConf

from sotlab.tasks.identity import anywhere, recorded_identity, settings_in_force
from sotlab.tasks.job import Job
from sotlab.tasks.overrides import last_of_each
from sotlab.tasks.paper.description import Paper
from sotlab.tasks.parts import Settings


def row_name(paper: Paper, key: str, changed: bool, generated: bool) -> str:
    owner = paper.contenders[paper.owner(key)]
    marks = []
    if changed:
        marks.append("changed")
    elif paper.variant and owner.train and not owner.checkpoint:
        marks.append(paper.variant)
    if owner.checkpoint:
        marks.append("given weights")
    elif generated:
        marks.append("toy data")
    return paper.contenders[key].name + (f" ({', '.join(marks)})" if marks else "")


def differ(recipe: list[str], other: list[str]) -> bool:
    """By their values, since a setting may repeat a default or have no effect on the result."""
    return recipe != other and _in_force(recipe) != _in_force(other)


def _in_force(recipe: list[str]) -> Settings:
    job = Job.of_command(last_of_each(recipe))
    config = cast(Settings, OmegaConf.to_container(job.config))
    return anywhere(recorded_identity(settings_in_force({**config, "choices": job.choices}), {}))
