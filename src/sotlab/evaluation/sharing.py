"""Sharing runs among ranks and processes, so that each is tracked exactly once."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import Any

from sotlab.core.processes import forked_map
from sotlab.core.progress import progress
from sotlab.core.ranks import Ranks
from sotlab.evaluation.protocols import Run
from sotlab.evaluation.trajectory import Trajectory

Track = Callable[[list[Run]], Iterable[Trajectory]]

# Less work does not repay the forks, and the threads that a single run would have had.
_FEWEST_FRAMES = 200
_PORTIONS_FOR_A_PROCESS = 4
_MOST_FRAMES_IN_A_PORTION = 3000


def share_out(runs: list[Run], count: int) -> list[list[Run]]:
    """Give each run, longest first, to the rank with the fewest frames. A share may be empty."""
    frames, owners = [0] * count, {}
    for run in sorted(runs, key=lambda run: len(run.sequence), reverse=True):
        owners[run] = frames.index(min(frames))
        frames[owners[run]] += len(run.sequence)
    return [[run for run in runs if owners[run] == rank] for rank in range(count)]


def track_together(runs: list[Run], ranks: Ranks, track: Track) -> list[Trajectory]:
    """Track this rank's share, then gather once, so that all have every trajectory in order."""
    places = {run: place for place, run in enumerate(runs)}
    own = track(share_out(runs, ranks.count)[ranks.number])
    mine = {places[one.run]: _without_run(one) for one in own}
    found = {place: fields for share in ranks.gather(mine) for place, fields in share.items()}
    return [Trajectory(run, **found[place]) for place, run in enumerate(runs)]


def track_in_processes(
    track: Track, processes: int, title: str, runs: list[Run]
) -> Iterator[Trajectory]:
    """Yield each run's trajectory, from processes that each take the longest portion left."""
    if not is_shared(runs, processes):
        yield from track(runs)
        return
    frames = _frames_in(runs)
    most = min(frames // (_PORTIONS_FOR_A_PROCESS * processes), _MOST_FRAMES_IN_A_PORTION)
    portions = sorted(_portions(runs, most), key=_frames_in, reverse=True)
    with progress(title, range(frames), unit="frame") as bar:
        for at, found in forked_map(
            lambda some: list(map(_without_run, track(some))), portions, processes
        ):
            bar.update(_frames_in(portions[at]))
            yield from (
                Trajectory(run, **one) for run, one in zip(portions[at], found, strict=True)
            )


def is_shared(runs: list[Run], processes: int) -> bool:
    return min(processes, len(runs)) > 1 and _frames_in(runs) >= _FEWEST_FRAMES


def _portions(runs: list[Run], most_frames: int) -> Iterator[list[Run]]:
    """Keep some runs of a target together, since they share its decoded frames."""
    for _, own in groupby(runs, key=lambda run: run.sequence.name):
        portion: list[Run] = []
        for run in own:
            if portion and _frames_in([*portion, run]) > most_frames:
                yield portion
                portion = []
            portion.append(run)
        yield portion


def _frames_in(runs: list[Run]) -> int:
    return sum(len(run.sequence) for run in runs)


def _without_run(trajectory: Trajectory) -> dict[str, Any]:
    """Return what is sent to another process, which has the run already."""
    return {key: value for key, value in vars(trajectory).items() if key != "run"}
