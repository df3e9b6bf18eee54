"""task=evaluate: run a tracker on a benchmark."""

import shlex
from collections.abc import Iterable

from sotlab.core.errors import require
from sotlab.core.progress import console
from sotlab.datasets.integrity import fingerprint, verify_trackable
from sotlab.evaluation.metrics_file import METRICS_FILE
from sotlab.evaluation.protocols import Run, plan
from sotlab.evaluation.results import Evaluation
from sotlab.evaluation.runner import run_tracker
from sotlab.evaluation.storage import boxes_path, read_trajectory, write_trajectory
from sotlab.tasks.assembly import build_tracker
from sotlab.tasks.benchmarks import data_for_benchmark, open_benchmark
from sotlab.tasks.job import Job
from sotlab.tasks.publishing import report_run, store_scores
from sotlab.tasks.record import full_config, if_stopped, note_resumption, write_record
from sotlab.tasks.resume import earlier_identity, identity_of, require_same, sole_writer
from sotlab.tasks.setup import choose_device, choose_parts, hardware, make_logbook
from sotlab.tasks.summary import print_evaluation

_FOR_TRAINING = ("experiment", "augment", "vae", "model", "loss", "optimizer", "schedule")


def evaluate(job: Job) -> None:
    job = job.without(*_FOR_TRAINING, *(() if data_for_benchmark(job) else ("data",)))
    require(
        job.config.trainer.precision == "32-true",
        "trainer.precision applies to training only: tracking runs in float32. Remove it.",
    )
    folder = job.folder
    earlier = earlier_identity(folder)
    logbook = make_logbook(job)
    device = choose_device(job)
    runtime = job.part("runtime").build()
    parts, checkpoint = choose_parts(job)
    tracker = build_tracker(parts, checkpoint, runtime, device)
    benchmark, protocol, _ = open_benchmark(job)
    runs = plan(benchmark, protocol)

    weights, data = checkpoint and checkpoint.sha256, fingerprint(benchmark.targets)
    in_use = list(parts.values()) if parts["tracker"].needs("network") else [parts["tracker"]]
    identity = identity_of(
        in_use,
        {
            "the checkpoint": weights,
            "the benchmark's targets": data,
            "benchmark": benchmark.label,
            "benchmark.protocol": protocol,
            "seed": job.config.seed,
            **{f"runtime.{key}": value for key, value in job.part("runtime").settings.items()},
        },
    )
    if earlier:
        require_same(folder, earlier, identity)
    waiting = [run for run in runs if not boxes_path(folder, run).exists()]
    verify_trackable([one for one in benchmark.targets if one.name in _targets_of(waiting)])

    advice = f"To go on, repeat the command with {shlex.quote(f'output_dir={folder}')}"
    with sole_writer(folder), if_stopped(advice):
        unfinished = bool(waiting) or not (folder / METRICS_FILE).exists()
        if not earlier:
            facts = {
                **hardware(device),
                "precision": {"tracking": "32-true"},
                "fingerprints": {"benchmark": data, "checkpoint": weights},
                "identity": identity,
            }
            write_record(job, parts.values(), facts)
        else:
            console.print(f"Runs done before: {len(runs) - len(waiting)} of {len(runs)}.")
            if unfinished:
                note_resumption(folder, hardware(device))

        def stored() -> Evaluation:
            trajectories = [read_trajectory(folder, run, benchmark.rules) for run in runs]
            return Evaluation(benchmark, trajectories, protocol)

        if not unfinished:
            evaluation = stored()
        else:
            with logbook.open(full_config(job, parts.values())):
                for trajectory in run_tracker(
                    tracker,
                    waiting,
                    seed=job.config.seed,
                    side_by_side=runtime.side_by_side,
                    title=f"Tracking {benchmark.label}",
                ):
                    write_trajectory(folder, trajectory, benchmark.rules)
                evaluation = stored()
                store_scores(job, evaluation, parts["tracker"].name)
                if not benchmark.withheld:
                    logbook.curves(benchmark.name, evaluation.curves())
                    logbook.summarise(benchmark.name, evaluation.scores_and_speed())
        print_evaluation(evaluation, folder)
        if not benchmark.withheld:
            report_run(job)


def _targets_of(runs: Iterable[Run]) -> set[str]:
    return {run.sequence.name for run in runs}
