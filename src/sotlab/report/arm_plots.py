"""Plots of a sweep's answer: the differences, and the score against each numeric setting."""

from collections.abc import Iterator, Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sotlab.report.arms import Answer
from sotlab.report.style import GREY, INK, pens_for, short

_VERDICT_COLOURS = {"better": "#17a34a", "worse": "#e6194b", "cannot tell": INK}
_SIZE = (6, 3.5)

Line = tuple[tuple[str, str], ...]
"""The other settings, which the arms of one line share."""


def plot_answer(answer: Answer) -> Iterator[tuple[str, Figure]]:
    """Each with its subject."""
    if answer.differences:
        yield "differences", _plot_differences(answer)
    for key in dict.fromkeys(key for arm in answer.arms.values() for key in arm.settings):
        values = {arm.settings[key] for arm in answer.arms.values() if key in arm.settings}
        if len(values) > 1 and all(map(_is_number, values)):
            yield key, _plot_against(answer, key, sorted(values, key=float))


def _plot_differences(answer: Answer) -> Figure:
    differences = answer.differences
    height = min(max(_SIZE[1], 0.25 * len(differences)), 60)
    figure = Figure((_SIZE[0], height), layout="constrained")
    axes = figure.add_subplot()
    for row, difference in enumerate(differences.values()):
        colour = _VERDICT_COLOURS[difference.verdict]
        axes.plot(difference.mean, row, "o", c=colour, ms=5)
        if difference.interval:
            axes.plot(difference.interval, (row, row), c=colour)
    axes.locator_params(axis="x", nbins=6)
    axes.axvline(0, c=GREY, lw=1)
    axes.set_yticks(range(len(differences)), [short(name, 60) for name in differences])
    axes.set(
        ylim=(len(differences) - 0.5, -0.5), xlabel=f"{answer.score_title}, less the baseline's"
    )
    figure.suptitle(f"Against {short(next(iter(answer.arms)), 60)}", size=9.5)
    return figure


def _plot_against(answer: Answer, key: str, values: list[str]) -> Figure:
    """An arm that a setting does not apply to lies on every line that it otherwise fits."""
    figure = Figure(_SIZE, layout="constrained")
    axes = figure.add_subplot()
    others = {
        name: tuple(item for item in arm.settings.items() if item[0] != key)
        for name, arm in answer.arms.items()
    }
    distinct = list(dict.fromkeys(others.values()))
    lines = [line for line in distinct if not any(set(line) < set(one) for one in distinct)]
    pens = pens_for(map(_label, lines))
    for number, line in enumerate(lines):
        arms = [name for name, settings in others.items() if set(settings) <= set(line)]
        nudge = 0.16 * (number - (len(lines) - 1) / 2) / len(lines)
        points = {
            values.index(value) + nudge: answer.means(name)
            for name in arms
            if (value := answer.arms[name].settings.get(key))
        }
        colour, label = pens[_label(line)].colour, _label(line) or "mean over seeds"
        if points:
            _plot_line(axes, dict(sorted(points.items())), colour, label)
        else:
            axes.axhline(
                float(np.mean(answer.means(arms[0]))), c=colour, ls="--", lw=1, label=label
            )
    axes.set_xticks(range(len(values)), values)
    axes.set(xlabel=key, ylabel=answer.score_title, xlim=(-0.3, len(values) - 0.7))
    figure.suptitle(f"{answer.score_title} against {key}; a small dot for each seed", size=9.5)
    axes.legend()
    return figure


def _plot_line(axes: Axes, points: Mapping[float, list[float]], colour: str, label: str) -> None:
    means = [np.mean(seeds) for seeds in points.values()]
    axes.plot(list(points), means, "o-", c=colour, ms=6, label=label)
    for position, seeds in points.items():
        axes.plot([position] * len(seeds), seeds, "o", c=colour, ms=3, alpha=0.5)


def _label(line: Line) -> str:
    return short(" ".join(f"{key}={value}" for key, value in line), 60)


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True
