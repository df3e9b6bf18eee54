"""Sharing runs among ranks, so that each is tracked exactly once."""

from collections.abc import Callable, Iterable

from sotlab.core.ranks import Ranks
from sotlab.evaluation.protocols import Run
from sotlab.evaluation.trajectory import Trajectory

Track = Callable[[list[Run]], Iterable[Trajectory]]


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
    # The runs themselves are not sent, since every rank has them.
    mine = {
        places[one.run]: {key: value for key, value in vars(one).items() if key != "run"}
        for one in track(share_out(runs, ranks.count)[ranks.number])
    }
    found = {place: fields for share in ranks.gather(mine) for place, fields in share.items()}
    return [Trajectory(run, **found[place]) for place, run in enumerate(runs)]
