"""task=train: train a network, and score its tracker as it goes."""

from functools import cache

from lightning.pytorch import seed_everything

from sotlab.config.batches import with_batch_for
from sotlab.config.benchmarks import further_evaluations
from sotlab.config.checkpoints import with_checkpoint
from sotlab.config.job import Job
from sotlab.config.launching import launch
from sotlab.config.resuming import with_recorded_precision
from sotlab.config.trackers import TrackerFactory
from sotlab.config.trainer import TrainerFactory
from sotlab.config.training import build_data, build_module, build_scorers
from sotlab.core.errors import if_stopped
from sotlab.launch.hardware import Hardware
from sotlab.runs.further import FurtherEvaluations
from sotlab.runs.log import RunLog
from sotlab.runs.results import RESULT_SETTINGS
from sotlab.runs.resume import check_folder, earlier_record, require_alike
from sotlab.runs.training import TrainingRun, with_best_weights
from sotlab.sweeps.duplicates import unless_done
from sotlab.training.lightning_loggers import lightning_loggers
from sotlab.training.preparation import fingerprint_data, prepare_data
from sotlab.training.trainers import fit


def train(job: Job) -> None:
    earlier_record(job.folder, "train")  # A sweep's job has not been checked yet.
    with if_stopped(job.how_to_resume):
        launch(job, _train)


def _train(job: Job, hardware: Hardware) -> None:
    seed_everything(job.config["seed"], verbose=False)
    job, ranks = with_checkpoint(with_recorded_precision(job)), hardware.ranks
    job = with_batch_for(job, hardware.gpus)
    trackers = TrackerFactory(job, hardware.device)
    module = build_module(job, trackers)
    tuning = trackers.tuning
    make_trainer = TrainerFactory(job, hardware, tuning.training_precision(module.network))
    data = build_data(job, module, hardware)
    scorers = build_scorers(job, data, trackers)
    make_trainer.check_monitors(scorers)
    others = further_evaluations(job, scorers.benchmark.data.chosen)
    job.take("wandb", *RESULT_SETTINGS)
    job.refuse_unread()

    run = job.describe(
        hardware.facts(),
        precision={
            "training": make_trainer.precision,
            "tracking": tuning.precision(module.network),
        },
        fingerprints=fingerprint_data(data, scorers) | job.checkpoint_fingerprint,
    )
    require_alike(run, ranks)
    further = FurtherEvaluations(log := RunLog(run, ranks), others)
    is_known = ranks.run_on_rank_zero(lambda: check_folder(run) or bool(job.sweep))
    further.check(data.learnt_from)
    prepare = cache(lambda: prepare_data(data, scorers))
    if not is_known:
        prepare()  # A new run that cannot start then leaves no folder.
    with log:
        if ranks.run_on_rank_zero(lambda: log.enter_context(unless_done(run))):
            prepare()
            training = TrainingRun(log, module, data, scorers)
            callbacks = training.callbacks(make_trainer.callbacks)
            trainer = make_trainer(callbacks, lightning_loggers(log.logger))
            fit(trainer, module, datamodule=data, ckpt_path=training.resume())
            training.finish()
        best = cache(lambda: trackers(with_best_weights(module, run.folder, ranks)))
        added = further.complete(lambda benchmark: trackers.track_function(best(), benchmark))
        log.conclude(is_changed=added)
