"""Which model decides a frame: steps 2 to 4 of the paper's algorithm."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

import numpy as np
from scipy.special import expit
from scipy.stats import rankdata

from sotlab.core.boxes import Floats
from sotlab.core.frames import Image
from sotlab.methods.particle.classifier import Samples

RETRAINED, LOST = "retrained", "lost"


class Model(Protocol):
    def logits(self, patches: Image) -> Floats: ...

    def train(self, samples: Samples, steps: int) -> None: ...


class Decision(NamedTuple):
    stage: str
    """The deciding model's name, RETRAINED or LOST."""
    scores: Floats
    """Each candidate's score by the model that decided."""
    confidence: float
    ranking: np.ndarray
    """The candidates' indices from the best down, ranked by all models that were asked."""


def decide(
    models: Mapping[str, Model],
    patches: Image,
    penalties: Floats,
    samples: Samples,
    threshold: float,
    steps: int,
) -> Decision:
    """Ask the first model; then train and ask the second; then retrain and ask all.

    A model's best candidate is the one with the highest logit less its penalty.
    """
    logits: dict[str, Floats] = {}

    def confidence(name: str) -> float:
        return float(expit(logits[name][(logits[name] - penalties).argmax()]))

    def decision(stage: str, by: str) -> Decision:
        ranks = sum(rankdata(penalties - one, method="ordinal") for one in logits.values())
        ranking = np.argsort(ranks, kind="stable")
        return Decision(stage, logits[by] - penalties, confidence(by), ranking)

    for name, model in models.items():
        if logits:  # The first model is already trained after every frame.
            model.train(samples, steps)
        logits[name] = model.logits(patches)
        if confidence(name) >= threshold:
            return decision(name, by=name)
    for name, model in models.items():
        model.train(samples, steps)
        logits[name] = model.logits(patches)
    best = max(models, key=confidence)
    return decision(RETRAINED if confidence(best) >= threshold else LOST, by=best)
