import numpy as np
import pytest
from scipy import stats

from sotlab.evaluation.ablation import SEQUENTIAL_PENALTY, Difference, estimate
from sotlab.evaluation.grid import Grid

# Standard deviations of an arm's luck with a seed, with a target, and with the two together.
NOISE = {
    "runs": (0, 0, 0.1),
    "seeds": (0.05, 0.01, 0.02),
    "targets": (0, 0.1, 0.02),
    "all": (0.02, 0.03, 0.06),
}


def compare_arms(baseline, others, untrained=()):
    contrasts = [{at + 1: 1, 0: -1} for at in range(len(others))]
    return [one.on_videos for one in estimate([baseline, *others], contrasts, untrained)]


def simulate(rng, arms, noise, gain=0.0, restless=1.0, targets=15):
    """Three seeds on unequal targets. `gain` and `restless` apply to the first arm."""
    by_seed, by_target, rest = noise
    luck = by_seed * rng.normal(size=(arms, 3, 1)) + rest * rng.normal(size=(arms, 3, targets))
    luck[1] = restless * luck[1] + gain
    scores = luck + by_target * rng.normal(size=(arms, 1, targets)) + rng.uniform(0.1, 0.8, targets)
    baseline, *others = (dict(enumerate(arm)) for arm in scores)
    return compare_arms(baseline, others)


def false_verdicts(arms, noise, **options):
    rng = np.random.default_rng(0)
    sweeps = (simulate(rng, arms, noise, **options) for _ in range(1000))
    return np.mean([any(one.verdict() != "cannot tell" for one in sweep) for sweep in sweeps])


@pytest.mark.parametrize("arms", [2, 6])
@pytest.mark.parametrize("noise", NOISE)
def test_without_a_true_difference_about_one_sweep_in_twenty_gets_any_verdict(arms, noise):
    # 0.05 and three standard errors of the simulation.
    assert false_verdicts(arms, NOISE[noise]) <= 0.071


def test_many_targets_do_not_make_up_for_few_seeds():
    assert false_verdicts(2, (0.02, 0.02, 0.08), targets=100) <= 0.071


def test_one_restless_arm_cannot_hide_behind_steady_ones():
    assert false_verdicts(6, NOISE["all"], restless=3) <= 0.071


@pytest.mark.parametrize(("sign", "verdict"), [(1, "better"), (-1, "worse")])
def test_a_difference_of_the_detectable_size_is_found_about_four_times_in_five(sign, verdict):
    rng = np.random.default_rng(1)
    size = np.median([simulate(rng, 6, NOISE["all"])[0].detectable for _ in range(100)])
    found = [simulate(rng, 6, NOISE["all"], sign * size)[0].verdict() for _ in range(400)]
    assert 0.7 < found.count(verdict) / 400 < 0.92


def test_for_one_checkpoint_it_is_the_paired_t_interval_with_bonferronis_level():
    baseline, *arms = np.random.default_rng(2).random((3, 15))
    ours = compare_arms({0: baseline}, [{0: arm} for arm in arms], untrained=[0, 1, 2])[0]
    assert ours.interval == pytest.approx(
        stats.ttest_rel(arms[0], baseline).confidence_interval(0.975)
    )


@pytest.mark.parametrize("sign", [1, -1])
def test_one_run_of_an_untrained_tracker_stands_beside_every_seed_of_a_recipe(sign):
    rng = np.random.default_rng(4)
    recipe, given = dict(enumerate(0.1 * rng.random((3, 15)))), {0: 0.5 + 0.1 * rng.random(15)}
    first, second = (recipe, given)[::sign]
    (found,) = compare_arms(first, [second], untrained=[int(sign > 0)])
    assert found.mean == pytest.approx(sign * (given[0].mean() - np.mean([*recipe.values()])))
    assert found.verdict() == ("better" if sign > 0 else "worse")


def test_two_training_seeds_give_no_verdict_however_large_the_gap():
    (difference,) = compare_arms(
        dict(enumerate(np.zeros((3, 15)))), [dict(enumerate(np.ones((2, 15))))]
    )
    assert (difference.mean, difference.verdict()) == (1, "cannot tell")


def test_identical_arms_cannot_be_told_apart():
    arm = dict(enumerate(np.random.default_rng(3).random((3, 15))))
    assert compare_arms(arm, [arm])[0].verdict() == "cannot tell"


def test_on_this_benchmark_two_arms_give_the_paired_t_interval_over_seeds():
    first, second = np.random.default_rng(5).random((2, 4, 15))
    (effect,) = estimate([dict(enumerate(one)) for one in (first, second)], [{1: 1, 0: -1}])
    expected = stats.ttest_rel(second.mean(axis=1), first.mean(axis=1)).confidence_interval()
    assert effect.on_benchmark.interval == pytest.approx(expected)


