"""Line plots: success and precision, a run frame by frame, and training epoch by epoch."""

from collections.abc import Hashable, Mapping
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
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
from sotlab.report.style import DISTINCT_COLOURS, GREY, Pen, line_style, short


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


class Panel(NamedTuple):
    """One measure of several trackers, frame by frame."""

    title: str
    numbers: np.ndarray
    measures: Mapping[str, FrameMeasures]
    kind: Literal["overlap", "error"]
    top: float | None = None
    """The upper limit of the axis. By default it shows everything."""


Place = tuple[float, float, float, float]
"""The left, bottom, width and height of axes, as fractions of their figure."""

_LABEL_INCHES = (0.27, 0.38)
_ERROR_TICKS = (0, 5, 20, 50, 100, 200, 400, 800, 1600)
# These are fractions of a panel.
_TRIANGLE_WIDTH = 0.015
_TRIANGLE_HEIGHT = 0.045


def plot_curves(
    kind: CurveKind,
    title: str,
    entries: list[Entry],
    pens: Mapping[str, Pen],
    targets: list[str] | None = None,
) -> Figure:
    """Plot the trackers' curves, with a legend that ranks the ten best by the curve's score."""
    figure = _recycled(kind.field, (4, 3.3), ((0.135, 0.135, 0.83, 0.775),))
    (axes,) = figure.axes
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


def plot_panels(panels: list[Panel], pens: Mapping[str, Pen]) -> Figure:
    """Plot the panels side by side, over one legend."""
    count = len(panels)
    places = tuple((at / count + 0.045, 0.27, 1 / count - 0.06, 0.63) for at in range(count))
    figure = _recycled(tuple((one.kind, one.top) for one in panels), (12, 2.9), places)
    lines: dict[str, Line2D] = {}
    for axes, panel in zip(figure.axes, panels, strict=True):
        lines |= _draw_panel(axes, panel, pens)
    names = list(map(short, lines))
    figure.legend(list(lines.values()), names, loc="lower center", ncols=5, borderaxespad=0)
    return figure


def plot_training(log: TrainingLog, colour: str) -> Figure:
    """Draw every series in the tracker's colour, since any other would mean another tracker."""
    figure = Figure((12, 2.8))
    loss_axes = figure.add_axes((0.055, 0.16, 0.42, 0.73))
    score_axes = figure.add_axes((0.555, 0.16, 0.42, 0.73))
    for number, (name, values) in enumerate(log.series.items()):
        axes = loss_axes if name == "Training loss" else score_axes
        marker, dash = line_style(number)
        epochs, heights = list(values), list(values.values())
        axes.plot(epochs, heights, c=colour, marker=marker, ls=dash, ms=5, label=name)
    for axes, title in ((loss_axes, "Mean loss"), (score_axes, "Success AUC")):
        axes.axvline(log.best_epoch, c=GREY, ls=":", lw=1.2, label="best.ckpt")
        axes.set(xlabel="Epoch", title=title)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.legend(handlelength=4)
    return figure


def _recycled(kind: Hashable, size: tuple[float, float], places: tuple[Place, ...]) -> Figure:
    """Return the last figure of this kind without its lines, so it must have been saved by now.

    Making new axes and their ticks would take a third of a plot's time.
    """
    figure = _figure_of(kind, size, places)
    figure.legends.clear()
    for axes in figure.axes:
        for line in list(axes.lines):
            line.remove()
    return figure


@lru_cache(maxsize=8)
def _figure_of(kind: Hashable, size: tuple[float, float], places: tuple[Place, ...]) -> Figure:
    figure = Figure(size)
    for place in places:
        axes = figure.add_axes(place)
        # In fixed places, the labels need no measuring of the ticks.
        axes.xaxis.set_label_coords(0.5, -_LABEL_INCHES[0] / (size[1] * place[3]))
        axes.yaxis.set_label_coords(-_LABEL_INCHES[1] / (size[0] * place[2]), 0.5)
    return figure


def _draw_panel(axes: Axes, panel: Panel, pens: Mapping[str, Pen]) -> dict[str, Line2D]:
    title, numbers, measures, kind, top = panel
    lines = {}
    for name, measure in measures.items():
        colour, dash = pens[name]
        (lines[name],) = axes.plot(numbers, getattr(measure, kind), c=colour, ls=dash, lw=1)
    if kind == "overlap":
        _mark_failures(axes, panel, pens)
        axes.set(ylim=(0, top or 1), ylabel="Overlap", title=f"{short(title)}: overlap")
    else:
        axes.set(ylim=(0, top), ylabel="Pixels", title=f"{short(title)}: centre error")
        if top is None:
            errors = np.concatenate([one.error for one in measures.values()])
            _use_root_scale(axes, top=1.05 * np.nanmax(errors, initial=25))
    axes.axhline(0.5 if kind == "overlap" else 20, c=GREY, lw=0.6, ls=":")
    axes.set_xlabel("Frame")
    axes.set_xlim(numbers[0], max(numbers[-1], numbers[0] + 1))
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    return lines


def _mark_failures(axes: Axes, panel: Panel, pens: Mapping[str, Pen]) -> None:
    """Mark each failure with a triangle, placed below any that it would hide."""
    width = _TRIANGLE_WIDTH * np.ptp(panel.numbers)
    placed: list[tuple[int, int]] = []
    for name, measure in panel.measures.items():
        frames = panel.numbers[[one.lost_at for one in find_failures(measure.overlap)]].tolist()
        taken = [{level for at, level in placed if abs(at - one) <= width} for one in frames]
        levels = [min({*range(len(one) + 1)} - one) for one in taken]
        placed += zip(frames, levels, strict=True)
        if frames:
            heights = np.maximum(1 - _TRIANGLE_HEIGHT * np.array(levels), 0)
            (marks,) = axes.plot(frames, heights, "v", transform=axes.get_xaxis_transform())
            marks.set(color=pens[name].colour, markersize=5, clip_on=False)


def _use_root_scale(axes: Axes, top: float) -> None:
    """Use a square-root scale, which keeps small errors apart when others run into hundreds."""
    if axes.get_yscale() == "linear":
        axes.set_yscale("function", functions=(lambda y: np.sqrt(np.abs(y)), np.square))
    axes.set_yticks([tick for tick in _ERROR_TICKS if tick <= top and not 0 < tick < top / 100])
    axes.set_ylim(0, top)
