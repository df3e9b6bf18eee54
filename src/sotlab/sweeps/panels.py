"""The panels of a W&B dashboard. Each is shown only if some run has logged what it needs."""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import wandb_workspaces.reports.v2 as wr

from sotlab.runs.result_log import RESULT, SCORE
from sotlab.training.run_logger import CURVE_AXES, EPOCH, STEP

# The range of a few seeds says more than their standard deviation, and duplicates do not move it.
_BY_ARM: dict[str, Any] = {
    "groupby": wr.Config("arm"),
    "groupby_aggfunc": "mean",
    "groupby_rangefunc": "minmax",
}


class Logged(NamedTuple):
    keys: Collection[str]
    """Those of the runs' summaries."""
    numbers: Collection[str]
    """The numeric settings that the score is plotted against."""
    benchmarks: Collection[str]
    """The prefixes of the scores that are logged each epoch."""


def sections(logged: Logged) -> dict[str, list[Any]]:
    """Return the sections that have any panel, by title."""
    keys = sorted(logged.keys)
    every = {
        "Verdicts": [
            *_tables(keys, *(key for key in keys if key.startswith("answer/"))),
            *_media(
                keys, *(key for key in keys if key.startswith("pictures/") and "-arms-" in key)
            ),
        ],
        "Scores": [
            *_bars(keys, SCORE),
            *_lines(keys, EPOCH, *(f"{name}/success_auc" for name in logged.benchmarks)),
            *(
                wr.ScatterPlot(title=f"Score against {name}", x=wr.Config(name), y=SCORE)
                for name in logged.numbers
                if SCORE in keys
            ),
        ],
        "Curves": list(_curves(keys)),
        "Targets and failures": [
            *_tables(keys, *(f"{RESULT}/{one}" for one in ("attributes", "targets", "failures"))),
            *_media(keys, f"{RESULT}/videos"),
        ],
        "Training": [
            *_lines(keys, STEP, "train/loss", "train/mean_loss", "train/rate"),
            *_media(keys, "pictures/pairs", "pictures/responses", "pictures/patches"),
        ],
        "VAE": [
            *_media(keys, "pictures/vae-samples", "pictures/vae-reconstructions"),
            *_lines(keys, "vae/step", "vae/reconstruction", "vae/kl"),
        ],
        "Speed": [
            *_bars(keys, f"{RESULT}/fps", f"{RESULT}/batch_fps"),
            *_lines(keys, STEP, "train/pairs_per_second", "train/waiting_share"),
        ],
    }
    return {title: panels for title, panels in every.items() if panels}


def _lines(keys: list[str], x: str, *wanted: str) -> Iterator[Any]:
    return (wr.LinePlot(title=key, x=x, y=[key], **_BY_ARM) for key in wanted if key in keys)


def _bars(keys: list[str], *wanted: str) -> Iterator[Any]:
    return (wr.BarPlot(title=key, metrics=[key], **_BY_ARM) for key in wanted if key in keys)


def _tables(keys: list[str], *wanted: str) -> Iterator[Any]:
    for key in filter(keys.__contains__, wanted):
        yield wr.WeavePanelSummaryTable(table_name=key, layout=wr.Layout(w=24, h=9))


def _media(keys: list[str], *wanted: str) -> Iterator[Any]:
    for key in filter(keys.__contains__, wanted):
        yield wr.MediaBrowser(title=key, media_keys=[key], layout=wr.Layout(w=12, h=9))


def _curves(keys: list[str]) -> Iterator[Any]:
    """W&B's line preset draws one line for each run."""
    for kind, axis in CURVE_AXES.items():
        if (table := f"{RESULT}/{kind}_curve_table") in keys:
            yield wr.CustomChart(
                query={"summaryTable": {"tableKey": table}, "_defaultColorIndex": []},
                chart_name="wandb/line/v0",
                chart_fields={"x": axis, "y": kind},
                chart_strings={"title": kind.capitalize()},
                layout=wr.Layout(w=12, h=9),
            )
