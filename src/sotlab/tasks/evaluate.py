"""task=evaluate: run a tracker on a benchmark."""

from contextlib import ExitStack

from sotlab.config.checkpoints import with_checkpoint
from sotlab.config.datasets import open_benchmark
from sotlab.config.job import Job
from sotlab.config.launching import launch
from sotlab.config.trackers import TrackerFactory
from sotlab.core.errors import if_stopped
from sotlab.datasets.integrity import fingerprints
from sotlab.launch.hardware import Hardware
from sotlab.report.terminal import print_evaluation
from sotlab.runs.evaluation import EvaluationRun
from sotlab.runs.results import RESULT_SETTINGS, report_run
from sotlab.runs.resume import earlier_record, require_alike


def evaluate(job: Job) -> None:
    earlier_record(job.folder, "evaluate")  # This is the quickest refusal.
    with if_stopped(job.how_to_resume):
        launch(job, _evaluate)


def _evaluate(job: Job, hardware: Hardware) -> None:
    job, ranks = with_checkpoint(job), hardware.ranks
    trackers = TrackerFactory(job, hardware.device)
    built = trackers.load()
    benchmark, protocol = open_benchmark(job)
    job.take("wandb", *RESULT_SETTINGS)
    job.refuse_unread()

    digests = fingerprints(job.config["cache_dir"], benchmark=benchmark.targets)
    run = job.describe(
        hardware.facts(built.device),
        precision={"tracking": built.precision},
        fingerprints=digests | job.checkpoint_fingerprint,
    )
    require_alike(run, ranks)
    track = trackers.track_function(built, benchmark)
    evaluation = EvaluationRun(run, benchmark, protocol, ranks)
    with ExitStack() as held:
        waiting = evaluation.claim(held)
        if ranks.is_first:
            print_evaluation(evaluation.finish(waiting, track), job.folder)
            report_run(run)
        else:
            evaluation.track(waiting, track)
