import numpy as np
import pytest
from scipy.special import expit, logit

from sotlab.methods.particle.cascade import Rule, decide

PAPER = Rule(threshold=0.5, doubt=0.5)


def scripted(scripts, calls, rule=PAPER):
    """Decide by each run's probabilities for the best of three candidates, and note each call."""
    answers = [{name: iter(one) for name, one in run.items() if one} for run in scripts]

    def ask(name, runs):
        scores = np.tile([-9.0, -8.0, -9.5], (len(runs), 1))
        for row, at in zip(scores, runs, strict=True):
            calls[at].append(name)
            row[0 if name == "cnn" else 2] = logit(next(answers[at][name]))
        return list(scores)

    def train(name, runs):
        for at in runs:
            calls[at].append(f"+{name}")

    return decide(list(answers[0]), ask, train, [np.zeros(3)] * len(scripts), rule)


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
    (decision,) = scripted([{"cnn": cnn, "cdbn": cdbn}], seen := [[]])
    assert (decision.stage, decision.scores.argmax(), " ".join(*seen)) == (stage, best, calls)
    assert decision.confidence == pytest.approx(confidence)


def test_runs_side_by_side_each_take_their_own_branch():
    scripts = [([0.4, 0.2], [0.3, 0.3]), ([0.6], [0.1]), ([0.4], [0.7])]
    decisions = scripted([{"cnn": a, "cdbn": b} for a, b in scripts], seen := [[], [], []])
    assert [one.stage for one in decisions] == ["lost", "cnn", "cdbn"]
    assert list(map(" ".join, seen)) == [EVERY_CALL, "cnn", "cnn +cdbn cdbn"]


def test_after_a_fallback_both_models_rank_the_new_positives():
    logits = {"cnn": [np.array([-0.4, -8.0, -9.5])], "cdbn": [np.array([-5.0, 2.0, 1.0])]}
    (decision,) = decide(list(logits), lambda name, _: logits[name], print, [np.zeros(3)], PAPER)
    assert decision.ranking.tolist() == [1, 0, 2]


@pytest.mark.parametrize(
    ("cnn", "cdbn", "stage", "confidence", "calls"),
    [
        (5.0, None, "cnn", expit(1.5), ["cnn"]),
        (3.0, 7.0, "cdbn", expit(1.0), ["cnn", "+cdbn", "cdbn"]),
        (3.0, 1.0, "cdbn", expit(0.25), ["cnn", "+cdbn", "cdbn"]),
        (3.0, -5.0, "lost", expit(-0.5), ["cnn", "+cdbn", "cdbn"]),
    ],
)
def test_a_vote_joins_the_logits_and_retrains_nothing(cnn, cdbn, stage, confidence, calls):
    rule, seen = Rule(0.7, doubt=0.5, second_share=0.25, calibration=(0.5, -1.0)), []

    def ask(name, _):
        seen.append(name)
        return [np.array([{"cnn": cnn, "cdbn": cdbn}[name], -9.0])]

    (decision,) = decide(
        ["cnn", "cdbn"], ask, lambda name, _: seen.append(f"+{name}"), [np.zeros(2)], rule
    )
    assert (decision.stage, decision.confidence, seen) == (stage, pytest.approx(confidence), calls)


def test_a_frame_can_be_lost_without_the_second_model_being_asked():
    calls = [[]]
    (decision,) = scripted([{"cnn": [0.3], "cdbn": [0.9]}], calls, Rule(0.03, doubt=0.5))
    assert (decision.stage, calls) == ("lost", [["cnn"]])
