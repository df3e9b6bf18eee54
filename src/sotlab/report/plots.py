"""Line plots: success and precision, a run frame by frame, and training epoch by epoch."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from sotlab.core.boxes import Floats
from sotlab.evaluation.comparison import Entry, TrainingLog
from sotlab.evaluation.failures import find_failures
from sotlab.evaluation.scores import (
    ERROR_THRESHOLDS,
    NORMALISED_THRESHOLDS,
    OVERLAP_THRESHOLDS,
    FrameMeasures,
)
from sotlab.report.style import DISTINCT_COLOURS, GREY, Pen, pens_for, short


class CurveKind(NamedTuple):
    field: str
    title: str
    score: str
    axis: str
    thresholds: Floats


SUCCESS = CurveKind("success", "Success", "success_auc", "Overlap threshold", OVERLAP_THRESHOLDS)
PRECISION = CurveKind(
    "precision", "Precision", "precision_20px", "Centre error threshold (px)", ERROR_THRESHOLDS
)
NORMALISED_PRECISION = CurveKind(
    "normalised_precision",
    "Normalised precision",
    "normalised_precision",
    "Centre error threshold (target sizes)",
    NORMALISED_THRESHOLDS,
)

_ERROR_TICKS = (0, 5, 20, 50, 100, 200, 400, 800, 1600)


def plot_curves(
    kind: CurveKind,
    title: str,
    entries: list[Entry],
    pens: Mapping[str, Pen],
    targets: list[str] | None = None,
) -> Figure:
    """The legend ranks the trackers by the curve's score, and names the ten best."""
    figure = Figure((4, 3.3))
    axes = figure.add_axes((0.135, 0.135, 0.83, 0.775))
    scores = {entry.name: entry.evaluation.scores(targets)[kind.score] for entry in entries}
    lines = []
    for rank, entry in enumerate(sorted(entries, key=lambda entry: -scores[entry.name])):
        curve = getattr(entry.evaluation.curves(targets), kind.field)
        colour, dash = pens[entry.name]
        label = f"[{scores[entry.name]:.3f}] {short(entry.name)}"
        order = 2 + 1 / (rank + 1)
        lines += axes.plot(kind.thresholds, curve, c=colour, ls=dash, label=label, zorder=order)
    axes.set(xlim=kind.thresholds[[0, -1]], ylim=(0, 1.01))
    axes.set(xlabel=kind.axis, ylabel="Share of frames", title=short(title, 54))
    axes.legend(handles=lines[:DISTINCT_COLOURS], loc="best")
    return figure


def plot_frames(
    title: str, numbers: np.ndarray, measures: Mapping[str, FrameMeasures], pens: Mapping[str, Pen]
) -> Figure:
    """Overlap and centre error frame by frame. A triangle marks where a target was lost."""
    figure = Figure((12, 2.9))
    overlap_axes = figure.add_axes((0.045, 0.27, 0.44, 0.63))
    error_axes = figure.add_axes((0.545, 0.27, 0.44, 0.63))
    lines = []
    for name, (overlap, error, _) in measures.items():
        colour, dash = pens[name]
        lines += overlap_axes.plot(numbers, overlap, c=colour, ls=dash, lw=1)
        error_axes.plot(numbers, error, c=colour, ls=dash, lw=1)
        if lost := [failure.lost_at for failure in find_failures(overlap)]:
            overlap_axes.plot(numbers[lost], [1.0] * len(lost), "v", c=colour, clip_on=False, ms=5)
    overlap_axes.set(ylim=(0, 1), ylabel="Overlap", title=f"{short(title)}: overlap")
    error_axes.set(ylabel="Pixels", title=f"{short(title)}: centre error")
    errors = np.concatenate([one.error for one in measures.values()])
    _use_root_scale(error_axes, top=1.05 * np.nanmax(errors, initial=25))
    for axes, threshold in ((overlap_axes, 0.5), (error_axes, 20)):
        axes.axhline(threshold, c=GREY, lw=0.6, ls=":")
        axes.set_xlabel("Frame")
        axes.margins(x=0)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    figure.legend(lines, list(map(short, measures)), loc="lower center", ncols=5, borderaxespad=0)
    return figure


def plot_training(log: TrainingLog) -> Figure:
    figure = Figure((12, 2.8))
    loss_axes = figure.add_axes((0.055, 0.16, 0.42, 0.73))
    score_axes = figure.add_axes((0.555, 0.16, 0.42, 0.73))
    pens = pens_for(log.series)
    for name, values in log.series.items():
        axes = loss_axes if name == "Training loss" else score_axes
        axes.plot(list(values), list(values.values()), "o-", c=pens[name].colour, ms=4, label=name)
    for axes, title in ((loss_axes, "Mean loss"), (score_axes, "Success AUC")):
        axes.axvline(log.best_epoch, c=GREY, ls=":", lw=1.2, label="best.ckpt")
        axes.set(xlabel="Epoch", title=title)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.legend()
    return figure


def _use_root_scale(axes: Axes, top: float) -> None:
    """Keeps small errors apart while a lost tracker's run into hundreds."""
    axes.set_yscale("function", functions=(lambda y: np.sqrt(np.abs(y)), np.square))
    axes.set_yticks([tick for tick in _ERROR_TICKS if tick <= top and not 0 < tick < top / 100])
    axes.set_ylim(0, top)
