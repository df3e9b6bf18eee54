import numpy as np
import pytest
from scipy.special import logit

from sotlab.methods.particle.cascade import decide


class Scripted:
    """Gives its probabilities for the best of three candidates in turn, and notes each call."""

    def __init__(self, name, favourite, answers, calls):
        self.name, self.favourite, self.answers, self.calls = name, favourite, iter(answers), calls

    def logits(self, patches):
        self.calls.append(self.name)
        scores = np.array([-9.0, -8.0, -9.5])
        scores[self.favourite] = logit(next(self.answers))
        return scores

    def train(self, samples, steps):
        self.calls.append(f"+{self.name}")


EVERY_CALL = "cnn +cdbn cdbn +cnn cnn +cdbn cdbn"


@pytest.mark.parametrize(
    ("cnn", "cdbn", "stage", "best", "confidence", "calls"),
    [
        ([0.6], [], "cnn", 0, 0.6, "cnn"),
        ([0.4], [0.7], "cdbn", 2, 0.7, "cnn +cdbn cdbn"),
        ([0.4, 0.9], [0.3, 0.8], "retrained", 0, 0.9, EVERY_CALL),
        ([0.4, 0.2], [0.3, 0.8], "retrained", 2, 0.8, EVERY_CALL),
        ([0.4, 0.2], [0.3, 0.3], "lost", 2, 0.3, EVERY_CALL),
        ([0.4, 0.6], None, "retrained", 0, 0.6, "cnn +cnn cnn"),
        (None, [0.6], "cdbn", 2, 0.6, "cdbn"),
    ],
)
def test_each_branch(cnn, cdbn, stage, best, confidence, calls):
    seen, scripts = [], (("cnn", 0, cnn), ("cdbn", 2, cdbn))
    models = {one[0]: Scripted(*one, seen) for one in scripts if one[2] is not None}
    decision = decide(models, None, np.zeros(3), None, threshold=0.5, steps=1)
    assert (decision.stage, decision.scores.argmax(), " ".join(seen)) == (stage, best, calls)
    assert decision.confidence == pytest.approx(confidence)


def test_after_a_fallback_both_models_rank_the_new_positives():
    models = {"cnn": Scripted("cnn", 0, [0.4], []), "cdbn": Scripted("cdbn", 2, [0.7], [])}
    models["cdbn"].logits = lambda _: np.array([-5.0, 2.0, 1.0])
    assert decide(models, None, np.zeros(3), None, 0.5, 1).ranking.tolist() == [1, 0, 2]
