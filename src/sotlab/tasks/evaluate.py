"""task=evaluate: run a tracker on a benchmark."""

from sotlab.core.errors import require
from sotlab.datasets.integrity import fingerprint
from sotlab.evaluation.results import Evaluation
from sotlab.evaluation.runner import run_tracker
from sotlab.evaluation.storage import write_boxes, write_metrics
from sotlab.tasks.assembly import build_tracker
from sotlab.tasks.job import Job
from sotlab.tasks.output_folder import refuse_used_folder
from sotlab.tasks.provenance import hardware
from sotlab.tasks.record import recorded_run
from sotlab.tasks.setup import choose_device, choose_parts, make_logbook, open_benchmark
from sotlab.tasks.summary import print_evaluation


def evaluate(job: Job) -> None:
    job = job.without("experiment", "data", "augment", "model", "loss", "optimizer", "schedule")
    require(
        job.config.trainer.precision == "32-true",
        "trainer.precision applies to training only: tracking runs in float32. Remove it.",
    )
    refuse_used_folder(job.folder)
    logbook = make_logbook(job)
    device = choose_device(job)
    runtime = job.part("runtime").build()
    parts, checkpoint = choose_parts(job)
    tracker = build_tracker(parts, checkpoint, runtime, device)
    data, _ = open_benchmark(job)
    data.prepare_data()
    benchmark = data.benchmark
    facts = {
        **hardware(device),
        "precision": {"tracking": "32-true"},
        "fingerprints": {
            "benchmark": fingerprint(benchmark.targets),
            "checkpoint": checkpoint and checkpoint.sha256,
        },
    }

    with recorded_run(job, logbook, parts.values(), facts):
        trajectories = []
        for trajectory in run_tracker(
            tracker,
            data.test_dataloader(),
            seed=job.config.seed,
            side_by_side=runtime.side_by_side,
            title=f"Tracking {benchmark.label}",
        ):
            # Written at once, so that a failure later on costs no finished target.
            write_boxes(job.folder, trajectory)
            trajectories.append(trajectory)
        evaluation = Evaluation(benchmark, trajectories)
        write_metrics(job.folder, evaluation, {"tracker": parts["tracker"].name})
        logbook.curves(benchmark.name, evaluation.overall)
        logbook.summarise(benchmark.name, {**evaluation.overall.scores(), "fps": evaluation.fps})
    print_evaluation(evaluation, job.folder)
