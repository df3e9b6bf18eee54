"""task=evaluate: run a tracker on one or more benchmarks."""

from functools import partial

from sotlab.config.benchmarks import further_evaluations, open_benchmark
from sotlab.config.checkpoints import with_checkpoint
from sotlab.config.job import Job
from sotlab.config.launching import launch
from sotlab.config.resuming import with_recorded_precision
from sotlab.config.stored_runs import with_stored_run
from sotlab.config.trackers import TrackerFactory, needs_torch
from sotlab.core.errors import if_stopped
from sotlab.datasets.integrity import fingerprints
from sotlab.evaluation.protocols import plan
from sotlab.evaluation.sharing import is_shared
from sotlab.launch.hardware import Hardware
from sotlab.runs.evaluation import evaluate_in_folder
from sotlab.runs.further import FurtherEvaluations
from sotlab.runs.log import RunLog
from sotlab.runs.results import RESULT_SETTINGS
from sotlab.runs.resume import check_folder, earlier_record, require_alike


def evaluate(job: Job, trained: object, weights: object) -> None:
    """`with_stored_run` reads the two settings."""
    earlier_record(job.folder, "evaluate")  # A sweep's job has not been checked yet.
    with if_stopped(job.how_to_resume):
        launch(job, _evaluate, wants_gpu=needs_torch(job))


def _evaluate(job: Job, hardware: Hardware) -> None:
    job, ranks = with_checkpoint(with_stored_run(with_recorded_precision(job))), hardware.ranks
    trackers = TrackerFactory(job, hardware.device_name)
    built, chosen = trackers.load(), open_benchmark(job)
    others = further_evaluations(job, chosen)
    job.take("wandb", *RESULT_SETTINGS)
    job.refuse_unread()

    digests = fingerprints(job.config["cache_dir"], benchmark=chosen.benchmark.targets)
    shares = is_shared(plan(*chosen), trackers.process_count(built, chosen.benchmark))
    run = job.describe(
        hardware.facts(built.device) | ({"threads": 1} if shares else {}),
        precision={"tracking": built.precision},
        fingerprints=digests | job.checkpoint_fingerprint,
        **{"origin": job.origin} if job.origin else {},
    )
    require_alike(run, ranks)
    track_for = partial(trackers.track_function, built)
    further = FurtherEvaluations(log := RunLog(run, ranks), others)
    ranks.run_on_rank_zero(lambda: check_folder(run))
    further.check(learnt_from=[])
    with log:
        evaluate_in_folder(log, chosen, track_for(chosen.benchmark))
        added = further.complete(track_for)
        log.conclude(is_changed=added)
