"""Saves a W&B workspace and a W&B report for a project's runs, or for one sweep's."""

from collections import defaultdict
from collections.abc import Collection
from itertools import islice
from typing import Any

import wandb
import wandb_workspaces.reports.v2 as wr
import wandb_workspaces.workspaces as ws
from wandb.sdk.lib.service.service_connection import WandbApiFailedError

from sotlab.core.errors import SotlabError, require
from sotlab.core.settings import Settings, flatten
from sotlab.runs.result_log import RESULT, SCORE
from sotlab.sweeps.panels import Logged, sections
from sotlab.training.run_logger import EPOCH, STEP
from sotlab.training.wandb_run import short_name

_NEWEST_RUNS, _SHOWN_RUNS = 500, 100
_USUAL_AXES = ("augment.ratio", "vae.latent_dim")
_CURVE = "/success_curve_table"
_READING = (
    "Lines and bars are each arm's mean, and bands span its seeds. `score` is the headline score "
    "of each run's own report. Whether two arms differ is for the verdicts to say."
)


def save_dashboard(
    settings: Settings,
    group: str | None,
    agent_sweep: str | int | None = None,
    keys: Collection[str] = (),
) -> list[str]:
    """Save new views, and return a line with each one's link.

    `keys` were logged so recently that the server may not list them yet.
    """
    only = {"group": group and short_name(group), "sweep": agent_sweep}
    only = {key: str(value) for key, value in only.items() if value}
    try:
        api = wandb.Api()
        entity, project = settings["entity"] or api.default_entity, settings["project"]
        listed = api.runs(f"{entity}/{project}", only, order="-created_at", lazy=False)
        runs = [(run.config, run.summary_metrics) for run in islice(listed, _NEWEST_RUNS)]
        where = " ".join([f"{entity}/{project}", *(f"in the {k} {v}" for k, v in only.items())])
        require(
            bool(runs),
            f"W&B has no runs of {where}. Check the names, and `wandb sync` offline runs first.",
        )
        return _save(str(entity), project, only, _logged(runs, keys))
    except (wandb.Error, WandbApiFailedError, ValueError) as error:
        raise SotlabError(
            f"W&B did not save the dashboard: {str(error).rstrip('.')}. Check `wandb login`, "
            "wandb.entity and wandb.project, or try again later."
        ) from error


def _logged(runs: list[tuple[Settings, Settings]], recent: Collection[str]) -> Logged:
    keys = {*recent, *(key for _, summary in runs for key in summary)}
    values, swept = defaultdict(set), set(_USUAL_AXES)
    for config, _ in runs:
        # An agent's parameters are the dotted keys.
        swept |= {*config.get("swept", ()), *(key for key in config if "." in key)}
        for key, value in flatten(config):
            if type(value) in (int, float):
                values[key].add(value)
    numbers = [key for key in sorted(swept - {"seed"}) if len(values[key]) > 1]
    # What a training has curves of, it has scored by epoch.
    trainings = [summary for _, summary in runs if EPOCH in summary]
    names = {key.removesuffix(_CURVE) for one in trainings for key in one if key.endswith(_CURVE)}
    return Logged(keys, numbers, sorted(names - {RESULT}))


def _save(entity: str, project: str, only: Settings, logged: Logged) -> list[str]:
    # W&B refuses some characters in a view's name, and puts a report's title into its link.
    subject = " ".join(only.values()) or project
    title = "sotlab " + "".join(one if one.isalnum() and one.isascii() else "-" for one in subject)
    filters = " and ".join(_filter(key.capitalize(), value) for key, value in only.items())
    workspace = ws.Workspace(
        entity=entity,
        project=project,
        name=title[:100],
        sections=[
            ws.Section(name, panels, is_open=True) for name, panels in sections(logged).items()
        ],
        settings=ws.WorkspaceSettings(x_axis=STEP, max_runs=_SHOWN_RUNS),
        runset_settings=ws.RunsetSettings(
            filters=filters,
            order=[ws.Ordering(ws.Summary(SCORE), ascending=False)],
            pinned_columns=["config:arm.value", "config:seed.value", f"summary:{SCORE}"],
        ),
    )
    blocks: list[Any] = [wr.MarkdownBlock(_READING)]
    for name, panels in sections(logged).items():
        runs = wr.Runset(entity, project, filters=filters)
        blocks += [wr.H2(name), wr.PanelGrid([runs], hide_run_sets=True, panels=panels)]
    report = wr.Report(project, entity, title[:100], blocks=blocks, width="fluid")
    return [f"W&B workspace: {workspace.save().url}", f"W&B report: {report.save().url}"]


def _filter(column: str, value: str) -> str:
    """The library rewrites signs such as = even within quotes, and then parses it as Python."""
    escaped = "".join(f"\\U{ord(one):08x}" for one in value)
    return f"Metric('{column}') == '{escaped}'"
