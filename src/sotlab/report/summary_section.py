"""The top of a sweep's page: the conclusion, and the tables and plots behind it."""

from collections.abc import Mapping

from sotlab.report.arm_plots import plot_effects, plot_summary
from sotlab.report.blocks import Block, Gallery, Section, Text
from sotlab.report.conclusion import advice, conclusion
from sotlab.report.effects import Effects
from sotlab.report.figure_files import FigureFiles, file_name
from sotlab.report.style import Pen


def summary_section(
    effects: Effects, prefix: str, pens: Mapping[str, Pen], figures: FigureFiles
) -> Section:
    summary = effects.summary
    plotted = {"multistart": summary, "": summary.ope} if summary.ope else {"": summary}
    plots = [
        figures.save(figure, file_name(prefix, "arms", measure, subject), f"Arms: {subject}")
        for measure, one in plotted.items()
        for subject, figure in plot_summary(one, pens)
    ]
    blocks: list[Block] = [Text(conclusion(effects), prominent=True)]
    if effects.is_tested:
        name = file_name(prefix, "arms", "effects")
        blocks += [*effects.tables(prefix), *map(Text, filter(None, [advice(effects)]))]
        blocks.append(Gallery([figures.save(plot_effects(effects), name, "Effects")]))
    blocks += [
        summary.table(prefix),
        Gallery(plots, columns=2),
        Text("The tables below pool each arm's seeds. Any intervals cover the targets only."),
    ]
    return Section(f"Summary: {summary.official.pool.title}", blocks)
