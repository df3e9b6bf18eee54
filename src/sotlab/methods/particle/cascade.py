"""Which model decides a frame: steps 2 to 4 of the paper's algorithm."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from sotlab.core.boxes import Floats

RETRAINED, LOST = "retrained", "lost"


class Rule(NamedTuple):
    threshold: float
    """Under this confidence, the next stage is asked."""
    doubt: float
    """Under this confidence at the stage that decides, the target counts as lost."""
    second_share: float | None = None
    """The second model's share of a joint score. With None it replaces the first."""
    calibration: tuple[float, float] = (1.0, 0.0)
    """The slope and the offset that turn a logit into the log odds of being on the target."""


class Decision(NamedTuple):
    stage: str
    """The name of the last model that was asked, RETRAINED or LOST."""
    scores: Floats
    """Each candidate's score by whatever decided."""
    confidence: float
    ranking: np.ndarray
    """The candidates' indices from the best down, ranked by all models that were asked."""


def decide(
    names: Sequence[str],
    ask: Callable[[str, list[int]], list[Floats]],
    train: Callable[[str, list[int]], None],
    penalties: list[Floats],
    rule: Rule,
) -> list[Decision]:
    """Ask the first model; then train and ask the second; then join them, or retrain and ask all.

    `ask` gives a model's logits for some of the runs, and `train` trains it for them. Only the
    runs that are still unsure go on to the next stage.
    """
    runs = [_Answers(own, rule) for own in penalties]
    decisions: dict[int, Decision] = {}
    unsure, share = list(range(len(runs))), rule.second_share

    def consult(name: str) -> None:
        if runs[unsure[0]].logits:  # The first model is already trained after every frame.
            train(name, unsure)
        for at, logits in zip(unsure, ask(name, unsure), strict=True):
            runs[at].logits[name] = logits

    for name in names:
        consult(name)
        for at in unsure:
            if share is not None and name != names[0]:
                logits = runs[at].logits
                runs[at].logits = {name: (1 - share) * logits[names[0]] + share * logits[name]}
            if runs[at].confidence(name) >= rule.threshold:
                decisions[at] = runs[at].decision(name, by=name)
        if not (unsure := [at for at in unsure if at not in decisions]):
            break
    for name in names if unsure and share is None else ():
        consult(name)
    for at in unsure:
        best = max(runs[at].logits, key=runs[at].confidence)
        decisions[at] = runs[at].decision(RETRAINED if share is None else best, by=best)
    return [decisions[at] for at in range(len(runs))]


class _Answers:
    """One run's logits. A model's best candidate has the highest logit less its penalty."""

    def __init__(self, penalties: Floats, rule: Rule) -> None:
        self.penalties, self.rule = penalties, rule
        self.logits: dict[str, Floats] = {}

    def confidence(self, name: str) -> float:
        slope, offset = self.rule.calibration
        best = (self.logits[name] - self.penalties).argmax()
        return float(expit(slope * self.logits[name][best] + offset))

    def decision(self, stage: str, by: str) -> Decision:
        orders = (np.argsort(self.penalties - one, kind="stable") for one in self.logits.values())
        ranking = np.argsort(sum(map(np.argsort, orders)), kind="stable")
        confidence = self.confidence(by)
        stage = LOST if confidence < self.rule.doubt else stage
        return Decision(stage, self.logits[by] - self.penalties, confidence, ranking)
