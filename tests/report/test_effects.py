"""Sweeps with known effects are explained by the right measure."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from sotlab.core.boxes import box_around, centres
from sotlab.core.datasets import Benchmark
from sotlab.core.sequence import Sequence
from sotlab.evaluation.comparison import Arm, Entry, compare
from sotlab.evaluation.explanation import explain
from sotlab.evaluation.pooling import Pool
from sotlab.evaluation.protocols import plan
from sotlab.evaluation.results import Evaluation
from sotlab.evaluation.trajectory import Trajectory
from sotlab.report.arms import SweepSummary
from sotlab.report.conclusion import advice, conclusion
from sotlab.report.contents import Contents
from sotlab.report.effects import Effects
from sotlab.report.page import write_report
from tests.support import Page, read_table

FRAMES = 41
TRUTH = np.tile([100.0, 100, 40, 40], (FRAMES, 1))
VIDEOS = Benchmark(
    "toy",
    "Toy",
    [Sequence(name, Path(), np.array([], str), np.arange(FRAMES), TRUTH) for name in "ABCDEF"],
)


def tracked(growth=0.0, lost_at=FRAMES, noise=0.0, seed=0):
    """Boxes whose side grows by `growth`, as a logarithm, in each frame."""
    rng, trajectories = np.random.default_rng(seed), []
    for run in plan(VIDEOS, "ope"):
        sides = TRUTH[:, 2:] * np.exp(growth * np.arange(FRAMES))[:, None]
        boxes = box_around(centres(TRUTH) + noise * rng.normal(size=(FRAMES, 2)), sides)
        boxes[lost_at:, 0] += 500
        trajectories.append(Trajectory(run, boxes))
    return Evaluation(VIDEOS, trajectories)


def sweep(**changes):
    """A grid in which loss=b tracks with `changes`, and the ratio does nothing."""
    entries = []
    for at, (loss, ratio) in enumerate((loss, ratio) for loss in "ab" for ratio in "015"):
        own = changes if loss == "b" else {}
        seeds = {seed: tracked(noise=1, seed=[at, seed], **own) for seed in range(3)}
        arm = Arm({"loss": loss, "ratio": ratio}, seeds, trained=True)
        entries.append(Entry(f"loss={loss} ratio={ratio}", seeds[0], arm=arm))
    return compare(entries)[0]


def analysed(comparison, margin=0.01):
    return Effects(SweepSummary(Pool([comparison]), margin))


def test_the_measures_equal_their_definitions_on_the_frames_that_all_hold():
    growing, losing = explain([tracked(growth=0.01), tracked(lost_at=21)], VIDEOS.targets)
    held = np.arange(1, 21)
    assert growing.held_overlap == pytest.approx(np.exp(-0.02 * held).mean())
    assert growing.size_error == pytest.approx(0.01 * held.mean())
    assert growing.size_drift == pytest.approx(0.1)
    assert np.array([growing.losses[0], *np.array(losing)[:, 0]]) == pytest.approx(
        [0, 1, 0, 0, 1000 / FRAMES]
    )


def test_a_target_that_one_run_loses_at_once_has_no_size_error():
    first, _ = explain([tracked(), tracked(lost_at=1)], VIDEOS.targets)
    assert np.isnan(first.size_error).all()


@pytest.mark.parametrize(
    ("changes", "cause", "other"),
    [
        ({"growth": 0.01}, "size drift by +0.200", "losses"),
        ({"lost_at": 21}, "losses in 1,000 frames by +24.4", "size"),
        ({"lost_at": 1}, "losses", "size"),
    ],
)
def test_three_sentences_say_what_hurt_by_how_much_and_why(changes, cause, other):
    what, size, why = re.split(r"\. (?=[A-Z])", conclusion(analysed(sweep(**changes))))
    assert what.startswith("On this benchmark, loss=b against a hurt, and ratio=1 against 0")
    assert "made no difference beyond ±0.01; on videos like these, loss=b against a hurt" in what
    assert re.fullmatch(
        r"The largest clear effect is -0\.\d+ \[.*\] in success AUC, for loss=b .*", size
    )
    assert cause in why
    assert other not in why


def test_the_advice_scales_the_seeds_by_the_square_of_the_precision():
    effects = analysed(sweep(), margin=0.0005)
    widest = max(effects.main.values(), key=lambda one: one.on_videos.detectable)
    seeds = int(np.ceil(3 * (widest.on_benchmark.least_detectable / 0.0005) ** 2))
    assert f"at least {seeds:,} seeds on this benchmark" in advice(effects)
    assert advice(analysed(sweep(), margin=0.05)) == ""


def changed(comparison, at, seeds):
    entries = list(comparison.entries)
    entries[at] = replace(entries[at], arm=replace(entries[at].arm, seeds=seeds))
    return replace(comparison, entries=entries)


def test_a_failed_job_hides_no_effect_and_is_named():
    comparison = changed(sweep(growth=0.01), 5, {0: tracked(), 1: tracked()})
    text = conclusion(analysed(comparison))
    assert re.search(r"loss=b ratio=0 against loss=a ratio=0, [^;]* hurt", text)
    assert "loss=b ratio=5 against loss=a ratio=0 had too few seeds to test" in text


def test_an_interaction_is_named_and_a_collapsed_arm_spares_other_explanations():
    collapsed = {seed: tracked(lost_at=1) for seed in range(3)}
    effects = analysed(changed(sweep(), 5, collapsed))
    assert "hide an interaction of loss=b with ratio=5." in conclusion(effects)
    assert list(effects.causes["ratio=5 against 0"]) == ["losses"]
    assert len(effects.causes["ratio=1 against 0"]) == 4


def test_the_page_has_the_tables_and_the_plot(tmp_path):
    comparison = sweep(growth=0.01)
    write_report(tmp_path, Contents([comparison], [], [analysed(comparison)]), max_targets=0)
    verdicts = [row["Verdict on this benchmark"] for row in read_table(tmp_path, "ope-effects")]
    assert verdicts == ["worse", "equivalent within ±0.01", "equivalent within ±0.01"]
    assert len(read_table(tmp_path, "ope-interactions")) == 3
    assert float(read_table(tmp_path, "ope-causes")[0]["Size drift"]) == pytest.approx(0.2)
    assert "ope-arms-effects" in Page(tmp_path).pictures


def test_the_conclusion_says_when_ope_contradicts_the_verdict():
    ope = SweepSummary(Pool([sweep(lost_at=21)]), 0.01)
    entries = sweep(growth=0.01).entries
    swapped = [
        replace(one, arm=replace(one.arm, seeds=other.arm.seeds))
        for one, other in zip(entries, entries[::-1], strict=True)
    ]
    text = conclusion(Effects(SweepSummary(Pool(compare(swapped)), 0.01, ope)))
    assert "loss=b against a helped" in text
    assert "but OPE disagrees about loss=b against a." in text
    assert re.search(r"in multi-start AUC \(-0\.4\d+ in success AUC under OPE\)", text)
    unmoved = SweepSummary(Pool([sweep()]), 0.01, ope)
    assert "but OPE disagrees about loss=b against a." in conclusion(Effects(unmoved))
