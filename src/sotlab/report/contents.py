"""What a report is made from."""

from collections.abc import Sequence
from typing import NamedTuple

from sotlab.evaluation.comparison import Comparison
from sotlab.report.effects import Effects


class Contents(NamedTuple):
    comparisons: list[Comparison]
    notes: Sequence[str] = ()
    """What a reader must know about the choice of runs."""
    effects: Sequence[Effects] = ()
    """The analysis of each set of arms."""

    @property
    def benchmarks(self) -> list[Comparison]:
        return [one for one in self.comparisons if not self.accompanies_ope(one)]

    def is_summarised(self, comparison: Comparison) -> bool:
        pools = (one.summary.official.pool for one in self.effects)
        return any(comparison is one for pool in pools for one in pool.comparisons)

    def accompanies_ope(self, comparison: Comparison) -> bool:
        """Tell whether these are multi-start runs of trackers and targets that OPE also has."""

        def names(one: Comparison) -> list[set[str]]:
            return [{entry.name for entry in one.entries}, set(one.entries[0].evaluation.runs)]

        return comparison.protocol == "multistart" and any(
            one.protocol == "ope" and names(one) == names(comparison) for one in self.comparisons
        )
