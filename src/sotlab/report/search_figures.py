"""Figures of a tracker that scores candidate boxes in stages."""

import cv2
import numpy as np
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from sotlab.core.boxes import Floats, centres
from sotlab.core.tracker import Search
from sotlab.evaluation.comparison import Comparison
from sotlab.evaluation.trajectory import Trajectory
from sotlab.report.blocks import Cell, Number, Table
from sotlab.report.captions import coverage
from sotlab.report.style import GREY, INK, Pen, short
from sotlab.report.tiles import Tile, close_up

PARTICLES, PROPOSALS = Pen("#ffe600", ":"), Pen("#00e5ff")

_DRAWN_PROPOSALS = 8


def search_tile(tile: Tile, search: Search) -> Tile:
    """Return a close-up with a dot at each particle's centre, and the first few proposals."""
    image, dots = tile.image.copy(), tile.image.copy()
    colour = [255 * level for level in to_rgb(PARTICLES.colour)]
    middles = np.nan_to_num(centres(search.particles)).clip(-1e6, 1e6).astype(int)
    for middle in middles.tolist():
        cv2.circle(dots, middle, len(image) // 400, colour, cv2.FILLED)
    cv2.addWeighted(dots, 0.7, image, 0.3, 0, dst=image)
    proposals = [(box, PROPOSALS) for box in search.proposals[:_DRAWN_PROPOSALS]]
    return close_up(Tile(image, f"{tile.caption}: {search.stage}", proposals + tile.boxes))


def plot_decisions(title: str, numbers: np.ndarray, run: Trajectory, overlap: Floats) -> Figure:
    """Plot confidence and overlap by frame, above a row of marks for each stage."""
    assert run.confidences is not None
    figure = Figure((12, 2.9))
    axes = figure.add_axes((0.065, 0.42, 0.92, 0.48))
    strip = figure.add_axes((0.065, 0.15, 0.92, 0.24), sharex=axes)
    axes.plot(numbers, overlap, c=GREY, lw=0.8, label="Overlap")
    axes.plot(numbers, run.confidences, c=INK, lw=1, label="Confidence")
    axes.set(ylim=(0, 1.02), title=short(title, 80))
    axes.margins(x=0)
    axes.tick_params(labelbottom=False)
    axes.legend(loc="lower left", ncols=2)
    stages, seen = np.array(run.stages), list(dict.fromkeys(filter(None, run.stages)))
    for row, stage in enumerate(seen):
        strip.vlines(numbers[stages == stage], row - 0.4, row + 0.4, color=INK)
    strip.set(xlabel="Frame", ylim=(len(seen) - 0.5, -0.5))
    strip.set_yticks(range(len(seen)), [short(stage, 10) for stage in seen])
    strip.grid(visible=False)
    return figure


def stage_table(name: str, comparison: Comparison) -> Table | None:
    rows: list[list[Cell]] = []
    rules = comparison.benchmark.rules
    for entry in comparison.entries:
        runs = [one for one in entry.evaluation.trajectories if any(one.stages)]
        if runs:
            stages = np.concatenate([one.stages[1:] for one in runs])
            overlaps = np.concatenate([one.measures(rules).overlap[1:] for one in runs])
            for stage in dict.fromkeys(stages.tolist()):
                decided = stages == stage
                known = overlaps[decided & ~np.isnan(overlaps)]
                frames, share = Number(decided.sum(), digits=0), Number(decided.mean())
                overlap = Number(known.mean() if len(known) else None)
                rows.append([entry.name, stage, frames, share, overlap])
    caption = f"Which stage decided each frame after the first. {coverage(comparison)}"
    header = ["Tracker", "Stage", "Frames", "Share", "Mean overlap"]
    return Table(name, caption, header, rows) if rows else None
