"""Tests a sweep's measures on real trainings whose effects are known.

    python benchmarks/instrument.py OUTPUT DAVIS_DIR BENCHMARK ROOT [--noise]

The trainings in OUTPUT serve every benchmark. With --noise, it compares ways of training instead.
"""

import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np

from sotlab.evaluation.ablation import Difference, Effect, estimate
from sotlab.evaluation.results import Evaluation
from sotlab.runs.reading import StoredRun, find_runs, open_run

Arm = list[StoredRun]
Measure = Callable[[StoredRun], Evaluation]

QUIET = ["wandb.mode=disabled", "report.enabled=false", "report.max_targets=0"]
# The known effects were found with the original's tracker and the first paper's H.
ORIGINAL = ["tracker.scale_penalty=0.9745", "tracker.template_rate=0", "loss.hard_negatives=256"]
TRAINING = [
    "experiment=siamfc_cpu",
    "trainer.max_epochs=1",
    "data=vid",
    "sweep.measure=benchmark",
    *ORIGINAL,
]
SEEDS = {"": "0,1,2", "-more": "3,4,5"}
SETTINGS = {"slow size": "tracker.scale_damping=0", "late losses": "tracker.window_weight=0.4"}


class Bench:
    def __init__(self, output: str, davis: str, benchmark: str, root: str) -> None:
        self.output, self.data = Path(output).absolute(), f"data.root={davis}"
        self.benchmark = [f"benchmark={benchmark}", f"benchmark.root={root}"]
        self.scored = self.output / f"on-{Path(root).name}"

    def train(self, name: str, pairs: int, seeds: str, *settings: str) -> Path:
        """Train without a real benchmark, so that any can be scored afterwards."""
        own = [f"data.pairs_per_epoch={pairs}", f"seed={seeds}", "benchmark.videos=1", *settings]
        return _sweep(self.output / "trained" / name, *TRAINING, self.data, *own)

    def score(self, trained: Path, *settings: str) -> Arm:
        folder = self.scored / ",".join([trained.name, *settings])
        _sweep(folder, "task=evaluate", f"trained={trained}", *self.benchmark, *settings)
        return sorted((open_run(run, "") for run in find_runs(folder)), key=lambda run: run.seed)


def _sweep(folder: Path, *arguments: str) -> Path:
    if not (folder / "report.html").exists():
        command = [Path(sys.executable).with_name("sotlab"), "-m", *arguments, *QUIET]
        subprocess.run([*command, f"output_dir={folder}"], check=True, stdout=sys.stderr)
    return folder


def multistart(run: StoredRun) -> Evaluation:
    return run.further[0].evaluation


def short_runs(run: StoredRun, frames: int = 25) -> Evaluation:
    """Cut the multi-start runs short, which gives the boxes that shorter runs would have."""
    whole = multistart(run)
    cut = [
        replace(
            one,
            run=replace(one.run, sequence=one.run.sequence[:frames]),
            boxes=one.boxes[:frames],
            seconds=np.asarray(one.seconds)[:frames],
        )
        for one in whole.trajectories
    ]
    return replace(whole, trajectories=cut)


MEASURES: dict[str, tuple[Measure, str]] = {
    "OPE AUC": (lambda run: run.entry.evaluation, "success_auc"),
    "Multi-start AUC": (multistart, "success_auc"),
    "The same, 25 frames": (short_runs, "success_auc"),
    "VOT accuracy": (multistart, "accuracy"),
    "VOT robustness": (multistart, "robustness"),
}


def scores(arm: Arm, measure: str) -> list[np.ndarray]:
    evaluate, key = MEASURES[measure]
    return [evaluate(run).per_target()[key].values for run in arm]


def effects(*arms: list[np.ndarray]) -> list[Effect]:
    """Compare each arm with the first, as a sweep of just these arms would."""
    contrasts = [{at: 1.0, 0: -1.0} for at in range(1, len(arms))]
    return estimate([dict(enumerate(arm)) for arm in arms], list(contrasts))