@pytest.mark.parametrize(
    ("interval", "verdict"),
    [
        ((-0.009, 0.009), "equivalent"),
        ((-0.011, 0.001), "cannot tell"),
        ((0.001, 0.002), "better"),
        (None, "cannot tell"),
    ],
)
def test_equivalence_needs_the_whole_interval_within_the_margin(interval, verdict):
    assert Difference(0, interval).verdict(0.01) == verdict


GRID = Grid([{"loss": loss, "ratio": ratio} for loss in "ab" for ratio in "015"])


def grid_sweeps(contrasts, noise, gain=0.0, restless=1.0, count=1000):
    """Three seeds of the 2 x 3 grid. The second loss gains `gain`, and its luck is `restless`."""
    rng, (by_seed, by_target, rest) = np.random.default_rng(0), noise
    for _ in range(count):
        luck = by_seed * rng.normal(size=(6, 3, 1)) + rest * rng.normal(size=(6, 3, 15))
        luck[3:] = restless * luck[3:] + gain
        scores = luck + by_target * rng.normal(size=(6, 1, 15)) + rng.uniform(0.1, 0.8, 15)
        yield estimate([dict(enumerate(arm)) for arm in scores], list(contrasts.values()))


@pytest.mark.parametrize("restless", [1, 3])
@pytest.mark.parametrize("noise", NOISE)
@pytest.mark.parametrize("inference", ["on_benchmark", "on_videos"])
@pytest.mark.parametrize(
    "family", [GRID.main_effects(), GRID.trends() | GRID.interactions()], ids=["main", "shape"]
)
def test_a_grids_false_verdicts_stay_at_their_rate(family, inference, noise, restless):
    by_seed, by_target, rest = NOISE[noise]
    # On a fixed benchmark, an arm's luck with a target is a true effect.
    noise = by_seed, by_target * (inference == "on_videos"), rest
    sweeps = grid_sweeps(family, noise, restless=restless)
    false = [
        any(getattr(one, inference).verdict() != "cannot tell" for one in sweep) for sweep in sweeps
    ]
    assert np.mean(false) <= 0.071


@pytest.mark.parametrize(("gain", "least", "most"), [(0.01, 0, 0.025), (0, 0.8, 1)])
def test_an_effect_of_the_margins_size_is_seldom_called_equivalent(gain, least, most):
    sweeps = grid_sweeps(GRID.main_effects(), (0.002, 0, 0.01), gain)
    inside = [max(np.abs(sweep[0].on_benchmark.interval)) < 0.01 for sweep in sweeps]
    assert least <= np.mean(inside) <= most


def test_pooling_over_the_other_factor_detects_less_by_the_root_of_three():
    sweeps = grid_sweeps(
        {"pooled": GRID.main_effects()["loss=b against a"], "one": {3: 1, 0: -1}},
        NOISE["runs"],
        count=200,
    )
    pooled, one = np.mean([[one.on_benchmark.detectable for one in sweep] for sweep in sweeps], 0)
    assert one / pooled == pytest.approx(3**0.5, rel=0.05)


@pytest.mark.parametrize(("noise", "low", "high"), [("targets", 0.9, 1), ("seeds", 0, 0.1)])
def test_it_tells_whether_targets_or_seeds_make_the_noise(noise, low, high):
    sweeps = grid_sweeps(GRID.main_effects(), NOISE[noise], count=50)
    assert low <= np.median([sweep[0].target_share for sweep in sweeps]) <= high


def test_a_further_seed_of_one_arm_changes_nothing():
    scores = np.random.default_rng(6).random((6, 4, 15))
    arms, contrasts = [dict(enumerate(arm[:3])) for arm in scores], [{1: 1, 0: -1}]
    assert estimate([dict(enumerate(scores[0])), *arms[1:]], contrasts) == estimate(arms, contrasts)


@pytest.mark.parametrize(("arms", "precision"), [(2, 0.02), (2, 0.03), (2, 0.06), (6, 0.02)])
def test_adding_seeds_until_a_precision_keeps_the_rate_of_false_verdicts(arms, precision):
    rng, false, counts = np.random.default_rng(0), [], set()
    contrasts = list(GRID.main_effects().values()) if arms == 6 else [{1: 1, 0: -1}]
    for _ in range(600):
        scores = 0.015 * rng.normal(size=(arms, 12, 1)) + 0.02 * rng.normal(size=(arms, 12, 5))
        for count in range(3, 13):
            seeds = [dict(enumerate(arm[:count])) for arm in scores]
            found = estimate(seeds, contrasts, family=SEQUENTIAL_PENALTY * len(contrasts))
            if max(one.on_benchmark.detectable for one in found) <= precision:
                break
        counts.add(count)
        false.append(any(one.on_benchmark.verdict() != "cannot tell" for one in found))
    assert len(counts) > 3
    assert np.mean(false) <= 0.05
