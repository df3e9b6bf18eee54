"""The runs on held-out videos that choose best.ckpt."""

from dataclasses import replace

from sotlab.core.datasets import Benchmark, Rules
from sotlab.core.sequence import Sequence


def held_out_benchmark(tracks: list[Sequence], max_frames: int | None, starts: int) -> Benchmark:
    """Each track forwards and backwards, from evenly spaced starts.

    With one run a track, a few short videos rank epochs by which of them lost a target by chance.
    """
    clips = []
    for track in tracks:
        stretch = track.longest_stretch()[:max_frames]
        for direction, way in (("+", stretch), ("-", stretch[::-1])):
            for first in sorted({start * (len(way) - 1) // starts for start in range(starts)}):
                name = f"{track.name}@{way.frame_numbers[first]}{direction}"
                clips.append(replace(way[first:], name=name))
    return Benchmark("val", "held-out training videos", clips, Rules.PLAIN)
