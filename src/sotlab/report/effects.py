"""A sweep's effects under both inferences, and the measures that explain them."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sotlab.core.boxes import Floats
from sotlab.evaluation.ablation import Contrast, Difference, Effect
from sotlab.evaluation.grid import Grid
from sotlab.evaluation.statistics import FEWEST_TARGETS
from sotlab.report.arms import SweepSummary, as_number
from sotlab.report.blocks import Cell, Number, Table
from sotlab.report.vocabulary import in_a_sentence

ON_BENCHMARK, ON_VIDEOS = "On this benchmark", "On videos like these"


class Measure(NamedTuple):
    title: str
    digits: int = 3


MEASURES = {
    "held_overlap": Measure("Overlap while held"),
    "size_error": Measure("Size error"),
    "size_drift": Measure("Size drift"),
    "losses": Measure("Losses in 1,000 frames", 1),
}


@dataclass(frozen=True)
class Effects:
    summary: SweepSummary

    @cached_property
    def grid(self) -> Grid:
        return Grid([arm.settings for arm in self.summary.arms.values()])

    @cached_property
    def is_grid(self) -> bool:
        """A main effect needs the seeds in all of its arms, which a failed job may prevent."""
        effects = self.summary.estimate(self.grid.main_effects()).values()
        return bool(effects) and all(one.on_videos.interval for one in effects)

    @cached_property
    def contrasts(self) -> dict[str, Contrast]:
        """The grid's main effects, or else each arm's difference from the baseline."""
        if self.is_grid:
            return self.grid.main_effects()
        baseline, *others = self.summary.arms
        return {f"{name} against {baseline}": {at: 1, 0: -1} for at, name in enumerate(others, 1)}

    @cached_property
    def main(self) -> dict[str, Effect]:
        return self.summary.estimate(self.contrasts)

    @cached_property
    def shape(self) -> dict[str, Effect]:
        """The grid's trends and interactions, which are a family of their own."""
        return self.summary.estimate(self._shape_contrasts)

    @property
    def is_tested(self) -> bool:
        return any(effect.on_videos.interval for effect in self.main.values())

    @cached_property
    def under_ope(self) -> dict[str, Difference]:
        """Each effect on the OPE score, if the verdicts rest on another measure."""
        if not (ope := self.summary.ope):
            return {}
        found = ope.estimate(self.contrasts) | ope.estimate(self._shape_contrasts)
        return {name: narrower(one) for name, one in found.items()}

    @cached_property
    def causes(self) -> dict[str, dict[str, Difference]]:
        """Each main effect's difference in the measures that enough targets have."""
        return {name: self._causes_of(name) for name in self.main}

    @cached_property
    def _shape_contrasts(self) -> dict[str, Contrast]:
        return self.grid.trends() | self.grid.interactions() if self.is_grid else {}

    def _causes_of(self, name: str) -> dict[str, Difference]:
        contrast, arms = self.contrasts[name], list(self.summary.arms.items())
        # Only the effect's own runs decide which frames count as held.
        runs = [(at, seed) for at in contrast for seed in arms[at][1].seeds]
        explained = self.summary.pool.explain([(arms[at][0], seed) for at, seed in runs])
        causes = {}
        for key in MEASURES:
            known = ~np.isnan(getattr(explained[0], key))
            scores: list[dict[int, Floats]] = [{} for _ in arms]
            for (at, seed), one in zip(runs, explained, strict=True):
                scores[at][seed] = getattr(one, key)[known]
            if known.sum() >= FEWEST_TARGETS:
                found = self.summary.estimate({name: contrast}, [*scores], family=len(self.main))
                causes[key] = narrower(found[name])
        return causes

    def main_table(self, prefix: str) -> Table:
        averaged = ", each averaged over the other settings" if self.is_grid else ""
        caption = (
            f"Effects on {in_a_sentence(self.summary.score_title)}{averaged}. {ON_BENCHMARK}, only "
            f"the seeds vary. {ON_VIDEOS}, the targets vary too. A column's intervals hold "
            "together at 95%."
        )
        return self._table(f"{prefix}-effects", caption, self.main)

    def tables(self, prefix: str) -> list[Table]:
        shape = (
            "Explanation: a trend is the rise of a line through a setting's values, by rank. An "
            "interaction is what two changes give together beyond their sum."
        )
        return [
            self.main_table(prefix),
            *([self._table(f"{prefix}-interactions", shape, self.shape)] if self.shape else []),
            self._causes_table(f"{prefix}-causes"),
        ]

    def _table(self, name: str, caption: str, effects: dict[str, Effect]) -> Table:
        def cells(difference: Difference) -> list[Cell]:
            return [
                as_number(difference),
                Number(difference.detectable),
                self.summary.verdict(difference),
            ]

        header = ["Effect"]
        for inference in (ON_BENCHMARK, ON_VIDEOS):
            header += [inference, f"Detectable {inference.lower()}", f"Verdict {inference.lower()}"]
        rows = [
            [key, *cells(one.on_benchmark), *cells(one.on_videos)] for key, one in effects.items()
        ]
        return self._with_ope(Table(name, caption, header, rows))

    def _with_ope(self, table: Table) -> Table:
        if not (ope := self.summary.ope):
            return table
        found = (self.under_ope[str(row[0])] for row in table.rows)
        return Table(
            table.name,
            f"{table.caption} The columns for OPE are explanation.",
            [*table.header, f"{ope.score_title} under OPE", "Detectable under OPE"],
            [
                [*row, as_number(one), Number(one.detectable)]
                for row, one in zip(table.rows, found, strict=True)
            ],
        )

    def _causes_table(self, name: str) -> Table:
        rows: list[list[Cell]] = [
            [
                effect,
                *(
                    as_number(found[key], one.digits) if key in found else Number(None)
                    for key, one in MEASURES.items()
                ),
            ]
            for effect, found in self.causes.items()
        ]
        caption = (
            "Explanation, and no verdict. Overlap and size are measured on the frames that all of "
            "an effect's runs hold. Size error is |ln(side / true side)|, and drift its rise from "
            "the earlier half of a run to the later. The 95% intervals are on this benchmark, or "
            "without three seeds on videos like these. They hold together within a column."
        )
        header = ["Effect", *(one.title for one in MEASURES.values())]
        return self._with_ope(Table(name, caption, header, rows))


def narrower(effect: Effect) -> Difference:
    """Return the effect on this benchmark, unless it has too few seeds for that."""
    return effect.on_benchmark if effect.on_benchmark.interval else effect.on_videos
