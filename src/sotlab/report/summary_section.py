"""The top of a sweep's page: the conclusion, and the tables and plots behind it."""

from collections.abc import Mapping
from functools import partial

from sotlab.report.arm_plots import plot_effects, plot_summary
from sotlab.report.blocks import Block, Gallery, Picture, Section, Text, file_name
from sotlab.report.conclusion import advice, conclusion
from sotlab.report.effects import Effects
from sotlab.report.style import Pen


def summary_section(effects: Effects, prefix: str, pens: Mapping[str, Pen]) -> Section:
    summary = effects.summary
    plotted = {"multistart": summary, "": summary.ope} if summary.ope else {"": summary}
    plots = [
        Picture(file_name(prefix, "arms", measure, subject), f"Arms: {subject}", draw)
        for measure, one in plotted.items()
        for subject, draw in plot_summary(one, pens)
    ]
    blocks: list[Block] = [Text(conclusion(effects), prominent=True)]
    if effects.is_tested:
        name = file_name(prefix, "arms", "effects")
        blocks += [*effects.tables(prefix), *map(Text, filter(None, [advice(effects)]))]
        blocks.append(Gallery([Picture(name, "Effects", partial(plot_effects, effects))]))
    blocks += [
        summary.table(prefix),
        Gallery(plots, columns=2),
        Text("The tables below pool each arm's seeds. Any intervals cover the targets only."),
    ]
    return Section(f"Summary: {summary.official.pool.title}", blocks)
