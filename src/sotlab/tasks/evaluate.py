"""task=evaluate: run a tracker on a benchmark."""

from collections.abc import Iterator
from contextlib import ExitStack

from sotlab.core.errors import require
from sotlab.core.progress import console
from sotlab.datasets.integrity import fingerprint, frames_digest, verify_trackable
from sotlab.evaluation.exchange.exporting import SUBMISSION_FILE
from sotlab.evaluation.metrics_file import METRICS_FILE
from sotlab.evaluation.protocols import Run, plan
from sotlab.evaluation.results import Evaluation, Trajectory
from sotlab.evaluation.runner import run_tracker
from sotlab.evaluation.sharing import track_together
from sotlab.evaluation.storage import boxes_path, read_trajectory, write_trajectory
from sotlab.tasks.assembly import build_tracker
from sotlab.tasks.benchmarks import data_for_benchmark, open_benchmark
from sotlab.tasks.hardware import Hardware
from sotlab.tasks.identity import identity_of
from sotlab.tasks.job import RECIPE_GROUPS, Job
from sotlab.tasks.launching import on_each_rank
from sotlab.tasks.publishing import report_run, store_scores
from sotlab.tasks.record import full_config, if_stopped, record_start
from sotlab.tasks.resume import check_folder, claim_folder, earlier_identity, require_alike
from sotlab.tasks.setup import choose_parts, make_logbook
from sotlab.tasks.summary import print_evaluation

_ENGINE = [run_tracker.__module__, build_tracker.__module__]


def evaluate(job: Job) -> None:
    job = job.without("experiment", *RECIPE_GROUPS, *(() if data_for_benchmark(job) else ("data",)))
    require(
        job.config.trainer.precision in ("auto", "32-true"),
        "trainer.precision applies to training only. For tracking, set runtime.precision.",
    )
    earlier_identity(job)  # The quickest refusal.
    with if_stopped(job.how_to_go_on):
        on_each_rank(job, _evaluate)


def _evaluate(job: Job, hardware: Hardware) -> None:
    ranks, tracking = hardware.ranks, _Tracking(job, hardware)
    with ExitStack() as held:
        waiting = [tracking.runs[at] for at in ranks.first_does(lambda: tracking.claim(held))]
        if ranks.is_first:
            evaluation = tracking.finish(waiting)
            print_evaluation(evaluation, job.folder)
            if not tracking.benchmark.withheld:
                report_run(job)
        elif waiting:
            tracking.track(waiting)


class _Tracking:
    def __init__(self, job: Job, hardware: Hardware) -> None:
        self.job, self.hardware = job, hardware
        self.logbook = make_logbook(job)
        self.runtime = job.part("runtime").build()
        self.parts, checkpoint = choose_parts(job)
        self.tracker, self.precision, self.device = build_tracker(
            self.parts, checkpoint, self.runtime, hardware.device
        )
        self.benchmark, self.protocol, _ = open_benchmark(job)
        self.runs = plan(self.benchmark, self.protocol)
        self.fingerprints = {
            "benchmark": fingerprint(self.benchmark.targets),
            "benchmark_frames": frames_digest(self.benchmark.targets, job.config.cache_dir),
            "checkpoint": checkpoint and checkpoint.sha256,
        }
        self.config = full_config(job, self.parts.values())
        in_use = [*self.parts.values(), job.part("runtime")]
        self.identity = identity_of(self.config, in_use, self.fingerprints, _ENGINE)
        require_alike(hardware.ranks.gather(self.identity))

    def claim(self, held: ExitStack) -> list[int]:
        """Locks the folder, and returns the positions of the runs that are still to do."""
        job = self.job
        check_folder(job, self.identity)
        names = {self.runs[at].sequence.name for at in self._waiting()}
        verify_trackable([target for target in self.benchmark.targets if target.name in names])
        resumed, waiting = held.enter_context(claim_folder(job, self.identity)), self._waiting()
        if resumed:
            console.print(f"Runs done before: {len(self.runs) - len(waiting)} of {len(self.runs)}.")
        return waiting

    def finish(self, waiting: list[Run]) -> Evaluation:
        job, benchmark = self.job, self.benchmark
        last_file = job.folder / (SUBMISSION_FILE if benchmark.withheld else METRICS_FILE)
        if not waiting and last_file.exists():
            return self._with_stored([])
        facts = {
            "precision": {"tracking": self.precision},
            "fingerprints": self.fingerprints,
            "identity": self.identity,
        }
        run_id = record_start(job, self.parts.values(), self.hardware.facts(self.device), facts)
        with self.logbook.open(self.config, run_id=run_id):
            self.logbook.rewind(steps=0, epochs=[])
            evaluation = self._with_stored(self.track(waiting) if waiting else [])
            if not benchmark.withheld:
                self.logbook.curves(benchmark.name, evaluation.curves())
                self.logbook.summarise(benchmark.name, evaluation.scores_and_speed())
            store_scores(job, evaluation, self.parts["tracker"].name)
        return evaluation

    def track(self, waiting: list[Run]) -> list[Trajectory]:
        self.hardware.ranks.gather(None)  # No boxes are stored before their record.
        return track_together(waiting, self.hardware.ranks, self._track_and_store)

    def _track_and_store(self, runs: list[Run]) -> Iterator[Trajectory]:
        for trajectory in run_tracker(
            self.tracker,
            runs,
            seed=self.job.config.seed,
            side_by_side=self.runtime.side_by_side(self.device),
            decode_ahead=self.runtime.decode_ahead,
            title=f"Tracking {self.benchmark.label}",
        ):
            write_trajectory(self.job.folder, trajectory, self.benchmark.rules)
            yield trajectory

    def _waiting(self) -> list[int]:
        stored = (boxes_path(self.job.folder, run).exists() for run in self.runs)
        return [at for at, is_stored in enumerate(stored) if not is_stored]

    def _with_stored(self, fresh: list[Trajectory]) -> Evaluation:
        made, folder, rules = {one.run: one for one in fresh}, self.job.folder, self.benchmark.rules
        trajectories = [made.get(run) or read_trajectory(folder, run, rules) for run in self.runs]
        return Evaluation(self.benchmark, trajectories, self.protocol)
