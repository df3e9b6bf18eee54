from hypothesis import given
from hypothesis import strategies as st

from sotlab.core.ranks import Ranks
from sotlab.data.batching import EpochKeys
from sotlab.evaluation.protocols import Run
from sotlab.evaluation.sharing import share_out


@given(st.lists(st.integers(1, 4000), min_size=1, max_size=100), st.integers(1, 8))
def test_each_run_has_one_rank_and_no_rank_has_a_run_too_many(lengths, count):
    runs = [Run(range(length), first_box=None) for length in lengths]
    shares = share_out(runs, count)
    assert sorted(id(run) for share in shares for run in share) == sorted(map(id, runs))
    frames = [sum(len(run.sequence) for run in share) for share in shares]
    heaviest = shares[frames.index(max(frames))]
    assert max(frames) - min(frames) <= min(len(run.sequence) for run in heaviest)


@given(st.integers(1, 4), st.integers(1, 4), st.integers(0, 70))
def test_the_ranks_parts_make_up_each_batch(count, share, length):
    batch = count * share
    parts = [list(EpochKeys(length, batch, Ranks(rank, count), epoch=3)) for rank in range(count)]
    steps = range(0, len(parts[0]), share)
    together = [key for step in steps for part in parts for key in part[step : step + share]]
    assert together == [(3, index) for index in range(length // batch * batch)]