def clarity(difference: Difference) -> float:
    return abs(difference.mean) / (difference.detectable or np.inf)


def spread(*arms: list[np.ndarray]) -> float:
    """Pool the standard deviation of a run's score over the seeds of these arms."""
    squares = sum(len(arm) * np.mean(arm, axis=1).var() for arm in arms)
    return float(np.sqrt(squares / sum(len(arm) - 1 for arm in arms)))


def null_effects(six: list[np.ndarray]) -> Iterator[Effect]:
    """Split six seeds of one recipe into two arms, in each of the ten ways."""
    for some in combinations(range(1, 6), 2):
        sides = (0, *some), sorted({1, 2, 3, 4, 5} - {*some})
        yield from effects(*([six[at] for at in side] for side in sides))


def known_effects(bench: Bench) -> Iterator[list[object]]:
    trained = {pairs: bench.train(f"{pairs}", pairs, SEEDS[""]) for pairs in (8000, 4000, 1000)}
    full, half, eighth = map(bench.score, trained.values())
    others = bench.score(bench.train("8000-more", 8000, SEEDS["-more"]))
    harmed = {name: bench.score(trained[8000], setting) for name, setting in SETTINGS.items()}
    for measure, (evaluate, _) in MEASURES.items():
        minutes = sum(np.sum(one.seconds) for one in evaluate(full[0]).trajectories) / 60
        base, *fewer = (scores(arm, measure) for arm in (full, half, eighth))
        six = base + scores(others, measure)
        nulls = [one.on_benchmark.verdict() != "cannot tell" for one in null_effects(six)]
        yield [measure, f"{minutes:.2f} CPU-minutes a run", f"SD {spread(six, *fewer):.4f}"]
        yield ["", "Null splits with a verdict", f"{sum(nulls)} of {len(nulls)}"]
        yield ["", "Effect", "Size", "Detectable", "Ratio", "A minute", "Benchmark", "Videos"]
        found = effects(base, *fewer)
        found += [effects(base, scores(arm, measure))[0] for arm in (*harmed.values(), others)]
        for name, one in zip(["4,000 pairs", "1,000 pairs", *harmed, "null"], found, strict=True):
            own = one.on_benchmark
            numbers = [own.mean, own.detectable, clarity(own), clarity(own) / minutes]
            yield ["", name, *numbers, own.verdict(), one.on_videos.verdict()]


def seed_noise(bench: Bench) -> Iterator[list[object]]:
    """Compare 4,000 pairs with 8,000. A shared start is 2,000 of them, trained once a seed."""

    def arm(pairs: int, way: str, group: str) -> Arm:
        name, seeds, settings = f"{pairs}{way}{group}", SEEDS[group], []
        if way == "-averaged":
            settings = ["callbacks=weight_averaging"]
        elif way == "-shared":
            start, pairs = bench.train(f"2000{group}", 2000, seeds), pairs - 2000
            settings = [f"checkpoint='{start}/seed=${{seed}}/checkpoints/last.ckpt'"]
        return bench.score(bench.train(name, pairs, seeds, *settings))

    yield ["Training", "Seeds", "AUC", "SD of a run", "Effect", "SD of the effect", "Ratio"]
    for way, groups in (("", SEEDS), ("-shared", SEEDS), ("-averaged", [""])):
        runs = ([run for one in groups for run in arm(pairs, way, one)] for pairs in (8000, 4000))
        arms = [scores(one, "Multi-start AUC") for one in runs]
        means, effect = np.mean(arms, axis=2), effects(*arms)[0].on_benchmark
        numbers = [spread(*arms), effect.mean, np.diff(means, axis=0).std(ddof=1), clarity(effect)]
        yield [way[1:] or "plain", len(arms[0]), means[0].mean(), *numbers]


if __name__ == "__main__":
    table = seed_noise if "--noise" in sys.argv else known_effects
    for row in list(table(Bench(*sys.argv[1:5]))):
        print(
            "|",
            " | ".join(f"{one:.3f}" if isinstance(one, float) else str(one) for one in row),
            "|",
        )
