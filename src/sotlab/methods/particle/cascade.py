"""Which model decides a frame: steps 2 to 4 of the paper's algorithm."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from sotlab.core.boxes import Floats

RETRAINED, LOST = "retrained", "lost"


class Decision(NamedTuple):
    stage: str
    """The deciding model's name, RETRAINED or LOST."""
    scores: Floats
    """Each candidate's score by the model that decided."""
    confidence: float
    ranking: np.ndarray
    """The candidates' indices from the best down, ranked by all models that were asked."""


def decide(
    names: Sequence[str],
    ask: Callable[[str, list[int]], list[Floats]],
    train: Callable[[str, list[int]], None],
    penalties: list[Floats],
    threshold: float,
) -> list[Decision]:
    """Ask the first model; then train and ask the second; then retrain and ask all.

    `ask` gives a model's logits for some of the runs, and `train` trains it for them. Only the
    runs that are still in doubt go on to the next stage.
    """
    runs = list(map(_Answers, penalties))
    decisions: dict[int, Decision] = {}
    doubted = list(range(len(runs)))

    def consult(name: str) -> None:
        if runs[doubted[0]].logits:  # The first model is already trained after every frame.
            train(name, doubted)
        for at, logits in zip(doubted, ask(name, doubted), strict=True):
            runs[at].logits[name] = logits

    for name in names:
        consult(name)
        sure = [at for at in doubted if runs[at].confidence(name) >= threshold]
        decisions |= {at: runs[at].decision(name, by=name) for at in sure}
        if not (doubted := [at for at in doubted if at not in decisions]):
            break
    for name in names if doubted else ():
        consult(name)
    for at in doubted:
        best = max(names, key=runs[at].confidence)
        stage = RETRAINED if runs[at].confidence(best) >= threshold else LOST
        decisions[at] = runs[at].decision(stage, by=best)
    return [decisions[at] for at in range(len(runs))]


class _Answers:
    """One run's logits. A model's best candidate has the highest logit less its penalty."""

    def __init__(self, penalties: Floats) -> None:
        self.penalties = penalties
        self.logits: dict[str, Floats] = {}

    def confidence(self, name: str) -> float:
        return float(expit(self.logits[name][(self.logits[name] - self.penalties).argmax()]))

    def decision(self, stage: str, by: str) -> Decision:
        orders = (np.argsort(self.penalties - one, kind="stable") for one in self.logits.values())
        ranking = np.argsort(sum(map(np.argsort, orders)), kind="stable")
        return Decision(stage, self.logits[by] - self.penalties, self.confidence(by), ranking)
