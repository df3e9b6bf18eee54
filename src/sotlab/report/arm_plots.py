"""Plots of a sweep's summary: the differences, and the score against each numeric setting."""

from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from sotlab.evaluation.grid import is_number
from sotlab.report.arms import SweepSummary
from sotlab.report.blocks import Draw
from sotlab.report.effects import ON_BENCHMARK, ON_VIDEOS, Effects
from sotlab.report.style import GREY, Pen, line_style, short
from sotlab.report.vocabulary import in_a_sentence

_SIZE = (6, 3.5)


def plot_summary(summary: SweepSummary, pens: Mapping[str, Pen]) -> Iterator[tuple[str, Draw]]:
    """Yield each plot's subject, and the function that draws it."""
    if summary.differences:
        yield "differences", partial(_plot_differences, summary, pens)
    for key in dict.fromkeys(key for arm in summary.arms.values() for key in arm.settings):
        values = {arm.settings[key] for arm in summary.arms.values() if key in arm.settings}
        if len(values) > 1 and all(map(is_number, values)):
            yield key, partial(_plot_against, summary, key, sorted(values, key=float), pens)


def _plot_differences(summary: SweepSummary, pens: Mapping[str, Pen]) -> Figure:
    differences = summary.differences
    height = min(max(_SIZE[1], 0.25 * len(differences)), 60)
    figure = Figure((_SIZE[0], height), layout="constrained")
    axes = figure.add_subplot()
    for row, (name, difference) in enumerate(differences.items()):
        colour = pens[name].colour
        axes.plot(difference.mean, row, "o", c=colour, ms=5)
        if difference.interval:
            axes.plot(difference.interval, (row, row), c=colour)
    axes.locator_params(axis="x", nbins=6)
    axes.axvline(0, c=GREY, lw=1)
    axes.set_yticks(range(len(differences)), [short(name, 60) for name in differences])
    axes.set_ylim(len(differences) - 0.5, -0.5)
    axes.set_xlabel(f"{summary.score_title}, less the baseline's")
    figure.suptitle(f"Against {short(next(iter(summary.arms)), 60)}", size=9.5)
    return figure


def _plot_against(
    summary: SweepSummary, key: str, values: list[str], pens: Mapping[str, Pen]
) -> Figure:
    """Join arms that differ only in `key` by grey lines, and mark each arm in its own colour.

    An arm that a setting does not apply to lies on every line that it otherwise fits.
    """
    figure = Figure(_SIZE, layout="constrained")
    axes = figure.add_subplot()
    others = {
        name: tuple(item for item in arm.settings.items() if item[0] != key)
        for name, arm in summary.arms.items()
    }
    # A line is the other settings, which its arms share.
    distinct = list(dict.fromkeys(others.values()))
    lines = [line for line in distinct if not any(set(line) < set(one) for one in distinct)]
    for number, line in enumerate(lines):
        arms = [name for name, settings in others.items() if set(settings) <= set(line)]
        nudge = 0.16 * (number - (len(lines) - 1) / 2) / len(lines)
        points = {
            values.index(value) + nudge: name
            for name in arms
            if (value := summary.arms[name].settings.get(key))
        }
        label = short(" ".join(map("=".join, line)), 60) or "mean over seeds"
        if not points:
            level = float(np.mean(summary.means(arms[0])))
            axes.axhline(level, c=pens[arms[0]].colour, ls="--", lw=1, label=label)
            continue
        marker, dash = line_style(number)
        places = sorted(points)
        means = [np.mean(summary.means(points[place])) for place in places]
        axes.plot(places, means, c=GREY, marker=marker, ls=dash, lw=1, ms=5, label=label)
        for place, mean in zip(places, means, strict=True):
            seeds, colour = summary.means(points[place]), pens[points[place]].colour
            axes.plot(place, mean, marker=marker, c=colour, ms=7)
            axes.plot([place] * len(seeds), seeds, "o", c=colour, ms=3, alpha=0.5)
    axes.set_xticks(range(len(values)), values)
    axes.set(xlabel=key, ylabel=summary.score_title, xlim=(-0.3, len(values) - 0.7))
    figure.suptitle(f"{summary.score_title} against {key}; a small dot for each seed", size=9.5)
    axes.legend(handlelength=4)
    return figure


def plot_effects(effects: Effects) -> Figure:
    """Draw each effect with both of its intervals, over the band that counts as equivalent."""
    rows = effects.main | effects.shape
    figure = Figure((7.5, min(max(_SIZE[1], 0.4 * len(rows)), 60)), layout="constrained")
    axes = figure.add_subplot()
    margin = effects.summary.margin
    axes.axvspan(-margin, margin, color=GREY, alpha=0.2, lw=0, label="Equivalent")
    axes.axvline(0, c=GREY, lw=1)
    for at, (label, width) in enumerate(((ON_BENCHMARK, 4), (ON_VIDEOS, 1))):
        spans = [
            (row, *span)
            for row, one in enumerate(rows.values())
            if (span := (one.on_benchmark, one.on_videos)[at].interval)
        ]
        if spans:
            axes.hlines(*np.transpose(spans), color="black", lw=width, label=label)
    axes.plot(
        [one.on_videos.mean for one in rows.values()], range(len(rows)), "o", c="black", mfc="white"
    )
    axes.set_yticks(range(len(rows)), [short(name, 60) for name in rows])
    axes.set(
        ylim=(len(rows) - 0.5, -0.5),
        xlabel=f"Effect on {in_a_sentence(effects.summary.score_title)}",
    )
    figure.legend(loc="outside upper center", ncols=3)
    return figure
