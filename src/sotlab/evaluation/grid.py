"""The contrasts of a grid of settings: main effects, trends and interactions."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import combinations, product

import numpy as np

from sotlab.evaluation.ablation import Contrast

INTERACTION = "Interaction of "
# Beyond this, a factor enters interactions with its last value alone.
_MOST_VALUES = 4


class Grid:
    """Arms by their settings, with the baseline first. An arm lacks those that it never read."""

    def __init__(self, arms: list[Mapping[str, str]]) -> None:
        self.arms = arms
        self.places: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
        """For each factor and value, the arms that have it. The first value is the reference."""
        for at, settings in enumerate(arms):
            for key, value in settings.items():
                self.places[key][value].append(at)

    def main_effects(self) -> dict[str, Contrast]:
        """Compare each value with its reference, averaged over the other factors.

        There are none unless each arm has settings of its own, and takes part in some effect.
        """
        effects = {
            self._name(key, value): contrast
            for key, (_, *values) in self.places.items()
            for value in values
            if (contrast := self._effect(key, value))
        }
        are_distinct = len({frozenset(arm.items()) for arm in self.arms}) == len(self.arms)
        covered = set().union(*effects.values())
        return effects if are_distinct and len(covered) == len(self.arms) else {}

    def trends(self) -> dict[str, Contrast]:
        """Fit a line through each numeric factor's values, by rank, and give its whole rise."""
        trends = {}
        for key, places in self.places.items():
            if len(places) < 3 or not all(map(is_number, places)):
                continue
            values, reference = sorted(places, key=float), next(iter(places))
            ranks = np.arange(len(values)) - (len(values) - 1) / 2
            weights = dict(zip(values, ranks / (ranks @ ranks) * (len(values) - 1), strict=True))
            effects = {one: self._effect(key, one) for one in values if one != reference}
            if all(effects.values()):
                name = f"Trend of {key}, from {values[0]} to {values[-1]}"
                trends[name] = _combined((weights[one], effects[one]) for one in effects)
        return trends

    def interactions(self) -> dict[str, Contrast]:
        """Tell how much a main effect changes with the value of a second factor."""
        found = {}
        for key, other in combinations(self.places, 2):
            reference = next(iter(self.places[other]))
            for value, level in product(self._compared(key), self._compared(other)):
                there, here = (self._effect(key, value, {other: one}) for one in (level, reference))
                if there and here:
                    name = f"{INTERACTION}{key}={value} with {other}={level}"
                    found[name] = _combined([(1, there), (-1, here)])
        return found

    def _effect(self, key: str, value: str, within: Mapping[str, str] = {}) -> Contrast:
        """Average over the pairs of arms that differ in this setting alone."""
        places = self.places[key]
        pairs = [
            (one, other)
            for one, other in product(places[value], next(iter(places.values())))
            if _agree(self.arms[one], {**self.arms[other], key: value})
            if all(within.items() <= self.arms[at].items() for at in (one, other))
        ]
        return _combined((1 / len(pairs), {one: 1, other: -1}) for one, other in pairs)

    def _compared(self, key: str) -> list[str]:
        values = list(self.places[key])
        return values[1:] if len(values) <= _MOST_VALUES else values[-1:]

    def _name(self, key: str, value: str) -> str:
        return f"{key}={value} against {next(iter(self.places[key]))}"


def is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True


def _agree(first: Mapping[str, str], second: Mapping[str, str]) -> bool:
    return all(first.get(key, value) == value for key, value in second.items())


def _combined(terms: Iterable[tuple[float, Contrast]]) -> Contrast:
    total: dict[int, float] = defaultdict(float)
    for factor, contrast in terms:
        for at, weight in contrast.items():
            total[at] += factor * weight
    return {at: weight for at, weight in total.items() if abs(weight) > 1e-12}
