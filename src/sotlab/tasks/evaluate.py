"""task=evaluate: run a tracker on a benchmark."""

from sotlab.core.errors import require
from sotlab.core.progress import console
from sotlab.datasets.integrity import fingerprint, verify_trackable
from sotlab.evaluation.exchange.exporting import SUBMISSION_FILE
from sotlab.evaluation.metrics_file import METRICS_FILE
from sotlab.evaluation.protocols import Run, plan
from sotlab.evaluation.results import Evaluation
from sotlab.evaluation.runner import run_tracker
from sotlab.evaluation.storage import boxes_path, read_trajectory, write_trajectory
from sotlab.tasks.assembly import build_tracker
from sotlab.tasks.benchmarks import data_for_benchmark, open_benchmark
from sotlab.tasks.identity import identity_of
from sotlab.tasks.job import Job
from sotlab.tasks.publishing import report_run, store_scores
from sotlab.tasks.record import full_config, if_stopped, note_resumption, write_record
from sotlab.tasks.resume import earlier_identity, require_same, sole_writer
from sotlab.tasks.setup import choose_device, choose_parts, hardware, make_logbook
from sotlab.tasks.summary import print_evaluation

_FOR_TRAINING = ("experiment", "augment", "vae", "model", "loss", "optimizer", "schedule")


def evaluate(job: Job) -> None:
    job = job.without(*_FOR_TRAINING, *(() if data_for_benchmark(job) else ("data",)))
    require(
        job.config.trainer.precision == "32-true",
        "trainer.precision applies to training only: tracking runs in float32. Remove it.",
    )
    earlier = earlier_identity(job.folder, job.choices["task"])
    tracking = _Tracking(job)
    if earlier:
        require_same(job.folder, earlier, tracking.identity)
    benchmark, runs = tracking.benchmark, tracking.runs
    waiting = [run for run in runs if not boxes_path(job.folder, run).exists()]
    names = {run.sequence.name for run in waiting}
    verify_trackable([target for target in benchmark.targets if target.name in names])

    with sole_writer(job.folder), if_stopped(job.how_to_go_on):
        if earlier:
            console.print(f"Runs done before: {len(runs) - len(waiting)} of {len(runs)}.")
        last_file = job.folder / (SUBMISSION_FILE if benchmark.withheld else METRICS_FILE)
        if waiting or not last_file.exists():
            tracking.record(resumed=bool(earlier))
            evaluation = tracking.finish(waiting)
        else:
            evaluation = tracking.stored()
        print_evaluation(evaluation, job.folder)
        if not benchmark.withheld:
            report_run(job)


class _Tracking:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.logbook = make_logbook(job)
        self.device = choose_device(job)
        self.runtime = job.part("runtime").build()
        self.parts, checkpoint = choose_parts(job)
        self.tracker = build_tracker(self.parts, checkpoint, self.runtime, self.device)
        self.benchmark, self.protocol, _ = open_benchmark(job)
        self.runs = plan(self.benchmark, self.protocol)
        self.fingerprints = {
            "benchmark": fingerprint(self.benchmark.targets),
            "checkpoint": checkpoint and checkpoint.sha256,
        }
        self.config = full_config(job, self.parts.values())
        self.identity = identity_of(self.config, self.parts.values(), self.fingerprints)

    def record(self, resumed: bool) -> None:
        if resumed:
            note_resumption(self.job.folder, hardware(self.device))
            return
        facts = {
            **hardware(self.device),
            "precision": {"tracking": "32-true"},
            "fingerprints": self.fingerprints,
            "identity": self.identity,
        }
        write_record(self.job, self.parts.values(), facts)

    def finish(self, waiting: list[Run]) -> Evaluation:
        job, benchmark = self.job, self.benchmark
        with self.logbook.open(self.config):
            for trajectory in run_tracker(
                self.tracker,
                waiting,
                seed=job.config.seed,
                side_by_side=self.runtime.side_by_side,
                title=f"Tracking {benchmark.label}",
            ):
                write_trajectory(job.folder, trajectory, benchmark.rules)
            evaluation = self.stored()
            store_scores(job, evaluation, self.parts["tracker"].name)
            if not benchmark.withheld:
                self.logbook.curves(benchmark.name, evaluation.curves())
                self.logbook.summarise(benchmark.name, evaluation.scores_and_speed())
        return evaluation

    def stored(self) -> Evaluation:
        folder, rules = self.job.folder, self.benchmark.rules
        trajectories = [read_trajectory(folder, run, rules) for run in self.runs]
        return Evaluation(self.benchmark, trajectories, self.protocol)
