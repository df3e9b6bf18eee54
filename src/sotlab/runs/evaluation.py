"""An evaluation in its folder. Each run's boxes are stored as it ends, so it can resume."""

from collections.abc import Iterator
from contextlib import ExitStack

from sotlab.core.datasets import Benchmark
from sotlab.core.progress import console
from sotlab.core.ranks import Ranks
from sotlab.core.run_files import ResultFile
from sotlab.datasets.integrity import verify_trackable
from sotlab.evaluation.protocols import Protocol, Run, plan
from sotlab.evaluation.results import Evaluation, Trajectory
from sotlab.evaluation.sharing import Track, track_together
from sotlab.evaluation.storage import boxes_path, read_trajectory, write_trajectory
from sotlab.runs.record import recording
from sotlab.runs.results import store_scores
from sotlab.runs.resume import check_folder, claim_folder
from sotlab.runs.spec import RunSpec


class EvaluationRun:
    def __init__(
        self, run: RunSpec, benchmark: Benchmark, protocol: Protocol, ranks: Ranks
    ) -> None:
        self.run, self.benchmark, self.protocol, self.ranks = run, benchmark, protocol, ranks
        self.runs = plan(benchmark, protocol)

    def claim(self, held: ExitStack) -> list[Run]:
        """Lock the folder on the first rank, and return the runs that are still to do."""
        return [self.runs[at] for at in self.ranks.run_on_rank_zero(lambda: self._claim(held))]

    def finish(self, waiting: list[Run], track: Track) -> Evaluation:
        """On the first rank, track the waiting runs with the other ranks, and score all runs."""
        run, benchmark, logger = self.run, self.benchmark, self.run.make_logger()
        last_file = ResultFile.SUBMISSION if benchmark.withheld else ResultFile.METRICS
        if not waiting and (run.folder / last_file).exists():
            return self._with_stored([])
        with recording(run) as run_id, logger.open(run.logged_config, run_id=run_id):
            logger.rewind(steps=0, epochs=[])
            evaluation = self._with_stored(self.track(waiting, track))
            if not benchmark.withheld:
                logger.curves(benchmark.name, evaluation.curves())
                logger.summarise(benchmark.name, evaluation.scores_and_speed())
            store_scores(run, evaluation, run.choices["tracker"])
        return evaluation

    def track(self, waiting: list[Run], track: Track) -> list[Trajectory]:
        def track_and_store(runs: list[Run]) -> Iterator[Trajectory]:
            for trajectory in track(runs):
                write_trajectory(self.run.folder, trajectory, self.benchmark.rules)
                yield trajectory

        if not waiting:
            return []
        self.ranks.gather(None)  # No boxes are stored before their record.
        return track_together(waiting, self.ranks, track_and_store)

    def _claim(self, held: ExitStack) -> list[int]:
        check_folder(self.run)
        names = {self.runs[at].sequence.name for at in self._waiting()}
        verify_trackable([target for target in self.benchmark.targets if target.name in names])
        resumes, waiting = held.enter_context(claim_folder(self.run)), self._waiting()
        if resumes:
            console.print(f"Runs done before: {len(self.runs) - len(waiting)} of {len(self.runs)}.")
        return waiting

    def _waiting(self) -> list[int]:
        return [
            at for at, run in enumerate(self.runs) if not boxes_path(self.run.folder, run).exists()
        ]

    def _with_stored(self, fresh: list[Trajectory]) -> Evaluation:
        made, folder, rules = {one.run: one for one in fresh}, self.run.folder, self.benchmark.rules
        trajectories = [made.get(run) or read_trajectory(folder, run, rules) for run in self.runs]
        return Evaluation(self.benchmark, trajectories, self.protocol)
