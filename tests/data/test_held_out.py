from sotlab.data.held_out import held_out_benchmark
from sotlab.evaluation.protocols import plan
from tests.support import smooth_noise, write_sequence


def test_the_longest_stretch_is_tracked_both_ways_from_each_start(tmp_path):
    track = write_sequence(tmp_path / "a", [smooth_noise()] * 11, [[5, 5, 9, 9]] * 11)
    track.frame_numbers[2:] += 8
    held_out = held_out_benchmark([track, track], max_frames=7, starts=2)
    assert [run.sequence.frame_numbers.tolist() for run in plan(held_out, "multistart")[:4]] == [
        [10, 11, 12, 13, 14, 15, 16],
        [12, 13, 14, 15, 16],
        [14, 13, 12, 11, 10],
        [16, 15, 14, 13, 12, 11, 10],
    ]
    assert len({target.name for target in held_out.targets}) == 2
