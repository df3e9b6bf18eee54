from pathlib import Path

import numpy as np

from sotlab.core.sequence import Sequence
from sotlab.data.held_out import held_out_benchmark


def test_the_longest_stretch_is_tracked_both_ways_from_each_start():
    numbers = np.array([0, 1, 10, 11, 12, 13, 14, 15])
    track = Sequence("a", Path(), numbers.astype(str), numbers, np.tile(numbers[:, None], 4))
    clips = held_out_benchmark([track], max_frames=5, starts=2).targets
    assert {clip.name: clip.boxes[:, 0].tolist() for clip in clips} == {
        "a@10+": [10, 11, 12, 13, 14],
        "a@12+": [12, 13, 14],
        "a@14-": [14, 13, 12, 11, 10],
        "a@12-": [12, 11, 10],
    }
