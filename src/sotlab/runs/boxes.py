"""The boxes of one evaluation in a folder. Each run's are stored as it ends, so it can resume."""

from collections.abc import Iterator
from pathlib import Path

from sotlab.core.ranks import Ranks
from sotlab.core.run_files import ResultFile
from sotlab.datasets.integrity import verify_trackable
from sotlab.evaluation.protocols import ChosenBenchmark, Run, plan
from sotlab.evaluation.results import Evaluation
from sotlab.evaluation.sharing import Track, track_together
from sotlab.evaluation.storage import boxes_path, read_trajectory, write_trajectory
from sotlab.evaluation.trajectory import Trajectory


class BoxFolder:
    def __init__(self, folder: Path, chosen: ChosenBenchmark, ranks: Ranks) -> None:
        self.folder, self.ranks = folder, ranks
        self.benchmark, self.protocol = chosen
        self.runs = plan(*chosen)

    @property
    def is_scored(self) -> bool:
        last_file = ResultFile.SUBMISSION if self.benchmark.withheld else ResultFile.METRICS
        return (self.folder / last_file).exists()

    def waiting(self) -> list[int]:
        """Return the places of the runs that are still to do."""
        return [at for at, run in enumerate(self.runs) if not boxes_path(self.folder, run).exists()]

    def verify(self, quickly: bool) -> None:
        names = {self.runs[at].sequence.name for at in self.waiting()}
        targets = [target for target in self.benchmark.targets if target.name in names]
        verify_trackable(targets, quickly)

    def track(self, waiting: list[int], track: Track) -> list[Trajectory]:
        """Track these runs together with the other ranks."""

        def track_and_store(runs: list[Run]) -> Iterator[Trajectory]:
            for trajectory in track(runs):
                write_trajectory(self.folder, trajectory, self.benchmark.rules)
                yield trajectory

        if not waiting:
            return []
        self.ranks.gather(None)  # No boxes are stored before their record.
        return track_together([self.runs[at] for at in waiting], self.ranks, track_and_store)

    def evaluation(self, fresh: list[Trajectory]) -> Evaluation:
        """Join these trajectories with the stored ones of all other runs."""
        made, rules = {one.run: one for one in fresh}, self.benchmark.rules
        whole = [made.get(run) or read_trajectory(self.folder, run, rules) for run in self.runs]
        return Evaluation(self.benchmark, whole, self.protocol)
