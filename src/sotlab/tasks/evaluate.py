"""task=evaluate: run a tracker on a benchmark."""

from sotlab.datasets.integrity import fingerprint
from sotlab.evaluation.results import Evaluation
from sotlab.evaluation.runner import run_tracker
from sotlab.evaluation.storage import write_boxes, write_metrics
from sotlab.tasks.assembly import build_tracker
from sotlab.tasks.checkpoints import STORED_GROUPS, Checkpoint
from sotlab.tasks.job import Job
from sotlab.tasks.output_folder import refuse_used_folder
from sotlab.tasks.parts import Part
from sotlab.tasks.provenance import hardware
from sotlab.tasks.record import recorded_run
from sotlab.tasks.setup import choose_device, make_logbook, open_benchmark
from sotlab.tasks.summary import print_evaluation


def evaluate(job: Job) -> None:
    refuse_used_folder(job.folder)
    logbook = make_logbook(job)
    device = choose_device(job)
    runtime = job.part("runtime").build()
    checkpoint = None if job.config.checkpoint is None else Checkpoint.read(job.config.checkpoint)
    parts = _tracker_parts(job, checkpoint)
    tracker = build_tracker(parts, checkpoint, runtime, device)
    data, _ = open_benchmark(job)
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
            # Written at once, so that a broken frame later on costs no finished target.
            write_boxes(job.folder, trajectory)
            trajectories.append(trajectory)
        evaluation = Evaluation(benchmark, trajectories)
        write_metrics(job.folder, evaluation, {"tracker": parts["tracker"].name})
        logbook.curves(benchmark.name, evaluation.overall)
        logbook.summarise(benchmark.name, {**evaluation.overall.scores(), "fps": evaluation.fps})
    print_evaluation(evaluation, job.folder)


def _tracker_parts(job: Job, checkpoint: Checkpoint | None) -> dict[str, Part]:
    """The command line wins over the checkpoint, and the checkpoint over the config files."""
    if checkpoint is None:
        return {"tracker": job.part("tracker")}
    named = {group: job.part(group) for group in STORED_GROUPS if job.named(group)}
    return {
        group: part.with_settings(job.explicit_settings(group))
        for group, part in checkpoint.parts(named).items()
    }
